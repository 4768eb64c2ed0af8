"""What an organiser chooses about the report. None of it changes a score."""

from pydantic import Field

from challenge.models import Challenge
from scoring.settings import Strict


class Options(Strict):
    groups: int | None = Field(default=None, ge=2, le=26)
    """Patient groups in the meta-analysis; by default the challenge's setting."""
    cohorts: bool = True
    """Describe the patients of the training and features downloads."""
    cohort_column: str = ""
    variables: tuple[str, ...] = ()
    """The rows of the baseline table."""
    labels: dict[str, str] = {}
    patient_points: bool = False
    """Let the public see each patient's point on the principal components."""


def last_published(challenge: Challenge) -> Options:
    return Options.model_validate(challenge.publications.values_list("options", flat=True).first() or {})
