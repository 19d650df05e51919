"""Delimited text as numbered rows, and where among a table's first rows its header stands."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from oncostrata._support.errors import InputError, refuse
from oncostrata.formats.tables.numbers import is_number

HEAD_ROWS = 100
"""The shape of a table is judged from this many rows."""
MAX_COLUMNS = 2_000_000

_LINE = re.compile(r"[^\r\n]+(?:\r\n|\r|\n)?|\r\n|\r|\n")
_JUDGED_CHARACTERS = 16 << 20
_END = "\uffff"


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def extent(self) -> int:
        """The number of cells up to the last that holds something."""
        return next((len(self.cells) - back for back, cell in enumerate(reversed(self.cells)) if cell), 0)


def folded(name: str) -> str:
    """A column's name without its letter case and spaces."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def bare(name: str) -> str:
    """A column's name without its punctuation too, which R turns into dots."""
    return re.sub(r"[\W_]", "", folded(name))


def lines_of(text: str) -> Iterator[str]:
    return (match[0] for match in _LINE.finditer(text))


def split_rows(lines: Iterable[str], separator: str, path: Path, *, first_line: int = 1) -> Iterator[Row]:
    """The rows that hold anything, with stripped cells, each with the line on which it starts."""
    # A line is added at the end because an unclosed quote shows only in that it swallows what follows.
    checked = (_within_limit(line, separator, path) for line in chain(lines, [_END]))
    reader = csv.reader(checked, delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            if cells == [_END]:
                return
            following = first_line + reader.line_num
            if following > line + 1 and any(_holds_rows(cell, separator, len(cells)) for cell in cells):
                raise _unclosed_quote(path, line)
            stripped = list(map(str.strip, cells))
            if any(stripped):
                yield Row(line, stripped)
            line = following
    except csv.Error as error:
        remedy = "Look for a quotation mark that is never closed"
        raise refuse(f"The row cannot be read ({error})", remedy, file=path, place=f"line {line}") from error


def _within_limit(line: str, separator: str, path: Path) -> str:
    if len(line) > MAX_COLUMNS and line.count(separator) >= MAX_COLUMNS:
        raise refuse(f"A row has more than the limit of {MAX_COLUMNS:,} columns", "Is it the right file?", file=path)
    if "\0" in line:
        raise refuse("The file is not a text table", "Save it as CSV, TSV, .xlsx or Parquet", file=path)
    return line


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    if cell.endswith(_END):
        return True
    # Prose has commas and line breaks too, but puts a space after each comma.
    bare = cell.count(separator) - cell.count(separator + " ")
    return ("\n" in cell or "\r" in cell) and separator != " " and bare >= max(width - 1, 2)


def _unclosed_quote(path: Path, line: int) -> InputError:
    cause = "A quotation mark is not closed, so the rows after it would be read as one cell"
    return refuse(cause, "Close or remove it", file=path, place=f"line {line}")


def find_separator(text: str, path: Path) -> str:
    """The separator that splits the most rows most evenly. A tie goes to the one that is rarer inside cells."""
    lines = list(islice((line for line in lines_of(text[:_JUDGED_CHARACTERS]) if line.strip()), HEAD_ROWS // 2))
    if lines and (declared := re.fullmatch(r'"?sep=([,;|\t])"?\s*', lines[0])):
        return declared[1]
    if lines and re.fullmatch(r'"[^"]*"( "[^"]*")+\s*', lines[0]):
        return " "

    def evenness(separator: str) -> int:
        widths: Counter[int] = Counter()
        try:
            for row in split_rows(lines, separator, path):
                widths[len(row.cells)] += len(row.cells) > 1
        except InputError:
            pass  # The lines may stop inside a quoted cell; a true fault is named when the rows are read.
        return widths.total() + max(widths.values(), default=0)

    scores = {separator: evenness(separator) for separator in "\t;,|"}
    best = max(scores, key=scores.__getitem__)
    # R's write.table separates by spaces. Ids hold spaces too, so that needs quotes or numbers to be believed.
    if scores[best] < len(lines) and lines[1:] and ('" "' in lines[0] or all(map(_ends_in_numbers, lines[1:]))):
        return " "
    return best if scores[best] else ","


def _ends_in_numbers(line: str) -> bool:
    words = line.rsplit(maxsplit=2)
    return len(words) == 3 and all(map(_number_or_gap, words[1:]))


def _number_or_gap(cell: str) -> bool:
    return cell == "NA" or is_number(cell)


def find_header(head: Sequence[Row], path: Path, expected: Iterable[str] = ()) -> int:
    """The position of the header among a table's first rows, below any title."""
    if not head:
        raise refuse("The file holds no table", "Is it the right file?", file=path)
    wanted = {folded(name) for name in expected if name}
    if wanted:
        hits = [len(wanted.intersection(map(folded, row.cells))) for row in head]
        if max(hits):
            return next(
                position
                for position, row in enumerate(head)
                if hits[position] == max(hits)
                and 2 * row.filled > max(other.filled for other, n in zip(head, hits, strict=True) if n == max(hits))
            )
    body = head[len(head) // 2 :]
    filled, extent = median_low(row.filled for row in body), median_low(row.extent for row in body)
    for position, row in enumerate(head):
        if _is_title(row, head[position + 1 : position + 3], filled, extent):
            continue
        return below_comments(head, position)
    return 0


def below_comments(head: Sequence[Row], position: int) -> int:
    """The header under comment lines that have a cell for each column, as cBioPortal's have; else ``position``.

    A header may itself start with ``#``, so the row under the comments must differ from the rows under it.
    """
    first = next((at for at in range(position, len(head)) if not head[at].cells[0].startswith("#")), position)
    names, body = head[first].cells, head[first + 1 :]
    if (
        first == position
        or not body
        or any(map(_number_or_gap, names[:50]))
        or head[first].filled < head[first].extent - 1
    ):
        return position
    if any(
        name and name == cell
        for row in body
        if row.cells != names
        for name, cell in zip(names, row.cells, strict=False)
    ):
        return position
    over_numbers = any(name and is_number(cell) for name, cell in zip(names[:50], body[0].cells, strict=False))
    return first if over_numbers or first > position + 1 else position


def _is_title(row: Row, following: Sequence[Row], filled: int, extent: int) -> bool:
    if row.cells[0].startswith("sep=") or 2 * row.filled < filled or row.extent < extent - 1:
        return True
    if row.extent >= extent or not following:
        return False
    # One cell short: either a header as R writes it, with data below, or a title with the header below.
    if row.extent < len(row.cells) and row.filled > 1:
        return False
    numbers = [sum(map(_number_or_gap, below.cells[:50])) for below in following]
    return numbers[0] == 0 and (numbers[-1] > 0 or row.filled == 1)


def header_names(header: Row, body: Sequence[Row]) -> list[str]:
    """The header's cells, with an empty one in front where R left out the name of its row names' column."""
    width = len(header.cells)
    one_short = all(len(row.cells) == width + 1 for row in body) and any(row.cells[-1] for row in body)
    return ["", *header.cells] if one_short else header.cells
