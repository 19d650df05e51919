"""Tables for other programs. Text never runs as a formula, and numbers keep every digit."""

import datetime
import math
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata.formats.tables.workbook_survey import EXCEL_COLUMNS, EXCEL_ROWS

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_PLAIN_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[-+/]+")
# A spreadsheet set to another separator than the file's starts a new cell at these, whatever the quotes.
_INNER_FORMULA = re.compile(r"(?<=[;,\t\r\n])(?=[=@]|[+-](?![\d.]*(?:[;,\t\r\n]|\Z)))")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write CSV, TSV, Excel or Parquet, by extension. A named index becomes the first column.

    The file is replaced in one step, so a failure leaves what was there before.
    """
    path = Path(path)
    write = _writer(path)
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    if write is _write_excel and (len(frame) >= EXCEL_ROWS or frame.shape[1] > EXCEL_COLUMNS):
        cause = f"{len(frame):,} rows by {frame.shape[1]:,} columns do not fit in a worksheet"
        raise refuse(cause, "Export it as .csv or .parquet", file=path)
    with replacing(path) as draft:
        write(frame, draft)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Where to write what is then put in the file's place."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as folder:
            draft = Path(folder, path.name)
            yield draft
            draft.replace(path)
    except OSError as error:
        remedy = "Close it in other programs, or choose another path"
        raise refuse(f"The file cannot be written ({error.strerror})", remedy, file=path) from error


def require_known_extension(path: Path) -> None:
    """For commands that would otherwise learn of a wrong name only after long work."""
    _writer(path)


def _writer(path: Path) -> Callable[[pd.DataFrame, Path], None]:
    name = path.name.lower()
    if name.endswith(".parquet"):
        return _write_parquet
    if name.endswith(".xlsx"):
        return _write_excel
    if name.removesuffix(".gz").endswith((".csv", ".tsv", ".txt")):
        return partial(_write_text, separator="," if name.removesuffix(".gz").endswith(".csv") else "\t")
    raise refuse("The format is not known from this name", "End it in .csv, .tsv, .xlsx or .parquet", file=path)


def inert(value: object) -> object:
    """Text that a spreadsheet would run gets a leading apostrophe. A signed number or a bare sign runs nothing."""
    if not isinstance(value, str):
        return value
    prefix = "'" if _FORMULA.match(value) and not _PLAIN_NUMBER.fullmatch(value) else ""
    return prefix + _INNER_FORMULA.sub("'", value).replace("\r\n", "\n").replace("\r", "\n")


def _write_text(frame: pd.DataFrame, path: Path, *, separator: str) -> None:
    frame = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            frame.isetitem(position, pd.Series(map(inert, frame.iloc[:, position]), index=frame.index, dtype=object))
    frame.columns = [inert(str(name)) for name in frame.columns]
    frame.to_csv(path, sep=separator, index=False, lineterminator="\n")


def _write_parquet(frame: pd.DataFrame, path: Path) -> None:
    frame.rename(columns=str).to_parquet(path, index=False)


def _write_excel(frame: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    with path.open("wb") as file:
        workbook = Workbook(write_only=True)
        sheet = workbook.create_sheet("table")
        sheet.freeze_panes = "A2"

        def typed(text: str, data_type: str) -> Any:
            cell = WriteOnlyCell(sheet, text)
            cell.data_type = data_type
            return cell

        def cell(value: Any) -> Any:
            if pd.isna(value) is True:
                return None
            if isinstance(value, bool | np.bool_):
                return bool(value)
            if isinstance(value, int | float | np.number) and math.isfinite(value):
                # openpyxl would round to 16 digits, one fewer than a double needs.
                return typed(repr(value.item() if isinstance(value, np.number) else value), "n")
            if isinstance(value, datetime.date) and getattr(value, "tzinfo", None) is None:
                return value
            return typed(_NOT_IN_XML.sub("\ufffd", str(value)), "s")

        sheet.append([cell(str(name)) for name in frame.columns])
        for row in frame.itertuples(index=False, name=None):
            sheet.append([cell(value) for value in row])
        workbook.save(file)
