"""Excel workbooks and Parquet files as numbered rows of text, within the stated limits."""

import datetime
import io
import warnings
import zipfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from oncostrata._support.errors import InputError, listed, refuse, suggest
from oncostrata.formats.tables.files import MAX_TABLE_BYTES, read_bytes
from oncostrata.formats.tables.labels import Labelled
from oncostrata.formats.tables.parquet import parquet_matrix
from oncostrata.formats.tables.rows import Row, folded
from oncostrata.formats.tables.workbook_survey import Survey, survey_workbook

MAX_WORKBOOK_BYTES = 1 << 30
MAX_PACKED_WORKBOOK_BYTES = 256 << 20
ORIENTED = b"oncostrata: features by samples"
"""The key in a Parquet file's metadata which says that it has the features' ids, and then a column for each sample."""


class Uncalculated(str):
    """The empty text of a cell whose formula has no stored value. It is a fault only where the cell is needed."""

    cell: str


def require_calculated(cells: Iterable[str], path: Path) -> None:
    if formulas := [text.cell for text in cells if isinstance(text, Uncalculated)]:
        raise refuse(
            f"A formula has no stored value, as when a script wrote the workbook: {listed(formulas)}",
            "Open the file in a spreadsheet, let it recalculate, and save it",
            file=path,
            place=f"cell {formulas[0]}",
        )


def cell_text(value: object) -> str:
    """A typed cell as a text file would hold it: dates in ISO form, whole numbers without ``.0``."""
    if isinstance(value, Labelled):
        return value
    if value is None or value is pd.NA or value != value:
        return ""
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return value.date().isoformat() if value.time() == datetime.time() else value.isoformat(sep=" ")
    if isinstance(value, datetime.timedelta):
        return f"{cell_text(value / datetime.timedelta(days=1))} days"
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    return str(value).strip()


def require_cells(count: int, limit: int, path: Path | None) -> None:
    if count > limit:
        raise refuse(f"The table has more than the limit of {limit:,} cells", "Is it the right file?", file=path)


def require_bytes(size: int, limit: int, path: Path) -> None:
    if size > limit:
        raise refuse(f"The file unpacks to more than the limit of {limit:,} bytes", "Is it the right file?", file=path)


@contextmanager
def faults_named(path: Path, kind: str) -> Iterator[None]:
    """The libraries raise whatever their parsers meet in a damaged file, so no narrower catch is complete."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = (
            f"The file is truncated or damaged, or is not {kind} ({str(error).strip()[:200] or type(error).__name__})"
        )
        raise refuse(cause, "Save or copy it again", file=path) from error


def worksheet_names(path: Path) -> list[str]:
    """The visible worksheets that hold anything."""
    with _workbook(path) as (workbook, _):
        return [sheet.title for sheet in _in_use(workbook)]


def excel_rows(path: Path, worksheet: str | None, *, max_cells: int) -> Generator[Row]:
    """The rows of the named worksheet, or else of the first visible one that holds anything.

    Cells that are merged down a column all have the first one's value.
    """
    with _workbook(path) as (workbook, surveys):
        if worksheet is None:
            chosen = list(islice(_in_use(workbook), 1))
        else:
            chosen = [sheet for sheet in workbook.worksheets if folded(sheet.title) == folded(worksheet)]
            if not chosen:
                raise refuse(f"There is no worksheet {worksheet!r}", suggest(worksheet, workbook.sheetnames), file=path)
        if not chosen:
            return
        survey = surveys.get(chosen[0]._worksheet_path, Survey())
        require_cells(survey.cells, max_cells, path)
        merges, count = _Merges(survey.merged), 0
        for line, cells in enumerate(_cells(chosen[0]), start=1):
            count += len(cells)
            require_cells(count, max_cells, path)
            texts = [_shown(cell) for cell in cells]
            marked = _mark_uncalculated(texts, cells, survey) if survey.uncalculated else 0
            if marked or any(texts):
                yield Row(line, merges.filled(line, texts))


def _mark_uncalculated(texts: list[str], cells: Iterable[Any], survey: Survey) -> int:
    """Replace the texts of a row's uncalculated formulas, and count them."""
    for position, cell in enumerate(cells):
        # openpyxl pads a row with cells that have no coordinate.
        if getattr(cell, "coordinate", "") in survey.uncalculated:
            texts[position] = marked = Uncalculated()
            marked.cell = cell.coordinate
    return sum(isinstance(text, Uncalculated) for text in texts)


class _Merges:
    """Repeats a merged range's value down its first column. Across a row it would make a title look like a header."""

    def __init__(self, ranges: list[str]) -> None:
        from openpyxl.utils import range_boundaries

        self._starting: dict[int, list[tuple[int, int]]] = {}
        for column, first, _, last in map(range_boundaries, ranges):
            if column and first and last and last > first:
                self._starting.setdefault(first, []).append((column - 1, last))
        self._open: dict[int, tuple[int, str]] = {}

    def filled(self, line: int, texts: list[str]) -> list[str]:
        self._open = {column: merge for column, merge in self._open.items() if merge[0] >= line}
        for column, (_, text) in self._open.items():
            texts += [""] * (column + 1 - len(texts))
            texts[column] = text
        self._open |= {at: (last, texts[at]) for at, last in self._starting.get(line, ()) if at < len(texts)}
        return texts


@contextmanager
def _workbook(path: Path) -> Iterator[tuple[Any, dict[str, Survey]]]:
    from openpyxl import load_workbook

    content = read_bytes(path, limit=MAX_PACKED_WORKBOOK_BYTES)
    with faults_named(path, "an Excel workbook"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            require_bytes(sum(member.file_size for member in archive.infolist()), MAX_WORKBOOK_BYTES, path)
        surveys = survey_workbook(content, path)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            workbook = load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
        yield workbook, surveys


def _cells(sheet: Any) -> Iterator[Any]:
    # The size that a worksheet claims is often wrong, in either direction.
    sheet.reset_dimensions()
    rows = sheet.iter_rows()
    while True:
        # openpyxl warns of drop-down lists and the like, which do not bear on the values.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            row = next(rows, None)
        if row is None:
            return
        yield row


def _in_use(workbook: Any) -> Iterator[Any]:
    for sheet in workbook.worksheets:
        cells = (cell for row in islice(_cells(sheet), 1000) for cell in row)
        if sheet.sheet_state == "visible" and any(cell.value is not None for cell in cells):
            yield sheet


def _shown(cell: Any) -> str:
    # An id typed as 007 is often the number 7 in the format "000".
    if type(cell.value) is int and not cell.number_format.strip("0"):
        return str(cell.value).zfill(len(cell.number_format))
    return cell_text(cell.value)


class ParquetTable:
    """A Parquet file's columns, with the index that pandas may have stored put first, as it was shown."""

    def __init__(self, path: Path, *, max_cells: int) -> None:
        self.path = path
        with faults_named(path, "Parquet"), pq.ParquetFile(path) as file:
            groups = [file.metadata.row_group(group) for group in range(file.num_row_groups)]
            rows = max(file.metadata.num_rows, sum(group.num_rows for group in groups))
            require_cells(rows * file.metadata.num_columns, max_cells, path)
            require_bytes(sum(group.total_byte_size for group in groups), MAX_TABLE_BYTES, path)
            schema = file.schema_arrow
            index = [name for name in (schema.pandas_metadata or {}).get("index_columns", []) if isinstance(name, str)]
            names = schema.names
            self.oriented = ORIENTED in (schema.metadata or {})
        self._stored = sorted(names, key=lambda name: name not in index)
        self.names = ["" if name.startswith("__index_level_") else name.strip() for name in self._stored]
        if len(set(names)) < len(names):
            raise refuse("Two columns have the same name", "Give each column its own name", file=path)

    def columns(self, positions: list[int]) -> list[pa.ChunkedArray]:
        names = [self._stored[position] for position in positions]
        with faults_named(self.path, "Parquet"), pq.ParquetFile(self.path) as file:
            return file.read(list(dict.fromkeys(names))).select(names).columns

    def matrix(self) -> pd.DataFrame:
        """Of a file that is `oriented`."""
        with faults_named(self.path, "Parquet"):
            return parquet_matrix(self.path)

    def rows(self, batch_size: int = 10_000) -> Generator[Row]:
        """The rows as text, numbered as the lines of a CSV file with one header line."""
        line = 1
        with faults_named(self.path, "Parquet"), pq.ParquetFile(self.path) as file:
            for batch in file.iter_batches(batch_size):
                for values in zip(*(column.to_pylist() for column in batch.select(self._stored).columns), strict=True):
                    line += 1
                    if any(texts := [cell_text(value) for value in values]):
                        yield Row(line, texts)
