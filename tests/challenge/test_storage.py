from pathlib import Path

import pytest
from django.core.files.storage import default_storage

from challenge import storage


def test_a_damaged_file_is_noticed_and_storing_it_again_mends_it():
    file_hash = storage.store(b"id,score\n1,2\n")
    Path(default_storage.path(storage.name_of(file_hash))).write_bytes(b"id,score\n1,3\n")
    with pytest.raises(OSError, match="damaged"):
        storage.load(file_hash)
    assert storage.load(storage.store(b"id,score\n1,2\n")) == b"id,score\n1,2\n"
