"""What a folder of loose files holds: the arrays or the matrix, a layout, annotation, and the sheet that fits them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from oncostrata._support.errors import InputError, Problems
from oncostrata.clinical.matching import Array, without_gz
from oncostrata.formats.genes.annotation import read_annotation
from oncostrata.formats.geo.series_matrix import is_series_matrix, read_series
from oncostrata.formats.matrix.reader import MatrixShape, find_columns, matrix_samples
from oncostrata.formats.tables.files import opened
from oncostrata.formats.tables.portals import is_portal_table
from oncostrata.formats.tables.recognition import OBJECT_ENDING
from oncostrata.importing.containers import has_symbols, is_container, matrices_in
from oncostrata.importing.contents import Candidate, best_tables, content_of, is_gene_table, table_kind
from oncostrata.importing.sheet_search import LARGEST_SHEET_BYTES, SHEET_NAME, SheetMatch, Sheets, may_be_sheet
from oncostrata.samples.listing import arrays_in, sample_id
from oncostrata.study import plugins
from oncostrata.study.plugins import default_kind
from oncostrata.study.settings.data import DataSpec

SCANNER_KINDS = {role: kind for kind, spec in plugins.ASSAYS.items() for role in spec.discovery.roles}
"""The kind of assay for each role of a file that holds one sample."""
LAYOUT_ROLES = {
    role: layout for spec in plugins.ASSAYS.values() for role, layout in spec.discovery.roles.items() if layout
}
"""For those that need one, the role of their layout."""

_MOST_FILES = 50_000
_MOST_TABLES = 12
_DEEPEST = 3
_OUR_FOLDERS = {"store", "cohorts", "downloads"}
_ROLES_BY_NAME = {
    "cel": r".*\.cel",
    "genepix": r".*\.gpr",
    "spot": r".*\.spot",
    "gal": r".*\.gal",
    "cdf": r".*(\.cdf|cdf\.rda|cdf_[\d.]+\.tar|probe[_.]tab(\.txt)?)",
    "annotation": r"gpl\d+.*\.(txt|annot|soft)|.*\.annot\.csv",
    "table": r".*\.(csv|tsv|txt|tab|gct|pcl|sdrf|xlsx|xlsm|xls|parquet|probemap)|.*" + OBJECT_ENDING,
}
_PORTAL_NAME = re.compile(r"[^.]*|.*\.(gene_sums\..*|md)", re.IGNORECASE)
"""Xena's tables have no ending, and recount3's have their own."""


@dataclass(frozen=True)
class FoundLayer:
    kind: str
    path: Path
    keys: dict[str, str]


@dataclass
class Found:
    kind: str = default_kind()
    arrays: list[Path] = field(default_factory=list)
    """The files that hold one sample each."""
    needs_layout: bool = False
    matrix: Path | None = None
    rivals: list[Path] = field(default_factory=list)
    """Tables of the same samples that nothing tells from the matrix, so that the user has to choose."""
    holds: str = "expression"
    """What the matrix holds, as far as it shows."""
    abundances: bool = False
    """Whether its values are such as TPM, which are not logarithms yet."""
    samples_in: str = "columns"
    matrices: list[str] = field(default_factory=list)
    """Their names, if the matrix is one of several in its file, so that the user has to choose."""
    layers: dict[str, FoundLayer] = field(default_factory=dict)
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

    def take(self, best: list[Candidate]) -> None:
        content = best[0].content
        self.matrix, self.kind, self.holds = content.path, content.kind, content.holds
        self.abundances = content.named_abundances
        self.rivals = [rival.content.path for rival in best[1:]]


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
            roles[_role_by_content(path)].append(path)
    roles.pop(None, None)
    by_size = sorted(roles["table"], key=lambda path: path.stat().st_size, reverse=True)
    # Among a pipeline's many tables, the sheet is one of the smallest.
    small = sorted(by_size[_MOST_TABLES:], key=lambda path: (not SHEET_NAME.search(path.name), len(path.parts)))
    tables = by_size[:_MOST_TABLES] + small[:_MOST_TABLES]
    sheets, of_values = Sheets(list(filter(may_be_sheet, tables)), found.problems), []
    alone = len(tables) == 1 and not (roles["series"] or roles["variants"] or matrices_in(tables[0]))
    if not (_choose_arrays(found, roles, tables, sheets) or (alone and _choose_lone_sheet(found, tables[0], sheets))):
        with_table = list(filter(_has_table, roles["series"]))
        of_values = _choose_matrix(found, with_table[:1] or tables, sheets)
        if not found.matrix:
            of_values += _choose_container(found, tables, sheets)
    # A series matrix has a sheet of its own, which is better than one that names no sample.
    if found.sheet is None and not roles["series"]:
        others = (path for path in reversed(tables) if path not in of_values and path.name.lower() != "readme.txt")
        likeliest = sorted(others, key=lambda path: not SHEET_NAME.search(path.name))
        found.sheet = next((path for path in likeliest if sheets.read(path) is not None), None)
    annotating = (path for path in roles["genes"] if found.matrix and _annotates(path, found.matrix))
    own = [found.matrix] if found.matrix and has_symbols(found.matrix) else []
    found.annotation = next(chain(roles["annotation"], annotating, own), None)
    used = {*found.arrays, found.matrix, found.layout, found.annotation, found.sheet}
    found.unused = sorted(path for paths in roles.values() for path in paths if path not in used)
    return found


def match_sheet(found: Found) -> None:
    """Find the column of the sheet that names the samples of a table."""
    assert found.matrix
    assert found.sheet
    found.sample_column = None
    with found.problems.gathering():
        found.sample_column = Sheets([found.sheet], found.problems).naming(_samples_of(found.matrix, found.kind)).column


def _role_by_content(path: Path) -> str | None:
    role = role_of(path.name, b"")
    if role == "table" or (role is None and _PORTAL_NAME.fullmatch(without_gz(path.name))):
        with opened(path) as file:
            start = file.read(500)
        role = "table" if role is None and is_portal_table(start) else role_of(path.name, start)
    if role in (None, "table"):
        asked = (spec.discovery.ask("role_of", path) for spec in plugins.ASSAYS.values())
        role = next(filter(None, asked), role)
    return "genes" if role == "table" and is_gene_table(path) else role


def _has_table(series: Path) -> bool:
    with suppress(InputError):
        return read_series(series).has_table
    return True  # The matrix's reader names the fault.


def _annotates(gene_table: Path, matrix: Path) -> bool:
    with suppress(InputError):
        columns = find_columns(matrix, MatrixShape())
        names = {*columns.names, *(cell for row in columns.source.head for cell in row.cells[columns.ids :][:1])}
        return not names.isdisjoint(read_annotation(gene_table).index)
    return False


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


def _choose_arrays(found: Found, roles: dict[str | None, list[Path]], tables: list[Path], sheets: Sheets) -> bool:
    """The sort of file of which a sheet names the most or, without a sheet, the most common."""

    def naming(role: str) -> SheetMatch:
        sample_name = plugins.ASSAYS[SCANNER_KINDS[role]].sample_name or sample_id
        return sheets.naming([Array(sample_name(path), path.name) for path in roles[role]], scanner_files=True)

    if not (matches := {role: naming(role) for role in SCANNER_KINDS if roles[role]}):
        return False
    role = max(matches, key=lambda role: matches[role].matched)
    if not matches[role].matched:
        role = max(matches, key=lambda role: len(roles[role]))
    # Unless a scanner wrote it, one sample's file beside a larger table is a leftover, not the cohort.
    lone = len(roles[role]) == 1 and role not in (*_ROLES_BY_NAME, "agilent")
    if lone and tables and tables[0].stat().st_size > roles[role][0].stat().st_size:
        return False
    found.kind, found.arrays, found.needs_layout = SCANNER_KINDS[role], roles[role], role in LAYOUT_ROLES
    found.layout = next(iter(roles[LAYOUT_ROLES[role]]), None) if found.needs_layout else None
    found.sheet, found.sample_column, _ = matches[role]
    return True


def _choose_lone_sheet(found: Found, table: Path, sheets: Sheets) -> bool:
    """Take a folder's only table for the sheet if an assay finds its features there, with its first column of ids."""
    with suppress(InputError):
        if table.stat().st_size > LARGEST_SHEET_BYTES:
            return False
        for kind, spec in plugins.ASSAYS.items():
            if spec.discovery.ask("claims_alone", table) and (sheet := sheets.read(table)) is not None:
                found.kind, found.sheet = kind, table
                found.sample_column = next((name for name in sheet.columns[:2] if name and sheet[name].is_unique), None)
                return True
    return False


def _choose_matrix(found: Found, tables: list[Path], sheets: Sheets) -> list[Path]:
    """Take the best of the tables of values, which come largest first, and return them all."""
    candidates: list[Candidate] = []
    matches: dict[Path, tuple[SheetMatch, str]] = {}
    for path in tables:
        if any(path == match.sheet for match, _ in matches.values()) and not matrices_in(path):
            continue
        try:
            kind = table_kind(path)
            samples, match, samples_in = _samples_in(path, kind, sheets)
            # A small table of numbers that no sheet names is rather a sheet itself, unless it has the same samples.
            if samples and (match.matched or not candidates or samples & candidates[0].samples):
                candidates.append(Candidate(content_of(path, kind), samples, match.matched))
                matches[path] = match, samples_in
        except InputError as error:
            if path == tables[0] and (len(tables) > 1 or path not in sheets.tables):
                found.problems.extend(error.problems)
    if best := best_tables(candidates):
        found.take(best)
        (found.sheet, found.sample_column, _), found.samples_in = matches[best[0].content.path]
    return list(matches)


def _choose_container(found: Found, tables: list[Path], sheets: Sheets) -> list[Path]:
    """A file with several matrices, none of which could be taken without asking. Its samples are its first one's."""
    for path in tables:
        if len(names := matrices_in(path)) > 1:
            with suppress(InputError):
                samples = matrix_samples(path, MatrixShape(matrix=names[0]))
                found.sheet, found.sample_column, _ = sheets.naming([Array(name, path.name) for name in samples])
                found.matrix, found.matrices = path, names
                found.problems[:] = [problem for problem in found.problems if problem.file != path]
                return [path]
    return []


def _samples_in(path: Path, kind: str, sheets: Sheets) -> tuple[frozenset[str], SheetMatch, str]:
    """A table's samples, the sheet that names them, and whether they are its columns or rows."""
    columns = find_columns(path, MatrixShape())
    arrays = [Array(name, path.name) for name in columns.names]
    if claimed := kind != default_kind():
        with sheets.problems.gathering():
            arrays = _samples_of(path, kind)
    match = sheets.naming(arrays, but=None if is_container(path) else path)
    if not (match.matched or claimed or len(columns.values) >= len(columns.annotation)):
        return frozenset(), match, "columns"
    if not match.matched and len(columns.values) > len(columns.source.head):
        with suppress(InputError):
            names = matrix_samples(path, MatrixShape(samples_in="rows"))
            if (by_rows := sheets.naming([Array(name, path.name) for name in names], but=path)).matched:
                return frozenset(names), by_rows, "rows"
    return frozenset(array.source for array in arrays), match, "columns"
