import errno
import json
import shutil
from unittest import mock

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oncostrata._support.digests import file_digest
from oncostrata._support.errors import InputError
from oncostrata.formats.tables.parquet import content_digest, matrix_table, write_parquet
from tests.platform.studies import (
    cli,
    contents,
    current,
    due,
    editing,
    flip_byte,
    set_cell,
    table,
    update,
    versions,
)


def test_plain_readers_find_the_current_version(study):
    set_cell(study, "trial", 0, "Age", "33.3")
    update(study, "trial", until="clinical_table")
    folder = study / "store" / "clinical_table"
    assert pd.read_parquet(folder / "cohort=trial")["age"][0] == 33.3
    assert pd.read_parquet(folder)["cohort"].value_counts().to_dict() == {"second": 90, "trial": 90}
    query = "select count(*), min(age) from read_parquet(?, hive_partitioning = true) where cohort = 'trial'"
    with duckdb.connect() as database:
        assert database.execute(query, [f"{folder}/*/*.parquet"]).fetchall() == [(90, 33.3)]


def test_a_manifest_records_where_a_partition_came_from(finished):
    raw, reference = (current(finished, a, "trial").manifest for a in ("raw_intensities", "normalization_reference"))
    assert raw.sources["cel/T001.CEL.gz"] == file_digest(finished / "cohorts/trial/cel/T001.CEL.gz")
    assert [(read.asset, read.version, read.manifest_sha256) for read in reference.inputs] == [
        ("raw_intensities", raw.version, raw.sha256)
    ]
    assert (raw.format_version, raw.seed, reference.settings["normalization"]) == (1, 0, "frozen")
    assert raw.libraries["numpy"] == np.__version__
    assert raw.run_id == reference.run_id


def test_an_asset_that_does_not_apply_is_empty_and_says_why(finished):
    assert "validates trial" in current(finished, "fitted_models", "second").manifest.empty
    assert "does not train two_stage" in cli(finished, "export", "gas_factors", "trial", "-o", "x.csv", status=1)


def test_a_new_version_leaves_the_old_one_as_it_was(study):
    old = current(study, "clinical_table", "trial")
    age = old.table("patients")["age"][0]
    set_cell(study, "trial", 0, "Age", "33.3")
    update(study, "trial", until="clinical_table")
    assert current(study, "clinical_table", "trial").folder != old.folder
    assert old.table("patients")["age"][0] == age


def test_an_altered_table_is_refused_by_its_reader(study):
    flip_byte(study / "store/normalized_matrix/cohort=second/matrix.parquet")
    set_cell(study, "second", 0, "Age", "33.3")
    with pytest.raises(InputError, match=r"matrix\.parquet: This stored file .* altered"):
        update(study)


def test_a_copy_that_followed_the_links_works_on(finished, tmp_path):
    study = shutil.copytree(finished, tmp_path / "copy", symlinks=False)
    assert not due(study)
    set_cell(study, "second", 0, "Age", "33.3")
    update(study)
    assert table(study, "clinical_table", "second")["age"][0] == 33.3
    cli(study, "audit")


@pytest.mark.parametrize("writes_left", [0, 3, 11])
def test_a_full_disk_leaves_complete_partitions_and_the_next_run_finishes(study, writes_left):
    with editing(study, "pair") as cohort:
        cohort["exclude"] = ["T002"]
    before = versions(study)
    full = OSError(errno.ENOSPC, "No space left on device")
    with mock.patch("os.fsync", side_effect=[None] * writes_left + [full] * 999), pytest.raises(InputError) as error:
        update(study, "pair")
    assert "No space left" in str(error.value)
    assert versions(study)["normalized_matrix", "pair"] == before["normalized_matrix", "pair"]
    assert not list((study / "store/_work/drafts").glob("*/*"))
    cli(study, "audit")
    update(study, "pair")
    assert list(table(study, "normalized_matrix", "pair")) == ["feature", "T001"]


@pytest.mark.parametrize("record", ["_format.json", "predictions/cohort=trial/_manifest.json", "models/*/*/model.json"])
def test_a_newer_format_is_refused(study, record):
    [path] = (study / "store").glob(record)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 2}))
    command = ["models"] if "model" in record else ["export", "predictions", "trial", "-o", study / "x.csv"]
    assert "format version 2, which is newer" in cli(study, *command, status=1)


def test_the_same_inputs_give_the_same_tables_on_one_thread(study):
    expected = contents(study)
    shutil.rmtree(study / "store")
    (study / "study.yaml").write_text("compute: {threads: 1}")
    update(study)
    assert contents(study) == expected


@given(st.lists(st.text(min_size=1).filter(lambda name: name != "feature"), min_size=1, max_size=5, unique=True))
def test_any_sample_id_survives_the_store(tmp_path_factory, samples):
    values = np.arange(3.0 * len(samples)).reshape(3, -1)
    matrix = pd.DataFrame(values, index=pd.Index(["007", "1E5", "NA"], name="feature"), columns=samples)
    written = write_parquet(matrix_table(matrix), tmp_path_factory.mktemp("ids") / "matrix.parquet")
    pd.testing.assert_frame_equal(written.read_matrix(), matrix)


@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=20))
def test_content_follows_the_values_and_not_their_chunks(values):
    whole = pa.table({"x": values})
    assert content_digest(whole) == content_digest(pa.concat_tables([whole[:1], whole[1:]]))
    assert content_digest(whole) != content_digest(pa.table({"x": [*values[:-1], 1.0 if values[-1] != 1 else 2.0]}))
    assert content_digest(whole) != content_digest(pa.table({"y": values}))
