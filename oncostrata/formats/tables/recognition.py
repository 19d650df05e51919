"""What kind of file a table is in, by its first bytes."""

import bz2
import lzma
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from isal import igzip

from oncostrata._support.errors import refuse
from oncostrata.formats.tables.files import opened

Container = Literal["text", "excel", "parquet", "r", "h5ad", "sas7bdat", "xpt", "dta", "sav"]

OBJECT_FILES = ("r", "h5ad", "sas7bdat", "xpt", "dta", "sav")
"""The containers that `oncostrata.formats.objects` reads."""
OBJECT_ENDING = r"\.(rds|rda|rdata|h5ad|sas7bdat|xpt|dta|z?sav)"
"""Their names' endings, in lower case, for whoever has to choose which files to open at all."""
R_UNPACKERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": igzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
R_HEADER = re.compile(
    rb"(?P<several>RD[XAB][23]\r?\n)?(?P<form>[XAB])\r?\n(?=\0{3}[\2\3]|[\2\3]\0{3}|[23]\r?\n\d{6}\r?\n\d{6}\r?\n)"
)

_SAS = b"\0" * 12 + bytes.fromhex("c2ea81")
_STARTS: dict[Container, re.Pattern[bytes]] = {
    "excel": re.compile(rb"PK\x03\x04"),
    "parquet": re.compile(rb"PAR1"),
    "r": R_HEADER,
    "h5ad": re.compile(rb"\x89HDF\r\n"),
    "sas7bdat": re.compile(re.escape(_SAS + b"\x60")),
    "xpt": re.compile(rb"HEADER RECORD\*{7}LIB"),
    "dta": re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"),
    "sav": re.compile(rb"\$FL[23]"),
}
_OTHERS = (
    (rb"\xd0\xcf\x11\xe0", "an Excel 97-2003 workbook, or one with a password", "Save it as .xlsx without a password"),
    (re.escape(_SAS + b"\x63"), "a SAS catalogue of formats", "Name the data set, which ends in .sas7bdat"),
    (rb"\*\*COMPRESSED\*\*", "a SAS CPORT file", "Restore it with PROC CIMPORT, and save it as .sas7bdat"),
    (rb"\x80[\2-\5]", "a Python pickle, and opening one can run code", "Save the table as Parquet or .h5ad"),
    (rb"\x28\xb5\x2f\xfd", "packed with Zstandard", "Unpack it, or save it again in R with compress = TRUE"),
    (rb"BZh\d1AY&SY|\xfd7zXZ", "packed with bzip2 or xz, and holds no R data", "Unpack it, or pack it with gzip"),
)
_START_BYTES = 64


def container_of(path: Path) -> Container:
    with opened(path) as file:
        start = file.read(_START_BYTES)
    if start.startswith((b"BZh", b"\xfd7zXZ")) and _may_unpack_to_r(path, start):
        return "r"
    for pattern, what, remedy in _OTHERS:
        if re.match(pattern, start):
            raise refuse(f"The file is {what}", remedy, file=path)
    return next((container for container, pattern in _STARTS.items() if pattern.match(start)), "text")


def _may_unpack_to_r(path: Path, start: bytes) -> bool:
    """R's reader names the fault of a packing that is cut short."""
    unpack = next(unpacker for magic, unpacker in R_UNPACKERS.items() if start.startswith(magic))
    with suppress(OSError, lzma.LZMAError):
        try:
            with opened(path) as packed, unpack(packed) as file:
                return bool(R_HEADER.match(file.read(_START_BYTES)))
        except ValueError:
            return True
    return False
