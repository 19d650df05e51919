"""How ``init`` knows a folder from Firehose, Xena, the GDC or cBioPortal, or with a trial's ADaM data sets."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import InputError
from oncostrata.clinical.barcodes import tissue
from oncostrata.clinical.linking import Links, link
from oncostrata.clinical.matching import Array
from oncostrata.clinical.rows import Rows
from oncostrata.clinical.sample_sheet import SampleSheet, stated_types
from oncostrata.formats.tables.sheet import read_sheet
from oncostrata.importing.cdisc import SUBJECT, SUBJECT_IN_STUDY, adam_spec
from oncostrata.importing.contents import Candidate, best_tables, content_of, table_kind
from oncostrata.importing.discovery import Found
from oncostrata.importing.portal_sheets import XENA_PATIENT, contradictions, sample_sheet_spec, survival_spec
from oncostrata.importing.sheet_search import SHEET_NAME, may_be_sheet
from oncostrata.samples.listing import arrays_in, sample_id
from oncostrata.study import plugins
from oncostrata.study.plugins import default_kind
from oncostrata.study.settings.clinical import ClinicalSpec
from oncostrata.study.settings.data import DataSpec

_SMALL_BYTES, _LARGEST_SHEET_BYTES = 1 << 20, 50 << 20
_MOST_TABLES = 60


@dataclass
class Portal:
    clinical: ClinicalSpec
    """With the files' full paths."""
    exclude: dict[str, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)


def recognise_portal(found: Found) -> Portal | None:
    """If a sheet is a portal's, ``found`` is changed to that sheet and the data that goes with it."""
    others = [path for path in dict.fromkeys([found.sheet, found.matrix, *found.unused]) if path]
    tables = sorted(others, key=lambda path: not SHEET_NAME.search(path.name))[:_MOST_TABLES]
    sheets = {path: sheet for path in tables if (sheet := _read(path)) is not None}
    if adam := adam_spec(sheets):
        return _trial(found, Portal(adam[0], remarks=adam[1]), sheets, tables)
    specs = [spec for path, sheet in sheets.items() if (spec := survival_spec(path, sheet))]
    if not specs:
        return None
    # A row for each patient before Xena's row for each sample.
    spec = min(specs, key=lambda spec: (spec.sample.lower().startswith("sample"), spec.file))
    seconds = (sample_sheet_spec(path, sheet) for path, sheet in sheets.items())
    spec = spec.model_copy(update={"samples": (second := next(filter(None, seconds), None))})
    if not (spec.by_patient or XENA_PATIENT in sheets[Path(spec.file)]):
        return None
    portal = Portal(spec, contradictions(spec, sheets[Path(spec.file)]))
    found.sheet, found.sample_column = Path(spec.file), spec.sample
    used = {found.sheet, Path(second.file) if second else None}
    # cBioPortal describes each table in a text file that is no table itself.
    found.problems[:] = [one for one in found.problems if not Path(one.file or "").name.startswith("meta_")]
    with found.problems.gathering():
        links = _link_data(found, portal, [path for path in tables if path not in used])
        if not spec.by_patient:
            portal.exclude |= _other_samples(spec, sheets, links)
        for tied in links.ties:
            kept, *rest = sorted(specimen.array.source for specimen in tied)
            portal.exclude |= dict.fromkeys(rest, f"the same patient as {kept}, which comes first by name")
    found.unused = sorted(set(others) - used - {found.matrix})
    return portal


def _trial(found: Found, portal: Portal, sheets: dict[Path, pd.DataFrame], tables: list[Path]) -> Portal:
    """The samples may go by either of a subject's ids. Without any, the markers are columns of the data sets."""
    spec = portal.clinical
    others = [path for path in tables if SUBJECT not in map(str.upper, sheets.get(path, ()))]
    found.sheet, found.sample_column = Path(spec.file), spec.sample
    for column in (None, SUBJECT_IN_STUDY):
        portal.clinical = spec.model_copy(update={"file_column": column})
        with suppress(InputError):
            if any(specimen.line is not None for specimen in _link_data(found, portal, others).taken):
                break
    else:
        portal.clinical = spec
        if not found.arrays:
            found.kind = next(kind for kind, assay in plugins.ASSAYS.items() if assay.reads_sheet)
    found.unused = sorted(
        set(tables) - {found.sheet, found.matrix, found.sheet.with_name(spec.join or found.sheet.name)}
    )
    return portal


def _read(path: Path) -> pd.DataFrame | None:
    with suppress(InputError):
        largest = _LARGEST_SHEET_BYTES if SHEET_NAME.search(path.name) else _SMALL_BYTES
        if path.stat().st_size <= largest and may_be_sheet(path):
            return read_sheet(path)
    return None


def _link_data(found: Found, portal: Portal, tables: list[Path]) -> Links:
    """Without files of single samples, it chooses among the tables whose samples have a row."""
    spec = portal.clinical
    found.matrix, found.rivals, found.samples_in = None, [], "columns"
    rows = Rows(Path(spec.file), spec, filter(None, [spec.file_column]), portal.exclude)
    second = SampleSheet(Path(spec.samples.file), spec.samples) if spec.samples else None
    if found.arrays:
        name_of = plugins.ASSAYS[found.kind].sample_name or sample_id
        arrays = [Array(name_of(path), path.name) for path in found.arrays]
        return link(arrays, spec, rows, second, scanner_files=True)

    found.kind = default_kind()
    candidates, linked = [], {}
    for path in sorted(tables, key=lambda path: -path.stat().st_size):
        with suppress(InputError):
            kind = table_kind(path)
            arrays = arrays_in(path, path.name, DataSpec(kind=kind, file=path.name))
            linked[path] = links = link(arrays, spec, rows, second, scanner_files=False)
            if matched := sum(specimen.line is not None for specimen in [*links.taken, *links.left_out]):
                samples = frozenset(array.source for array in arrays)
                candidates.append(Candidate(content_of(path, kind), samples, matched))
    if not (best := best_tables(candidates)):
        return Links()
    found.take(best)
    # The portals' linear values are RSEM's or per million, whatever the file is called.
    found.abundances = best[0].content.large
    return linked[best[0].content.path]


def _other_samples(spec: ClinicalSpec, sheets: dict[Path, pd.DataFrame], links: Links) -> dict[str, str]:
    """Where Xena's ids are no barcodes, its sheets say which sample is a patient's one primary tumour."""
    types: dict[str, str] = {}
    for sheet in sheets.values():
        if spec.sample in sheet:
            types |= {name: code for name, code in zip(sheet[spec.sample], stated_types(sheet), strict=True) if code}
    own = sheets[Path(spec.file)].loc[[specimen.line for specimen in links.taken if specimen.line is not None]]
    reasons, kept = {}, dict[str, str]()
    pairs = zip(own[spec.sample], own[XENA_PATIENT], strict=True)
    for name, patient in sorted(pairs, key=lambda pair: (pair[0] not in types, pair)):
        if name in types and types[name] not in spec.tumour_types:
            reasons[name] = tissue(types[name])
        elif patient and kept.setdefault(patient, name) != name:
            reasons[name] = f"the same patient as {kept[patient]}"
    return reasons
