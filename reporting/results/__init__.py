"""The organiser's exact results, as plain JSON data. Every statistic comes from `scoring`."""

from importlib.metadata import version

from reporting.inputs import ReportInputs
from reporting.results.cohorts import cohort_results
from reporting.results.meta import meta_results
from reporting.results.scored import score_set, sources
from reporting.results_file import FORMAT
from scoring.progress import Progress, silent
from scoring.undefined import Result


def build_results(inputs: ReportInputs, progress: Progress = silent) -> Result:
    main = score_set(inputs.validation, progress)
    further = [score_set(other, progress) for other in inputs.further]
    progress("Describing the cohorts", 0)
    cohort_data = cohort_results(inputs.cohorts, [main, *further])
    return {
        "format": FORMAT,
        "form": "organiser",
        "software": version("riskboard"),
        **inputs.model_dump(mode="json", exclude={"validation", "further", "cohorts"}),
        **main.results,
        **meta_results(main, progress),
        "cohort_data": cohort_data,
        "further": [other.results for other in further],
        "sources": sources(inputs),
    }
