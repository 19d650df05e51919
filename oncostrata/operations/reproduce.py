"""Recompute a study's current tables from its source files in a scratch store, and compare."""

from collections.abc import Iterator

import pandas as pd

from oncostrata._support.reading import reading_once
from oncostrata._support.scratch import scratch_folder
from oncostrata.assets.engine.freshness import Freshness
from oncostrata.assets.engine.materialize import materialize
from oncostrata.assets.graph import ASSETS
from oncostrata.resources.lineage.findings import Finding
from oncostrata.resources.store import Partition, Store
from oncostrata.study.folder import LoadedStudy

TOLERANCE = 1e-9
"""Another processor or library version may round differently."""


@reading_once()
def reproduce(study: LoadedStudy, store: Store) -> tuple[int, list[Finding]]:
    """How many partitions were recomputed, and each table that came out differently."""
    as_stored, today, findings, count = Freshness(study, store, revisions=False), Freshness(study, store), [], 0
    with scratch_folder(store.work, "reproduce-") as folder:
        scratch = Store(folder)
        sound = [name for name in study.names if any(today.partition(asset, name) for asset in ASSETS)]
        needed = {
            key
            for name in sound
            for reader in ASSETS.values()
            if as_stored.partition(reader.name, name) and as_stored.state(reader.name, name).current
            for key in as_stored.available(reader, study.cohort(name))
        }
        for run in Freshness(study, scratch).plan(sound):
            for asset in run.assets:
                stored, state = as_stored.partition(asset, run.cohort), as_stored.state(asset, run.cohort)
                path = f"store/{asset}/cohort={run.cohort}"
                if stored and not state.current:
                    findings.append(Finding("changed", path, f"It cannot be reproduced, being {state}", fails=True))
                elif not stored and (asset, run.cohort) in needed:
                    # The store is from a release without this asset. It is computed for the assets that read it, and
                    # not compared.
                    materialize(ASSETS[asset], study, scratch, run.cohort, run_id="reproduce")
                elif stored:
                    count += 1
                    again = materialize(ASSETS[asset], study, scratch, run.cohort, run_id="reproduce")
                    findings += _differences(stored, again, path, revised=not today.state(asset, run.cohort).current)
    return count, findings


def _differences(stored: Partition, again: Partition, path: str, *, revised: bool) -> Iterator[Finding]:
    """A partition from before a revision may have gained tables, columns and rows, and may differ without failing."""
    first, second = stored.manifest.tables, again.manifest.tables
    for name in first if revised else first | second:
        if name in first and name in second and _same(stored, again, name, revised=revised):
            continue
        if revised:
            detail = f"This release computes table {name} differently; `oncostrata run` brings it up to date"
            yield Finding("superseded", path, detail, fails=False)
        else:
            yield Finding("changed", path, f"Table {name} came out differently", fails=True)


def _same(stored: Partition, again: Partition, name: str, *, revised: bool) -> bool:
    if stored.manifest.tables[name].content == again.manifest.tables[name].content:
        return True
    # A model's version is a digest of its coefficients, so rounding changes it too.
    before, now = (each.table(name).drop(columns="model_version", errors="ignore") for each in (stored, again))
    if revised:
        now = now.head(len(before)).filter(items=list(before))
    try:
        pd.testing.assert_frame_equal(before, now, rtol=TOLERANCE, atol=TOLERANCE)
    except AssertionError:
        return False
    return True
