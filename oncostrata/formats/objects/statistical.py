"""The data sets of SAS, Stata and SPSS, through ReadStat. Their codes for missing values become empty cells."""

import re
import struct
import warnings
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from oncostrata._support.errors import refuse
from oncostrata.formats.objects.bundle import Bundle
from oncostrata.formats.tables.containers import cell_text, faults_named, require_cells
from oncostrata.formats.tables.files import MAX_SHEET_BYTES, MAX_SHEET_CELLS, decode, read_bytes
from oncostrata.formats.tables.labels import labelled

_FORMATS: dict[str, tuple[str, Any]] = {
    "sas7bdat": ("a SAS data set", pyreadstat.read_sas7bdat),
    "xpt": ("a SAS transport file", pyreadstat.read_xport),
    "dta": ("a Stata data set", pyreadstat.read_dta),
    "sav": ("an SPSS data file", pyreadstat.read_sav),
}
_CARD = 80
"""A transport file is made of records of so many bytes."""
_AS_BYTES = "ISO-8859-1"
_UNICODE_STATA = re.compile(rb"<stata_dta><header><release>(?!117)")


def read_statistical(path: Path, container: str) -> Bundle:
    what, read = _FORMATS[container]
    content = read_bytes(path, limit=MAX_SHEET_BYTES)
    # Transport files, and Stata's before its release 14, do not say how their text is encoded.
    unstated = container == "xpt" or (container == "dta" and not _UNICODE_STATA.match(content))
    options = {"encoding": _AS_BYTES} if unstated else {}
    with faults_named(path, what), warnings.catch_warnings(action="ignore", category=UserWarning):
        described = read(BytesIO(content), metadataonly=True, **options)[1]
        stated = _transport_rows(content, described, path) if container == "xpt" else described.number_rows
        require_cells((stated or 0) * described.number_columns, MAX_SHEET_CELLS, path)
        most = MAX_SHEET_CELLS // max(described.number_columns, 1) + 1
        table, described = read(BytesIO(content), row_limit=0 if stated else most, **options)
        require_cells(table.size, MAX_SHEET_CELLS, path)
        if container != "xpt" and len(table) < (stated or 0):
            raise EOFError(f"it has {len(table):,} of its {stated:,} rows")
        if container == "dta" and not _has_all_its_labels(content):
            raise EOFError("it ends inside its value labels")

    @cache
    def text(value: object) -> str:
        is_bytes = unstated and isinstance(value, str) and not value.isascii()
        return cell_text(decode(str(value).encode(_AS_BYTES), path) if is_bytes else value)

    for name in table:
        labels = {text(code): text(label) for code, label in described.variable_value_labels.get(name, {}).items()}
        if labels or (unstated and table[name].dtype.kind == "O"):
            cells = [labelled(cell, labels) for cell in map(text, table[name])]
            table[name] = pd.Series(cells, dtype=object)
    return Bundle(tables={"": table.rename(columns=text)})


def _has_all_its_labels(content: bytes) -> bool:
    """Stata keeps them at the end, and ReadStat takes what it finds. The sizes are those of the formats 113 to 115."""
    if content.startswith(b"<stata_dta>"):
        return content.rstrip().endswith(b"</stata_dta>")
    if content[0] < 113:
        return True
    order = ">" if content[1] == 1 else "<"
    columns, rows = struct.unpack_from(f"{order}HI", content, 4)
    width = sum({251: 1, 252: 2, 253: 4, 254: 4, 255: 8}.get(kind, kind) for kind in content[109 : 109 + columns])
    at, has_more = 111 + columns * (162 if content[0] == 113 else 199), True
    while has_more:  # the data set's characteristics
        has_more, length = struct.unpack_from(f"{order}BI", content, at)
        at += 5 + length
    at += rows * width
    while at + 4 <= len(content) and (length := struct.unpack_from(f"{order}I", content, at)[0]):
        at += 40 + length
    return at <= len(content)


def _transport_rows(content: bytes, described: Any, path: Path) -> int:
    """The file does not state its length, but a whole one ends with a whole row, padded with spaces."""
    if content.count(b"HEADER RECORD*******MEMB") > 1:
        raise refuse("The transport file holds several data sets", "Export each to a file of its own", file=path)
    start = content.index(b"HEADER RECORD*******OBS") + _CARD
    rows, rest = divmod(len(content) - start, sum(described.variable_storage_width.values()))
    if len(content) % _CARD or rest >= _CARD or content[len(content) - rest :].strip(b" \0"):
        raise EOFError("it ends inside a row")
    return rows
