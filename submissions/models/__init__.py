from submissions.models.baseline import Baseline
from submissions.models.likeness import Likeness
from submissions.models.submission import Score, Submission, WriteUp
from submissions.models.work import Job, Work, Worker

__all__ = ["Baseline", "Job", "Likeness", "Score", "Submission", "Work", "Worker", "WriteUp"]
