"""Deadlines in forms: a time on the clock and a zone, which together are an instant."""

from datetime import UTC, datetime
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from django import forms
from django.core.exceptions import ValidationError
from django.utils.html import format_html_join


@cache
def zones() -> list[tuple[str, str]]:
    places = sorted(name for name in available_timezones() if "/" in name and not name.startswith("Etc/"))
    return [("", "Choose a time zone"), *((name, name.replace("_", " ")) for name in ("UTC", *places))]


def instant(clock: datetime, zone: str) -> datetime:
    """When clocks in that zone show that time."""
    first, second = (clock.replace(tzinfo=ZoneInfo(zone), fold=fold) for fold in (0, 1))
    if first.utcoffset() != second.utcoffset():
        raise ValidationError(
            f"The clocks in {zone} change then, so {clock:%H:%M} comes twice or not at all. "
            "Choose another time."
        )
    return first.astimezone(UTC)


class ZoneSelect(forms.Select):
    """Its script chooses the browser's zone where none is chosen."""

    template_name = "challenge/zone_select.html"

    class Media:
        js = [forms.Script("challenge/deadlines.js", defer=True)]

    def __init__(self, attrs: dict[str, Any] | None = None) -> None:
        super().__init__({"data-zone": True, **(attrs or {})}, zones())

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        """Django renders a template for each option, which is slow for hundreds of zones."""
        context = forms.Widget.get_context(self, name, value, attrs)
        options = ((zone, " selected" * (zone == (value or "")), label) for zone, label in zones())
        context["widget"]["options"] = format_html_join("", '<option value="{}"{}>{}</option>', options)
        return context


class ClockInput(forms.DateTimeInput):
    input_type = "datetime-local"

    def __init__(self, attrs: dict[str, Any] | None = None) -> None:
        super().__init__(attrs, format="%Y-%m-%dT%H:%M:%S")


class ClockField(forms.Field):
    """A date and time that has no zone yet."""

    widget = ClockInput

    def to_python(self, value: Any) -> datetime | None:
        if value in self.empty_values:
            return None
        try:
            clock = datetime.fromisoformat(value.strip())
            if clock.tzinfo is None and 1971 <= clock.year < 8999:
                return clock
        except ValueError:
            pass
        raise ValidationError("Give a date and a time, such as 2027-03-01 23:59.")


class DeadlineWidget(forms.MultiWidget):
    def __init__(self, attrs: dict[str, Any] | None = None) -> None:
        clock = ClockInput({"step": 1, "aria-label": "Date and time"})
        super().__init__([clock, ZoneSelect({"aria-label": "Time zone"}), forms.HiddenInput()], attrs)

    def decompress(self, value: datetime | None) -> list[Any]:
        if value is None:
            return [None, "", ""]
        moment = value.astimezone(UTC)
        return [moment.replace(tzinfo=None), "UTC", moment.isoformat()]


class DeadlineField(forms.MultiValueField):
    """The third, hidden part is the instant that was shown, so that one left alone keeps its exact value."""

    widget = DeadlineWidget

    def __init__(self, **options: Any) -> None:
        parts = [
            ClockField(required=False),
            forms.ChoiceField(choices=zones, required=False),
            forms.DateTimeField(required=False),
        ]
        options.update(require_all_fields=False, show_hidden_initial=False)
        super().__init__(parts, **options)

    def compress(self, data_list: list[Any]) -> datetime | None:
        clock, zone, shown = data_list or (None, "", None)
        if clock is None:
            if self.required:
                raise ValidationError(self.error_messages["required"], code="required")
            return None
        if not zone:
            raise ValidationError("Choose the time zone.")
        if shown and shown.astimezone(ZoneInfo(zone)).replace(tzinfo=None, microsecond=0) == clock:
            return shown
        return instant(clock, zone)

    def has_changed(self, initial: Any, data: Any) -> bool:
        if self.disabled:
            return False
        try:
            moment = self.clean(data)
        except ValidationError:
            return True
        # A default of "now" differs each time that it is asked for; what counts is what was shown.
        return moment != initial and not (moment and moment.isoformat() == data[2])
