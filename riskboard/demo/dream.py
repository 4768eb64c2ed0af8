"""A replay of the Prostate Cancer DREAM Challenge, on simulated trials and with simulated teams."""

from dataclasses import replace
from datetime import timedelta
from functools import partial

import numpy as np
from django.contrib.auth.models import User
from django.utils import timezone

from challenge import phases
from challenge.bundle.reading import Bundle
from challenge.models import Challenge
from leaderboard import standings
from leaderboard.publication import afterwards, releases
from leaderboard.publication.options import Options
from riskboard.demo import steps
from riskboard.demo.bundling import bundle_of, workbench
from riskboard.demo.dream_data import EPCR_FIT, EPCR_MODEL, FURTHER, release
from riskboard.demo.names import DREAM
from riskboard.demo.teams import Method, Workbench, draw_teams
from scoring.preparation.splitting import FINAL, LEADERBOARD
from scoring.progress import Progress

# fmt: off
POPULARITY = {
    "ALP": 0.9, "HB": 0.9, "LDH": 0.8, "ECOG_C": 0.8, "PSA": 0.8, "AST": 0.7, "ALB": 0.6, "LIVER": 0.6,
    "ANALGESICS": 0.4, "LUNGS": 0.3, "NEU": 0.3, "BONE": 0.25, "WBC": 0.2, "RBC": 0.2, "BMI": 0.2,
    "CREAT": 0.2, "AGEGRP2": 0.2, "LYMPH_NODES": 0.1, "ALT": 0.1, "PLT": 0.1,
}
# fmt: on
TEAMS = draw_teams(50, POPULARITY, ("cox", "cox", "cox", "least-squares", "trees", "neighbours"), seed=2)
ROUNDS = {"round-1": 0.5, "round-2": 0.75, "round-3": 1.0}
"""How far the teams' methods have come in each."""
INVITED = 3
CALIBRATION_MONTHS = (18, 24, 30, 36)
LABELS = {
    "AGEGRP2": "Age (years)",
    "ECOG_C": "ECOG performance status",
    "LIVER": "Liver metastases",
    "BONE": "Bone metastases",
    "LUNGS": "Lung metastases",
    "LYMPH_NODES": "Lymph node metastases",
    "ANALGESICS": "Analgesic use",
    "LDH": "Lactate dehydrogenase (U/L)",
    "PSA": "Prostate-specific antigen (ng/mL)",
    "HB": "Haemoglobin (g/dL)",
    "ALB": "Albumin (g/L)",
    "ALP": "Alkaline phosphatase (U/L)",
    "AST": "Aspartate aminotransferase (U/L)",
}
OPTIONS = Options(cohort_column="STUDYID", variables=tuple(LABELS), labels=LABELS, patient_points=True)
DESCRIPTION = """\
**Every patient and every team here is simulated.** The trials carry the real ones' names, and match their
published sizes, deaths, follow-up and baseline table. All effects are made up, so no result here is evidence
about prostate cancer, or about any real team.

Fifty teams predicted overall survival in metastatic castration-resistant prostate cancer. They learnt from
1,600 patients of ASCENT2, MAINSAIL and VENICE. ENTHUSE 33 was hidden: 157 patients for three leaderboard
rounds, and 313 for the final ranking, scored by the iAUC from 6 to 30 months. The best three teams then
predicted the 266 patients of ENTHUSE M1, and the winner sent survival probabilities as a late entry.

The reference is the model of Halabi and others (2014), from its published hazard ratios. ePCR, the method
that won the real challenge, runs as a baseline.
"""


def bundle() -> Bundle:
    slugs, now = [*ROUNDS, FINAL], timezone.now()
    kinds = {FINAL: {"kind": "final", "validation": FINAL, "title": "Final phase"}}
    values = {
        "slug": DREAM,
        "title": "The Prostate Cancer DREAM Challenge, replayed",
        "summary": "Fifty simulated teams predict overall survival in five simulated trials.",
        "simulated": True,
        "variables": sorted(POPULARITY),
        "phase": [
            {"slug": slug, "validation": LEADERBOARD, "opens": now - timedelta(minutes=len(slugs) - n)}
            | kinds.get(slug, {})
            for n, slug in enumerate(slugs)
        ],
        "baseline": [
            {"name": "Halabi 2014", "file": "models/halabi-2014.toml", "reference": True},
            {"name": "ePCR", "file": EPCR_MODEL, "fit": EPCR_FIT},
        ],
    }
    return bundle_of(release(), DESCRIPTION, values)


def predict(bench: Workbench, method: Method, target: str, months: tuple[int, ...] = ()) -> bytes:
    time, died = bench.training["LKADT_P"].to_numpy(float), np.array(bench.training["DEATH"] == "YES")
    return bench.survival(method, time, died, target, months)


def load(organiser: User, progress: Progress) -> Challenge:
    challenge = steps.begin(bundle(), organiser, progress)
    members, bench = steps.enrol(challenge, TEAMS), workbench(release())

    def entry(target: str, maturity: float, team: str) -> bytes:
        return predict(bench, TEAMS[team].draft(maturity), target)

    for number, (slug, maturity) in enumerate(ROUNDS.items(), 1):
        phase = challenge.phases.get(slug=slug)
        # Teams join as the challenge goes on.
        active = dict(list(members.items())[: len(members) * number // len(ROUNDS)])
        steps.enter(phase, active, partial(entry, LEADERBOARD, maturity), progress)
        phases.close(phase, None)
    steps.enter(challenge.phases.get(slug=FINAL), members, partial(entry, FINAL, 1), progress)
    steps.request_version(challenge, 1, progress, options=OPTIONS)
    if not challenge.publications.exists():
        steps.finish_jobs(challenge, progress)
        steps.require_published(challenge)

    ranking = standings.public_rows(challenge.phases.get(slug=FINAL))
    best = [row["team"] for row in ranking if row["team"] in members][:INVITED]
    further = challenge.phases.filter(slug=FURTHER).first() or afterwards.add_further_validation(
        challenge,
        FURTHER,
        (release().outcome_files[FURTHER], f"{FURTHER}.csv"),
        None,
        title="ENTHUSE M1",
        months="6:24",
        teams=list(challenge.teams.filter(name__in=best)),
        features=(release().downloads[f"{FURTHER}-features.csv"], f"{FURTHER}-features.csv"),
    )
    steps.enter(further, {team: members[team] for team in best}, partial(entry, FURTHER, 1), progress)
    late = challenge.phases.filter(kind="late").first() or afterwards.open_late_phase(challenge, None)
    steps.enter(
        late,
        {best[0]: members[best[0]]},
        lambda team: predict(bench, replace(TEAMS[team], learner="cox"), FINAL, CALIBRATION_MONTHS),
        progress,
    )
    note = "Adds the further validation on ENTHUSE M1, and the winner's late entry with probabilities."
    steps.request_version(challenge, 2, progress, note=note)
    steps.finish_jobs(challenge, progress)
    # Simulated patients have no outcomes to protect, so visitors may see the exact figures too.
    if unreleased := challenge.publications.filter(version=2, exact_released_at=None).first():
        releases.release_exact(unreleased, None)
    return challenge
