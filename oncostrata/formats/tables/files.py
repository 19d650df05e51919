"""A user's file as bytes or text: plain or gzipped, known by content, and within the stated limits."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from charset_normalizer import from_bytes
from isal import igzip, isal_zlib

from oncostrata._support.errors import refuse

MAX_SCANNER_BYTES = 1 << 30
"""The largest unpacked scanner file or layout; real ones stay under 400 MB."""
MAX_TABLE_BYTES = 4 << 30
"""The largest unpacked sheet or matrix."""

_TRUSTED_BYTES = 64 << 20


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
        size = len(start)
        # Measure a large file without keeping it, so that one past the limit never takes the memory.
        while size <= limit and (chunk := file.read(1 << 22)):
            size += len(chunk)
    if size > limit:
        raise refuse(f"The file unpacks to more than the limit of {limit:,} bytes", "Is it the right file?", file=path)
    if size == len(start):
        return start
    with opened(path) as file:
        return file.read(size)


def decode(content: bytes, path: Path) -> str:
    # Ids and numbers are no prose, so how "messy" a reading looks says nothing: UTF-8 wins wherever it is valid.
    matches = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf)
    if not matches:
        raise refuse("The file is not text in UTF-8, UTF-16 or Windows-1252", "Save it as UTF-8", file=path)
    return str(min(matches, key=lambda match: match.encoding != "utf_8"))


def read_text(path: Path, *, limit: int = MAX_SCANNER_BYTES) -> str:
    return decode(read_bytes(path, limit=limit), path)
