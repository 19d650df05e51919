"""Which of a folder's tables is the sheet: the one whose ids name the most samples."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from oncostrata._support.errors import InputError, Problems
from oncostrata.clinical.matching import Array, match_names, stem
from oncostrata.formats.matrix.ids import counts_rows
from oncostrata.formats.matrix.reader import MatrixShape, find_columns
from oncostrata.formats.tables.numbers import is_number
from oncostrata.formats.tables.sheet import read_sheet
from oncostrata.importing.containers import is_container, matrices_in

LARGEST_SHEET_BYTES = 20 << 20
SHEET_NAME = re.compile(r"clin|surviv|pheno|sample|patient|sheet|metadata|outcome|^ad(sl|tte)", re.IGNORECASE)

_MOST_COLUMNS = 200
_MATRIX_COLUMNS = 50
_NUMBERED = re.compile(r"X?[\d.eE-]+")


class SheetMatch(NamedTuple):
    sheet: Path | None = None
    column: str | None = None
    matched: int = 0


class Sheets:
    """The tables that could be the sheet, each read at most once."""

    def __init__(self, tables: list[Path], problems: Problems) -> None:
        self.tables, self.problems = tables, problems
        self._read: dict[Path, pd.DataFrame | None] = {}

    def read(self, path: Path) -> pd.DataFrame | None:
        if path not in self._read:
            self._read[path] = None
            if path.stat().st_size <= LARGEST_SHEET_BYTES or is_container(path):
                with self.problems.gathering():
                    self._read[path] = read_sheet(path)
        return self._read[path]

    def naming(self, arrays: list[Array], *, scanner_files: bool = False, but: Path | None = None) -> SheetMatch:
        """The sheet and column that name the most arrays; of equals, the sheet that says more about them."""
        numbered = any(_NUMBERED.fullmatch(stem(array.source)) for array in arrays)
        best, best_rank = SheetMatch(), (0.0, False, 0)
        for path in self.tables:
            sheet = None if path == but else self.read(path)
            if sheet is None or len(sheet) > 20 * len(arrays) + 1000:
                continue
            for position, column in enumerate(sheet.columns[:_MOST_COLUMNS]):
                names = [name for name in sheet[column].unique() if name]
                # Matching is slow, and most columns are measurements.
                if all(map(is_number, names[:5])) and not (
                    numbered and (position < 3 or "".join(names[:5]).isdecimal())
                ):
                    continue
                matched = len(match_names(names, arrays, scanner_files=scanner_files).arrays)
                # R writes row numbers before a table, and they fit any samples that are numbered.
                row_numbers = column == "column 1" and counts_rows(names)
                rank = (matched / 2 if row_numbers else matched, not _is_output(path), sheet.shape[1])
                if matched and rank > best_rank:
                    best, best_rank = SheetMatch(path, column, matched), rank
        return best


def may_be_sheet(path: Path) -> bool:
    """False for a table of one column of ids and many of numbers, unless its name says that it is a sheet."""
    if matrices_in(path):
        return is_container(path)
    with suppress(InputError):
        columns = find_columns(path, MatrixShape())
        wide = len(columns.values) >= _MATRIX_COLUMNS and len(columns.annotation) <= 2
        return not wide or bool(SHEET_NAME.search(path.name))
    return True


def _is_output(path: Path) -> bool:
    """A pipeline's tables of quality metrics name every sample too."""
    return any(word in part.lower() for part in path.parts[-3:] for word in ("multiqc", "_qc", "pipeline_info"))
