from submissions.models.baseline import Baseline
from submissions.models.submission import Score, Submission, WriteUp
from submissions.models.work import Job, Work, Worker

__all__ = ["Baseline", "Job", "Score", "Submission", "Work", "Worker", "WriteUp"]
