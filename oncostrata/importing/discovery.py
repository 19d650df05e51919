"""What a folder of loose files holds: the arrays or the matrix, a layout, annotation, and the sheet that fits them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import InputError, Problems
from oncostrata.clinical.matching import Array, match_names, without_gz
from oncostrata.formats.geo.series_matrix import is_series_matrix
from oncostrata.formats.matrix.reader import MatrixShape, find_columns, matrix_samples
from oncostrata.formats.tables.files import opened
from oncostrata.formats.tables.portals import is_xena_table
from oncostrata.formats.tables.sheet import read_sheet
from oncostrata.samples.listing import arrays_in, sample_id
from oncostrata.study import plugins
from oncostrata.study.settings.data import DataSpec

SCANNER_KINDS: dict[str, str] = {}
"""The kind of assay for each role of a file that holds one sample."""
LAYOUT_ROLES: dict[str, str] = {}
"""For those that need one, the role of their layout."""

_MOST_FILES = 50_000
_MOST_TABLES = 12
_LARGEST_SHEET_BYTES = 20 << 20
_DEEPEST = 3
_OUR_FOLDERS = {"store", "cohorts", "downloads"}
_ROLES_BY_NAME = {
    "cel": r".*\.cel",
    "genepix": r".*\.gpr",
    "spot": r".*\.spot",
    "gal": r".*\.gal",
    "cdf": r".*(\.cdf|cdf\.rda|cdf_[\d.]+\.tar|probe[_.]tab(\.txt)?)",
    "annotation": r"gpl\d+.*\.(txt|annot|soft)|.*\.annot\.csv",
    "table": r".*\.(csv|tsv|txt|tab|gct|pcl|sdrf|xlsx|xlsm|xls|parquet)",
}


def _adopt_assays() -> None:
    SCANNER_KINDS.clear()
    LAYOUT_ROLES.clear()
    for kind, spec in plugins.ASSAYS.items():
        SCANNER_KINDS.update(dict.fromkeys(spec.discovery.roles, kind))
        LAYOUT_ROLES.update({role: layout for role, layout in spec.discovery.roles.items() if layout})


plugins.observe(_adopt_assays)


@dataclass
class Found:
    kind: str = next(kind for kind, spec in plugins.ASSAYS.items() if spec.discovery.other_tables)
    arrays: list[Path] = field(default_factory=list)
    """The files that hold one sample each."""
    needs_layout: bool = False
    matrix: Path | None = None
    samples_in: str = "columns"
    layout: Path | None = None
    annotation: Path | None = None
    sheet: Path | None = None
    sample_column: str | None = None
    """The sheet's column whose values name the most arrays, if any does."""
    unused: list[Path] = field(default_factory=list)
    problems: Problems = field(default_factory=Problems)
    """Why files that may have been meant could not be read."""
    measures: str = "expression"
    patients: int = 0
    """About how many: the sheet's rows or, without a sheet, the arrays."""

    def __bool__(self) -> bool:
        return bool(self.arrays or self.matrix or self.sheet or self.problems)


def role_of(name: str, start: bytes) -> str | None:
    """What a file is, from its name and its first unpacked bytes."""
    name = without_gz(name).lower()
    role = next((role for role, pattern in _ROLES_BY_NAME.items() if re.fullmatch(pattern, name)), None)
    if role != "table":
        return role
    if start.startswith(b"TYPE\t"):
        return "agilent"
    if start.startswith(b"ATF"):
        return "gal" if b"ArrayList" in start else "genepix"
    if start.startswith((b"^PLATFORM", b"^Annotation")):
        return "annotation"
    if start.startswith(b"Probe Set Name\t"):
        return "cdf"
    return "series" if is_series_matrix(start.decode(errors="replace")) else role


def find_files(folder: Path) -> Found:
    found = Found()
    roles: dict[str | None, list[Path]] = defaultdict(list)
    for path in islice(_files_under(folder), _MOST_FILES):
        with found.problems.gathering():
            role = role_of(path.name, b"")
            if role == "table":
                with opened(path) as file:
                    role = role_of(path.name, file.read(500))
            elif role is None and "." not in without_gz(path.name):
                with opened(path) as file:
                    role = "table" if is_xena_table(file.read(500)) else None
            if role in (None, "table"):
                asked = (spec.discovery.ask("role_of", path) for spec in plugins.ASSAYS.values())
                role = next(filter(None, asked), role)
            roles[role].append(path)
    roles.pop(None, None)
    tables = sorted(roles["table"], key=lambda path: path.stat().st_size, reverse=True)[:_MOST_TABLES]
    sheets = _Sheets(tables, found.problems)
    scanner = max(SCANNER_KINDS, key=lambda role: len(roles[role]))
    # Unless a scanner wrote it, one sample's file beside a larger table is a leftover, not the cohort.
    lone = len(roles[scanner]) == 1 and scanner not in (*_ROLES_BY_NAME, "agilent")
    if roles[scanner] and not (lone and tables and tables[0].stat().st_size > roles[scanner][0].stat().st_size):
        found.kind, found.arrays = SCANNER_KINDS[scanner], roles[scanner]
        found.needs_layout = scanner in LAYOUT_ROLES
        found.layout = next(iter(roles[LAYOUT_ROLES[scanner]]), None) if found.needs_layout else None
        sample_name = plugins.ASSAYS[found.kind].sample_name or sample_id
        sheets.choose(found, [Array(sample_name(path), path.name) for path in found.arrays])
    elif len(tables) != 1 or roles["series"] or not _choose_lone_sheet(found, tables[0], sheets):
        _choose_matrix(found, roles["series"] + tables, sheets)
    if found.sheet is None:
        others = (path for path in reversed(tables) if path != found.matrix and path.name.lower() != "readme.txt")
        found.sheet = next((path for path in others if sheets.read(path) is not None), None)
    found.annotation = next(iter(roles["annotation"]), None)
    used = {*found.arrays, found.matrix, found.layout, found.annotation, found.sheet}
    found.unused = sorted(path for paths in roles.values() for path in paths if path not in used)
    return found


def table_kind(path: Path) -> str:
    """The kind of the assay that claims a table, or else that of any table."""
    with suppress(InputError):
        for kind, spec in plugins.ASSAYS.items():
            if spec.discovery.ask("claims", path):
                return kind
    return Found.kind


def match_sheet(found: Found) -> None:
    """Find the column of the sheet that names the samples of a table."""
    assert found.matrix
    assert found.sheet
    found.sample_column = None
    with found.problems.gathering():
        _Sheets([found.sheet], found.problems).choose(found, _samples_of(found.matrix, found.kind))


def _samples_of(table: Path, kind: str) -> list[Array]:
    return arrays_in(table, table.name, DataSpec(kind=kind, file=table.name))


def _files_under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        depth = len(Path(parent).relative_to(folder).parts)
        if "pyvenv.cfg" in names:
            folders.clear()
            continue
        folders[:] = sorted(
            name for name in folders if depth < _DEEPEST and name[0] != "." and name not in _OUR_FOLDERS
        )
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$")))
        yield from filter(Path.is_file, paths)


class _Sheets:
    """The tables that could be the sheet, each read at most once."""

    def __init__(self, tables: list[Path], problems: Problems) -> None:
        self.tables, self.problems = tables, problems
        self._read: dict[Path, pd.DataFrame | None] = {}

    def read(self, path: Path) -> pd.DataFrame | None:
        if path not in self._read:
            self._read[path] = None
            if path.stat().st_size <= _LARGEST_SHEET_BYTES:
                with self.problems.gathering():
                    self._read[path] = read_sheet(path)
        return self._read[path]

    def choose(self, found: Found, arrays: list[Array], *, but: Path | None = None) -> bool:
        """Take the sheet and column that name the most arrays; of equals, the sheet that says more about them."""
        best = (0, 0)
        for path in self.tables:
            sheet = None if path == but else self.read(path)
            if sheet is None or len(sheet) > 20 * len(arrays) + 1000:
                continue
            for column in sheet.columns[:200]:
                names = [name for name in sheet[column].unique() if name]
                matched = len(match_names(names, arrays, scanner_files=bool(found.arrays)).arrays)
                if matched and (matched, sheet.shape[1]) > best:
                    best = (matched, sheet.shape[1])
                    found.sheet, found.sample_column = path, column
        return best[0] > 0


def _choose_lone_sheet(found: Found, table: Path, sheets: _Sheets) -> bool:
    """Take a folder's only table for the sheet if an assay finds its features there, with its first column of ids."""
    with suppress(InputError):
        if table.stat().st_size > _LARGEST_SHEET_BYTES:
            return False
        for kind, spec in plugins.ASSAYS.items():
            if spec.discovery.ask("claims_alone", table) and (sheet := sheets.read(table)) is not None:
                found.kind, found.sheet = kind, table
                found.sample_column = next((name for name in sheet.columns[:2] if name and sheet[name].is_unique), None)
                return True
    return False


def _choose_matrix(found: Found, tables: list[Path], sheets: _Sheets) -> None:
    """The largest table of numbers whose samples a sheet names, or else the largest table of numbers."""
    for path in tables:
        try:
            columns = find_columns(path, MatrixShape())
        except InputError as error:
            if path == tables[0] and len(tables) > 1:
                found.problems.extend(error.problems)
            continue
        kind, arrays = table_kind(path), [Array(name, path.name) for name in columns.names]
        if claimed := kind != Found.kind:
            with found.problems.gathering():
                arrays = _samples_of(path, kind)
        mostly_numbers = claimed or len(columns.values) >= len(columns.annotation)
        if sheets.choose(found, arrays, but=path):
            found.matrix, found.kind = path, kind
            return
        if mostly_numbers and len(columns.values) > len(columns.source.head):
            with suppress(InputError):
                names = matrix_samples(path, MatrixShape(samples_in="rows"))
                if sheets.choose(found, [Array(name, path.name) for name in names], but=path):
                    found.matrix, found.kind, found.samples_in = path, kind, "rows"
                    return
        if mostly_numbers:
            found.matrix, found.kind = path, kind
            return
