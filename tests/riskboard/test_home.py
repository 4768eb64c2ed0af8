import errno
from pathlib import Path

from riskboard import home


def test_a_read_only_folder_that_was_once_served_gives_no_address(tmp_path, monkeypatch):
    with home.serving(tmp_path, "http://127.0.0.1:8001"):
        assert home.served_address(tmp_path) == "http://127.0.0.1:8001"

    def refuse(*_):  # Permissions would not stop root.
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(Path, "open", refuse)
    assert home.served_address(tmp_path) == ""
