import pytest

from tests import published


@pytest.fixture
def trial(db, sent_tasks, tmp_path):
    """A survival challenge whose final phase has closed."""
    return published.ready(tmp_path)


@pytest.fixture
def drawing_left_out(monkeypatch):
    """Drawing is most of a publication's work, and most tests look at no figure."""
    monkeypatch.setattr("reporting.document.spec_as_svg", lambda spec: b"<svg/>")
    monkeypatch.setattr("reporting.document._script", lambda: "")
