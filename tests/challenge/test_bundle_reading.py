import io
import os
import stat
import struct
import tracemalloc
import zipfile
from contextlib import suppress

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

from challenge.bundle.contents import contents_of
from challenge.bundle.manifest import BaselineEntry, FileEntry, Manifest, PhaseEntry, ValidationEntry
from challenge.bundle.reading import read_bundle, read_zip
from scoring.errors import InputError, TooLargeError
from scoring.settings import Columns
from tests.bundles import bundle_files, edited, write_files, zipped

FILES = bundle_files()
quick = settings(derandomize=True, deadline=None, max_examples=150)


def read(files):
    return read_zip(zipped(files), "bundle.zip")


def test_a_folder_its_manifest_and_its_zips_read_alike(tmp_path):
    folder = write_files(tmp_path, {**FILES, "notes.txt": b"not named, so not read"})
    expected = read_bundle(folder)
    assert set(expected.files) == set(FILES) - {"challenge.toml"}
    assert read_bundle(folder / "challenge.toml") == expected
    assert read(FILES) == expected
    assert read({f"trial\\{path}": data for path, data in FILES.items()}) == expected
    assert read({f"trial/{path}": data for path, data in FILES.items()} | {"__MACOSX/._x": b""}) == expected


FAULTS = {
    "parent": ('"terms.md"', '"../terms.md"', "terms.1: '../terms.md' points outside"),
    "absolute": ('"hidden/open.csv"', '"/open.csv"', "validation.1.outcomes: '/open.csv' points outside"),
    "drive": ('"terms.md"', "'C:\\terms.md'", "points outside"),
    "deep": ('"terms.md"', f'"{"a/" * 9}terms.md"', "at most 8 levels"),
    "absent": ('"training.csv"', '"train.csv"', "files.1: The bundle has no file train.csv"),
    "no zone": ("00:00:00Z", "00:00:00", "phase.1.opens: give a date and a time with its zone"),
    "date only": ("T00:00:00Z", "", "phase.1.opens: give a date and a time with its zone"),
    "misspelt": ("simulated =", "simulate =", "simulate: this is not a known setting"),
    "unknown set": ('validation = "open"', 'validation = "x"', "phase.1.validation: no [[validation]]"),
    "repeated": ('slug = "final"', 'slug = "OPEN"', "phase: the name open is used 2 times"),
    "served": ('"training.csv"', '"hidden/open.csv"', "is hidden, so it cannot also be served"),
    "reserved": ('slug = "trial"', 'slug = "new"', "slug: the site keeps the name new"),
    "metric": ("scoring = {", 'scoring = { metric = "brier"', "does not score survival"),
    "no resamples, quoted": ("scoring = {", 'scoring = { bootstraps = "0"', "bootstraps cannot be 0"),
    "too few resamples": ("scoring = {", "scoring = { bootstraps = 3", "need at least 100"),
    "no resamples": ("scoring = {", "scoring = { bootstraps = 0", "bootstraps cannot be 0"),
    "window": ('name = "open"', 'name = "open"\nmonths = "9:3"', "validation.1.months: give the first"),
    "format": ("format = 1", "format = 2", "format: Input should be 1"),
    "model": ("[[phase]]", '[[baseline]]\nmethod = "magic"\n[[phase]]', "baseline.1.model.method"),
    "references": ("[[phase]]", '[[baseline]]\nmethod = "cox"\nreference = true\n[[phase]]', "one reference"),
}


@pytest.mark.parametrize(("old", "new", "message"), FAULTS.values(), ids=FAULTS)
def test_faults_in_the_manifest_are_named_by_key(old, new, message):
    with pytest.raises(InputError) as refusal:
        read(edited(FILES, old, new))
    assert refusal.value.source == "challenge.toml"
    assert message in str(refusal.value)


def test_the_faults_of_all_files_come_together():
    broken = {"hidden/open.csv": b"id,time,event\na,-1,1\n", "hidden/final.csv": b"id,time\na,1\n"}
    with pytest.raises(InputError) as refusal:
        contents_of(read(FILES | broken | {"terms.md": b"\xff"}))
    sources = [problem.split(":")[0] for problem in refusal.value.problems]
    assert sources == ["terms.md", "hidden/open.csv", "hidden/final.csv"]


def test_models_are_inline_or_in_a_file():
    tables = '[[baseline]]\nmethod = "cox"\nfeatures = ["age"]\n[[baseline]]\nname = "B"\nfile = "b.toml"\n'
    bundle = read(edited(FILES, "[[phase]]", tables + "[[phase]]") | {"b.toml": b'method = "epcr"'})
    assert [(e.name, bundle.model_of(e).method) for e in bundle.manifest.baseline] == [
        ("cox", "cox"),
        ("B", "epcr"),
    ]


def test_classes_are_filled_in_only_where_their_order_is_evident():
    files = edited(bundle_files("categories"), 'classes = ["none", "low", "high"]', "")
    assert contents_of(read(files)).settings.classes == ("none", "low", "high")
    with pytest.raises(InputError, match=r"scoring\.classes: list the classes"):
        contents_of(read({path: data.replace(b"low", b"blue") for path, data in files.items()}))


@pytest.mark.parametrize("linked", ["terms.md", "hidden"])
def test_links_are_not_followed(tmp_path, linked):
    folder = write_files(tmp_path / "bundle", FILES)
    (folder / linked).symlink_to((folder / linked).rename(tmp_path / "outside"))
    with pytest.raises(InputError, match="is reached by a link"):
        read_bundle(folder)


def test_a_pipe_is_not_opened(tmp_path):
    (write_files(tmp_path, FILES) / "terms.md").unlink()
    os.mkfifo(tmp_path / "terms.md")
    with pytest.raises(InputError, match="not an ordinary file"):
        read_bundle(tmp_path)


def test_a_link_in_a_zip_is_refused():
    link = zipfile.ZipInfo("terms.md")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with pytest.raises(InputError, match="is reached by a link"):
        read({link if path == "terms.md" else path: data for path, data in FILES.items()})


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"../x": b""}, "name is unsafe"),
        ({"/x": b""}, "name is unsafe"),
        ({"./terms.md": b""}, "terms.md is in it twice"),
        ({f"f{n}": b"" for n in range(5001)}, "limit of 5,000 files"),
    ],
)
def test_unsafe_zips(extra, message):
    with pytest.raises(InputError, match=message):
        read(FILES | extra)


def test_a_bomb_is_not_unpacked_whether_or_not_it_states_its_size():
    size = 50_000_000
    honest = zipped(FILES | {"training.csv": bytes(size)})
    lying = honest.replace(struct.pack("<I", size), struct.pack("<I", 1000))
    tracemalloc.start()
    try:
        with pytest.raises(TooLargeError, match="200 times its packed size"):
            read_zip(honest, "bundle.zip")
        with pytest.raises(InputError, match="damaged"):
            read_zip(lying, "bundle.zip")
        assert tracemalloc.get_traced_memory()[1] < size / 10
    finally:
        tracemalloc.stop()


def test_a_large_file_is_refused_unread(tmp_path):
    os.truncate(write_files(tmp_path, FILES) / "training.csv", 101_000_000)
    with pytest.raises(TooLargeError, match=r"training\.csv is larger than the limit of 100 MB"):
        read_bundle(tmp_path)


PACKED = zipped(FILES)
TABLES = (Manifest, FileEntry, PhaseEntry, ValidationEntry, BaselineEntry, Columns)
KEYS = st.sampled_from(sorted({"method", "classes", "metric"}.union(*(m.model_fields for m in TABLES))))
VALUES = st.recursive(
    st.one_of(
        st.text(max_size=8), st.sampled_from([*FILES, "cox", "categories"]), st.integers(), st.floats(),
        st.booleans(), st.dates(), st.datetimes(),
    ),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)  # fmt: skip


@quick
@given(st.lists(st.tuples(st.integers(-700, 200), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_damaged_zip_is_read_or_refused(changes):
    data = bytearray(PACKED)
    for place, byte in changes:
        data[place] = byte
    with suppress(InputError):
        assert read_zip(bytes(data), "bundle.zip").manifest.slug == "trial"


@quick
@given(st.sampled_from(["", "validation", "phase", "columns", "scoring"]), KEYS, VALUES)
def test_any_manifest_is_read_or_refused(table, key, value):
    values = {
        "format": 1, "slug": "trial", "title": "T", "columns": {}, "scoring": {},
        "validation": [{"name": "open", "outcomes": "hidden/open.csv"}],
        "phase": [{"slug": "open", "validation": "open"}],
    }  # fmt: skip
    place = values.get(table, values)
    (place[0] if isinstance(place, list) else place)[key] = value
    manifest = io.BytesIO()
    tomli_w.dump(values, manifest)
    with suppress(InputError):
        assert contents_of(read(FILES | {"challenge.toml": manifest.getvalue()})).manifest.format == 1
