"""CEL version 4: little-endian, with a record per cell."""

from io import BytesIO
from pathlib import Path
from typing import IO

import numpy as np

from oncostrata._support.errors import refuse
from oncostrata.formats.affymetrix.header import CelHeader, chip_name, scan_date, tags
from oncostrata.formats.affymetrix.limits import COPY_AGAIN, Cursor, claimed_sides, truncated

MAGIC = b"\x40\0\0\0\x04\0\0\0"
CELL = np.dtype([("mean", "<f4"), ("deviation", "<f4"), ("pixels", "<i2")])


def read_header(file: IO[bytes], path: Path) -> tuple[CelHeader, int]:
    """The header and the least size of the whole file. ``file`` is left at the first cell."""
    cursor = Cursor(file, path)
    rows, columns, cells = cursor.unpack("<8x3i", "its header")
    claimed_sides(rows, columns, path)
    if cells != rows * columns:
        raise refuse(f"The file claims {cells:,} cells on a {columns} x {rows} chip", COPY_AGAIN, file=path)
    found = tags(cursor.header_field("<i").decode("latin-1"))
    # Writers disagree on the order of the two sides, which matters on an oblong chip; the text names them.
    if (found.get("cols"), found.get("rows")) == (str(rows), str(columns)):
        rows, columns = columns, rows
    cursor.header_field("<i")  # algorithm
    cursor.header_field("<i")  # its parameters
    cursor.take(16, "its header")  # cell margin; numbers of outliers, masks and subgrids
    dat_header = found.get("datheader", "")
    header = CelHeader("binary", chip_name(dat_header), rows, columns, scan_date(dat_header))
    return header, file.tell() + cells * CELL.itemsize


def read_cells(content: bytes, path: Path) -> tuple[CelHeader, np.ndarray]:
    file = BytesIO(content)
    header, size = read_header(file, path)
    if len(content) < size:
        raise truncated(path, f"its {header.cells:,} cells", f"byte {len(content):,} of {size:,}")
    return header, np.frombuffer(content, CELL, header.cells, file.tell())["mean"].astype(np.float32)
