"""How ``init`` knows a folder from TCGA (Firehose or Xena), the GDC or cBioPortal."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from oncostrata._support.errors import InputError
from oncostrata.clinical.linking import Links, link
from oncostrata.clinical.matching import Array
from oncostrata.clinical.rows import Rows
from oncostrata.clinical.sample_sheet import SampleSheet
from oncostrata.formats.matrix.reader import MatrixShape, find_columns
from oncostrata.formats.tables.numbers import parse_either
from oncostrata.formats.tables.sheet import read_sheet
from oncostrata.importing.discovery import Found, table_kind
from oncostrata.importing.portal_sheets import contradictions, sample_sheet_spec, survival_spec
from oncostrata.samples.listing import arrays_in, sample_id
from oncostrata.study import plugins
from oncostrata.study.settings.clinical import ClinicalSpec
from oncostrata.study.settings.data import DataSpec

_SHEET_NAME = re.compile(r"clin|surviv|pheno|sample|patient|sheet", re.IGNORECASE)
_EXPRESSION_NAME = re.compile(r"rna|expression|count|seq", re.IGNORECASE)
_OTHER_NAME = re.compile(r"z-?score|methyl|cna|gistic|mutation|rppa|protein", re.IGNORECASE)
_SMALL_BYTES, _LARGEST_SHEET_BYTES = 1 << 20, 50 << 20
_MOST_TABLES = 60
_LARGEST_LOGARITHM = 100


@dataclass
class Portal:
    clinical: ClinicalSpec
    """With the files' full paths."""
    exclude: dict[str, str] = field(default_factory=dict)
    abundances: bool = False
    """Whether the table holds values such as RSEM's, which are not logarithms yet."""


def recognise_portal(found: Found) -> Portal | None:
    """If a sheet is a portal's, ``found`` is changed to that sheet and the data that goes with it."""
    others = [path for path in dict.fromkeys([found.sheet, found.matrix, *found.unused]) if path]
    tables = sorted(others, key=lambda path: not _SHEET_NAME.search(path.name))[:_MOST_TABLES]
    sheets = {path: sheet for path in tables if (sheet := _read(path)) is not None}
    specs = [spec for path, sheet in sheets.items() if (spec := survival_spec(path, sheet))]
    if not specs:
        return None
    # A row for each patient before Xena's row for each sample.
    spec = min(specs, key=lambda spec: (spec.sample.lower().startswith("sample"), spec.file))
    seconds = (sample_sheet_spec(path, sheet) for path, sheet in sheets.items())
    spec = spec.model_copy(update={"samples": (second := next(filter(None, seconds), None))})
    if not spec.by_patient:
        return None
    portal = Portal(spec, contradictions(spec, sheets[Path(spec.file)]))
    found.sheet, found.sample_column = Path(spec.file), spec.sample
    used = {found.sheet, Path(second.file) if second else None}
    # cBioPortal describes each table in a text file that is no table itself.
    found.problems[:] = [one for one in found.problems if not Path(one.file or "").name.startswith("meta_")]
    with found.problems.gathering():
        links = _link_data(found, portal, [path for path in tables if path not in used])
        for tied in links.ties:
            kept, *rest = sorted(specimen.array.source for specimen in tied)
            portal.exclude |= dict.fromkeys(rest, f"the same patient as {kept}, which comes first by name")
    found.unused = sorted(set(others) - used - {found.matrix})
    return portal


def _read(path: Path) -> pd.DataFrame | None:
    with suppress(InputError):
        if path.stat().st_size <= (_LARGEST_SHEET_BYTES if _SHEET_NAME.search(path.name) else _SMALL_BYTES):
            return read_sheet(path)
    return None


def _link_data(found: Found, portal: Portal, tables: list[Path]) -> Links:
    """Without files of single samples, it chooses the table: expression first, counts first, then the largest."""
    spec = portal.clinical
    found.matrix, found.samples_in = None, "columns"
    rows = Rows(Path(spec.file), spec, [], portal.exclude)
    second = SampleSheet(Path(spec.samples.file), spec.samples) if spec.samples else None
    if found.arrays:
        name_of = plugins.ASSAYS[found.kind].sample_name or sample_id
        arrays = [Array(name_of(path), path.name) for path in found.arrays]
        return link(arrays, spec, rows, second, scanner_files=True)

    def preference(path: Path) -> tuple[bool, bool, bool, int]:
        name = path.name
        return (
            bool(_OTHER_NAME.search(name)),
            not _EXPRESSION_NAME.search(name),
            "count" not in name.lower(),
            -path.stat().st_size,
        )

    found.kind = Found.kind
    for path in sorted(tables, key=preference):
        with suppress(InputError):
            kind = table_kind(path)
            arrays = arrays_in(path, path.name, DataSpec(kind=kind, file=path.name))
            links = link(arrays, spec, rows, second, scanner_files=False)
            if any(specimen.line is not None for specimen in [*links.taken, *links.left_out]):
                found.matrix, found.kind = path, kind
                portal.abundances = plugins.ASSAYS[kind].takes("scale") and _holds_abundances(path)
                return links
    return Links()


def _holds_abundances(path: Path) -> bool:
    columns = find_columns(path, MatrixShape())
    cells = (row.cells[at] for row in columns.source.head for at in columns.values[:50] if at < len(row.cells))
    numbers = np.array([number for number in map(parse_either, cells) if number is not None])
    return bool(numbers.min(initial=0) >= 0 and numbers.max(initial=0) > _LARGEST_LOGARITHM)
