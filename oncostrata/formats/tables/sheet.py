"""A clinical or sample sheet, however it was saved, as a table of text."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import Problem, Problems, listed, refuse, suggest
from oncostrata._support.reading import reading_once, remembered
from oncostrata.formats.objects.bundle import OF_COLUMNS
from oncostrata.formats.objects.frames import header_of, rows_of
from oncostrata.formats.objects.reader import read_bundle
from oncostrata.formats.tables.containers import (
    ParquetTable,
    excel_rows,
    require_calculated,
    require_cells,
    worksheet_names,
)
from oncostrata.formats.tables.files import MAX_SHEET_BYTES, MAX_SHEET_CELLS, read_text
from oncostrata.formats.tables.numbers import MOST_LISTED, is_number, proven_marks
from oncostrata.formats.tables.portals import gdc_spelling
from oncostrata.formats.tables.recognition import OBJECT_FILES, container_of
from oncostrata.formats.tables.rows import (
    HEAD_ROWS,
    Row,
    below_comments,
    find_header,
    find_separator,
    folded,
    header_names,
    lines_of,
    split_rows,
)

MAX_SHEET_LINES = 5_000_000

_SHEETS = 8
"""So many are kept for the rest of an operation."""


@reading_once()
def read_sheet(path: Path, *, expected: Iterable[str] = (), worksheet: str | None = None) -> pd.DataFrame:
    """Stripped text, "" where empty, indexed by each row's line in the file. Empty rows are left out.

    ``expected`` names help to find the header under a title, and the worksheet. A column without a name is
    ``column 1`` and so on by its position; different columns of one name are ``name (1)``, ``name (2)``.
    A formula without a stored value is refused in the expected columns, or in any if none is expected.
    ``attrs["decimal_comma"]`` is True if the file is separated by semicolons and its numbers agree, else None.
    ``attrs["repeated_headers"]`` has the lines on which the header stands again, which are left out too.
    """
    path, expected = Path(path), list(expected)
    container = container_of(path)
    if container == "parquet":
        return _parquet_sheet(path).copy()
    if container in OBJECT_FILES:
        tables = read_bundle(path).sheets(worksheet, path)
        return _saved_sheet(path, _likeliest({name: _header(tables[name]) for name in tables}, expected, path)).copy()
    if container == "excel":
        sheet = _read_workbook(path, expected, worksheet)
        wanted = {folded(name or "column 1") for name in expected}
        needed = [name for name in sheet.columns if not wanted or folded(name) in wanted]
        require_calculated((cell for name in needed for cell in sheet[name]), path)
        return sheet
    return _text_sheet(path, find_header(_text_rows(path)[0][:HEAD_ROWS], path, expected)).copy()


def sheet_from_frame(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Rows' names that have a name of their own, as pandas's may, are there under both."""
    require_cells(table.size, MAX_SHEET_CELLS, path)
    of_columns = table.attrs.get(OF_COLUMNS, False)
    if (name := table.index.name) and name not in table.columns:
        table = table.assign(**{str(name): table.index})
    sheet = _frame(header_of(table), list(rows_of(table)), path)
    sheet.attrs[OF_COLUMNS] = of_columns
    return sheet


def _header(table: pd.DataFrame) -> list[str]:
    return [*header_of(table), str(table.index.name or "")]


@remembered(_SHEETS)
def _parquet_sheet(path: Path) -> pd.DataFrame:
    table = ParquetTable(path, max_cells=MAX_SHEET_CELLS)
    return _frame(table.names, list(table.rows()), path)


@remembered(_SHEETS)
def _saved_sheet(path: Path, name: str) -> pd.DataFrame:
    return sheet_from_frame(read_bundle(path).sheets(None, path)[name], path)


@remembered(_SHEETS)
def _text_rows(path: Path) -> tuple[list[Row], str]:
    return _split(sheet_text(path), path)


@remembered(_SHEETS)
def _text_sheet(path: Path, header: int) -> pd.DataFrame:
    return _below_header(*_text_rows(path), header, path)


@remembered(_SHEETS)
def _worksheet_rows(path: Path, name: str | None) -> list[Row]:
    return list(excel_rows(path, name, max_cells=MAX_SHEET_CELLS))


def sheet_text(path: Path) -> str:
    return read_text(path, limit=MAX_SHEET_BYTES, lines=MAX_SHEET_LINES, cells=MAX_SHEET_CELLS)


def sheet_from_text(text: str, path: Path, expected: Iterable[str] = ()) -> pd.DataFrame:
    rows, separator = _split(text, path)
    return _below_header(rows, separator, find_header(rows[:HEAD_ROWS], path, expected), path)


def _split(text: str, path: Path) -> tuple[list[Row], str]:
    separator = find_separator(text, path)
    # Other separators were counted before the file was read.
    require_cells(text.count(" ") if separator == " " else 0, MAX_SHEET_CELLS, path)
    return list(split_rows(lines_of(text), separator, path)), separator


def _below_header(rows: list[Row], separator: str, position: int, path: Path) -> pd.DataFrame:
    body = _body(rows, position)
    sheet = _frame(header_names(rows[position], body), body, path)
    if separator == ";":
        values = {cell for row in body for cell in row.cells}
        if "." not in proven_marks(values) and any("," in cell and is_number(cell) for cell in values):
            sheet.attrs["decimal_comma"] = True
    return sheet


def _body(rows: list[Row], header: int) -> list[Row]:
    """Where the cohort file uses the names in a comment line, the other comments and the header are still no data."""
    return rows[below_comments(rows[:HEAD_ROWS], header) + 1 :]


def _read_workbook(path: Path, expected: list[str], worksheet: str | None) -> pd.DataFrame:
    def read(name: str | None) -> pd.DataFrame:
        rows = _worksheet_rows(path, name)
        position = find_header(rows[:HEAD_ROWS], path, expected)
        # A worksheet's rows end at their last value, so a note beside the table is no sign of a slipped row.
        names = rows[position].cells
        width = max(len(row.cells) for row in rows[position:])
        return _frame(names + [""] * (width - len(names)), _body(rows, position), path)

    if worksheet is not None or not expected or len(titles := worksheet_names(path)) < 2:
        return read(worksheet)
    sheets = {title: read(title) for title in titles}
    return sheets[_likeliest({title: sheet.columns for title, sheet in sheets.items()}, expected, path, "worksheets")]


def _likeliest(headers: Mapping[str, Iterable[str]], expected: list[str], path: Path, parts: str = "tables") -> str:
    """The name of the first of a file's tables that has the most of the expected columns."""
    wanted = set(map(folded, expected))
    hits = {title: len(wanted.intersection(map(folded, header))) for title, header in headers.items()}
    best = [title for title in hits if hits[title] == max(hits.values())]
    if len(best) > 1 and wanted and hits[best[0]] == len(wanted):
        cause = f"The {parts} {listed(best)} all have the columns that the cohort file names"
        raise refuse(cause, "Choose one with `worksheet` in the cohort file", file=path)
    return best[0]


def uneven_row(row: Row, width: int, path: Path) -> Problem:
    if len(row.cells) > width:
        remedy = "Look for a separator or a decimal comma inside a value, and put that value in quotes"
    else:
        remedy = "Look for a lost cell, or copy the file again if it is cut short"
    return Problem(f"The row has {len(row.cells)} cells but the header has {width}", remedy, path, f"line {row.line}")


def _frame(names: Sequence[str], body: list[Row], path: Path) -> pd.DataFrame:
    width = len(names)
    require_cells(width * len(body), MAX_SHEET_CELLS, path)
    Problems([uneven_row(row, width, path) for row in body if any(row.cells[width:])][:MOST_LISTED]).raise_if_any()
    # Pasting two exports together repeats the header.
    repeated = [row.line for row in body if row.cells == names]
    body = [row for row in body if row.cells != names]
    padded = [row.cells[:width] + [""] * (width - len(row.cells)) for row in body]
    columns: list[tuple[str, tuple[str, ...]]] = []
    contents = zip(*padded, strict=True) if padded else [()] * width
    for position, (name, values) in enumerate(zip(names, contents, strict=True), start=1):
        if name or any(values):
            columns.append((" ".join(name.split()) or f"column {position}", values))
    sheet = pd.DataFrame(
        _told_apart(list(dict.fromkeys(columns))),
        index=pd.Index([row.line for row in body], name="line", dtype="int64"),
        dtype=object,
    )
    sheet.attrs = {"decimal_comma": None, "repeated_headers": repeated}
    return sheet


def _told_apart(columns: list[tuple[str, tuple[str, ...]]]) -> dict[str, tuple[str, ...]]:
    counts = Counter(name for name, _ in columns)
    numbers: Counter[str] = Counter()
    named = {}
    for name, values in columns:
        unique = name
        while counts[unique] > 1 or (unique != name and unique in counts):
            numbers[name] += 1
            unique = f"{name} ({numbers[name]})"
        named[unique] = values
    return named


def find_column(sheet: pd.DataFrame, name: str, path: Path | str) -> str:
    """The sheet's own name for a column, whatever the letter case and spaces. "" is the unnamed first column."""
    names = list(sheet.columns)
    return match_name(names, gdc_spelling(names, name) or "column 1", path)


def match_name(names: Sequence[str], name: str, path: Path | str) -> str:
    if name in names:
        return name
    wanted = folded(name)
    matches = [other for other in names if folded(other) == wanted]
    if len(matches) == 1:
        return matches[0]
    matches = matches or [other for other in names if re.fullmatch(re.escape(wanted) + r"\(\d+\)", folded(other))]
    if len(matches) > 1:
        raise refuse(f"More than one column is called {name!r}", f"Write one of {listed(matches)}", file=path)
    raise refuse(f"There is no column {name!r}", suggest(name, names), file=path)
