"""Limits on what a header may claim, far above any real chip, and binary reading that holds a file to them."""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from oncostrata._support.errors import InputError, refuse

MAX_SIDE = 8_192
MAX_PROBE_SETS = 5_000_000
MAX_PROBES = 30_000_000
MAX_PROBES_PER_SET = 100_000
MAX_HEADER_BYTES = 4 << 20
MAX_R_DATA_BYTES = 256 << 20

COPY_AGAIN = "Copy or download the file again"


def claimed(value: int, what: str, path: Path, *, most: int, least: int = 0) -> int:
    if not least <= value <= most:
        cause = f"The file claims {value:,} {what}, outside the limit of {least:,} to {most:,}"
        raise refuse(cause, f"It is probably damaged. {COPY_AGAIN}", file=path)
    return value


def claimed_sides(rows: int, columns: int, path: Path) -> tuple[int, int]:
    return claimed(rows, "rows", path, least=1, most=MAX_SIDE), claimed(
        columns, "columns", path, least=1, most=MAX_SIDE
    )


def truncated(path: Path, what: str, place: str = "") -> InputError:
    return refuse(f"The file is truncated: it ends within {what}", COPY_AGAIN, file=path, place=place)


@dataclass(frozen=True)
class Cursor:
    """Reads fields in turn. Callers bound every size that comes from the file, unless the file is in memory."""

    file: IO[bytes]
    path: Path

    def take(self, size: int, what: str) -> bytes:
        content = self.file.read(size)
        if len(content) != size:
            raise truncated(self.path, what, f"byte {self.file.tell():,}")
        return content

    def unpack(self, fields: str, what: str) -> tuple[Any, ...]:
        return struct.unpack(fields, self.take(struct.calcsize(fields), what))

    def header_field(self, length_type: str, width: int = 1) -> bytes:
        """A length, then that many characters of ``width`` bytes."""
        (length,) = self.unpack(length_type, "a header")
        size = claimed(length * width, "bytes in a header field", self.path, most=MAX_HEADER_BYTES)
        return self.take(size, "a header")
