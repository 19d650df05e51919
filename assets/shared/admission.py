"""Keeps an erased patient from coming back: their cohort takes only the ids that it had, until a person admits more."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from oncostrata._support.digests import file_digest
from oncostrata._support.errors import refuse
from oncostrata.clinical.joining import read_joined
from oncostrata.clinical.rows import Rows
from oncostrata.clinical.sample_sheet import SampleSheet
from oncostrata.resources.erasures import Admitted, admitted, admitted_file, erasures
from oncostrata.resources.store import Store
from oncostrata.samples.listing import arrays_in
from oncostrata.study.folder import Cohort
from oncostrata.study.settings.layers import home_of


def source_ids(cohort: Cohort) -> dict[Path, set[str]]:
    """Every id in each of a cohort's own files, whether or not the cohort uses it."""
    spec, sheet_names = cohort.spec, []
    if spec.pools:
        return {}
    ids = {cohort.path: {*spec.exclude, *(name for group in spec.data.replicates for name in group)}}
    if clinical := spec.clinical:
        rows = Rows(cohort.resolve(clinical.file), clinical, filter(None, [clinical.file_column]))
        ids[rows.path], sheet_names = set(rows.whole_column(clinical.sample)), rows.array_names
        if clinical.joined_file:
            second_file = cohort.resolve(clinical.joined_file)
            ids[second_file] = set(read_joined(second_file, clinical).index)
        if clinical.samples:
            second = SampleSheet(cohort.resolve(clinical.samples.file), clinical.samples)
            ids.setdefault(second.rows.path, set()).update(second.ids, second.patients)
    for name in () if spec.data.sheet else cohort.data_names():
        path = cohort.resolve(name)
        ids.setdefault(path, set()).update(array.source for array in arrays_in(path, name, spec.data, sheet_names))
    for layer in cohort.layers():
        for path, names in source_ids(layer).items():
            ids.setdefault(path, set()).update(names)
    return {path: names - {""} for path, names in ids.items()}


def allowed_ids(cohort: str, ids: set[str], lists: Mapping[str, set[str]]) -> set[str] | None:
    """None where any id is. A cohort with most of another's ids is that one, copied or renamed."""
    if cohort in lists:
        return lists[cohort]
    alike = [theirs for theirs in lists.values() if 2 * len(ids & theirs) > min(len(ids), len(theirs))]
    return set().union(*alike) if alike else None


def new_ids(store: Store, cohort: Cohort) -> dict[Path, set[str]]:
    """By file, the ids that have not been admitted."""
    if not (lists := admitted(store)):
        return {}
    by_file = source_ids(cohort)
    allowed = allowed_ids(home_of(cohort.name), set().union(*by_file.values()), lists)
    return {} if allowed is None else {path: ids - allowed for path, ids in by_file.items() if ids - allowed}


def require_admitted(store: Store, cohort: Cohort) -> None:
    """The refusal is stored, in the run history too, so it names neither an id nor a sample's file."""
    if count := len(set().union(*new_ids(store, cohort).values())):
        ids = "1 id" if count == 1 else f"{count} ids"
        raise refuse(
            f"A patient was erased, and this cohort's files have {ids} that could be theirs",
            f"`oncostrata forget --admit {home_of(cohort.name)}` shows where: delete what is theirs, and admit new "
            "patients",
            file=cohort.path.parent,
        )
    held = {digest for erasure in erasures(store) for digest in erasure.sheets}
    if held and cohort.spec.clinical and file_digest(sheet := cohort.resolve(cohort.spec.clinical.file)) in held:
        raise refuse("This file holds a patient who was erased", "Delete their row from every worksheet", file=sheet)


def admit(store: Store, cohort: Cohort, ids: set[str]) -> None:
    with store.in_use():
        allowed = allowed_ids(cohort.name, set().union(*source_ids(cohort).values()), admitted(store)) or set()
        Admitted(ids=sorted(allowed | ids)).write(admitted_file(store, cohort.name))
        # Admitting changes no file of the cohort, so the stored failure would otherwise still be shown as its state.
        shutil.rmtree(store.work / "failures", ignore_errors=True)
