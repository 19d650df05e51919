"""What a worksheet shows that its cells do not hold: merged ranges and formulas."""

import io
import zipfile

import pytest
from openpyxl import Workbook

from oncostrata._support.errors import InputError
from oncostrata.formats.matrix.reader import read_matrix
from oncostrata.formats.tables.sheet import read_sheet
from tests.sheets.forms import as_workbook, save

FORMULA = [["id", "months", "twice"], ["P1", 3, 6], ["P2", 4, 8], ["P3", 5, "=2*B4"]]


def edited(content, *replacements):
    """The workbook with texts replaced in its XML."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as new:
        parts = {name: old.read(name).decode().replace("<v></v>", "<v />") for name in old.namelist()}
        for before, after in replacements:
            assert any(before in text for text in parts.values())
            parts = {name: text.replace(before, after) for name, text in parts.items()}
        for name, text in parts.items():
            new.writestr(name, text)
    return result.getvalue()


def test_cells_merged_down_a_column_all_have_the_value(tmp_path):
    workbook = Workbook()
    sheet = workbook.active
    for row in [["Trial export"], ["id", "age", "arm"], *([f"P{n}", 60 + n, "AABBB"[n]] for n in range(5)), ["P5", 65]]:
        sheet.append(row)
    for merged in ("A1:C1", "C3:C4", "C5:C7"):
        sheet.merge_cells(merged)
    workbook.save(tmp_path / "sheet.xlsx")
    assert read_sheet(tmp_path / "sheet.xlsx")["arm"].tolist() == ["A", "A", "B", "B", "B", ""]


@pytest.mark.parametrize("stored", ["<v />", "<v>0</v>"], ids=["openpyxl", "XlsxWriter"])
def test_a_formula_without_a_value_is_refused_where_it_is_needed(tmp_path, stored):
    path = save(tmp_path, edited(as_workbook(table=FORMULA), ("<v />", stored)))
    for read in (read_sheet, read_matrix, lambda path: read_sheet(path, expected=["id", "Twice"])):
        with pytest.raises(InputError, match=r"cell C4: A formula has no stored value.*Open the file in a spreadsheet"):
            read(path)
    assert read_sheet(path, expected=["id", "months"])["months"].tolist() == ["3", "4", "5"]
    assert read_matrix(path, samples=["months"]).values["months"].tolist() == [3, 4, 5]


@pytest.mark.parametrize(
    ("replacements", "text"),
    [
        ([("<v />", "<v>10</v>")], "10"),
        ([("<v />", "<v>0</v>"), (' fullCalcOnLoad="1"', "")], "0"),
        ([('<c r="C4"', '<c r="C4" t="str"')], ""),
    ],
)
def test_a_calculated_formula_gives_its_value(tmp_path, replacements, text):
    path = save(tmp_path, edited(as_workbook(table=FORMULA), *replacements))
    assert read_sheet(path)["twice"].tolist() == ["6", "8", text]


@pytest.mark.parametrize(
    ("cells", "rows", "message"),
    [(20_000, 1, "line 5: The row has more cells than Excel's 16,384 columns"), (300, 300, "100 times its size")],
)
def test_an_enormous_worksheet_is_refused_before_it_is_built(tmp_path, cells, rows, message):
    more = ("<row>" + f"<c{' ' * 100}/>" * cells + "</row>") * rows
    path = save(tmp_path, edited(as_workbook(table=FORMULA), ("</sheetData>", more + "</sheetData>")))
    with pytest.raises(InputError, match=message):
        read_sheet(path)
