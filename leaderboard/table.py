"""Standings as a table with an interval plot. Jinja draws it, being far quicker than Django's templates."""

from collections.abc import Sequence

from django.utils.safestring import SafeString, mark_safe
from jinja2 import Environment, PackageLoader, StrictUndefined

from leaderboard.axis import Axis
from leaderboard.models.board import Row
from reporting.formatting import number
from scoring.metrics import Metric

OWN_LABEL = '<span class="tag own">your team</span>'

_templates = Environment(
    loader=PackageLoader("leaderboard"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters["number"] = number


def render(rows: Sequence[Row], metric: Metric, *, reference: Row | None) -> SafeString:
    """The same for every reader, so that it can be kept."""
    drawn = [*rows, reference] if reference else rows
    values = [value for row in drawn for value in (row["score"], *row["ci"])]
    template = _templates.get_template("leaderboard/table.html.jinja")
    axis = Axis.covering(min(values), max(values))
    return mark_safe(template.render(rows=rows, metric=metric, reference=reference, axis=axis))


def with_own_team(table: str, team_id: int | None) -> SafeString:
    """Names are escaped, so none can hold the comment that marks a team's place."""
    return mark_safe(table.replace(f"<!--team {team_id}-->", OWN_LABEL, 1))
