"""A user's file as bytes or text: plain or gzipped, known by content, and within the stated limits."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from charset_normalizer import from_bytes
from isal import igzip, isal_zlib

from oncostrata._support.errors import InputError, refuse

MAX_SCANNER_BYTES = 1 << 30
"""The largest unpacked scanner file or layout; real ones stay under 400 MB."""
MAX_TABLE_BYTES = 4 << 30
"""The largest unpacked matrix or GTF file."""
MAX_LINE_BYTES = 64 << 20
MAX_MATRIX_CELLS = 1_000_000_000
MAX_SHEET_BYTES = 512 << 20
MAX_SHEET_CELLS = 50_000_000

_TRUSTED_BYTES = 64 << 20
_CHUNK_BYTES = 1 << 18
_SEPARATORS = b"\t,;|"


@contextmanager
def opened(path: Path) -> Iterator[BufferedIOBase]:
    """The unpacked content as a stream. Faults of the file system or of the packing become clear errors."""
    try:
        with path.open("rb") as file:
            yield igzip.IGzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
    except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
        raise refuse(f"The gzip data is truncated or damaged ({error})", "Copy the file again", file=path) from error
    except OSError as error:
        raise refuse(f"The file cannot be read ({error.strerror})", "Check its path", file=path) from error


def read_bytes(path: Path, *, limit: int = MAX_SCANNER_BYTES) -> bytes:
    with opened(path) as file:
        start = file.read(min(limit, _TRUSTED_BYTES))
        if not file.read(1):
            return start
    size = sum(map(len, _chunks(path, limit)))
    with opened(path) as file:
        return file.read(size)


def require_text_within(path: Path, *, limit: int, lines: int | None = None, cells: int | None = None) -> int:
    """The unpacked size of a text file that is within the limits. It is measured without being kept in memory."""
    size, unbroken = 0, 0
    line_ends: Counter[int] = Counter()
    separators: Counter[int] = Counter()
    for chunk in _chunks(path, limit):
        size += len(chunk)
        line_end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
        unbroken = unbroken + len(chunk) if line_end < 0 else len(chunk) - line_end - 1
        if unbroken > MAX_LINE_BYTES:
            raise _past(f"A line is longer than the limit of {MAX_LINE_BYTES:,} bytes", path)
        if lines or cells:
            line_ends.update(_counts(chunk, b"\n\r"))
        if cells:
            separators.update(_counts(chunk, _SEPARATORS))
        line_count = max(line_ends.values(), default=0)
        if lines and line_count > lines:
            raise _past(f"The file has more than the limit of {lines:,} lines", path)
        if cells and line_count + max(separators.values()) > cells:
            raise _past(f"The table has more than the limit of {cells:,} cells", path)
    return size


def _counts(chunk: bytes, characters: bytes) -> dict[int, int]:
    # It counts several times as fast as bytes do. Cohort files need no count, and `status` starts without it.
    import numpy as np

    content = np.frombuffer(chunk, np.uint8)
    return {each: int(np.count_nonzero(content == each)) if each in chunk else 0 for each in characters}


def _chunks(path: Path, limit: int) -> Iterator[bytes]:
    with opened(path) as file:
        size = 0
        # A plain file's size is known beforehand, and a packed one is no larger than its content.
        too_large = path.stat().st_size > limit
        while not too_large and (chunk := file.read(_CHUNK_BYTES)):
            size += len(chunk)
            too_large = size > limit
            yield chunk
    if too_large:
        raise _past(f"The file unpacks to more than the limit of {limit:,} bytes", path)


def _past(cause: str, path: Path) -> InputError:
    return refuse(cause, "Is it the right file?", file=path)


def decode(content: bytes, path: Path) -> str:
    # Ids and numbers are no prose, so how "messy" a reading looks says nothing: UTF-8 wins wherever it is valid.
    matches = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf)
    if not matches:
        raise refuse("The file is not text in UTF-8, UTF-16 or Windows-1252", "Save it as UTF-8", file=path)
    return str(min(matches, key=lambda match: match.encoding != "utf_8"))


def read_text(path: Path, *, limit: int = MAX_SCANNER_BYTES, lines: int | None = None, cells: int | None = None) -> str:
    return decode(text_bytes(path, limit=limit, lines=lines, cells=cells), path)


def text_bytes(path: Path, *, limit: int, lines: int | None = None, cells: int | None = None) -> bytes:
    size = require_text_within(path, limit=limit, lines=lines, cells=cells)
    with opened(path) as file:
        return file.read(size)
