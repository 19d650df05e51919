"""The lines above a matrix's values: its header, and what GCT, MAGE-TAB and Cluster files put under that."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from oncostrata.formats.geo.series_values import says_log10
from oncostrata.formats.tables.numbers import is_number
from oncostrata.formats.tables.rows import Row, find_header, folded

_GCT_SIZE = re.compile(r'\s*"?#1\.3\W+\d+\W+\d+\W+\d+\W+(\d{1,5})\b')
_MAGE_FEATURES = re.compile(r"(reporter|compositeelement|compositesequence)(ref|identifier|name)")


@dataclass(frozen=True)
class Heading:
    descriptions: list[Row] = field(default_factory=list)
    """Rows under the header that describe the samples or the columns, and hold no feature."""
    quantities: list[str] = field(default_factory=list)
    """MAGE-TAB's second header line: what each column holds."""
    annotation_columns: int | None = None
    """How many columns stand before the values, where the file says so."""
    title: str = ""
    """The matrix's own name in a container, such as ``counts``."""
    log10: bool = False
    """Whether the file describes its values as logarithms to base 10."""


def series_heading(description: str) -> Heading:
    """From the text above a GEO series matrix's table."""
    lines = re.findall(r"!Sample_(?:data_processing|description)[^\r\n]*", description)
    return Heading(log10=says_log10([" ".join(lines)]))


def described_lines(text: str) -> int:
    """How many rows of sample descriptions the start of a GCT 1.3 file announces; 0 for any other text."""
    size = _GCT_SIZE.match(text)
    return int(size[1]) if size else 0


def split_head(head: Sequence[Row], path: Path, expected: Iterable[str]) -> tuple[Row, Heading, list[Row]]:
    """A matrix's first rows as its header, what else stands above the values, and the rows of values."""
    if len(head) > 2 and head[0].cells[0] in ("#1.2", "#1.3") and all(map(str.isdecimal, size := _words(head[1]))):
        # Features and samples; version 1.3 adds the numbers of columns and of rows that describe them.
        columns, rows = map(int, size[2:]) if len(size) == 4 else (None, 0)
        first = 3 + (rows or 0)
        heading = Heading(list(head[3:first]), annotation_columns=None if columns is None else 1 + columns)
        return head[2], heading, list(head[first:])
    position = find_header(head, path, expected)
    if position and _names_quantities(head[position]) and folded(head[position - 1].cells[0]).endswith("ref"):
        position -= 1
    header, body = head[position], list(head[position + 1 :])
    if body and _names_quantities(body[0]):
        return header, Heading(body[:1], body[0].cells), body[1:]
    count = 0
    if "GWEIGHT" in header.cells:
        while count < len(body) and body[count].cells[0] in ("AID", "EWEIGHT", "EORDER"):
            # These rows have no weight of their own, as every feature has.
            if "".join(body[count].cells[header.cells.index("GWEIGHT") :][:1]):
                break
            count += 1
    return header, Heading(body[:count]), body[count:]


def _words(row: Row) -> list[str]:
    return " ".join(row.cells).split()


def _names_quantities(row: Row) -> bool:
    return bool(_MAGE_FEATURES.fullmatch(folded(row.cells[0]))) and not any(map(is_number, row.cells))
