"""A data frame as a file's table would be read: a header, and numbered rows of text."""

from collections.abc import Iterator

import pandas as pd

from oncostrata.formats.objects.bundle import has_row_names
from oncostrata.formats.tables.containers import cell_text
from oncostrata.formats.tables.rows import Row

_CELLS_AT_ONCE = 1_000_000


def header_of(table: pd.DataFrame) -> list[str]:
    """The rows' names come first, under no name."""
    return [*([""] if has_row_names(table) else []), *map(cell_text, table.columns.tolist())]


def rows_of(table: pd.DataFrame) -> Iterator[Row]:
    """Numbered as the lines of a CSV file with one header line. Empty rows are left out."""
    step = max(_CELLS_AT_ONCE // max(table.shape[1], 1), 1)
    for start in range(0, len(table), step):
        part = table.iloc[start : start + step]
        for line, (name, values) in enumerate(zip(part.index, part.to_numpy(object).tolist(), strict=True), start + 2):
            if any(cells := list(map(cell_text, [name, *values] if has_row_names(table) else values))):
                yield Row(line, cells)
