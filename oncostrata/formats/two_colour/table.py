"""The table of spots that every two-colour format has: free lines, a line of column titles, then a line per spot."""

import csv
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oncostrata._support.errors import InputError, listed, refuse
from oncostrata.formats.tables.files import read_text

MAX_SPOTS = 5_000_000
"""The most lines in a file, and the highest block, row or column. The densest real arrays have a million spots."""
MAX_COLUMNS = 2_000
MAX_HEADER_LINES = 10_000
MAX_LINE_LENGTH = 100_000

EXPORT_AGAIN = "Use the file as the image analysis software wrote it"

_DELIMITERS = "\t;,"
_UNQUOTED_KINDS = ("Agilent",)
"""Their software quotes nothing, so between tabs a quotation mark is plain text."""
_QUOTED_DELIMITER = "\x1f"
_CHARACTERS_PER_CHUNK = 1 << 23
_NO_VALUE = r"(?i)^(|error|na|nan|n/a|#n/a|null)$"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$"
_GROUPED = r"^-?[1-9]\d{0,2}[.,]\d{3}$"


def title_key(title: str) -> str:
    return " ".join(title.split()).casefold()


def require_within(path: Path, what: str, count: int, limit: int) -> None:
    if count > limit:
        raise refuse(f"The file has {count:,} {what}, past the limit of {limit:,}", "Is it the right file?", file=path)


@dataclass(frozen=True)
class Cells:
    """Chosen columns of a table, by title."""

    path: Path
    delimiter: str
    columns: dict[str, pa.ChunkedArray]
    lines: np.ndarray
    """Each spot's line in the file, from 1."""

    def text(self, title: str) -> np.ndarray:
        return self._written(title).to_numpy()

    def numbers(self, title: str) -> np.ndarray:
        """Floats, NaN where the software wrote that it has no value."""
        cells = self._written(title)
        if pc.all(pc.ascii_is_decimal(cells)).as_py() and pc.max(pc.binary_length(cells)).as_py() < 15:
            return cells.cast(pa.float64()).to_numpy()
        absent = _matches(cells, _NO_VALUE)
        pointed = pc.replace_substring(cells, ",", ".")
        self.refuse_any(~absent & ~_matches(pointed, _NUMBER), title, "is not a number")
        values = pc.if_else(absent, None, pointed).cast(pa.float64()).to_numpy()
        self.refuse_any(np.abs(values) > 1e15, title, "is too large to be a measurement")

        # 12.147 beside 980 may be a grouped whole number, unless the column shows a true fraction or a plain 12147.
        grouped = _matches(cells, _GROUPED)
        others = ~grouped & ~absent
        if grouped.any() and not (_matches(cells, r"[.,]|\d{4}") & others).any():
            # A median of pixels is a whole number or a half, so it has no three decimals.
            odd_median = "median" in title.casefold() and bool((values[grouped] % 0.5).any())
            doubtful = grouped if others.any() or odd_median else _matches(cells, ",")
            self.refuse_any(doubtful, title, "may have a thousands separator or a decimal mark")
        return values

    def positions(self, title: str) -> np.ndarray:
        values = self.numbers(title)
        valid = (values >= 1) & (values <= MAX_SPOTS) & (values == np.floor(values))
        self.refuse_any(~valid, title, f"is not a whole number from 1 to {MAX_SPOTS:,}")
        return values.astype(np.int64)

    def flags(self, title: str) -> np.ndarray:
        """Numbers that must all be there: an empty flag would let a bad spot pass."""
        values = self.numbers(title)
        self.refuse_any(np.isnan(values), title, "is not a flag")
        return values

    def refuse_any(self, wrong: np.ndarray, title: str, cause: str) -> None:
        if wrong.any():
            first, more = int(wrong.argmax()), int(wrong.sum()) - 1
            raise refuse(
                f"{self.text(title)[first][:40]!r} {cause}" + (f" (and {more:,} more like it)" if more else ""),
                EXPORT_AGAIN,
                file=self.path,
                place=f"line {self.lines[first]}, column {title!r}",
            )

    def _written(self, title: str) -> pa.ChunkedArray:
        return pc.replace_substring(self.columns[title], _QUOTED_DELIMITER, self.delimiter)


@dataclass(frozen=True)
class Table:
    path: Path
    kind: str
    delimiter: str
    preamble: list[list[str]]
    """The cells of each line above the titles."""
    titles: list[str]
    """As ``title_key`` gives them."""
    body: str

    def has(self, *titles: str) -> bool:
        return all(title_key(title) in self.titles for title in titles)

    def require_channels(self, channels: Mapping[str, Iterable[str]]) -> None:
        for name, titles in channels.items():
            if absent := [title for title in titles if not self.has(title)]:
                raise refuse(
                    f"The {name} channel is missing: there is no column {listed(absent)}",
                    "A two-colour cohort needs the foreground and background of both dyes; export both",
                    file=self.path,
                )

    def cells(self, *titles: str) -> Cells:
        for fault, wrong in (
            ("There is no column", [title for title in titles if not self.has(title)]),
            ("There is more than one column", [title for title in titles if self.titles.count(title_key(title)) > 1]),
        ):
            if wrong:
                place = f"line {len(self.preamble) + 1}"
                raise refuse(f"{fault} {listed(wrong)}", EXPORT_AGAIN, file=self.path, place=place)
        places = {title: self.titles.index(title_key(title)) for title in titles}
        columns: dict[str, list[pa.Array]] = {title: [] for title in titles}
        numbers, start, first_line = [np.empty(0, np.int64)], 0, len(self.preamble) + 2
        while start < len(self.body):
            end = self.body.find("\n", start + _CHARACTERS_PER_CHUNK)
            end = len(self.body) if end < 0 else end
            lines = self.body[start:end].split("\n")
            rows, line_numbers = self._split(lines, first_line, needed=max(places.values()) + 1)
            for title, index in places.items():
                columns[title].append(pc.utf8_trim(pc.list_element(rows, index), ' "\xa0\0'))
            numbers.append(line_numbers)
            start, first_line = end + 1, first_line + len(lines)
        spot_lines = np.concatenate(numbers)
        if not spot_lines.size:
            raise refuse("There are no spots below the column titles", "Copy the file again", file=self.path)
        # A last line that is short and unfinished was cut, perhaps in the middle of a number that is in use.
        last = self.body[self.body.rfind("\n") + 1 :]
        if spot_lines[-1] == first_line - 1 and last.strip() and last.count(self.delimiter) + 1 < len(self.titles):
            raise self._ragged(spot_lines[-1], last.count(self.delimiter) + 1)
        chunked = {title: pa.chunked_array(parts) for title, parts in columns.items()}
        return Cells(self.path, self.delimiter, chunked, spot_lines)

    def _split(self, lines: list[str], first_line: int, *, needed: int) -> tuple[pa.Array, np.ndarray]:
        """The cells of each line that has any, and its number.

        Not a CSV reader's job: a stray quote in a gene's name must not swallow the lines after it, and spreadsheets pad
        each line with its own number of empty cells.
        """
        require_within(self.path, "characters in one line", max(map(len, lines)), MAX_LINE_LENGTH)
        mark = self.delimiter
        text = pa.array(lines, pa.string())
        quoting = np.flatnonzero(_matches(text, f'(^|{mark}) *"([^"]|"")*{mark}([^"]|"")*" *({mark}|$)'))
        if mark == "\t":
            # A line that is complete without its quotes has stray ones, which open in one cell and close in another.
            quoting = quoting[[self._quotes_tabs(lines[index]) for index in quoting]] if quoting.size else quoting
        for index in quoting:
            lines[index] = mark.join(cell.replace(mark, _QUOTED_DELIMITER) for cell in _split_line(lines[index], mark))
        if quoting.size:
            text = pa.array(lines, pa.string())
        filled = ~_matches(text, f'^[\\s"{mark}\\x1a]*$')
        numbers = np.flatnonzero(filled) + first_line
        text = text.filter(filled)
        rows = pc.split_pattern(text, mark, max_splits=len(self.titles))
        used = pc.count_substring(pc.utf8_rtrim(text, f' "{mark}'), mark).to_numpy() + 1
        ragged = (pc.list_value_length(rows).to_numpy() < needed) | (used > len(self.titles))
        if ragged.any():
            raise self._ragged(numbers[ragged][0], used[ragged][0])
        return rows, numbers

    def _quotes_tabs(self, line: str) -> bool:
        return self.kind not in _UNQUOTED_KINDS and line.rstrip("\t ").count("\t") + 1 != len(self.titles)

    def _ragged(self, line: int, cells: int) -> InputError:
        cause = f"The line has {cells} cells under {len(self.titles)} column titles: the file is truncated or damaged"
        return refuse(cause, "Copy the file again", file=self.path, place=f"line {line}")


def find_table(path: Path, kinds: Mapping[str, Iterable[str]]) -> Table | None:
    """The table under the first line that has all the titles of one of ``kinds``; None if no line has."""
    text = read_text(path, lines=MAX_SPOTS).replace("\r\n", "\n").replace("\r", "\n")
    wanted = {kind: {title_key(title) for title in titles} for kind, titles in kinds.items()}
    above: list[str] = []
    for match in re.finditer(r"([^\n]*)\n?", text):
        line = match[1]
        if len(above) > MAX_HEADER_LINES or len(line) > MAX_LINE_LENGTH:
            break
        folded = line.casefold()
        for kind, keys in wanted.items():
            for delimiter in _DELIMITERS if all(key in folded for key in keys) else "":
                titles = [title_key(cell) for cell in _split_line(line.rstrip(delimiter + " "), delimiter)]
                if keys.issubset(titles):
                    require_within(path, "columns", len(titles), MAX_COLUMNS)
                    if kind in _UNQUOTED_KINDS and delimiter == "\t":
                        above = [earlier.replace('"', "") for earlier in above]
                    preamble = [_split_line(earlier, delimiter)[:MAX_COLUMNS] for earlier in above]
                    return Table(path, kind, delimiter, preamble, titles, text[match.end() :])
        above.append(line)
    return None


def _split_line(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _matches(cells: pa.Array | pa.ChunkedArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)
