import contextlib
import datetime
import gzip
import math

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from oncostrata._support.errors import InputError
from oncostrata.formats.matrix.reader import read_matrix
from oncostrata.formats.tables import containers
from oncostrata.formats.tables import sheet as sheet_module
from oncostrata.formats.tables.numbers import parse_numbers
from oncostrata.formats.tables.sheet import find_column, read_sheet
from tests.sheets.forms import FORMS, as_text, as_workbook, save

ROWS = [
    ["sample", "Site", "years", "note"],
    ["007", "Zürich", "1.5", "first; second"],
    ["1E5", "Besançon", "12", ""],
    ["Moff 1835I", "Málaga", "0.25", 'a 5" scar, healed'],
    ["A-1.2", "Köln", "", "NA"],
]


@pytest.mark.parametrize("expected", [(), ("SAMPLE", "years")])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result(tmp_path, form, expected):
    sheet = read_sheet(save(tmp_path, FORMS[form](ROWS)), expected=expected)
    assert list(sheet.columns) == ROWS[0]
    assert sheet.drop(columns="years").to_numpy().tolist() == [[*row[:2], row[3]] for row in ROWS[1:]]
    years = parse_numbers(sheet["years"], file="sheet", column="years")
    assert years.tolist() == pytest.approx([1.5, 12, 0.25, math.nan], nan_ok=True)
    assert bool(sheet.attrs["decimal_comma"]) == ("semicolons" in form and "commas" in form)


def test_rows_are_indexed_by_their_line_in_the_file(tmp_path):
    sheet = read_sheet(save(tmp_path, 'Title\n\nid,a,note\n1,x,"two\nlines"\n\n2,y,z\n'))
    assert sheet["note"].to_dict() == {4: "two\nlines", 7: "z"}


def test_expected_names_find_the_header_under_a_title_as_wide_as_it(tmp_path):
    path = save(tmp_path, "Study,Lung\nid,arm\n1,A\n2,B\n")
    assert read_sheet(path, expected=["id", "arm"]).to_dict("list") == {"id": ["1", "2"], "arm": ["A", "B"]}


@pytest.mark.parametrize("header", ['"","age","arm"', '"age","arm"'])
def test_row_names_as_r_writes_them(tmp_path, header):
    sheet = read_sheet(save(tmp_path, f'{header}\n"P1",61,"A"\n"P2",NA,"B"\n'))
    assert sheet.to_dict("list") == {"column 1": ["P1", "P2"], "age": ["61", "NA"], "arm": ["A", "B"]}
    assert find_column(sheet, "", "sheet") == "column 1"


def test_one_column_of_ids_with_spaces_is_not_split(tmp_path):
    assert read_sheet(save(tmp_path, "sample id\nMoff 1\nMoff 2\n")).to_dict("list") == {
        "sample id": ["Moff 1", "Moff 2"]
    }


def test_id_column_that_turns_to_text_at_row_45000(tmp_path):
    ids = [f"{row:06d}" for row in range(44_999)] + ["A-1.2", "1E5"]
    path = save(tmp_path, "id,S1\n" + "".join(f"{name},1\n" for name in ids))
    assert read_sheet(path)["id"].tolist() == ids
    assert read_matrix(path).values.index.tolist() == ids


def test_columns_are_found_whatever_their_case_and_spaces(tmp_path):
    sheet = read_sheet(save(tmp_path, "OS  Time,K12,k12,Characteristics [Age],REF,REF\n1,2,3,4,5,6\n"))
    assert find_column(sheet, "os time", "sheet") == "OS Time"
    assert find_column(sheet, "characteristics[age]", "sheet") == "Characteristics [Age]"
    assert find_column(sheet, "k12", "sheet") == "k12"
    assert sheet[find_column(sheet, "ref (2)", "sheet")].item() == "6"
    with pytest.raises(InputError, match=r"More than one column is called 'REF'.*'REF \(1\)', 'REF \(2\)'"):
        find_column(sheet, "REF", "sheet")
    with pytest.raises(InputError, match=r"no column 'OS Tme'\. Did you mean 'OS Time'"):
        find_column(sheet, "OS Tme", "sheet")


def test_excel_dates_and_padded_ids_read_as_shown(tmp_path):
    workbook = Workbook()
    workbook.active.append(["id", "day", "moment", "dead"])
    workbook.active.append([7, datetime.date(2004, 2, 1), datetime.datetime(2004, 2, 1, 9, 30), True])
    workbook.active["A2"].number_format = "000"
    workbook.save(tmp_path / "a.xlsx")
    assert read_sheet(tmp_path / "a.xlsx").loc[2].tolist() == ["007", "2004-02-01", "2004-02-01 09:30:00", "TRUE"]


def test_the_worksheet_is_chosen_by_its_columns_or_its_name(tmp_path):
    path = save(tmp_path, as_workbook(Notes=[["Read me"]], Old=[["id", "arm"], [1, "A"]], New=[["id", "x"], [2, "B"]]))
    assert read_sheet(path, expected=["id", "arm"])["id"].item() == "1"
    assert read_sheet(path, worksheet="new")["id"].item() == "2"
    with pytest.raises(InputError, match="'Old', 'New' all have the columns"):
        read_sheet(path, expected=["id"])
    with pytest.raises(InputError, match="Did you mean 'New'"):
        read_sheet(path, worksheet="Newer")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no table"),
        ("id,years\n1,2\n2,3,5\n3,4\n4,5\n", "line 3: The row has 3 cells but the header has 2"),
        ('id,a,note\n1,x,"open\n2,y,z\n', "line 2: A quotation mark is not closed"),
        ('id,a,note\n1,x,"open\n2,y,z\n3,y,shut"\n4,y,z\n', "line 2: A quotation mark is not closed"),
        (b"\xd0\xcf\x11\xe0 and so on", "Excel 97-2003"),
        (as_workbook(table=ROWS)[:-40], "damaged, or is not an Excel workbook"),
        (FORMS["parquet"](ROWS)[:-40], "damaged, or is not Parquet"),
        (gzip.compress(as_text(ROWS).encode())[:-12], "truncated or damaged"),
    ],
    ids=range(8),
)
def test_a_broken_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_sheet(save(tmp_path, content))


@pytest.mark.parametrize(
    ("form", "module", "limit"),
    [
        ("gzip under a plain name", sheet_module, "MAX_SHEET_BYTES"),
        ("commas", sheet_module, "MAX_SHEET_CELLS"),
        ("excel", sheet_module, "MAX_SHEET_CELLS"),
        ("parquet", sheet_module, "MAX_SHEET_CELLS"),
        ("parquet", containers, "MAX_TABLE_BYTES"),
    ],
)
def test_limits(tmp_path, monkeypatch, form, module, limit):
    monkeypatch.setattr(module, limit, 10)
    with pytest.raises(InputError, match="limit of 10 "):
        read_sheet(save(tmp_path, FORMS[form](ROWS)))


def test_a_workbook_is_limited_by_its_unpacked_size(tmp_path, monkeypatch):
    content = FORMS["excel"](ROWS)
    monkeypatch.setattr(containers, "MAX_WORKBOOK_BYTES", len(content))
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read_sheet(save(tmp_path, content))


@pytest.mark.parametrize("form", ["commas", "title with commas over semicolons", "utf-16", "excel", "parquet"])
@given(place=st.floats(0, 1), cut=st.integers(0, 30), inserted=st.sampled_from([b"", b'"', b"\n", b",,", b"\0\xff"]))
def test_a_damaged_file_raises_only_our_own_error(tmp_path_factory, form, place, cut, inserted):
    content = FORMS[form]([["id", "a", "b"], ["x", "1.5", "2"], ["y", "3", "4.5"]])
    content = content.encode() if isinstance(content, str) else content
    start = int(place * len(content))
    path = save(tmp_path_factory.getbasetemp(), content[:start] + inserted + content[start + cut :], "damaged")
    with contextlib.suppress(InputError):
        assert read_sheet(path).columns.is_unique
    with contextlib.suppress(InputError):
        assert (read_matrix(path).values.dtypes == "float64").all()


def numbers(*texts, decimal=None):
    cells = pd.Series(texts, index=range(2, 2 + len(texts)))
    return parse_numbers(cells, decimal=decimal, file="sheet.csv", column="days").tolist()


@pytest.mark.parametrize(
    ("texts", "decimal", "values"),
    [
        (["1.234", "1e-3", "\u22122", "+.5"], None, [1.234, 0.001, -2, 0.5]),
        (["1,234", "0,5"], None, [1.234, 0.5]),
        (["1,234", "2.5", "1,234,567.5"], None, [1234, 2.5, 1234567.5]),
        (["1.234,5", "1 234"], None, [1234.5, 1234]),
        (["1,234"], ",", [1.234]),
        (["1,234"], ".", [1234]),
    ],
)
def test_numbers(texts, decimal, values):
    assert numbers(*texts, decimal=decimal) == values


@pytest.mark.parametrize(
    ("texts", "decimal", "message"),
    [
        (["12", "1,234"], None, "line 3, column 'days': '1,234' is ambiguous: it may be 1.234 or 1234"),
        (["1.5", "2,5"], None, "are mixed"),
        (["2,5"], ".", "not a number where the decimal mark is '.'"),
        (["1", ">60", "inf", "1e999", "1_0"], None, r"(?s)line 3.*line 4.*line 5.*line 6"),
        (["x"] * 15, None, "5 more are not numbers"),
    ],
)
def test_bad_and_ambiguous_numbers(texts, decimal, message):
    with pytest.raises(InputError, match=message):
        numbers(*texts, decimal=decimal)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_float_reads_back_with_either_mark(value):
    assert numbers(repr(value)) == numbers(repr(value).replace(".", ","), decimal=",") == [value]
