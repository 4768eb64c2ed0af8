import pytest
from django.core.files.uploadedfile import UploadedFile
from django.template.loader import render_to_string

from riskboard.web import errors
from scoring.errors import TooLargeError
from scoring.inputs.limits import MAX_BYTES
from submissions.uploads import received
from tests.pages import browse, text


@pytest.mark.parametrize("status", errors.TEXTS)
def test_error_pages_need_no_database(rf, status):
    response = errors.error_page(rf.get("/"), status)
    assert (response.status_code, f"Error {status}" in text(response)) == (status, True)


def test_the_site_uses_them(cast):
    assert "There is nothing here" in text(browse().get("/nowhere/"))
    assert "made no sense" in text(browse().get("/", headers={"host": "not this site"}))
    stale = browse(cast.owner, enforce_csrf_checks=True).post("/challenges/trial/team/leave/")
    assert (stale.status_code, "That form has expired" in text(stale)) == (403, True)
    assert "Too many tries" in render_to_string("429.html")


@pytest.mark.parametrize("path", ["/challenges/trial/submit/open/", "/api/v1/challenges", "/organise/new/"])
def test_an_oversize_body_is_refused_unread(cast, path):
    # The test client raises if anything reads past the few bytes that are really there.
    client = browse(cast.owner, enforce_csrf_checks=True)
    response = client.post(path, {"a": "b"}, CONTENT_LENGTH=str(2 * MAX_BYTES))
    assert (response.status_code, "at most 100 MB" in response.text) == (413, True)


def test_a_file_just_over_the_limit_is_refused_unread():
    with pytest.raises(TooLargeError, match=r"big\.csv: .* 100 MB"):
        received(UploadedFile(None, "big.csv", size=MAX_BYTES + 1))
