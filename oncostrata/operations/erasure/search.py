"""Finds everything in a study that holds a patient. It changes nothing."""

import json
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from oncostrata._support.digests import file_digest
from oncostrata._support.errors import InputError, Problems, listed, refuse, suggest
from oncostrata.assets.engine.declaration import SHEET
from oncostrata.assets.shared.admission import allowed_ids, source_ids
from oncostrata.formats.objects.reader import all_text
from oncostrata.formats.tables.containers import ParquetTable, excel_rows, worksheet_names
from oncostrata.formats.tables.files import read_text
from oncostrata.formats.tables.recognition import OBJECT_ENDING, OBJECT_FILES, container_of
from oncostrata.formats.tables.rows import find_separator, lines_of, split_rows
from oncostrata.formats.tables.sheet import MAX_SHEET_CELLS
from oncostrata.operations.erasure.patient import (
    Patient,
    identify,
    linked_samples,
    owners_in_sheet,
    owners_in_store,
    with_further_samples,
)
from oncostrata.resources.erasures import admitted
from oncostrata.resources.lineage.chain import Chain
from oncostrata.resources.lineage.samples import cohort_of, members_of, sample_table
from oncostrata.resources.privacy import AUDIT, AUDIT_DATA, AUDIT_PAGE
from oncostrata.resources.store import Partition, Store
from oncostrata.samples.listing import list_samples
from oncostrata.study.folder import LoadedStudy
from oncostrata.study.settings.layers import home_of

_SEARCHED = re.compile(rf"{OBJECT_ENDING}|\.(csv|tsv|xlsx|parquet|txt|jsonl?|ndjson|html|yaml|ipynb)")


@dataclass(frozen=True)
class Traces:
    chain: Chain
    patient: Patient
    stored: bool
    """False if only the user's own files hold the patient, and no run would take them."""
    cohorts: list[str]
    """Those that hold the patient."""
    versions: list[Path]
    """Those that hold the patient, and all that came from them."""
    models: list[Path]
    """Those whose files may hold the patient."""
    learnt: list[Path]
    """Those of them that learnt from the patient, if only to normalise."""
    sheets: list[str]
    admitted: dict[str, set[str]]
    """Every other id of the cohorts that are to be guarded."""
    user_files: list[Path]
    """Outside the store, and never changed."""
    unread: list[str]
    """Cohorts whose own files could not be searched."""


def find_traces(study: LoadedStudy, store: Store, name: str, only_in: list[str]) -> Traces | None:
    """None if neither a cohort nor the store knows the name."""
    chain = Chain.read(store)
    named = set(map(home_of, only_in))
    name, only_in = _in_members(study, chain, name, only_in)
    # If a record is unreadable, the files that it lists cannot be searched for the patient.
    Problems(problem for error in chain.unreadable.values() for problem in error.problems).raise_if_any()
    stored = {folder: _ids(partition) for folder, partition in chain.partitions.items()}
    lists = [
        (folder, str(cohort), rows)
        for folder in (*chain.partitions, *chain.models)
        if (table := sample_table(chain, folder)) is not None
        for cohort, rows in table.groupby("cohort")
    ]
    guarded = admitted(store)
    known: dict[str, set[str]] = defaultdict(set, {cohort: set(ids) for cohort, ids in guarded.items()})
    tables: dict[str, list[pd.DataFrame]] = defaultdict(list)
    in_sheet: dict[str, set[str]] = defaultdict(set)
    owners: dict[str, dict[str, str]] = defaultdict(dict)
    for folder, ids in stored.items():
        known[cohort_of(folder)] |= ids
        if chain.partitions[folder].manifest.asset == "clinical_table" and ids:
            in_sheet[cohort_of(folder)] |= ids
            owners[cohort_of(folder)] |= owners_in_store(chain.partitions[folder])
    for _, cohort, rows in lists:
        known[cohort] |= {*rows["sample"], *rows["source"]}
        tables[cohort].append(rows)
    sources, unread = {}, []
    for cohort in dict.fromkeys(map(home_of, study.names)):
        try:
            if study.cohort(cohort).spec.pools:
                continue
            sources[cohort] = source_ids(study.cohort(cohort))
        except InputError:
            unread.append(cohort)
            continue
        known[cohort].update(*sources[cohort].values())
        if clinical := study.cohort(cohort).spec.clinical:
            in_sheet[cohort] |= sources[cohort][study.cohort(cohort).resolve(clinical.file)]
        tables[cohort] += linked_samples(study.cohort(cohort))
        owners[cohort] |= owners_in_sheet(study.cohort(cohort))
        for part in (study.cohort(cohort), *study.layers(cohort)):
            with suppress(InputError):  # as when the row is deleted, but not yet its entry under `exclude`
                tables[cohort].append(list_samples(part).samples)
    for cohort in set(only_in) - known.keys():
        raise refuse(f"There is no cohort {cohort!r}", suggest(cohort, known))

    found = {}
    for cohort in only_in or sorted(known):
        find = partial(identify, known=known[cohort], lists=tables[cohort], rows=in_sheet[cohort])
        if (own := with_further_samples(name, find, owners[cohort], known[cohort])).ids:
            found[cohort] = own
    if not found:
        return None
    if len(namesakes := [cohort for cohort in only_in if cohort in found and cohort not in named]) > 1:
        cause = f"The pool's members {listed(namesakes)} each have a {name!r}, who may be different people"
        raise refuse(cause, f"Name the one, as in {namesakes[0]}/{name}")
    patient = Patient(frozenset([name]))
    for own in found.values():
        patient |= own

    holding = {
        folder
        for folder, partition in chain.partitions.items()
        if (its := found.get(cohort_of(folder))) and (any(map(its.has_name, stored[folder])) or _names(partition, its))
    }
    sheets = _sheets(chain, holding, found, patient if not only_in else Patient())
    after = chain.after([*holding, *sheets], through_models=False)
    used = {
        folder for folder, cohort, rows in lists if cohort in found and rows["sample"].map(found[cohort].has_id).any()
    }
    models = [folder for folder in chain.models if folder in after | used or cohort_of(folder) in found]
    remaining = {
        cohort: {each for each in ids if not found.get(cohort, Patient()).has_name(each)}
        for cohort, ids in known.items()
    }
    kept = {cohort: remaining[cohort] for cohort in found}
    alike = [cohort for cohort in known if cohort not in guarded and allowed_ids(cohort, known[cohort], kept)]
    own_files = {
        path
        for cohort, its in found.items()
        for path, ids in sources.get(cohort, {}).items()
        if any(map(its.has_name, ids))
    }
    return Traces(
        chain,
        patient,
        stored=bool(after or used) or any(cohort not in guarded or guarded[cohort] - kept[cohort] for cohort in found),
        cohorts=list(found),
        versions=sorted(after & chain.partitions.keys()),
        models=models,
        learnt=[folder for folder in models if chain.learnt_from(folder) & used],
        sheets=sorted(set(sheets.values())),
        admitted=kept | {cohort: remaining[cohort] for cohort in alike},
        user_files=sorted({path.resolve() for path in own_files | _other_files(study, patient)}),
        unread=unread,
    )


def _in_members(study: LoadedStudy, chain: Chain, name: str, only_in: list[str]) -> tuple[str, list[str]]:
    """A pool has no patients of its own: they are erased in its members, and lineage then reaches the pool."""
    pools = {each.manifest.cohort: pooled for each in chain.partitions.values() if (pooled := members_of(each))}
    pools |= {pool: list(study.cohort(pool).spec.pools) for member in study.names for pool in study.pools(member)}
    member, _, sample = name.partition("/")
    if sample and any(member in pooled for pooled in pools.values()):
        return sample, [member]
    return name, list(dict.fromkeys(each for cohort in only_in for each in pools.get(cohort, [home_of(cohort)])))


def _ids(partition: Partition) -> set[str]:
    """Of the rows and samples that were taken or left out."""
    manifest = partition.manifest
    if manifest.asset not in ("clinical_table", "sample_list") or members_of(partition):
        return set()
    tables = [partition.table(name) for name in ("patients", "samples", "exclusions") if name in manifest.tables]
    return {name for table in tables for name in table.filter(items=["sample", "source"]).to_numpy().ravel()}


def _names(partition: Partition, patient: Patient) -> bool:
    """Even a version without inputs or tables has settings, which can name samples."""
    settings = partition.manifest.settings
    named = [*settings.get("exclude", ()), *(name for group in settings.get("replicates", ()) for name in group)]
    return any(map(patient.has_name, named)) or patient.is_in(json.dumps(settings, ensure_ascii=False))


def _sheets(chain: Chain, holding: set[Path], found: dict[str, Patient], patient: Patient) -> dict[Path, str]:
    """The versions whose copy of a sheet holds the patient, if only in another cohort's worksheet; and its digest."""
    copies = {folder: path for folder, each in chain.partitions.items() if (path := each.attachment(SHEET))}
    digests = {folder: file_digest(path) for folder, path in copies.items()}
    with_row = {
        digests[folder]
        for folder in holding & copies.keys()
        if any(map(found[cohort_of(folder)].has_id, _ids(chain.partitions[folder])))
    }
    # Elsewhere only a whole cell counts: a few words that look like the id must not cost a stranger their results.
    return {
        folder: digest
        for folder, digest in digests.items()
        if digest in with_row or any(map(patient.is_cell, _cells(copies[folder])))
    }


def _cells(path: Path) -> set[str]:
    """Of a table, or of every worksheet of a workbook."""
    container = container_of(path)
    if container == "parquet":
        table = ParquetTable(path, max_cells=MAX_SHEET_CELLS)
        return {*table.names, *(cell for row in table.rows() for cell in row.cells)}
    if container == "excel":
        worksheets = (excel_rows(path, name, max_cells=MAX_SHEET_CELLS) for name in worksheet_names(path))
        return {cell for rows in worksheets for row in rows for cell in row.cells}
    text = read_text(path)
    return {cell for row in split_rows(lines_of(text), find_separator(text, path), path) for cell in row.cells}


def _mentions(path: Path, patient: Patient) -> bool:
    """Anywhere in a file, which need be no table. It decides only which files the user is told to look at."""
    if container_of(path) in OBJECT_FILES:
        try:
            return patient.is_in(all_text(path))
        except InputError:  # Single cells, say, which only the user can search.
            return True
    return patient.is_in(read_text(path) if container_of(path) == "text" else "\n".join(_cells(path)))


def audit_files(study: LoadedStudy) -> set[Path]:
    """What `audit` writes unless it is given another folder. Anything else beside them is the user's."""
    return {study.folder / AUDIT / name for name in (AUDIT_PAGE, AUDIT_DATA)}


def _other_files(study: LoadedStudy, patient: Patient) -> set[Path]:
    """Such as exports, scores and copies of the audit. The samples' files are told by their names alone."""
    data: set[Path] = set()
    for name in study.names:
        with suppress(InputError):
            if not (cohort := study.cohort(name)).spec.data.sheet:
                data.update(path.resolve() for path in cohort.data_files())
    tops = [path for path in study.folder.glob("[!.]*") if path.name != "store"]
    found = set()
    for path in filter(Path.is_file, {path for top in tops for path in (top, *top.rglob("*"))} - audit_files(study)):
        searched = _SEARCHED.fullmatch(path.suffix.lower()) and path.resolve() not in data
        with suppress(InputError):
            if patient.is_in(str(path.relative_to(study.folder))) or (searched and _mentions(path, patient)):
                found.add(path)
    return found
