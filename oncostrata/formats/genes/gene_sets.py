"""The GMT format: a line for each set, with its name, a description, and its genes."""

from collections.abc import Iterator
from pathlib import Path

from oncostrata._support.errors import refuse
from oncostrata.formats.tables.containers import excel_rows
from oncostrata.formats.tables.files import read_text
from oncostrata.formats.tables.recognition import container_of
from oncostrata.formats.tables.rows import Row, find_separator, lines_of, split_rows
from oncostrata.formats.tables.sheet import MAX_SHEET_CELLS

MAX_BYTES, MAX_SETS = 64 * 2**20, 50_000


def read_gene_sets(path: Path) -> dict[str, list[str]]:
    if container_of(path) == "excel":
        rows: Iterator[Row] = excel_rows(path, None, max_cells=MAX_SHEET_CELLS)
    else:
        text = read_text(path, limit=MAX_BYTES, lines=MAX_SETS)
        # Sets differ in length, so the rows' shape says little of the separator.
        rows = split_rows(lines_of(text), "\t" if "\t" in text else find_separator(text, path), path)
    sets: dict[str, list[str]] = {}
    for row in rows:
        name, genes = row.cells[0], list(dict.fromkeys(filter(None, row.cells[2:])))
        if name.startswith("#") or not genes:
            continue
        if not name or sets.setdefault(name, genes) != genes:
            cause = f"There are two different sets called {name!r}" if name else "A set has no name"
            raise refuse(cause, "Give each set one line, with its own name", file=path, place=f"line {row.line}")
    if not sets:
        remedy = "A GMT file has a line for each set: its name, a description and its genes, with tabs between"
        raise refuse("There is no gene set", remedy, file=path)
    return sets
