import tracemalloc
from pathlib import Path

import pytest
from django.core.exceptions import SuspiciousFileOperation
from django.core.files.storage import FileSystemStorage, default_storage

from challenge import storage
from challenge.downloads import attachment


def test_a_damaged_file_is_noticed_and_storing_it_again_mends_it():
    file_hash = storage.store(b"id,score\n1,2\n")
    Path(default_storage.path(storage.name_of(file_hash))).write_bytes(b"id,score\n1,3\n")
    with pytest.raises(OSError, match="damaged"):
        storage.load(file_hash)
    assert storage.load(storage.store(b"id,score\n1,2\n")) == b"id,score\n1,2\n"


def test_storing_many_mends_a_torn_file_and_does_not_rely_on_one_set_aside():
    files = {storage.store(data): data for data in (b"torn in bulk", b"aside in bulk")}
    torn, aside = files
    Path(default_storage.path(storage.name_of(torn))).write_bytes(b"to")
    storage.set_aside(aside)
    assert list(map(storage.load_if_whole, files)) == [None, files[aside]]
    assert list(default_storage.store_all(list(files), files.get)) == list(files)
    storage.remove_set_aside(aside)
    assert list(map(storage.load, files)) == list(files.values())


def test_a_download_is_never_in_memory_whole():
    size = 20_000_000
    file_hash = storage.store(bytes(size))
    tracemalloc.start()
    try:
        response = attachment(file_hash, "large.csv")
        sent = sum(map(len, response))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert sent == int(response["Content-Length"]) == size
    assert peak < size / 10


def test_a_damaged_download_stops_short_of_its_stated_length():
    data = b"1" * 3 * storage.PIECE_BYTES
    file_hash, sent = storage.store(data), bytearray()
    Path(default_storage.path(storage.name_of(file_hash))).write_bytes(b"2" + data[1:])
    response = attachment(file_hash, "large.csv")
    with pytest.raises(OSError, match="damaged"):
        list(map(sent.extend, response))
    assert 0 < len(sent) < int(response["Content-Length"])


def test_a_hash_cannot_name_a_file_outside_the_folder():
    name = storage.name_of(storage.store(b"inside"))
    assert default_storage.path(name) == FileSystemStorage.path(default_storage, name)
    with pytest.raises(SuspiciousFileOperation):
        storage.load(f"../{name}")
