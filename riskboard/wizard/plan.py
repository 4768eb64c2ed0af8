"""A set-up's uploads and answers, and the steps in their order."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeVar, cast

from django.utils.datastructures import MultiValueDict

from challenge.models import SetUp, SetUpFile
from riskboard.wizard.columns import ColumnsForm, DataForm, OutcomeForm
from riskboard.wizard.rules import AboutForm, PhasesForm
from riskboard.wizard.split import FilesForm, SplitForm
from riskboard.wizard.step import StepForm
from scoring.inputs.table import Table, read_table

STEPS: dict[str, type[StepForm]] = {
    step.name: step
    for step in (DataForm, ColumnsForm, OutcomeForm, SplitForm, FilesForm, PhasesForm, AboutForm)
}
CHECK = "check"
Step = TypeVar("Step", bound=StepForm)


class UnfinishedError(Exception):
    """A step has no answer, or one that no longer holds."""

    def __init__(self, step: str) -> None:
        self.step = step


class Plan:
    """Lasts for one request or job."""

    def __init__(self, set_up: SetUp) -> None:
        self.set_up = set_up
        self._forms: dict[str, StepForm] = {}

    @cached_property
    def _uploads(self) -> list[SetUpFile]:
        return list(self.set_up.uploads.all()) if self.set_up.pk else []

    def uploads(self, *purposes: str) -> list[SetUpFile]:
        return [upload for upload in self._uploads if upload.purpose in purposes]

    def add(self, uploads: Iterable[SetUpFile]) -> None:
        for upload in uploads:
            upload.set_up = self.set_up
            upload.save()

    def remove(self, uploads: Iterable[SetUpFile]) -> None:
        SetUpFile.objects.filter(pk__in=[upload.pk for upload in uploads]).delete()

    @cached_property
    def tables(self) -> list[Table]:
        return [read_table(bytes(u.data), u.name) for u in self.uploads(SetUpFile.Purpose.PATIENTS)]

    def form(self, step: type[Step]) -> Step:
        """With its last answer, if it has one."""
        if step.name not in self._forms:
            sent = self.set_up.answers.get(step.name)
            self._forms[step.name] = step(self, None if sent is None else MultiValueDict(sent))
        return cast(Step, self._forms[step.name])

    def answer(self, step: type[Step]) -> Step:
        form = self.form(step)
        if not form.is_valid():
            raise UnfinishedError(step.name)
        return form

    def require_before(self, name: str) -> None:
        for step in STEPS.values():
            if step.name == name:
                return
            self.answer(step)

    def remember(self, step: str, answer: dict[str, Any], undoes: Iterable[str] = ()) -> None:
        if self.set_up.answers.get(step) != answer:
            self.set_up.answers[step] = answer
            self.forget(undoes)

    def forget(self, steps: Iterable[str]) -> None:
        for step in steps:
            self.set_up.answers.pop(step, None)
        self.set_up.save()
