"""Importing a bundle in the browser."""

from functools import partial

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from challenge.bundle.reading import MAX_TOTAL, read_zip
from challenge.views.lookup import logged_in, status_of
from riskboard.bundles.importing import import_bundle
from riskboard.wizard.views import for_organisers
from scoring.errors import InputError


class ImportForm(forms.Form):
    bundle = forms.FileField(
        label="Bundle",
        label_suffix="",
        help_text="A zip that holds challenge.toml beside its files.",
        widget=forms.FileInput({"accept": ".zip", "data-max-bytes": MAX_TOTAL}),
    )


@for_organisers
def import_(request: HttpRequest) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    error = None
    if form.is_valid():
        file = form.cleaned_data["bundle"]
        try:
            bundle = read_zip(file.read(MAX_TOTAL + 1), file.name)
            challenge = import_bundle(bundle, logged_in(request), notify=partial(messages.warning, request))
            return redirect("opening-check", challenge.slug)
        except InputError as refusal:
            error = refusal
    status = 422 if form.errors else status_of(error)
    return render(request, "wizard/import.html", {"form": form, "error": error}, status=status)
