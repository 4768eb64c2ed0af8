"""The files that participants download."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.template.defaultfilters import filesizeformat
from django.urls import reverse

from challenge import opening
from challenge.models import Challenge, DataFile
from riskboard.admin.display import Facts, code, link
from riskboard.admin.operations import Answers, Operation, ReviewedForm
from riskboard.admin.scoped import DeletableAdmin
from riskboard.admin.site import site
from submissions.uploads import received

CHECKED = "It is checked for hidden outcomes first; a draft's files are checked when it opens."


class ReplacementForm(ReviewedForm):
    file = forms.FileField()


class DownloadForm(ReplacementForm):
    role = forms.ChoiceField(label="What it holds", choices=DataFile.Role, initial=DataFile.Role.OTHER)
    description = forms.CharField(max_length=400, required=False)


@admin.register(DataFile, site=site)
class DownloadAdmin(DeletableAdmin):
    title = "Downloads"
    intro = "Participants get these once they have joined and accepted the terms."
    list_display = ["name", "role", "description", "file_size"]
    numbers = ("file_size",)
    fields = ["description"]
    addition = Operation("Add a download", f"A file of the same name is replaced. {CHECKED}", DownloadForm)

    @admin.display(description="size", ordering="size")
    def file_size(self, file: DataFile) -> str:
        return filesizeformat(file.size)

    def facts(self, request: HttpRequest, obj: Any) -> Facts:
        return [
            ("File", link(reverse("download", args=[obj.challenge.slug, obj.pk]), obj.name)),
            ("What it holds", obj.get_role_display()),
            ("Size", self.file_size(obj)),
            ("SHA-256", code(obj.file_hash)),
        ]

    def create(self, request: HttpRequest, challenge: Challenge, answers: Answers) -> str:
        upload = received(answers["file"])
        file = opening.add_file(
            challenge,
            answers.get("name", upload.name),
            upload.data,
            answers["role"],
            request.user,
            description=answers["description"],
            acknowledge=answers["acknowledge"],
        )
        return f"Saved “{file}”."

    @Operation("Replace the file", f"The new file takes this one's name. {CHECKED}", ReplacementForm)
    def replace(self, request: HttpRequest, file: DataFile, answers: Answers) -> str:
        kept = {"name": file.name, "role": file.role, "description": file.description}
        return self.create(request, file.challenge, answers | kept)
