"""CEL version 3: sections of text, with a line per cell."""

import re
from pathlib import Path
from typing import IO

import numpy as np

from oncostrata._support.errors import refuse
from oncostrata.formats.affymetrix.header import CelHeader, chip_name, scan_date, tags, whole_number
from oncostrata.formats.affymetrix.limits import COPY_AGAIN, claimed_sides, truncated

_HEAD_BYTES = 1 << 16
_SHORTEST_LINE = len(b"0\t0\t0\n")


def read_header(file: IO[bytes], path: Path) -> tuple[CelHeader, int]:
    """The header, and an estimate from its first lines of the least size of the whole file."""
    head = file.read(_HEAD_BYTES)
    header, start = _parse_header(head, path)
    lengths = [len(line) for line in head[start:].splitlines(keepends=True)[1:50]]
    # A chip's first row is a bright border, whose numbers can be a digit longer than the usual ones.
    return header, start + header.cells * max(min(lengths, default=0) - 1, _SHORTEST_LINE)


def read_cells(content: bytes, path: Path) -> tuple[CelHeader, np.ndarray]:
    # Only this format needs numba, which takes longer to load than a cohort's headers take to check.
    from oncostrata.formats.affymetrix.kernels import parse_cells

    header, start = _parse_header(content[:_HEAD_BYTES], path)
    if len(content) - start < header.cells * _SHORTEST_LINE:
        raise truncated(path, f"its {header.cells:,} cells")
    intensities = np.full((header.rows, header.columns), -1, np.float32)
    stop = max(content.rfind(b"\n"), content.rfind(b"\r", -_HEAD_BYTES), start) + 1
    done, position = parse_cells(np.frombuffer(content, np.uint8)[:stop], start, intensities)
    if done == header.cells:
        return header, intensities.ravel()
    place = f"line {len(content[: position + 1].splitlines()):,}"
    line = re.split(rb"[\r\n]", content[position : position + 60])[0].decode("latin-1")
    if position >= stop or line.startswith("["):
        cause = f"The file is truncated: it has {done:,} of its {header.cells:,} cells"
        raise refuse(cause, COPY_AGAIN, file=path, place=place)
    raise refuse(
        f"{line!r} is not the X, Y and intensity of a further cell of a {header.columns} x {header.rows} chip",
        "Use the file as the scanner wrote it: each cell once, with a decimal point and no missing or negative value",
        file=path,
        place=place,
    )


def _parse_header(head: bytes, path: Path) -> tuple[CelHeader, int]:
    """The header and the position of the line break before the first cell."""
    titles = re.search(rb"(?i)CellHeader *=([^\r\n]*)(?=[\r\n])", head)
    if not titles:
        raise refuse("The file is truncated or damaged: it has no CellHeader line", COPY_AGAIN, file=path)
    if titles[1].upper().split()[:3] != [b"X", b"Y", b"MEAN"]:
        cause = "The columns do not start with X, Y and MEAN, separated by tabs"
        raise refuse(cause, "Use the file as the scanner wrote it", file=path, place="CellHeader")
    found = tags(head[: titles.start()].decode("latin-1"))
    rows, columns = claimed_sides(whole_number(found, "Rows", path), whole_number(found, "Cols", path), path)
    cells = whole_number(found, "NumberCells", path)
    if cells != rows * columns:
        raise refuse(f"The file claims {cells:,} cells on a {columns} x {rows} chip", COPY_AGAIN, file=path)
    dat_header = found.get("datheader", "")
    return CelHeader("text", chip_name(dat_header), rows, columns, scan_date(dat_header)), titles.end()
