from datetime import UTC, datetime

import pytest
from django.core.exceptions import ValidationError

from challenge.deadlines import DeadlineField

SHOWN = datetime(2027, 10, 31, 0, 30, 5, 250, tzinfo=UTC)


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["2027-03-01T23:59", "America/Los_Angeles", ""], datetime(2027, 3, 2, 7, 59, tzinfo=UTC)),
        (["2027-07-01 12:00", "Europe/London", ""], datetime(2027, 7, 1, 11, tzinfo=UTC)),
        (["2027-10-31T02:30:05", "Europe/Berlin", SHOWN.isoformat()], SHOWN),
        (["", "Europe/London", SHOWN.isoformat()], None),
        (["", "", ""], None),
    ],
)
def test_instants(parts, expected):
    field = DeadlineField(required=False)
    assert field.clean(parts) == expected
    assert field.has_changed(SHOWN, parts) == (expected != SHOWN)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (["2027-03-01T23:59", "", ""], "Choose the time zone"),
        (["2027-03-01T23:59", "Mars/Olympus", ""], "Select a valid choice"),
        (["2027-03-28T02:30", "Europe/Berlin", ""], "twice or not at all"),
        (["2027-10-31T02:30", "Europe/Berlin", ""], "twice or not at all"),
        (["soon", "UTC", ""], "Give a date and a time"),
        (["", "UTC", ""], "required"),
    ],
)
def test_refusals(parts, message):
    with pytest.raises(ValidationError, match=message):
        DeadlineField().clean(parts)
