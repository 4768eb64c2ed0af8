"""Baselines: models that a worker fits on the training data, as the reference or as a row of their own."""

from typing import Any

import tomli_w
from django import forms
from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest
from django.urls import reverse

from baselines.model_file import MAX_BYTES, read_toml
from challenge.models import Challenge, DataFile
from riskboard.admin.display import Facts, lines, link, noted, tag
from riskboard.admin.operations import Answers, Operation
from riskboard.admin.scoped import ScopedAdmin, ScopedForm
from riskboard.admin.site import site
from scoring.errors import InputError
from submissions import baselines
from submissions.models import Baseline, Job

METHODS = {
    "survival": [
        ("cox", "Cox model"),
        ("adaptive-lasso-cox", "Cox model with an adaptive LASSO penalty"),
        ("epcr", "ePCR: an ensemble of penalised Cox models, with interactions"),
    ],
    "binary": [("logistic", "Logistic regression")],
}
FROM_FILE = ("file", "The model file below: a published or recalibrated model, or any other settings")


class ChoiceForm(forms.Form):
    challenge: Challenge

    name = forms.CharField(max_length=80, help_text="Its row on the leaderboard, and its calculator's title.")
    method = forms.ChoiceField(widget=forms.RadioSelect)
    features = forms.MultipleChoiceField(
        required=False, widget=forms.CheckboxSelectMultiple, help_text="With none ticked, it uses them all."
    )
    upload = forms.FileField(label="Model file", required=False, help_text="TOML, as for riskboard fit.")
    text = forms.CharField(label="Or paste it", required=False, widget=forms.Textarea({"rows": 6}))
    training = forms.ModelChoiceField(DataFile.objects.none(), required=False, empty_label="None is needed")
    is_reference = forms.BooleanField(label="Make it the reference for every team", required=False)
    has_calculator = forms.BooleanField(label="Publish it as a risk calculator", required=False)

    def __init__(self, *parts: Any, **named: Any) -> None:
        super().__init__(*parts, **named)
        fields: dict[str, Any] = self.fields
        methods = METHODS.get(self.challenge.settings.type, [])
        fields["method"].choices = [*methods, FROM_FILE]
        fields["method"].initial = fields["method"].choices[0][0]
        fields["features"].choices = [(name, name) for name in self.challenge.variables]
        fields["training"].queryset = self.challenge.files.filter(role=DataFile.Role.TRAINING)
        if not methods:
            del fields["features"]
        if fields["training"].queryset.count() < 2:
            del fields["training"]


def _model_file(answers: Answers) -> str:
    upload, text, features = answers["upload"], answers["text"], answers.get("features")
    if answers["method"] != FROM_FILE[0]:
        if upload or text:
            raise InputError(
                "You gave both a method and a model file. To use the file, choose it as the method."
            )
        return tomli_w.dumps({"method": answers["method"], **({"features": features} if features else {})})
    if bool(upload) == bool(text):
        raise InputError("Either upload the model file or paste it.")
    if features:
        raise InputError("A model file names its own features. Untick those above.")
    if not upload:
        return text
    data = upload.read(MAX_BYTES + 1)
    read_toml(data, upload.name)
    return data.decode("utf-8-sig")


class ChangeForm(ScopedForm):
    def __init__(self, *parts: Any, **named: Any) -> None:
        super().__init__(*parts, **named)
        training: Any = self.fields["training"]
        offered = Q(role=DataFile.Role.TRAINING) | Q(pk=self.instance.training_id)
        training.queryset = training.queryset.filter(offered)

    def clean(self) -> dict[str, Any] | None:
        cleaned = super().clean()
        if not self.errors:
            changed = Baseline.objects.get(pk=self.instance.pk)
            for name in self._meta.fields or ():
                setattr(changed, name, self.cleaned_data[name])
            try:
                baselines.check(changed)
            except InputError as error:
                raise forms.ValidationError(str(error)) from error
        return cleaned


@admin.register(Baseline, site=site)
class BaselineAdmin(ScopedAdmin):
    intro = "Models that a worker fits on the training data alone, and enters for every validation set."
    list_display = ["name", "is_reference", "calculator", "state"]
    list_select_related = ["job", "challenge"]
    fields = ["model_file", "training", "has_calculator"]
    form = ChangeForm
    addition = Operation("Fit a baseline", "It learns and predicts from the participants' own downloads.")

    def addition_for(self, challenge: Challenge) -> Operation:
        form = type("ChoiceForm", (ChoiceForm,), {"challenge": challenge})
        return Operation(self.addition.label, self.addition.explanation, form=form)

    def create(self, request: Any, challenge: Challenge, answers: Answers) -> str:
        chosen = {key: answers.get(key) for key in ("name", "training", "is_reference", "has_calculator")}
        baseline = Baseline(challenge=challenge, model_file=_model_file(answers), **chosen)
        baselines.save(baseline, request.user)
        return f"A worker is fitting “{baseline}”."

    def save_model(self, request: Any, obj: Baseline, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        baselines.save(obj, request.user)

    @admin.display(description="fit")
    def state(self, baseline: Baseline) -> str:
        job = baseline.job
        if job and job.is_pending:
            return noted(tag(job.status, "queued"), f"{job.stage}: {job.share_done:.0%}" if job.stage else "")
        if job and job.status == Job.Status.FAILED:
            return noted(tag("failed"), job.error)
        return noted(tag("fitted", "scored"), "With notices" if baseline.notices else "")

    def calculator(self, baseline: Baseline) -> str:
        if not (baseline.has_calculator and baseline.fit_hash):
            return ""
        return link(reverse("calculator", args=[baseline.challenge.slug, baseline.slug]), "Open it")

    def facts(self, request: HttpRequest, obj: Baseline) -> Facts:
        return [
            ("The reference", obj.is_reference),
            ("Fit", self.state(obj)),
            ("Notices", lines(obj.notices)),
            ("Calculator", self.calculator(obj)),
        ]

    @Operation("Try again", "Queue the fit once more.", when=lambda obj: obj.job and obj.job.error)
    def retry(self, request: Any, obj: Baseline, answers: Answers) -> str:
        baselines.save(obj, request.user)
        return f"A worker is fitting “{obj}”."

    @Operation(
        "Withdraw",
        "Its calculator goes, and its entries are excluded on the record. Published results stay.",
        is_grave=True,
        removes=True,
    )
    def withdraw(self, request: Any, obj: Baseline, answers: Answers) -> str:
        baselines.withdraw(obj, request.user)
        return f"Withdrew “{obj}”."
