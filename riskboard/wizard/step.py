"""What the steps' forms have in common."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar

from django import forms
from django.core.exceptions import ValidationError
from django.utils.datastructures import MultiValueDict

from challenge.bundle.reading import located
from challenge.models import SetUpFile
from scoring.errors import InputError
from scoring.inputs.limits import MAX_BYTES, check_size

if TYPE_CHECKING:
    from riskboard.wizard.plan import Plan

MAX_UPLOADS = 50


class StepForm(forms.Form):
    """A step. What it was sent is kept, and checked again whenever a later step builds on it."""

    name: ClassVar[str]
    title: ClassVar[str]
    undoes: ClassVar[tuple[str, ...]] = ()
    """The steps that must be answered afresh when this one's answer changes."""

    def __init__(self, plan: "Plan", data: Any = None, files: Any = None) -> None:
        super().__init__(data, files, label_suffix="", use_required_attribute=False)
        self.plan = plan
        self.adapt()

    def adapt(self) -> None:
        """Fit the fields to the uploads and the earlier answers."""

    def check(self, values: dict[str, Any]) -> None:
        """Judge the answers together, once each is valid by itself. May raise InputError."""

    def clean(self) -> None:
        if not self.errors:
            with as_form_error():
                self.check(self.cleaned_data)

    def save(self) -> bool:
        """Keep the answer. Returns whether the step is finished."""
        self.plan.remember(self.name, self.sent(), self.undoes)
        return True

    def sent(self) -> dict[str, list[str]]:
        data = MultiValueDict(self.data)
        return {name: data.getlist(name) for name in self.fields if name in data}


@contextmanager
def as_form_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise ValidationError(located(error)) from error


class SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class UploadsField(forms.FileField):
    """Any number of files, as unsaved rows."""

    def __init__(self, purpose: str, label: str, help_text: str = "") -> None:
        widget = SeveralFiles({"data-max-bytes": MAX_BYTES})
        super().__init__(label=label, help_text=help_text, required=False, widget=widget)
        self.purpose = purpose

    def clean(self, data: Any, initial: Any = None) -> list[SetUpFile]:
        uploads = []
        for file in data or []:
            with as_form_error():
                check_size(file.size, file.name)
                if not file.size:
                    raise InputError("The file is empty.", source=file.name)
            name = "".join(filter(str.isprintable, file.name)).replace(":", "-")[-150:]
            uploads.append(SetUpFile(purpose=self.purpose, name=name, data=file.read()))
        return uploads


def choices(names: Iterable[str], blank: str | None = None) -> list[tuple[str, str]]:
    return [*([] if blank is None else [("", blank)]), *((name, name) for name in names)]


def one_line(name: str) -> str:
    """A column's name as a form can carry it. Spacing does not matter when a column is looked up."""
    return " ".join(name.split())
