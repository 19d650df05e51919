import csv

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

from oncostrata._support.errors import InputError
from oncostrata.formats.genes.annotation import read_annotation
from oncostrata.formats.matrix.reader import read_matrix
from oncostrata.formats.tables.export import write_table
from tests.sheets.forms import as_workbook, save

PLATFORM = (
    "^PLATFORM = GPL1\n#ID = probe\n!platform_table_begin\nID\tTitle\tGene Symbol\n"
    "007\t\"unclosed\tDDR1 /// MIR4640\nb_at\t\t---\nc_at\t5' end\tPAX8\nd_at\n!platform_table_end\n"
)


@pytest.mark.parametrize(
    "content",
    [
        PLATFORM,
        PLATFORM.replace("\n", "\r\n").replace(" /// ", "///"),
        '#%chip_type=A,B\n"Probe Set ID","Array","Gene Symbol"\n007,A,DDR1 /// MIR4640\nb_at,A,---\nc_at,A,PAX8\n',
        "ID\tgene_assignment\n007\tN1 // DDR1 // a /// N2 // DDR1 // a /// N3 // MIR4640 // b\nc_at\tN4 // PAX8 // c\n",
        "spot;name\n007;DDR1\n007;MIR4640\nb_at;NA\nc_at;PAX8\n",
        as_workbook(table=[["SYMBOL", "PROBEID"], ["DDR1 /// MIR4640", "007"], ["PAX8", "c_at"]]),
        "probe,symbol\n007,DDR1 /// MIR4640\na_at,#N/A\nb_at,-\nc_at,PAX8\n",
        '"","affy_hg_u133a","hgnc_symbol"\n"1","007","DDR1"\n"2","007","MIR4640"\n"5","c_at","PAX8"\n',
    ],
    ids=["platform", "curated", "affymetrix", "assignments", "two columns", "excel", "lookup", "biomaRt"],
)
def test_annotation(tmp_path, content):
    assert read_annotation(save(tmp_path, content)).to_dict() == {"007": "DDR1 /// MIR4640", "c_at": "PAX8"}


@pytest.mark.parametrize(
    "content",
    [
        ",symbol,title\n1,ESR1,a\n2,PAX8,b\n",
        ",title,symbol\n1,a,ESR1\n2,b,PAX8\n",
        "ID,gene_id,symbol\n1,9,ESR1\n2,7,PAX8\n",
    ],
)
def test_features_may_be_known_by_their_numbers(tmp_path, content):
    assert read_annotation(save(tmp_path, content)).to_dict() == {"1": "ESR1", "2": "PAX8"}


@pytest.mark.parametrize(
    ("content", "message"), [(PLATFORM[:-25], "ends before"), ("id,start,end\na,1,2\n", "No column of gene symbols")]
)
def test_bad_annotation(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_annotation(save(tmp_path, content))


@pytest.mark.parametrize("extension", ["csv", "tsv", "csv.gz", "XLSX", "parquet"])
def test_an_exported_matrix_reads_back_to_the_last_bit(tmp_path, extension):
    values = np.random.default_rng(0).normal(size=(40, 2))
    values[0] = np.nan, 1e-300
    frame = pd.DataFrame(values, pd.Index([f"{row:03d}" for row in range(40)], name="feature"), ["1E5", "Zürich"])
    path = save(tmp_path, "old", f"a.{extension}")
    write_table(frame, path)
    pd.testing.assert_frame_equal(read_matrix(path).values, frame, check_exact=True)
    assert list(tmp_path.iterdir()) == [path]


TEXTS = ["=1+1", "+A1", "-2+A1", "@A1", " =1", "\t=1", "a;=1", "-1", "--", "A-1.2"]
FORMULAS = pd.DataFrame({"=name": TEXTS, "level": pd.Categorical(["=B1"] * 10), "score": -0.5})


def test_text_does_not_run_from_csv(tmp_path):
    write_table(FORMULAS, tmp_path / "a.csv")
    header, *rows = csv.reader((tmp_path / "a.csv").read_text().splitlines())
    assert header == ["'=name", "level", "score"]
    assert [row[0] for row in rows] == ["'=1+1", "'+A1", "'-2+A1", "'@A1", "' =1", "'\t'=1", "a;'=1", *TEXTS[7:]]
    assert rows[0][1:] == ["'=B1", "-0.5"]
    assert FORMULAS["=name"].tolist() == TEXTS


def test_text_is_stored_as_text_in_excel(tmp_path):
    extras = {"dead": pd.array([True] + [None] * 9, "boolean"), "count": np.int64(3), "ratio": np.inf, "odd": "a\x07"}
    write_table(FORMULAS.assign(**extras), tmp_path / "a.xlsx")
    sheet = load_workbook(tmp_path / "a.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [(text, "s") for text in ["=name", *TEXTS]]
    assert [cell.value for cell in sheet[2]] == ["=1+1", "=B1", -0.5, True, 3, "inf", "a\ufffd"]
    assert sheet["D3"].value is None


def test_a_failed_export_leaves_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(_frame, draft, **_options):
        draft.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_csv", fill_the_disk)
    path = save(tmp_path, "old")
    with pytest.raises(InputError, match="No space left"):
        write_table(FORMULAS, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_exports_that_cannot_be(tmp_path):
    with pytest.raises(InputError, match=r"End it in \.csv"):
        write_table(FORMULAS, tmp_path / "a.json")
    with pytest.raises(InputError, match="do not fit in a worksheet"):
        write_table(pd.DataFrame(np.zeros((1, 16_385))), tmp_path / "a.xlsx")
