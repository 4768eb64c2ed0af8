import errno
import runpy
from pathlib import Path
from unittest.mock import Mock

from challenge import mail
from riskboard import home


def test_a_read_only_folder_that_was_once_served_gives_no_address(tmp_path, monkeypatch):
    with home.serving(tmp_path, "http://127.0.0.1:8001"):
        assert home.served_address(tmp_path) == "http://127.0.0.1:8001"

    def refuse(*_):  # Permissions would not stop root.
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(Path, "open", refuse)
    assert home.served_address(tmp_path) == ""


def test_the_running_server_is_looked_for_only_when_an_address_is_used(
    db, settings, monkeypatch, mailoutbox, django_capture_on_commit_callbacks
):
    monkeypatch.delenv("RISKBOARD_SITE_URL", raising=False)
    monkeypatch.setattr(home, "served_address", look := Mock())
    loaded = runpy.run_path(str(Path(home.__file__).with_name("settings.py")))
    assert not look.called

    settings.HAS_MAIL_SERVER = True
    for address, link, host in (
        ("https://trial.example.org", "https://trial.example.org", "trial.example.org"),
        ("", "http://127.0.0.1:8000", "127.0.0.1"),
    ):
        look.return_value = address
        settings.MAIL_SITE_URL = loaded["MAIL_SITE_URL"]
        settings.DEFAULT_FROM_EMAIL = loaded["DEFAULT_FROM_EMAIL"]
        with django_capture_on_commit_callbacks(execute=True):
            mail.notify(["ada@example.org"], "News", "See", "/news/")
        assert loaded["KNOWN_SITE_URL"] + "/news/" == f"{address}/news/"
        assert mailoutbox[-1].body == f"See\n\n{link}/news/\n"
        assert mailoutbox[-1].message()["From"] == f"riskboard@{host}"
