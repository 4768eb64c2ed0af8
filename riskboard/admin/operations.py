"""Things that an organiser does: a page explains one and asks what it needs, and a POST does it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render

from challenge.moderation import MAX_REASON
from challenge.review import UnansweredError
from challenge.views.lookup import status_of
from scoring.errors import InputError

Answers = dict[str, Any]
Outcome = str | HttpResponseBase
"""A sentence that reports success, or the page or file to answer with."""


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=MAX_REASON, help_text="The team sees it, and the audit log keeps it.")


class ReviewedForm(forms.Form):
    """For uploads that pass the leak checks. The box shows once they have asked something."""

    acknowledge = forms.BooleanField(
        label="I have read the questions above and wish to go ahead",
        help_text="Choose the file again. The audit log records your answer.",
        required=False,
    )


@dataclass(frozen=True)
class Operation:
    label: str
    explanation: str = ""
    form: type[forms.Form] = forms.Form
    when: Callable[[Any], object] = lambda _: True
    """Whether an object's page offers it. Refusing it is the core rule's job."""
    is_grave: bool = False
    removes: bool = False
    do_not_call_in_templates = True

    def __call__(self, method: Any) -> Any:
        """Decorate a panel's method `(request, obj, answers) -> Outcome`."""
        method.operation = self
        return method

    def page(
        self, request: HttpRequest, act: Callable[[Answers], Outcome], context: dict[str, Any], then: str
    ) -> HttpResponseBase:
        data, files = (request.POST, request.FILES) if request.method == "POST" else (None, None)
        form, error = self.form(data, files, label_suffix=""), None
        if form.is_valid():
            try:
                outcome = act(form.cleaned_data)
            except InputError as refusal:
                error = refusal
            else:
                if not isinstance(outcome, str):
                    return outcome
                messages.success(request, outcome)
                return redirect(then)
        box = form.fields.pop("acknowledge", None)
        if box and isinstance(error, UnansweredError):
            form.fields["acknowledge"] = box
        context = {"operation": self, "form": form, "error": error, **context}
        return render(request, "organise/operation.html", context, status=status_of(error))
