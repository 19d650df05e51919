"""A CEL file of any of the three formats."""

import codecs
import os
from io import BytesIO
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numpy as np

from oncostrata._support.errors import refuse
from oncostrata.formats.affymetrix import cel_binary, cel_command_console, cel_text
from oncostrata.formats.affymetrix.header import CelHeader
from oncostrata.formats.affymetrix.limits import COPY_AGAIN
from oncostrata.formats.tables.files import decode, opened, read_bytes

_START_BYTES = 64
_TAIL_BYTES = 4096
_USUAL_BYTES = 80 << 20


class Cel(NamedTuple):
    header: CelHeader
    intensities: np.ndarray
    """float32; the cell at (x, y) is number ``x + columns * y``."""


def read_cel(path: Path) -> Cel:
    content = _content(path)
    header, intensities = _reader(content[:_START_BYTES], path).read_cells(content, path)
    if not 0 <= intensities.min() <= intensities.max() < np.inf:
        cell = int(np.argmin(np.isfinite(intensities) & (intensities >= 0)))
        place = f"cell X={cell % header.columns} Y={cell // header.columns}"
        raise refuse(f"The intensity is {intensities[cell]}", f"{COPY_AGAIN}, or exclude it", file=path, place=place)
    return Cel(header, intensities)


def read_cel_header(path: Path) -> CelHeader:
    return _header_and_size(path)[0]


def check_cel(path: Path) -> CelHeader:
    """The header of a file that seems complete. Only one whose size or ending is unusual is read through."""
    header, least_size = _header_and_size(path)
    size, tail = _stated_size(path)
    usual = least_size <= size <= 2 * least_size
    if header.format == "text" and tail is not None:
        usual = usual and b"[MODIFIED]" in tail
    return header if usual else read_cel(path).header


def _stated_size(path: Path) -> tuple[int, bytes | None]:
    """The unpacked size without unpacking and, of a plain file, the last bytes.

    A complete gzip file ends with that size, and a cut one with four arbitrary bytes.
    """
    with path.open("rb") as file:
        gzipped = file.read(2) == b"\x1f\x8b"
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _TAIL_BYTES))
        tail = file.read()
    return (int.from_bytes(tail[-4:], "little"), None) if gzipped else (size, tail)


def _header_and_size(path: Path) -> tuple[CelHeader, int]:
    with opened(path) as file:
        start = file.read(_START_BYTES)
        if not _is_wide(start):
            file.seek(0)
            return _reader(start, path).read_header(file, path)
    content = _content(path)
    return _reader(content[:_START_BYTES], path).read_header(BytesIO(content), path)


def _content(path: Path) -> bytes:
    # A buffer of the right size is reused from scan to scan, where a generous one is paged in afresh: a third faster.
    with opened(path) as file:
        size = min(_stated_size(path)[0], _USUAL_BYTES)
        content = file.read(size + 1)
    if len(content) > size:
        content = read_bytes(path)
    return decode(content, path).encode() if _is_wide(content) else content


def _is_wide(start: bytes) -> bool:
    """The cell parser reads single bytes, so a file that an editor saved as UTF-16 is narrowed first."""
    return start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def _reader(start: bytes, path: Path) -> ModuleType:
    if start.startswith(cel_binary.MAGIC):
        return cel_binary
    if start.startswith(cel_command_console.MAGIC):
        return cel_command_console
    if b"[CEL]" in start.upper():
        return cel_text
    if not start:
        raise refuse("The file is empty", COPY_AGAIN, file=path)
    raise refuse(
        f"This is not a CEL file of version 3, version 4 or Command Console: it starts with {start[:16]!r}",
        "Give the scanner's CEL files only, plain or gzipped",
        file=path,
    )
