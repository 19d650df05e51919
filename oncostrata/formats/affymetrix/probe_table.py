"""A table with a row per perfect-match probe, as Affymetrix's ``probe_tab`` files are."""

import csv
import re
from io import StringIO
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from oncostrata._support.errors import refuse
from oncostrata.formats.affymetrix.layout import Layout, build_layout

_TITLES = ({"probesetname", "probesetid", "probeset"}, {"probex", "x"}, {"probey", "y"})
_SUPPLIED_TITLES = {"Probe Set Name": pa.string(), "Probe X": pa.int64(), "Probe Y": pa.int64()}
_LINES_ABOVE_TITLES = 50
_REMEDY = "Use the table as Affymetrix supplies it"

Probes = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Each probe's probe set, X and Y."""


def read_probe_table(text: str, path: Path, name: str) -> Layout:
    owners, x, y = _as_supplied(text) or _row_by_row(text, path)
    sides = (int(y.max()) + 1, int(x.max()) + 1)
    return build_layout(path, name, sides, owners, x, y, size_stated=False)


def _as_supplied(text: str) -> Probes | None:
    """Affymetrix's own form, read in bulk. None for any other, and for a fault, whose line this could not name."""
    if not text.startswith("\t".join([*_SUPPLIED_TITLES, ""])) or '"' in text:
        return None
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text.encode()),
            pyarrow.csv.ReadOptions(use_threads=False),
            pyarrow.csv.ParseOptions(delimiter="\t"),
            pyarrow.csv.ConvertOptions(
                column_types=_SUPPLIED_TITLES, include_columns=[*_SUPPLIED_TITLES], null_values=[]
            ),
        )
    except pa.ArrowInvalid:
        return None
    owners, x, y = (column.to_numpy() for column in table.columns)
    return (owners, x, y) if len(owners) and all(name and name == name.strip() for name in set(owners)) else None


def _row_by_row(text: str, path: Path) -> Probes:
    lines = StringIO(text, newline=None)
    title_line, separator, (owner, x, y) = _find_titles(lines, path)
    owners, across, down = [], [], []
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            if len(row) > owner and (probe_set := row[owner].strip()):
                owners.append(probe_set)
                across.append(int(row[x].removesuffix(".0")))
                down.append(int(row[y].removesuffix(".0")))
            elif any(map(str.strip, row)):
                raise ValueError("no probe set")
    except (ValueError, IndexError, csv.Error) as error:
        cause = "The row does not give a probe set's name and whole numbers for X and Y"
        raise refuse(cause, _REMEDY, file=path, place=f"line {title_line + reader.line_num:,}") from error
    if not owners:
        raise refuse("The probe table has no rows", _REMEDY, file=path)
    return np.array(owners, object), np.array(across), np.array(down)


def _find_titles(lines: StringIO, path: Path) -> tuple[int, str, list[int]]:
    """The line of the column titles, its separator, and the columns of probe set, X and Y."""
    for number, line in enumerate(islice(lines, _LINES_ABOVE_TITLES), 1):
        for separator in "\t,;":
            titles = [re.sub("[^a-z]", "", title.lower()) for title in line[:10_000].split(separator)]
            found = [[column for column, title in enumerate(titles) if title in names] for names in _TITLES]
            if all(found):
                return number, separator, [columns[0] for columns in found]
    raise refuse(
        "This is not a chip layout",
        "Give a CDF, a Bioconductor cdf package, a zip archive of PGF and CLF files, or a table with the columns "
        "Probe Set Name, Probe X and Probe Y",
        file=path,
    )
