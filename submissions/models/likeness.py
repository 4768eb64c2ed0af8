"""Two teams' entries that the last comparison found near-identical."""

from django.db import models

from submissions.models.submission import Submission


class Likeness(models.Model):
    earlier = models.ForeignKey(Submission, models.CASCADE, related_name="+")
    later = models.ForeignKey(Submission, models.CASCADE, related_name="+")
    correlation = models.FloatField("rank correlation")

    class Meta:
        ordering = ["-correlation", "pk"]

    def __str__(self) -> str:
        return f"{self.earlier.team} and {self.later.team}"
