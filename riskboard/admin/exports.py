"""A list as a CSV file."""

from collections.abc import Mapping
from typing import Any

from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import Func, TextField
from django.http import Http404, HttpRequest, StreamingHttpResponse
from django.urls import URLPattern, path, reverse
from django.views.decorators.http import require_safe

from challenge.downloads import CSV, attachment_in_pieces
from challenge.models import Challenge
from riskboard.admin.scoped import ScopedAdmin
from scoring.inputs.writing import csv_pieces


class _Written(Func):
    """A value as the database writes it. Making Python objects only to print them takes twice the time."""

    output_field = TextField()
    on_sqlite: str

    def as_sqlite(self, compiler: Any, connection: Any, **_: Any) -> Any:
        return self.as_sql(compiler, connection, template=self.on_sqlite)


class UuidText(_Written):
    template = "%(expressions)s::text"
    on_sqlite = " || '-' || ".join(
        f"substr(%(expressions)s, {start}, {length})"
        for start, length in ((1, 8), (9, 4), (13, 4), (17, 4), (21, 12))
    )


class UtcText(_Written):
    template = "to_char(%(expressions)s AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US') || '+00:00'"
    on_sqlite = "%(expressions)s || '+00:00'"


class ExportingAdmin(ScopedAdmin):
    exported: Mapping[str, str | Func]
    """Each column's name, and its lookup or expression."""

    @property
    def _export_name(self) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_csv"

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_safe(self._export))
        return [path("csv/", view, name=self._export_name), *super().get_urls()]

    def list_tools(self, request: HttpRequest, challenge: Challenge | None) -> list[tuple[str, str]]:
        url = f"{reverse(f'admin:{self._export_name}')}?{request.GET.urlencode()}"
        return [*super().list_tools(request, challenge), ("Download as CSV", url)]

    def _export(self, request: HttpRequest) -> StreamingHttpResponse:
        """Every page of the list, with its filters, search and order."""
        try:
            listing = self.get_changelist_instance(request)
        except IncorrectLookupParameters as error:
            raise Http404 from error
        columns = {"challenge": f"{self.challenge_path}__slug", **self.exported}
        rows = listing.queryset.prefetch_related(None).values_list(*columns.values())
        name = f"{self.heading.lower().replace(' ', '-')}.csv"
        return attachment_in_pieces(csv_pieces(list(columns), rows.iterator()), name, CSV)
