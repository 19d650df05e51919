"""The files that a matrix comes in. Each gives its header and first rows cheaply, and chosen columns on request."""

import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.csv

from oncostrata._support.errors import Problem, Problems, refuse
from oncostrata._support.reading import remembered
from oncostrata.formats.geo.series_matrix import TABLE_BEGIN, TABLE_END, is_series_matrix
from oncostrata.formats.matrix.heading import Heading, described_lines, series_heading, split_head
from oncostrata.formats.tables.containers import (
    ParquetTable,
    cell_text,
    excel_rows,
    require_calculated,
    require_cells,
)
from oncostrata.formats.tables.files import MAX_MATRIX_CELLS, MAX_TABLE_BYTES, decode, opened, text_bytes
from oncostrata.formats.tables.gaps import MISSING
from oncostrata.formats.tables.numbers import MOST_LISTED, Decimal, not_a_number, parse_number
from oncostrata.formats.tables.recognition import container_of
from oncostrata.formats.tables.rows import HEAD_ROWS, Row, find_separator, header_names, lines_of, split_rows
from oncostrata.formats.tables.sheet import uneven_row

MAX_MATRIX_LINES = 5_000_000
MAX_HEAD_BYTES = 64 << 20
"""For the header and the first eight rows."""

_LONG_HEAD_BYTES = 3 << 20
"""With features in columns, a few rows are already this long, and are enough to judge by."""

Block = tuple[list[str], np.ndarray]
"""The id of each row, and the values as rows x columns."""


class Source(Protocol):
    names: list[str]
    head: list[Row]
    """The first rows of values."""
    heading: Heading
    separator: str

    def load(self, id_column: int, columns: list[int], decimal: Decimal, only: set[str] | None) -> Block:
        """These columns of every row. Rows whose id is not in ``only`` need not be given, and are never faulted."""


@remembered(8)
def open_source(path: Path, worksheet: str | None, expected: list[str]) -> Source:
    """Of text, a workbook or Parquet."""
    container = container_of(path)
    if container == "parquet":
        return _ParquetSource(path)
    return _ExcelSource(path, worksheet, expected) if container == "excel" else _TextSource(path, expected)


class _TextSource:
    def __init__(self, path: Path, expected: Iterable[str]) -> None:
        self.path = path
        text, whole = self._start()
        self.series = is_series_matrix(text)
        if self.series:
            if TABLE_BEGIN not in text:
                raise refuse(f"The series matrix ends before its line {TABLE_BEGIN}", "Download it again", file=path)
            before, _, text = text.partition(TABLE_BEGIN)
            text, first_line = text.partition(TABLE_END)[0], before.count("\n") + 1
        else:
            first_line = 1
        self.separator = "\t" if self.series else find_separator(text, path)
        rows = split_rows(lines_of(text), self.separator, path, first_line=first_line)
        described = described_lines(text)
        count = HEAD_ROWS if whole else min(HEAD_ROWS, max(6, (_line_count(text) - described) // 2))
        head = list(islice(rows, described + count))
        if self.series:
            self.heading, self.head = series_heading(before), head[1:]
        else:
            header, self.heading, self.head = split_head(head, path, expected)
        if self.series and not self.head:
            remedy = "Use the series' scanner files instead: oncostrata import-geo with --raw"
            raise refuse("The series matrix has no data table", remedy, file=path)
        self.names = header_names(head[0] if self.series else header, self.head)
        self.skipped = self.head[0].line - first_line if self.head else 0

    def _start(self) -> tuple[str, bool]:
        """Enough whole lines to judge the table's shape, and whether they are the whole file."""
        content = b""
        with opened(self.path) as file:
            while len(content) < MAX_HEAD_BYTES:
                size = max(3 * len(content), 1 << 18)
                chunk = file.read(size)
                content += chunk
                if len(chunk) < size:
                    return decode(content, self.path), True
                end = max(content.rfind(b"\n"), content.rfind(b"\r")) + 1
                end += content[end : end + 1] == b"\0" and end % 2  # The second byte of a line end in UTF-16.
                text = decode(content[:end], self.path)
                table = text.partition(TABLE_BEGIN)[2] if is_series_matrix(text) else text
                if _line_count(table) - described_lines(table) >= (HEAD_ROWS if len(table) < _LONG_HEAD_BYTES else 8):
                    return text, False
        cause = f"The file's first lines are longer than any table's, and than the limit of {MAX_HEAD_BYTES:,} bytes"
        raise refuse(cause, "Is it the right file?", file=self.path)

    def _body(self) -> tuple[pa.Buffer, int]:
        """The lines under the header, in UTF-8, and their number."""
        content = text_bytes(self.path, limit=MAX_TABLE_BYTES, lines=MAX_MATRIX_LINES, cells=MAX_MATRIX_CELLS)
        if not content.isascii() or b"\0" in content[:4]:
            content = decode(content, self.path).encode()
        start, end = 0, len(content)
        if self.series:
            start, end = content.find(TABLE_BEGIN.encode()), content.rfind(TABLE_END.encode())
            if end < start:
                raise refuse(f"The series matrix ends before its line {TABLE_END}", "Download it again", file=self.path)
        for line_end in islice(re.compile(rb"\r\n|\r|\n").finditer(content, start), self.skipped):
            start = line_end.end()
        tail = content[max(start, end - 4096) : end]
        last = end - len(tail) + len(tail.rstrip())
        lines = 1 + (content.count(b"\n", start, last) or content.count(b"\r", start, last))
        require_cells(lines * len(self.names), MAX_MATRIX_CELLS, self.path)
        # Arrow's threads may let go of their input after the read. If it is Python's, and Python is exiting, it aborts.
        body = pa.allocate_buffer(max(end - start, 0))
        pa.FixedSizeBufferWriter(body).write(memoryview(content)[start:end])
        return body, lines

    def load(self, id_column: int, columns: list[int], decimal: Decimal, only: set[str] | None) -> Block:
        body, line_count = self._body()
        # Arrow keeps an array per column and block, which costs more than it saves on a very wide table.
        table = self._read_regular(body, id_column, columns, decimal) if len(columns) <= 10_000 else None
        # Fewer rows than lines may mean that a stray quote has swallowed some.
        if table is not None and table.num_rows == line_count and not _holds_quotes(table.column(0)):
            del body
            pa.default_memory_pool().release_unused()
            return [text.strip() for text in table.column(0).to_pylist()], _stack(table.columns[1:], table.num_rows)
        lines = io.TextIOWrapper(pa.BufferReader(body), encoding="utf-8", newline="")
        rows = split_rows(lines, self.separator, self.path, first_line=self.head[0].line)
        return convert_rows(rows, self.names, id_column, columns, decimal, only, self.path)

    def _read_regular(self, body: pa.Buffer, id_column: int, columns: list[int], decimal: Decimal) -> pa.Table | None:
        """The table, if it is as regular as programs write it. Otherwise it is read row by row, which names faults."""
        types = {str(id_column): pa.string()} | {str(column): pa.float64() for column in columns}
        block_size = max(4 << 20, 400 * len(self.names))
        try:
            return pyarrow.csv.read_csv(
                pa.BufferReader(body),
                pyarrow.csv.ReadOptions(column_names=list(map(str, range(len(self.names)))), block_size=block_size),
                pyarrow.csv.ParseOptions(delimiter=self.separator),
                pyarrow.csv.ConvertOptions(
                    column_types=types, include_columns=list(types), null_values=list(MISSING), decimal_point=decimal
                ),
            )
        except pa.ArrowInvalid:
            return None


def _holds_quotes(ids: pa.ChunkedArray) -> bool:
    """Arrow takes a quote that follows a space for part of the id."""
    return any('"' in text for text in ids.to_pylist())


def _line_count(text: str) -> int:
    return text.count("\n") or text.count("\r")


class _ExcelSource:
    separator = ""

    def __init__(self, path: Path, worksheet: str | None, expected: Iterable[str]) -> None:
        self.path, self.worksheet = path, worksheet
        with closing(excel_rows(path, worksheet, max_cells=MAX_MATRIX_CELLS)) as rows:
            head = list(islice(rows, HEAD_ROWS))
            head += islice(rows, described_lines(" ".join(cell for row in head[:2] for cell in row.cells)))
        header, self.heading, self.head = split_head(head, path, expected)
        require_calculated(header.cells, path)
        # R's header that is one field short stays so when the file is opened in Excel.
        shifted = header.cells[0] and max((row.extent for row in self.head), default=0) == header.extent + 1
        self.names = ["", *header.cells] if shifted else header.cells

    def load(self, id_column: int, columns: list[int], decimal: Decimal, only: set[str] | None) -> Block:
        def body() -> Iterator[Row]:
            for row in excel_rows(self.path, self.worksheet, max_cells=MAX_MATRIX_CELLS):
                if row.line >= self.head[0].line:
                    cells = row.cells + [""] * (len(self.names) - len(row.cells))
                    if only is None or cells[id_column] in only:
                        require_calculated((cells[column] for column in (id_column, *columns)), self.path)
                    yield Row(row.line, cells)

        return convert_rows(body(), self.names, id_column, columns, decimal, only, self.path)


class _ParquetSource:
    separator = ""
    heading = Heading()

    def __init__(self, path: Path) -> None:
        self.table = ParquetTable(path, max_cells=MAX_MATRIX_CELLS)
        self.names = self.table.names
        with closing(self.table.rows(HEAD_ROWS // 4)) as rows:
            self.head = list(islice(rows, HEAD_ROWS // 4))

    def load(self, id_column: int, columns: list[int], decimal: Decimal, only: set[str] | None) -> Block:
        ids, *values = self.table.columns([id_column, *columns])
        if all(pa.types.is_floating(column.type) or pa.types.is_integer(column.type) for column in values):
            return [cell_text(value) for value in ids.to_pylist()], _stack(values, len(ids))
        return convert_rows(self.table.rows(500), self.names, id_column, columns, decimal, only, self.table.path)


def _stack(columns: Sequence[pa.ChunkedArray], rows: int) -> np.ndarray:
    values = np.empty((rows, len(columns)), order="F")
    for position, column in enumerate(columns):
        values[:, position] = column.to_numpy()
    return values


def convert_rows(
    rows: Iterable[Row],
    names: list[str],
    id_column: int,
    columns: list[int],
    decimal: Decimal,
    only: set[str] | None,
    path: Path,
) -> Block:
    ids, values, problems = [], [], Problems()
    width = Row(0, names).extent
    for row in rows:
        if len(problems) >= MOST_LISTED:
            problems[MOST_LISTED:] = [Problem("Reading stopped here; there may be more", "", path, f"line {row.line}")]
            break
        if row.cells == names or (row.filled == 1 and row.cells[0].startswith("#")):
            continue
        if len(row.cells) < width or any(row.cells[len(names) :]):
            problems.append(uneven_row(row, len(names), path))
        elif only is None or row.cells[id_column] in only:
            ids.append(row.cells[id_column])
            values.append(_numbers(row, names, columns, decimal, path, problems))
    problems.raise_if_any()
    return ids, np.array(values).reshape(len(ids), len(columns))


def _numbers(
    row: Row, names: list[str], columns: list[int], decimal: Decimal, path: Path, problems: Problems
) -> np.ndarray:
    texts = ["nan" if (text := row.cells[column]) in MISSING else text for column in columns]
    joined = "\t".join(texts)
    if "_" not in joined and (decimal == "." or "." not in joined):
        try:
            return np.array(texts if decimal == "." else [text.replace(",", ".") for text in texts], dtype=float)
        except ValueError:
            pass  # Grouped thousands, a typographic minus or a fault: go cell by cell.
    numbers = np.empty(len(texts))
    for position, text in enumerate(texts):
        number = float(text) if text.lower() in ("nan", "inf", "-inf") else parse_number(text, decimal)
        if number is None:
            remedy = "Correct it or write NA; if the column is annotation, set `annotation_columns` in the cohort file"
            problems.append(not_a_number(text, decimal, path, row.line, names[columns[position]], remedy))
        numbers[position] = math.nan if number is None else number
    return numbers
