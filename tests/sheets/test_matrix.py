import datetime

import numpy as np
import pandas as pd
import pytest

from oncostrata._support.errors import InputError
from oncostrata.formats.matrix import sources as matrix_sources
from oncostrata.formats.matrix.reader import MatrixShape, matrix_samples, read_matrix
from oncostrata.study.settings.data import DataSpec
from tests.geo.series import series_matrix
from tests.sheets.forms import FORMS, as_text, as_workbook, save

SAMPLES = ["007", "1E5", "Moff 1835I", "A-1.2"]
FEATURES = ["0012", "1007_s_at", "Müller 2E5", "0012"]
VALUES = np.array([[7.5, 8, -0.125, 1], [6.25, np.nan, 9, 2], [1.5, 2.5, 3.5, 3], [4, 5, 6.75, np.nan]])
CELLS = [["" if np.isnan(value) else f"{value:g}" for value in row] for row in VALUES]
ROWS = [["probe", *SAMPLES], *([feature, *row] for feature, row in zip(FEATURES, CELLS, strict=True))]
CLEAN = pd.DataFrame(VALUES, index=pd.Index(FEATURES, name="feature"), columns=SAMPLES)


def assert_clean(path, shape=None):
    pd.testing.assert_frame_equal(read_matrix(path, shape).values, CLEAN, check_exact=True)
    assert matrix_samples(path, shape) == SAMPLES


def with_columns(before, after=()):
    return [[row[0], *(c[at] for c in before), *row[1:], *(c[at] for c in after)] for at, row in enumerate(ROWS)]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result(tmp_path, form):
    assert_clean(save(tmp_path, FORMS[form](ROWS)))


@pytest.mark.parametrize("form", ["commas", "semicolons and decimal commas", "title", "excel", "parquet"])
def test_samples_in_rows(tmp_path, form):
    path = save(tmp_path, FORMS[form]([list(row) for row in zip(*ROWS[:4], strict=True)]))
    spec = DataSpec(kind="matrix", file="table.csv", samples_in="rows")
    assert matrix_samples(path, spec) == SAMPLES
    pd.testing.assert_frame_equal(read_matrix(path, spec, ["1E5", "007"]).values, CLEAN[["1E5", "007"]][:3])


@pytest.mark.parametrize("form", ["commas", "tabs", "spaces and quotes", "excel"])
@pytest.mark.parametrize("header", [["", *SAMPLES], SAMPLES], ids=["unnamed", "one short"])
def test_row_names_as_r_writes_them(tmp_path, form, header):
    assert_clean(save(tmp_path, FORMS[form]([header, *ROWS[1:]])))


def test_row_numbers_before_the_ids_are_passed_over(tmp_path):
    path = save(tmp_path, '"","probe","S1"\n"1","a_at",7\n"2","b_at",8\n')
    assert read_matrix(path).values["S1"].to_dict() == {"a_at": 7, "b_at": 8}


NAME, WHERE = ["name", "TP53", "", "EGFR, long", "MYC"], ["where", "12", "50", "31", "7"]
CHROMOSOME = ["Chrom", "1", "1", "2", "X"]


@pytest.mark.parametrize(
    ("rows", "shape"),
    [
        (with_columns([WHERE, NAME]), None),
        (with_columns([NAME, CHROMOSOME, ["kb", *WHERE[1:]]]), None),
        (with_columns([], [NAME]), None),
        (with_columns([NAME, WHERE]), MatrixShape(annotation_columns=3)),
        ([[name, *row] for name, row in zip(NAME, ROWS, strict=True)], MatrixShape(feature_column="Probe")),
        ([[*row[1:], row[0], name] for name, row in zip(NAME, ROWS, strict=True)], MatrixShape(feature_column="probe")),
    ],
)
def test_annotation_columns_are_no_samples(tmp_path, rows, shape):
    path = save(tmp_path, as_text(rows))
    assert_clean(path, shape)
    assert "'name'" in read_matrix(path, shape).notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_long_file_is_read_to_its_last_digit(tmp_path, encoding):
    values = np.random.default_rng(0).normal(7, 2, (3000, 8))
    frame = pd.DataFrame(values, index=[f"Müller{row}" for row in range(3000)], columns=list("abcdefgh"))
    frame.to_csv(tmp_path / "a.csv", encoding=encoding, lineterminator="\r\n")
    assert read_matrix(tmp_path / "a.csv").values.equals(frame)


def test_a_series_matrix(tmp_path):
    text = series_matrix(characteristics=[["note: two\rlines", "note: b", "note: c"]])
    values = read_matrix(save(tmp_path, text)).values
    assert values.to_dict("list") == {"GSM1": [7.5, 3.25], "GSM2": [8.5, 4.25], "GSM3": [9.5, 5.25]}
    assert values.index.tolist() == ["1007_s_at", "0012"]
    with pytest.raises(InputError, match="ends before its line !series_matrix_table_end"):
        read_matrix(save(tmp_path, text.rpartition("!")[0]))
    with pytest.raises(InputError, match=r"no data table.*--raw"):
        matrix_samples(save(tmp_path, series_matrix(table=False)))


@pytest.mark.parametrize("samples_in", ["columns", "rows"])
def test_a_fault_in_another_sample_does_not_matter(tmp_path, samples_in):
    rows = [["id", "A", "B", "C"], ["f", "1", "2", "9999"], ["g", "3", "4", "oops"], ["h", "5", "6", "7"]]
    path = save(tmp_path, as_text(rows if samples_in == "columns" else zip(*rows, strict=True)))
    values = read_matrix(path, MatrixShape(samples_in=samples_in), ["B", "A"]).values
    assert values.to_numpy().tolist() == [[2, 1], [4, 3], [6, 5]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,A,B\nf,1,2\ng,3,4..5\nh,5,6\n", r"line 3, column 'B': '4..5' is not a number"),
        ("id,A,B\nf,1,2\ng,3,4\nh,5", "line 4: The row has 2 cells but the header has 3"),
        ("id,A,B\nf,1,2\ng,3,4,5\nh,5,6\ni,7,8\n", "line 3: The row has 4 cells but the header has 3"),
        ("A,B,id\n1.5,2.5,f\n", "'A', holds values and not ids"),
        ("id,A\n,1\n", "No row has a feature id"),
        ("id,name,A\n" + "f,x,1\n" * 200 + 'g,"x,1\nh,x,1\ni,x",1\n', "line 202: A quotation mark is not closed"),
        ("id,A,A\nf,1,2\n", "Sample ids are repeated: 'A'"),
        ("id,A,,C\nf,1,2,3\n", "column 3: A column of values has no name"),
        ("id,A,B\n", "a header but no rows"),
        ("id,name\nf,TP53\n", "No column of numbers"),
        ("id,A,B\nf,NA,\n", "holds no values"),
        ("f,7.123,8.234\ng,1.234,2.345\n", "first row holds values"),
        ("id\tA\tB\nf\t7,123\t8,234\n", "'7,123' is ambiguous"),
        ("id\tA\tB\nf\t7,5\t8.5\n", "are mixed"),
        ("id,A,B\nf,512.3,20480\ng,80,33\n", r"feature 'f', sample 'B': The values are not on a log.*scale: linear"),
        ("id,A,B\nf,0.5,-999\ng,0.1,0.2\n", "1 of 4 lie beyond ±100, this one at -999"),
    ],
)
def test_a_bad_matrix_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_matrix(save(tmp_path, text))


def test_a_row_of_totals_is_no_feature(tmp_path):
    assert_clean(save(tmp_path, as_text([*ROWS, ["Total", "190", "155", "19", "6"]])))


def test_a_wide_file_is_judged_from_a_few_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(matrix_sources, "_LONG_HEAD_BYTES", 1000)
    frame = pd.DataFrame(np.random.default_rng(0).normal(7, 2, (20, 1200))).rename(index="P{}".format, columns=str)
    read = read_matrix(save(tmp_path, frame.to_csv()), MatrixShape(samples_in="rows"))
    assert read.values.equals(frame.T)


def test_an_unknown_sample(tmp_path):
    with pytest.raises(InputError, match=r"no sample '7'\. It has '007'"):
        read_matrix(save(tmp_path, as_text(ROWS)), samples=["7"])


def test_a_declared_decimal_mark_settles_it(tmp_path):
    path = save(tmp_path, "id\tA\tB\nf\t7,123\t8,234\n")
    assert read_matrix(path, MatrixShape(decimal=",")).values.loc["f"].tolist() == [7.123, 8.234]


def test_linear_values(tmp_path):
    read = read_matrix(save(tmp_path, "id,A,B\nf,1024,0.5\ng,0,Inf\n"), MatrixShape(scale="linear"))
    np.testing.assert_array_equal(read.values, [[10, -1], [np.nan, np.nan]])
    assert "1 values of zero or less" in " ".join(read.notes)
    assert "1 infinite" in " ".join(read.notes)
    with pytest.raises(InputError, match="50% of the values are negative"):
        read_matrix(save(tmp_path, "id,A,B\nf,-0.3,0.5\n"), MatrixShape(scale="linear"))


def test_plain_copy_number_ratios_are_refused(tmp_path):
    logs = pd.DataFrame(np.random.default_rng(0).normal(0, 0.3, (50, 3)), columns=list("abc")).rename("c{}".format)
    shape = MatrixShape(measures="copy_number")
    assert read_matrix(save(tmp_path, logs.to_csv()), shape).values.equals(logs)
    with pytest.raises(InputError, match="none is negative"):
        read_matrix(save(tmp_path, (2**logs).to_csv()), shape)


@pytest.mark.parametrize("name", ["1-Mar", "Sep-02", "02. Sep", "2020-09-02", "9/2/2020", "44076"])
def test_gene_names_turned_into_dates_are_flagged_and_kept(tmp_path, name):
    read = read_matrix(save(tmp_path, f"gene,A\nMARCH1,1\n{name},2\nSEPT2,3\nDEC1,4\n"))
    assert read.values.index[1] == name
    assert f"dates (1): {name!r}" in read.notes[0]


def test_a_date_cell_is_flagged_but_numeric_ids_are_not(tmp_path):
    path = save(tmp_path, as_workbook(table=[["gene", "A"], ["TP53", 1], [datetime.date(2020, 3, 1), 2]]))
    assert "2020-03-01" in read_matrix(path).notes[0]
    assert read_matrix(save(tmp_path, "id,A\n44076,1\n7157,2\n")).notes == []


@pytest.mark.parametrize("form", ["commas", "excel", "parquet"])
def test_the_limit_on_cells(tmp_path, monkeypatch, form):
    monkeypatch.setattr(matrix_sources, "MAX_MATRIX_CELLS", 10)
    with pytest.raises(InputError, match="limit of 10 cells"):
        read_matrix(save(tmp_path, FORMS[form](ROWS)))
