"""The column of a matrix that names its rows, which is not the first where a program has numbered them."""

import re
from collections.abc import Callable, Collection
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata.formats.matrix.sources import Source
from oncostrata.formats.tables.gaps import MISSING
from oncostrata.formats.tables.numbers import is_number, parse_either
from oncostrata.formats.tables.rows import bare, folded
from oncostrata.formats.tables.sheet import match_name

BY_POSITION = "The ids are row numbers, so other files' rows will be matched to these by position alone."

# No name, or the one that pandas, read.csv, readr, data.table or a person gives to a column of row numbers.
_COUNTER_NAME = re.compile(r"|unnamed\d+|x\d?|1|v1|index|level0|row(names?|number|no|id)?|no|nr|obs")
_ID_NAME = re.compile(r"(entrez(gene)?|gene|probe(set)?|feature|sample|patient)(id)?|id(ref)?")
_ROW_NUMBER = re.compile(r"(0|[1-9]\d{0,5})([.,]0+)?")
_KNOWN_SHARE = 0.9
"""Row numbers are some of a model's Entrez ids by chance, but not so many."""


def find_ids(
    source: Source,
    used: list[int],
    declared: str | None,
    is_text: Callable[[int], bool],
    in_sheet: Callable[[list[str]], Collection[str]] | None,
    path: Path,
    known: Collection[str] = (),
) -> tuple[int, list[str]]:
    """The position of the ids, with notes. ``in_sheet`` is given where the rows are samples, and
    ``known`` where they are features that a model was trained on."""
    names = [name or f"column {position}" for position, name in enumerate(source.names, start=1)]
    if declared:
        if folded(declared) in map(folded, source.heading.quantities[:1]):
            return 0, []
        return names.index(match_name(names, declared, path)), []

    def cells(column: int) -> list[str]:
        return [
            row.cells[column] for row in source.head if column < len(row.cells) and row.cells[column] not in MISSING
        ]

    def may_count(column: int) -> bool:
        named_so = _COUNTER_NAME.fullmatch(bare(source.names[column]))
        return bool(named_so and cells(column)) and all(map(_ROW_NUMBER.fullmatch, cells(column)))

    first = used[0]
    following = next((column for column in used if not may_count(column)), first)
    named_ids = _ID_NAME.fullmatch(bare(names[following])) and all(map(str.isdecimal, cells(following)))
    if following != first and (is_text(following) or named_ids):
        counters = [column for column in used if column < following]
        if in_sheet:
            hits = {column: len(set(in_sheet(cells(column)))) for column in (following, *counters)}
            if any(hits.values()):
                return max(hits, key=hits.__getitem__), []
        shares = {column: _known_share(source, column, known) for column in (following, *counters) if known}
        if max(shares.values(), default=0) >= _KNOWN_SHARE:
            return max(shares, key=shares.__getitem__), []
        # Entrez ids are ascending whole numbers too, so only an unbroken count is certain.
        if doubtful := [column for column in counters if not counts_rows(cells(column))]:
            name = names[doubtful[-1]]
            raise refuse(
                f"The numbers in {name!r} ({listed(cells(doubtful[-1]), 4)}) may be ids, or the row numbers of a "
                "table that was filtered or sorted",
                f'Name the ids under `data`, with feature_column: "{names[following]}" or feature_column: "{name}"',
                file=path,
            )
        return following, []
    # Ids such as 1.1 and 1.2 are believed if their annotation follows at once.
    further_on = used[-1:] if used[1:] and is_text(used[1]) else used[2:]
    if _holds_fractions(cells(first)) and any(map(is_text, further_on)):
        remedy = "Name the column of ids with `feature_column` in the cohort file"
        raise refuse(f"The first column, {source.names[first]!r}, holds values and not ids", remedy, file=path)
    if not in_sheet and may_count(first) and len(cells(first)) > 2 and counts_rows(cells(first)):
        return first, [BY_POSITION]
    return first, []


def _known_share(source: Source, column: int, known: Collection[str]) -> float:
    """Of the shorter list, since training drops rows with many gaps and a new file may have only some rows."""
    ids = set(source.load(column, [], ".", None)[0]) - {""}
    return len(ids.intersection(known)) / max(min(len(ids), len(known)), 1)


def without_row_numbers(sheet: pd.DataFrame) -> pd.DataFrame:
    """Less a first column in which R or pandas numbered the rows. Filtering leaves gaps, but not an id's wide ones."""
    name, cells = sheet.columns[0], sheet.iloc[:, 0]
    numbered = (name == "column 1" or _COUNTER_NAME.fullmatch(bare(name))) and all(map(_ROW_NUMBER.fullmatch, cells))
    dense = numbered and cells.is_unique and all((parse_either(cell) or 0) <= 3 * len(cells) for cell in cells)
    return sheet.iloc[:, 1:] if dense and sheet.shape[1] > 2 else sheet


def counts_rows(cells: list[str]) -> bool:
    numbers = list(map(parse_either, cells))
    return any(numbers == list(range(first, first + len(cells))) for first in (0, 1))


def _holds_fractions(cells: list[str]) -> bool:
    return 2 * sum(is_number(cell) and not cell.isdigit() for cell in cells) > len(cells)
