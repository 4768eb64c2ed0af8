"""A list as a CSV file."""

from django.contrib.admin.options import IncorrectLookupParameters
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import URLPattern, path, reverse
from django.views.decorators.http import require_safe

from challenge.downloads import attachment_of
from challenge.models import Challenge
from riskboard.admin.scoped import ScopedAdmin
from scoring.inputs.writing import csv_bytes


class ExportingAdmin(ScopedAdmin):
    exported: dict[str, str]
    """Each column's name and lookup."""

    @property
    def _export_name(self) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_csv"

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_safe(self._export))
        return [path("csv/", view, name=self._export_name), *super().get_urls()]

    def list_tools(self, request: HttpRequest, challenge: Challenge | None) -> list[tuple[str, str]]:
        url = f"{reverse(f'admin:{self._export_name}')}?{request.GET.urlencode()}"
        return [*super().list_tools(request, challenge), ("Download as CSV", url)]

    def _export(self, request: HttpRequest) -> HttpResponse:
        """Every page of the list, with its filters, search and order."""
        try:
            listing = self.get_changelist_instance(request)
        except IncorrectLookupParameters as error:
            raise Http404 from error
        columns = {"challenge": f"{self.challenge_path}__slug", **self.exported}
        rows = listing.queryset.prefetch_related(None).values_list(*columns.values())
        name = f"{self.heading.lower().replace(' ', '-')}.csv"
        return attachment_of(csv_bytes(list(columns), rows), name, "text/csv; charset=utf-8")
