"""Files that R writes, and real ones, read to the values that R sees in them."""

import shutil
from itertools import product

import numpy as np
import pandas as pd
import pytest

from oncostrata import InputError
from oncostrata.formats.counts.table import read_counts
from oncostrata.formats.genes.annotation import read_annotation
from oncostrata.formats.matrix.reader import MatrixShape, read_matrix
from oncostrata.formats.tables.sheet import read_sheet
from tests.platform.studies import cli, current, editing, table, update, write_cohort

FORMS = [
    *map(
        "form-{0[0]}-{0[1]}-{0[2]}.{0[3]}".format,
        product("23", ("none", "gzip", "bzip2", "xz"), ("FALSE", "TRUE", "NA"), ("rds", "rda")),
    ),
    "form-2-native.rds",
    "form-3-native.rds",
]
SURVIVAL = {"time": {"column": "months", "unit": "months"}}


def assert_same_sheet(path, expected):
    ours, theirs = read_sheet(path), pd.read_csv(expected, dtype=str, keep_default_na=False)
    assert list(ours.columns) == list(theirs.columns)
    for name in theirs:
        for own, other in zip(ours[name], theirs[name], strict=True):
            assert own.split() == other.split() or float(own) == pytest.approx(float(other), rel=1e-15), name


def assert_same_matrix(ours, expected):
    theirs = pd.read_csv(expected, index_col=0, float_precision="round_trip", keep_default_na=False, na_values="")
    assert (list(ours.index), list(ours.columns)) == (list(theirs.index), list(theirs.columns))
    np.testing.assert_allclose(ours, theirs, rtol=1e-15)  # R's text form has 16 digits.


@pytest.mark.parametrize("name", [*FORMS, "summarized.rds", "ranged.rds", "workspace.RData", "list.rds"])
def test_a_container_gives_its_matrix_and_its_sheet(from_r, name):
    assert_same_matrix(read_matrix(from_r / name).values, from_r / "values.csv")
    assert_same_sheet(from_r / name, from_r / "sheet.csv")
    assert list(read_sheet(from_r / name)["code"][:3]) == ["1e+05", "2.5", "3"]
    assert not (from_r / "ran").exists()


@pytest.mark.parametrize("name", ["matrix.rds", "frame.rds", "tibble.rds"])
def test_a_matrix_or_a_data_frame(from_r, name):
    assert_same_matrix(read_matrix(from_r / name).values, from_r / "values.csv")


def test_samples_in_turns_a_plain_matrix_but_not_a_container(from_r):
    for name in ("turned.rds", "summarized.rds"):
        assert_same_matrix(read_matrix(from_r / name, MatrixShape(samples_in="rows")).values, from_r / "values.csv")


@pytest.mark.parametrize("name", ["dge.rds", "deseq.rds", "sparse.rds", "two.rds"])
def test_counts(from_r, name):
    assert_same_matrix(read_counts(from_r / name, MatrixShape(matrix="counts")).counts, from_r / "counts.csv")


@pytest.mark.parametrize("name", ["form-3-gzip-FALSE.rds", "summarized.rds", "ranged.rds", "dge.rds"])
def test_the_feature_table_is_annotation_by_its_row_names(from_r, name):
    symbols = read_annotation(from_r / name)
    assert (symbols["G40"], len(symbols)) == ("S40", 40)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("two.rds", "several matrices: 'counts', 'cpm'.*`matrix: counts`"),
        ("cells.rds", "single cells: .* SingleCellExperiment"),
        ("barcodes.rds", "single cells: .* cell barcodes"),
        ("merged.rds", "not have the same names in the same order"),
        ("model.rds", "class lm, and no matrix"),
        ("delayed.rds", "class DelayedMatrix.*as.matrix"),
    ],
)
def test_what_is_no_one_matrix_is_refused_by_its_name(from_r, name, said):
    with pytest.raises(InputError, match=said):
        read_matrix(from_r / name)


LABELLED = ["labelled.sav", "labelled.zsav", "labelled.rds", *(f"labelled-{version}.dta" for version in (10, 13, 14))]


@pytest.mark.parametrize("name", LABELLED)
@pytest.mark.parametrize("codes", [("dead", "alive"), ("2", "1")])
def test_labels_and_missing_codes(from_r, tmp_path, name, codes):
    if name != "labelled.rds":  # R numbers its rows.
        assert_same_sheet(from_r / name, from_r / "labelled.csv")
    clinical = {"file": str(from_r / name), "sample": "id", **SURVIVAL, "covariates": {"age": {"column": "age"}}}
    clinical["event"] = {"column": "status", "event": codes[0], "censored": codes[1]}
    write_cohort(tmp_path, "a", data={"kind": "matrix", "file": str(from_r / "matrix.rds")}, clinical=clinical)
    update(tmp_path, until="clinical_table")
    patients = table(tmp_path, "clinical_table", "a")
    assert list(patients["event"][:3]) == [True, True, False]
    np.testing.assert_array_equal(patients["age"][:3], [np.nan, 90, 23])


@pytest.mark.parametrize("name", [*FORMS[:24:2], "form-3-none-FALSE.rda", *LABELLED])
def test_a_truncated_file_gets_a_clear_error(from_r, tmp_path, name):
    content = (from_r / name).read_bytes()
    for size in (*np.linspace(100, len(content) - 40, 12).astype(int), len(content) - 20):
        (tmp_path / name).write_bytes(content[:size])
        with pytest.raises(InputError, match="truncated"):
            read_sheet(tmp_path / name)


@pytest.mark.parametrize(("name", "kind"), [("form-3-xz-FALSE.rda", "matrix"), ("dge.rds", "counts"), ("two.rds", "")])
def test_init_and_run_from_a_container_alone(from_r, tmp_path, name, kind):
    (tmp_path / "files").mkdir()
    shutil.copy(from_r / name, tmp_path / "files")
    said = cli(tmp_path, "init", "a", "--from", tmp_path / "files")
    assert ("needed: one of counts, cpm" in said) == (not kind)
    with editing(tmp_path, "a") as cohort:
        assert cohort["clinical"]["file"] == cohort["data"]["file"]
        assert ("annotation" in cohort["data"], cohort["data"]["kind"]) == (bool(kind), kind or "matrix")
        cohort["data"] |= {} if kind else {"kind": "counts", "matrix": "counts"}
        cohort["clinical"] |= SURVIVAL | {"event": {"column": "dead", "event": True, "censored": False}}
        cohort["train"] = {"prognosis": {}}
    update(tmp_path)
    assert table(tmp_path, "validation_reports", "a", "verdicts")["positive"].item() == (kind == "matrix")
    # The store keeps the table of samples, and no second copy of the matrix.
    assert len(pd.read_parquet(current(tmp_path, "clinical_table", "a").attachment("sheet"))) == 60
    assert "passed" in cli(tmp_path, "audit")


def test_a_containers_rows_are_its_columns_whatever_their_ids(from_r, tmp_path):
    file = str(from_r / "unnamed.rds")
    write_cohort(tmp_path, "a", data={"kind": "matrix", "file": file}, clinical={"file": file, "sample": "id"})
    update(tmp_path, until="raw_intensities")
    assert table(tmp_path, "raw_intensities", "a")["60"][0] == read_matrix(from_r / "matrix.rds").values.iloc[0, 0]
    assert read_sheet(file).iloc[1][["weeks", "until"]].tolist() == ["14 days", "9999-12-31"]


def test_init_does_not_take_row_numbers_for_ids(from_r, tmp_path):
    for path in from_r.glob("numbered-*"):
        shutil.copy(path, tmp_path)
    assert "sample: id" in cli(tmp_path, "init", "a")


def test_forget_lists_an_object_of_any_class_that_names_the_patient(from_r, tmp_path):
    clinical = {"file": str(from_r / "sheet.rds"), "sample": ""}
    write_cohort(tmp_path, "a", data={"kind": "matrix", "file": str(from_r / "matrix.rds")}, clinical=clinical)
    update(tmp_path)
    for name in ("voom.rds", "numbered-sheet.rds"):
        shutil.copy(from_r / name, tmp_path)
    said = cli(tmp_path, "forget", "P-07", "--yes")
    assert ("voom.rds" in said, "numbered-sheet.rds" in said) == (True, False)


def test_every_real_file(shared, seen_by_r):
    paths = [
        path
        for folder in ("r-objects", "sas", "spss-stata")
        for path in (shared / "data/containers" / folder).iterdir()
    ]
    assert len(paths) == 10
    for path in paths:
        assert_same_sheet(path, seen_by_r / f"{path.name}.csv")
        if (values := seen_by_r / f"{path.name}-values.csv").exists():
            shape = MatrixShape(matrix="RPPAArray" if "ACC" in path.name else None)
            assert_same_matrix(read_matrix(path, shape).values, values)


def test_a_multi_assay_experiment_gives_layers_and_links_them_to_patients(shared, tmp_path):
    file = str(shared / "data/containers/r-objects/miniACC.RData")
    samples = {"file": file, "sample": "colname", "patient": "primary"}
    write_cohort(
        tmp_path,
        "acc",
        data={"kind": "matrix", "file": file, "matrix": "RNASeq2GeneNorm", "scale": "abundance"},
        layers={"protein": {"kind": "matrix", "file": file, "matrix": "RPPAArray"}},
        clinical={"file": file, "sample": "patientID", "samples": samples},
    )
    update(tmp_path, until="raw_intensities")
    assert [len(table(tmp_path, "sample_list", name)) for name in ("acc", "acc+protein")] == [79, 46]
