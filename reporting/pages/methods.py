"""A methods paragraph that states what was done, from the settings that were used."""

from collections.abc import Iterator, Sequence

from reporting.blocks import Paragraph, Section, Table
from reporting.formatting import counted, listed
from reporting.pages.view import View
from reporting.results_file import takes_rows_for_patients
from scoring.data import DAYS_PER_MONTH

PUBLIC = (
    "This is the public form of the report, coarsened so that it does not show any patient's outcome. "
    "It has no ids. Curves are on a monthly grid or by groups of risk, the heat map is binned by five "
    "patients, groups of fewer than ten patients or with one outcome are withheld, and figures are "
    "rounded. Scores and tests were computed from the exact data."
)
ORGANISER = (
    "This is the organiser's form of the report. Patients' outcomes can be worked out from it, so "
    "share it only "
    "with those who may see them."
)


def methods_sections(view: View, further: Sequence[View]) -> list[Section]:
    data = view.data
    paragraphs = [" ".join(_scoring(view)), " ".join(_comparing(view)), " ".join(_describing(view, further))]
    for other in further:
        paragraphs.append(
            f"Further validation{' on ' * bool(other.data['name'])}{other.data['name']} followed the "
            f"same methods. {next(_scoring(other))}"
        )
    paragraphs.append(f"The analysis used riskboard {data['software']}.")
    sources = [[source["role"], source["file"], source["sha256"]] for source in data.get("sources", ())]
    files = Table(
        "sources",
        "Input files",
        ["Holds", "File", "SHA-256"],
        sources,
        "The hashes name the exact files that were scored.",
    )
    return [
        Section("", [Paragraph(text) for text in paragraphs if text]),
        Section("Data", [Paragraph(data["credit"])] if data["credit"] else []),
        Section(
            "This form of the report",
            [Paragraph(PUBLIC if view.public else ORGANISER), *([files] if sources else [])],
        ),
    ]


def _scoring(view: View) -> Iterator[str]:
    data = view.data
    opening = f"We scored {counted(len(view.ranked), 'model')} on {view.size} by the"
    if view.survival:
        first, last = data["month_grid"][0], data["month_grid"][-1]
        window = f"at month {first}" if first == last else f"from month {first} to month {last}"
        yield f"{opening} integrated time-dependent area under the ROC curve (iAUC) {window}."
        yield (
            f"The cumulative/dynamic AUC was estimated at each month ({DAYS_PER_MONTH} days) with inverse "
            "probability of censoring weights from the Kaplan-Meier estimator, interpolated linearly, "
            "integrated "
            "by Simpson's rule and divided by the length of the window."
        )
    else:
        name = "area under the ROC curve (AUC)" if data["metric"] == "auc" else view.metric
        yield f"{opening} {name}{' over all classes' * view.is_multiclass}."
    if data["type"] == "categories":
        yield (
            f"The classes were {listed(data['classes'], 99)}; the endpoint was "
            f"{' or '.join(data['endpoint'])}, whose predicted probability gave the AUC and calibration."
        )
    if data["within_cohorts"]:
        yield (
            "The score was computed within each cohort and averaged with weights proportional to cohort size."
        )


def _comparing(view: View) -> Iterator[str]:
    data = view.data
    within = " within cohorts" if "cohorts" in view.leader else ""
    if data["bootstraps"]:
        seed = f" (seed {data['seed']})" if "seed" in data else ""
        yield (
            f"Intervals are the 2.5th and 97.5th percentiles over {data['bootstraps']:,} bootstrap "
            f"resamples of patients{within}{seed}, the same for every model."
        )
        if dropped := data["bootstraps"] - data["usable_bootstraps"]:
            yield f"Resamples that lacked a case or a control ({dropped:,}) were dropped."
        if len(view.models) > 1:
            yield (
                "The Bayes factor of one model over another is the number of resamples in which it "
                "scored better, "
                "divided by the number in which it scored worse, with ties shared equally; above 3 "
                "counted as ahead. "
                "The leader and the models that it was not ahead of form the first tie group, and so on down."
            )
        if view.reference and len(view.ranked) > 2:
            yield "Intervals of the differences from the reference model are simultaneous across models."
    if data["permutations"]:
        yield (
            f"Each model was tested against chance by shuffling its scores among patients{within} "
            f"{data['permutations']:,} times."
        )


def _describing(view: View, further: Sequence[View]) -> Iterator[str]:
    if view.survival:
        yield (
            "Patients were split at each model's median score, and the halves compared by Kaplan-Meier "
            "curves with "
            "log-log bands, the log-rank test and a Cox hazard ratio (Efron ties, Wald interval). "
            "Follow-up was "
            "estimated by the reverse Kaplan-Meier method."
        )
    elif any(model["calibration"] for model in view.models):
        yield (
            "Calibration was assessed by its intercept and slope and by the Hosmer-Lemeshow test over "
            "deciles of "
            "risk, with as many degrees of freedom as groups; clinical use by net benefit."
        )
    if takes_rows_for_patients(view.data):
        yield (
            "These bands, the test and the hazard ratio's interval counted repeated rows as patients."
            if view.survival
            else "DeLong variances were adjusted for patients' repeated rows by Obuchowski's method; "
            "χ² tests and Wilson intervals counted the rows as patients."
        )
    elif any(each.data["patients"] != each.data["n"] for each in (view, *further)):
        yield "To allow for patients' repeated rows, " + (
            "the bands used the infinitesimal jackknife over patients, the hazard ratio a sandwich variance, "
            "and the log-rank test its robust score form."
            if view.survival
            else "DeLong variances were adjusted by Obuchowski's method, χ² tests by Rao and Scott's "
            "second-order correction, and Wilson intervals by the design effect."
        )
    if "cohorts" in view.leader:
        yield (
            "Cohorts' AUCs were pooled on the logit scale by random-effects meta-analysis (REML, "
            "Hartung-Knapp interval)."
        )
    clusters = view.data["clusters"]
    sample = f"a seeded random sample of {clusters['n']:,} " * clusters["sampled"] + view.units
    yield (
        f"Each model's scores were turned into normalised ranks, on which {sample} were clustered by "
        "Euclidean "
        f"distance and average linkage into {counted(len(clusters['groups']), 'group')}."
    )
