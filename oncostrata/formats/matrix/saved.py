"""A matrix that was saved with typed values: by R, scanpy or a statistical package, or from a notebook."""

from pathlib import Path

import numpy as np
import pandas as pd

from oncostrata._support.reading import remembered
from oncostrata.formats.matrix.heading import Heading
from oncostrata.formats.matrix.sources import Block, convert_rows
from oncostrata.formats.objects.bundle import has_row_names
from oncostrata.formats.objects.frames import header_of, rows_of
from oncostrata.formats.objects.reader import read_bundle
from oncostrata.formats.tables.containers import ParquetTable, cell_text
from oncostrata.formats.tables.files import MAX_MATRIX_CELLS
from oncostrata.formats.tables.numbers import Decimal
from oncostrata.formats.tables.recognition import OBJECT_FILES, container_of
from oncostrata.formats.tables.rows import HEAD_ROWS

_HEAD_CELLS, _FEWEST_HEAD_ROWS = 200_000, 8


class SavedSource:
    """A `Source` in memory. If it is ``oriented``, its first column has the ids and every other holds values."""

    separator = ""

    def __init__(self, table: pd.DataFrame, path: Path, *, oriented: bool, title: str) -> None:
        self.heading = Heading(title=title)
        self.table, self.path, self.oriented = table, path, oriented
        self.names = header_of(table)
        judged = min(HEAD_ROWS, max(_HEAD_CELLS // len(self.names), _FEWEST_HEAD_ROWS)) if self.names else 0
        self.head = list(rows_of(table.iloc[:judged]))

    def load(self, id_column: int, columns: list[int], decimal: Decimal, only: set[str] | None) -> Block:
        first = int(has_row_names(self.table))
        positions = [column - first for column in columns]
        if min(positions, default=0) < 0 or any(
            dtype.kind not in "fiub" for dtype in self.table.dtypes.iloc[positions]
        ):
            return convert_rows(rows_of(self.table), self.names, id_column, columns, decimal, only, self.path)
        ids = self.table.index if id_column < first else self.table.iloc[:, id_column - first]
        values = np.require(self.table.iloc[:, positions].to_numpy(float, na_value=np.nan), requirements=["F", "W"])
        return list(map(cell_text, ids.tolist())), values


@remembered(1)
def saved_source(path: Path, name: str | None, samples_in: str, *, for_a_model: bool) -> SavedSource | None:
    """None for any other file. New patients' one matrix need not have the ``name`` that the training cohort's had."""
    container = container_of(path)
    if container in OBJECT_FILES:
        bundle = read_bundle(path)
        matrix = bundle.matrix(name, path, or_only=for_a_model)
        table, oriented, title = matrix.load(), matrix.oriented, name or bundle.matrix_names[0]
    elif container == "parquet" and (file := ParquetTable(path, max_cells=MAX_MATRIX_CELLS)).oriented:
        table, oriented, title = file.matrix(), True, ""
    else:
        return None
    # The cohort file, or the model, may have been written for a table the other way round.
    return SavedSource(table.T if oriented and samples_in == "rows" else table, path, oriented=oriented, title=title)
