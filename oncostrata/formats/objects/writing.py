"""Data frames that a program hands over, as the files that every reader takes."""

import re
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from oncostrata._support.errors import listed, refuse
from oncostrata.formats.objects.bundle import are_names, has_row_names
from oncostrata.formats.objects.single_cells import require_bulk
from oncostrata.formats.tables.containers import ORIENTED, cell_text
from oncostrata.formats.tables.parquet import matrix_table

_ID_HEADING = re.compile(r"(\b|_)id$|^(entrez|gene|probe|feature|sample|patient)(_?id)?$|^Unnamed: 0$", re.IGNORECASE)


def labels_of(axis: pd.Index | pd.Series) -> list[str]:
    """As a file's cells."""
    if isinstance(axis, pd.MultiIndex):
        raise refuse("A data frame's rows or columns have several levels of names", "Keep one, with `droplevel`")
    return list(map(cell_text, axis.tolist()))


def with_ids_as_index(frame: pd.DataFrame) -> pd.DataFrame:
    """`read_csv` leaves them in the first column, unless it is told otherwise."""
    if frame.shape[1] < 2 or has_row_names(frame):
        return frame
    first = frame.iloc[:, 0]
    are_ids = first.dtype.kind == "O" or (first.dtype.kind in "iu" and _ID_HEADING.search(str(first.name)))
    return frame.iloc[:, 1:].set_axis(pd.Index(first)) if are_ids else frame


def require_names(axis: pd.Index, whose: str) -> None:
    """A sheet that numbers its patients from 1 would meet each one's neighbour among positions."""
    if not are_names(axis):
        remedy = "Give them ids with `set_axis` or, if these numbers are the ids, say so with `rename_axis('id')`"
        raise refuse(f"{whose} have no ids, only the numbers {listed(axis, 3)}", remedy)


def write_matrix(matrix: pd.DataFrame, path: Path) -> None:
    """Features x samples. The file says so, and none of its columns is guessed at when it is read."""
    require_bulk(pd.DataFrame(index=matrix.columns), matrix.shape[1], None, None)
    samples, features = labels_of(matrix.columns), labels_of(matrix.index)
    if repeated := list(pd.Index(samples)[pd.Index(samples).duplicated()]):
        raise refuse(f"Sample ids are repeated: {listed(repeated)}", "Give each sample its own id")
    values = pd.DataFrame(matrix.to_numpy(float, na_value=float("nan")), features, samples, copy=False)
    table = matrix_table(values).rename_columns(["", *samples]).replace_schema_metadata({ORIENTED: b""})
    pq.write_table(table, path, compression="none", use_dictionary=False, write_statistics=False)


def require_numbers(frame: pd.DataFrame) -> None:
    if others := [name for name, dtype in frame.dtypes.items() if dtype.kind not in "fiub"]:
        remedy = "Drop them, or convert them with `astype(float)`. Covariates belong in `clinical`"
        raise refuse(f"The data's columns {listed(others)} are not numeric", remedy)


def write_sheet(frame: pd.DataFrame, path: Path) -> None:
    """Every cell as text. An index of its own becomes the first column, under its name if it has one."""
    frame = frame.reset_index() if isinstance(frame.index, pd.MultiIndex) else frame
    names, columns = labels_of(frame.columns), [labels_of(frame.iloc[:, at]) for at in range(frame.shape[1])]
    if has_row_names(frame):
        name = cell_text(frame.index.name)
        names, columns = ["" if name in names else name, *names], [labels_of(frame.index), *columns]
    if repeated := list(pd.Index(names)[pd.Index(names).duplicated()]):
        raise refuse(f"Two columns are called {listed(repeated)}", "Give each column its own name")
    pq.write_table(pa.table([pa.array(column, pa.string()) for column in columns], names=names), path)
