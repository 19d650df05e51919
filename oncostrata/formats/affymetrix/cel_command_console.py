"""Command Console ("Calvin") CEL: a big-endian container of nested headers and named data sets."""

import re
from io import BytesIO
from pathlib import Path
from typing import IO

import numpy as np

from oncostrata._support.errors import refuse
from oncostrata.formats.affymetrix.header import CelHeader, chip_name, scan_date
from oncostrata.formats.affymetrix.limits import COPY_AGAIN, MAX_HEADER_BYTES, Cursor, claimed, claimed_sides, truncated

MAGIC = b"\x3b\x01"
_INTENSITY_FILE = "affymetrix-calvin-intensity"
_FLOAT_COLUMN = (6, 4)
_MAX_ENTRIES = 10_000
_BYTES_PER_CELL = 10
"""Intensity, deviation and pixel count, in files that keep all three."""


def read_header(file: IO[bytes], path: Path) -> tuple[CelHeader, int]:
    """The header and the usual least size of the whole file."""
    header, data_start = _read_header(Cursor(file, path))
    return header, data_start + header.cells * _BYTES_PER_CELL


def read_cells(content: bytes, path: Path) -> tuple[CelHeader, np.ndarray]:
    cursor = Cursor(BytesIO(content), path)
    header, data_start = _read_header(cursor)
    cursor.file.seek(data_start)
    _, position, data_sets = cursor.unpack(">IIi", "its data group")
    intensities = None
    for _ in range(claimed(data_sets, "data sets", path, most=_MAX_ENTRIES)):
        cursor.file.seek(position)
        start, position = cursor.unpack(">II", "a data set")
        name = _text(cursor.header_field(">i", 2))
        _read_parameters(cursor)
        columns = []
        for _ in range(_count(cursor, "columns in a data set")):
            cursor.header_field(">i", 2)
            columns.append(cursor.unpack(">BI", "a data set"))
        (rows,) = cursor.unpack(">I", "a data set")
        if start + rows * sum(size for _, size in columns) > len(content):
            raise truncated(path, f"the data set {name[:40]!r}", f"byte {len(content):,}")
        if name == "Intensity" and columns == [_FLOAT_COLUMN] and rows == header.cells:
            intensities = np.frombuffer(content, ">f4", rows, start)
        if position < cursor.file.tell():
            break
    if intensities is None:
        raise refuse(f"The file has no data set of {header.cells:,} intensities", COPY_AGAIN, file=path)
    return header, intensities.astype(np.float32)


def _read_header(cursor: Cursor) -> tuple[CelHeader, int]:
    (data_start,) = cursor.unpack(">6xI", "its header")
    kind, parameters, unread = _read_record(cursor)
    if kind != _INTENSITY_FILE:
        cause = f"This Command Console file holds {kind[:60]!r}, not the intensities of a one-channel array"
        raise refuse(cause, "Give the CEL file of an expression array", file=cursor.path)
    # The scan's own facts are in the headers of the files that this one was made from, which follow depth first.
    while unread:
        _, inherited, parents = _read_record(cursor)
        for name, value in inherited.items():
            parameters.setdefault(name, value)
        unread += parents - 1

    def text(name: str) -> str:
        return _text(parameters.get(f"affymetrix-{name}", b""))

    sides = (int.from_bytes(parameters.get(f"affymetrix-cel-{side}", b"")[:4]) for side in ("rows", "cols"))
    rows, columns = claimed_sides(next(sides), next(sides), cursor.path)
    dat_header = text("dat-header") or text("partial-dat-header")
    stated = re.match(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d", text("scan-date"))
    chip = text("array-type") or chip_name(dat_header)
    return CelHeader("command_console", chip, rows, columns, stated[0] if stated else scan_date(dat_header)), data_start


def _read_record(cursor: Cursor) -> tuple[str, dict[str, bytes], int]:
    """One header's kind of file, parameters and number of parents."""
    kind = cursor.header_field(">i").decode("latin-1").rstrip("\0")
    for width in (1, 2, 2):  # file id, time of writing, locale
        cursor.header_field(">i", width)
    parameters = _read_parameters(cursor)
    claimed(cursor.file.tell(), "bytes of headers", cursor.path, most=MAX_HEADER_BYTES)
    return kind, parameters, _count(cursor, "parent headers")


def _read_parameters(cursor: Cursor) -> dict[str, bytes]:
    parameters, start = {}, cursor.file.tell()
    for _ in range(_count(cursor, "parameters")):
        name = _text(cursor.header_field(">i", 2))
        parameters[name] = cursor.header_field(">i")
        cursor.header_field(">i", 2)  # MIME type
        claimed(cursor.file.tell() - start, "bytes of parameters", cursor.path, most=MAX_HEADER_BYTES)
    return parameters


def _count(cursor: Cursor, what: str) -> int:
    return claimed(cursor.unpack(">i", "a header")[0], what, cursor.path, most=_MAX_ENTRIES)


def _text(field: bytes) -> str:
    return field.decode("utf-16-be", "replace").partition("\0")[0].strip()
