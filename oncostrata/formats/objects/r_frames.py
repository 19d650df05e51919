"""R's vectors, matrices and data frames as pandas's, with the values that R shows."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata.formats.objects.r_parser import MAX_R_ELEMENTS, RValue
from oncostrata.formats.tables.containers import cell_text, require_cells
from oncostrata.formats.tables.files import MAX_MATRIX_CELLS
from oncostrata.formats.tables.labels import labelled

NUMBERED = "its rows have no names"
"""A key of a data frame's ``attrs``."""
_IN_A_DAY = {"secs": 86_400, "mins": 1440, "hours": 24, "days": 1, "weeks": 1 / 7}
_SPARSE = ("dgCMatrix", "lgCMatrix")
_MISSING_INTEGER_64 = np.iinfo(np.int64).min


def true_name(value: RValue) -> str:
    names = {"CLO": "function", "ENV": "environment", "VEC": "list", "LANG": "call", "SYM": "name"}
    if classes := value.classes:
        return f"an object of class {classes[0]}"
    return f"an R {names.get(value.type, 'array' if value.slot('dim') else 'vector')}" if value else "NULL"


def is_frame(value: RValue) -> bool:
    return "data.frame" in value.classes or {"listData", "nrows"} <= value.attributes.keys()


def is_matrix(value: RValue) -> bool:
    plain = len(value.slot("dim").values) == 2 and not value.is_list and len(value.values) > 0
    return plain or any(name in (*_SPARSE, "dgeMatrix") for name in value.classes)


def frame_of(value: RValue) -> pd.DataFrame:
    """Of a data.frame or Bioconductor's DataFrame. Rows without names are numbered, as R prints them."""
    if "data.frame" in value.classes:
        parts, names = value, value.slot("row.names").values
        # R stores the numbers from 1 to n as NA and n.
        count = abs(int(names[1])) if np.ma.is_masked(names) and len(names) == 2 else None
    else:
        parts, names = value.slot("listData"), value.slot("rownames").values
        count = None if len(names) else int(value.slot("nrows").values[0])
    require_cells(count or 0, MAX_R_ELEMENTS, value.path)
    index = names_of(names if count is None else range(1, count + 1))
    columns = [column for name, part in parts.items() for column in _columns(name, part)]
    frame = pd.DataFrame({at: values for at, (_, values) in enumerate(columns)}, pd.RangeIndex(len(index)))
    frame = frame.set_axis(index).set_axis([name for name, _ in columns], axis=1)
    frame.attrs[NUMBERED] = count is not None
    return frame


def matrix_of(value: RValue) -> pd.DataFrame:
    """Rows without names are numbered, and columns without names have empty ones."""
    if is_frame(value):
        return frame_of(value)
    if not is_matrix(value):
        remedy = "Make it a plain matrix in R, as with `assay(x) <- as.matrix(assay(x))`, and save it again"
        raise refuse(f"The values are in {true_name(value)}", remedy, file=value.path)
    rows, columns = map(int, (value.slot("dim") or value.slot("Dim")).values)
    require_cells(rows * columns, MAX_MATRIX_CELLS, value.path)
    row_names, column_names = dimension_names(value)
    index, header = names_of(row_names or range(1, rows + 1)), names_of(column_names or [""] * columns)
    if any(name in _SPARSE for name in value.classes):
        from scipy.sparse import csc_array

        stored = csc_array(
            (_filled(value.slot("x").values), *(value.slot(name).values for name in "ip")), (rows, columns)
        )
        stored.check_format()
        return pd.DataFrame(stored.toarray(), index, header, copy=False)
    values = _filled((value.slot("x") or value).values)
    return pd.DataFrame(values.reshape((rows, columns), order="F"), index, header, copy=False)


def dimension_names(value: RValue) -> tuple[list[str], list[str]]:
    sides = (value.slot("dimnames") or value.slot("Dimnames")).values
    rows, columns = (list(side.values) for side in sides) if sides else ([], [])
    return rows, columns


def names_of(names: Any) -> pd.Index:
    return pd.Index(
        [cell_text(name) for name in (names.tolist() if isinstance(names, np.ndarray) else names)], dtype=object
    )


def _filled(values: Any) -> np.ndarray:
    if isinstance(values, list):
        return np.array(values, dtype=object)
    if values.dtype.kind != "f":
        return np.ma.filled(values.astype(float), np.nan)
    # R's NA is a signalling NaN, at which numpy warns.
    np.copyto(values, np.nan, where=np.isnan(values))
    return values


def _columns(name: str, part: RValue) -> Iterator[tuple[str, Any]]:
    """A matrix or a data frame inside another gives several, named as `write.csv` names them. What has no single value
    in each row, such as a list of ranges, gives none."""
    if is_frame(part) or is_matrix(part):
        inner = matrix_of(part)
        for at, own in enumerate(inner.columns):
            yield name if inner.shape[1] == 1 else f"{name}.{own or at + 1}", inner.iloc[:, at].to_numpy()
    elif "Rle" in part.classes:
        lengths = part.slot("lengths").values
        require_cells(int(lengths.sum()), MAX_R_ELEMENTS, part.path)
        yield name, np.repeat(np.asarray(_vector(part.slot("values"))), lengths)
    elif part.is_list and not set(part.classes) - {"AsIs", "list"}:
        texts = (", ".join(map(cell_text, [] if each.is_list else _vector(each).tolist())) for each in part.values)
        yield name, np.array(list(texts), dtype=object)
    elif part.type in ("LGL", "INT", "REAL", "STR", "ALTREP"):
        yield name, _vector(part)


def _vector(part: RValue) -> Any:
    values, classes = part.values, part.classes
    if "factor" in classes:
        return np.array([None, *part.slot("levels").values], dtype=object)[np.ma.filled(values, 0)]
    if "integer64" in classes:
        whole = values.view(np.int64)
        return np.where(whole == _MISSING_INTEGER_64, None, whole.astype(object))
    if not isinstance(values, list) and values.dtype.kind == "b":
        return np.array(values.tolist(), dtype=object)
    values = _filled(values)
    if "Date" in classes:
        return _times(np.floor(values) * _IN_A_DAY["secs"], "UTC")
    if "POSIXct" in classes:
        return _times(values, next(iter(part.slot("tzone").values), ""))
    if "difftime" in classes:
        days = values / _IN_A_DAY[part.slot("units").values[0]]
        return np.array([text and f"{text} days" for text in map(cell_text, days.tolist())], dtype=object)
    return _with_labels(values, part) if {"labelled", "haven_labelled"} & set(classes) else values


def _times(seconds: np.ndarray, zone: str) -> np.ndarray:
    """A time without a known zone was shown in its author's, which the file does not name, and is given in UTC."""
    own = ZoneInfo(zone) if zone != "UTC" and zone in available_timezones() else UTC

    def shown(second: float) -> datetime | None:
        with suppress(OverflowError, ValueError):  # NA, or a date beyond the year 9999
            return (datetime.fromtimestamp(0, UTC) + timedelta(seconds=second)).astimezone(own).replace(tzinfo=None)
        return None

    return np.array([cell_text(shown(second)) for second in seconds.tolist()], dtype=object)


def _with_labels(values: np.ndarray, part: RValue) -> np.ndarray:
    """haven keeps SPSS's and Stata's labels and codes for missing as attributes."""
    codes, span = part.slot("labels"), part.slot("na_range").values
    labels = dict(zip(map(cell_text, _filled(codes.values).tolist()), codes.slot("names").values, strict=True))
    missing = pd.Series(values).isin(list(part.slot("na_values").values)).to_numpy()
    missing = missing | ((span[0] <= values) & (values <= span[1])) if len(span) else missing
    cells = ("" if gap else cell_text(value) for value, gap in zip(values.tolist(), missing, strict=True))
    return np.array([labelled(cell, labels) for cell in cells], dtype=object)
