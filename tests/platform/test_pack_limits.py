"""Files that pass for a packed model, but are too large or are not whole."""

import json
import struct
import tracemalloc
import zipfile
from io import BytesIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from oncostrata import load_model
from oncostrata._support.errors import InputError
from oncostrata.model.archive import archive_bytes
from tests.platform.packs import members
from tests.released.surface import FORMAT_1

PACK = FORMAT_1.with_name("release-483ba90") / "packs/markers.zip"
MIB = 1 << 20


def resealed(folder, changes):
    """With digests that agree. A member that becomes None is left out."""
    changed = members(PACK) | {"contents.json": None} | changes
    (folder / "model.zip").write_bytes(archive_bytes({name: data for name, data in changed.items() if data}))
    return folder / "model.zip"


def with_zeros(folder, name, size, *, claimed=None, method=zipfile.ZIP_DEFLATED):
    path = folder / "model.zip"
    with zipfile.ZipFile(path, "w", method, compresslevel=1) as archive:
        for other, data in members(PACK).items():
            if other != name:
                archive.writestr(other, data)
        with archive.open(name, "w") as member:
            for _ in range(size // MIB):
                member.write(bytes(MIB))
    if claimed:
        content = bytearray(path.read_bytes())
        struct.pack_into("<L", content, content.rfind(b"PK\1\2") + 24, claimed)
        path.write_bytes(content)
    return path


def assert_refused_unread(path, message):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            load_model(path)
        assert tracemalloc.get_traced_memory()[1] < 10 * MIB
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("reading/profile.parquet", {}, "altered .* in 'reading/profile.parquet'"),
        ("reading/more.parquet", {}, "altered .* in 'reading/more.parquet'"),
        ("reading/profile.parquet", {"claimed": 513 * MIB}, "the model would take .* limit of 536,870,912"),
        ("model.json", {"claimed": 129 * MIB}, "model.json would take .* limit of 134,217,728"),
        ("contents.json", {}, "contents.json would take .* limit of 1,048,576"),
        ("contents.json", {"claimed": 100}, "no packed model"),
        ("contents.json", {"claimed": 100, "method": zipfile.ZIP_BZIP2}, "no packed model"),
    ],
)
def test_a_swollen_member_is_refused_without_being_loaded(tmp_path, name, options, message):
    assert_refused_unread(with_zeros(tmp_path, name, 20 * MIB, **options), message)


def test_a_zip_of_very_many_members_is_refused_before_they_are_listed(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as archive:
        for number in range(5000):
            archive.writestr(f"{number:0200d}", b"")
    assert_refused_unread(tmp_path / "model.zip", "The list of members would take")


def test_a_small_table_of_very_many_rows_is_refused_before_it_is_read(tmp_path):
    rows, buffer = pa.table({"x": np.zeros(MIB, bool)}), BytesIO()
    pq.write_table(pa.concat_tables([rows] * 65), buffer)
    assert_refused_unread(resealed(tmp_path, {"reading/more.parquet": buffer.getvalue()}), "tables would take")


@pytest.mark.parametrize("name", ["model.json", "card.json", "training/profile.parquet", "reading/limits.parquet"])
def test_a_member_that_is_missing_or_is_something_else_is_named(tmp_path, name):
    with pytest.raises(InputError, match=f"it lacks '{name}'"):
        load_model(resealed(tmp_path, {name: None}))
    for content in (b"{}", b"[1]", b"hello"):
        with pytest.raises(InputError, match="no packed model"):
            load_model(resealed(tmp_path, {name: content}))


def test_an_unknown_analysis_is_named(tmp_path):
    described = json.loads(members(PACK)["model.json"]) | {"analyses": {"relapse": {}}}
    with pytest.raises(InputError, match="does not know the analysis 'relapse'"):
        load_model(resealed(tmp_path, {"model.json": json.dumps(described).encode()}))
