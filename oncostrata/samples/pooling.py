"""A pool's patients, from its members'. `check` and a run both ask here."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import combinations

import pandas as pd

from oncostrata._support.errors import Problem, listed
from oncostrata.clinical.endpoints import endpoint_of
from oncostrata.clinical.groupings import crossed
from oncostrata.samples.overlap import Roster, overlap
from oncostrata.study.folder import Cohort
from oncostrata.study.settings.clinical import CODED_AS, ENTRY, FURTHER_COLUMNS
from oncostrata.study.settings.pools import pooled_id


def pooled_roster(pool: Cohort, members: Mapping[str, Roster]) -> Roster:
    """Each member is a batch, within which its own batches lie."""
    clinical = pool.spec.clinical
    assert clinical is not None
    outcomes = [column for key, column in (*CODED_AS.items(), *FURTHER_COLUMNS.items()) if getattr(clinical, key)]
    columns = ["sample", *outcomes, *clinical.covariates]
    patients = pd.concat([_patients(name, roster, columns) for name, roster in members.items()], ignore_index=True)
    if ENTRY in patients:
        patients[ENTRY] = patients[ENTRY].fillna(0.0)
    levels = {name: pd.CategoricalDtype(list(spec.levels)) for name, spec in clinical.covariates.items() if spec.levels}
    return Roster(
        cohort=pool,
        patients=patients.astype(levels),
        barcodes=by_pooled_id({name: roster.known_groupings() for name, roster in members.items()}),
        undeclared=by_pooled_id({name: _of_member(name, roster.unsettled) for name, roster in members.items()}),
    )


def by_pooled_id(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One table from each member's by sample."""
    renamed = [table.rename(partial(pooled_id, name)) for name, table in tables.items() if not table.empty]
    return (pd.concat(renamed) if renamed else pd.DataFrame()).rename_axis("sample")


def _patients(member: str, roster: Roster, columns: list[str]) -> pd.DataFrame:
    own = roster.patients
    table = own.filter(columns).assign(sample=own["sample"].map(partial(pooled_id, member)))
    table["batch"] = crossed(own.filter(["batch"]).assign(member=member).iloc[:, ::-1])
    if "patient" in own or "patient" in roster.barcodes:
        ids = own["patient"] if "patient" in own else own["sample"].map(roster.barcodes["patient"])
        table["patient"] = _of_member(member, ids.to_frame()).squeeze(axis=1)
    return table


def _of_member(member: str, labels: pd.DataFrame) -> pd.DataFrame:
    return pooled_id(member, "") + labels.astype("string")


def shared_between(pool: Cohort, members: Mapping[str, Roster]) -> Iterator[Problem]:
    """A patient in two members would be in the model that scores them."""
    for first, second in combinations(members, 2):
        for found in overlap(members[first], members[second]):
            ids = members[first].ids
            names = [name if ids is None or name not in ids else f"{name} ({ids[name]})" for name in found.samples]
            cause = (
                f"The members {first!r} and {second!r} share {len(names)} patients, {found.evidence}: "
                f"{found.details or listed(names, len(names))}"
            )
            yield Problem(
                cause, f"List them under `exclude` in {first!r}, or pool only one of the two", pool.path, "pools"
            )


def pooling_notes(pool: Cohort, members: Mapping[str, Cohort]) -> Iterator[str]:
    sheets = {name: member.spec.clinical for name, member in members.items() if member.spec.clinical}
    kept = pool.spec.clinical.covariates if pool.spec.clinical else {}
    if some := sorted({name for sheet in sheets.values() for name in sheet.covariates}.difference(kept)):
        yield f"Not every member declares the covariates {listed(some)}, so the pool does without them."
    if layered := [name for name, member in members.items() if member.spec.layers]:
        yield f"A pool takes its members' `data`, and not the layers of {listed(layered)}."
    endpoints = {name: endpoint for name, sheet in sheets.items() if (endpoint := endpoint_of(sheet))}
    if len(set(endpoints.values())) > 1:
        yield f"The members' endpoints differ: {'; '.join(f'{name} has {each}' for name, each in endpoints.items())}."
