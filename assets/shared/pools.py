"""A pool's first three assets, which come from its members' partitions. The later ones treat it as any cohort."""

from dataclasses import replace
from functools import partial, reduce

import numpy as np
import pandas as pd

from oncostrata._support.errors import Problems, listed, refuse
from oncostrata.analyses.patients import copies, replicates
from oncostrata.analyses.scoring import FEWEST_TO_ALIGN
from oncostrata.assets.engine.declaration import Result
from oncostrata.assets.engine.step import Step
from oncostrata.assets.shared.rosters import outliers, processing, roster_of
from oncostrata.checks.pools import members_off_scale
from oncostrata.clinical.rows import exclusion_table
from oncostrata.formats.genes.ids import named_like
from oncostrata.formats.tables.parquet import matrix_table, write_parquet
from oncostrata.samples.layer_rows import first_layer
from oncostrata.samples.overlap import Roster
from oncostrata.samples.pooling import by_pooled_id, pooled_roster, pooling_notes, shared_between
from oncostrata.study.settings.pools import pooled_id

_CONSTANT = 1e-9


def pooled_patients(step: Step) -> Result:
    views, rosters = _members(step), _rosters(step)
    Problems([*shared_between(step.cohort, rosters), *members_off_scale(step.cohort, rosters)]).raise_if_any()
    roster = pooled_roster(step.cohort, rosters)
    notes = list(pooling_notes(step.cohort, {name: view.cohort for name, view in views.items()}))
    tables = {"patients": roster.patients, "exclusions": exclusion_table({}), "notes": pd.DataFrame({"note": notes})}
    if not roster.undeclared.empty:
        tables["undeclared"] = roster.undeclared.reset_index()
    warnings = {"warnings": " ".join(notes)} if notes else {}
    return Result(dict(tables), metadata={"patients": len(roster.patients), "members": len(views), **warnings})


def pooled_samples(step: Step) -> Result:
    """``source`` is a sample's id in its member."""
    rows, reasons, rosters = [], dict[str, str](), _rosters(step)
    for name, view in _members(step).items():
        patients, data = rosters[name].patients, view.cohort.spec.data
        left_out = dict.fromkeys(outliers(view), f"the {data.assay.unit} failed a quality check")
        left_out |= replicates(patients, data.replicates)
        left_out |= copies(patients, view.input("normalized_matrix").table("duplicates"))
        rows += [(pooled_id(name, sample), sample, "", "") for sample in patients["sample"] if sample not in left_out]
        reasons |= {pooled_id(name, sample): reason for sample, reason in left_out.items()}
    samples = pd.DataFrame(rows, columns=["sample", "source", "file", "dye"], dtype=str)
    tables = {"samples": samples, "exclusions": exclusion_table(reasons)}
    if not (barcodes := pooled_roster(step.cohort, rosters).barcodes).empty:
        tables["barcodes"] = barcodes.reset_index()
    return Result(dict(tables), metadata={"samples": len(samples), "left out": len(reasons)})


def pooled_values(step: Step) -> Result:
    """Each member standardised on itself, on the features that vary in all."""
    samples, views = step.input("sample_list").table("samples")[["sample"]], _members(step)
    matrices: dict[str, pd.DataFrame] = {}
    for name, view in views.items():
        matrix = first_layer(view.input("normalized_matrix").matrix(), view.cohort.spec.layers)
        matrix = matrix.rename(columns=partial(pooled_id, name)).filter(list(samples["sample"]))
        if matrix.shape[1] < FEWEST_TO_ALIGN:
            cause = f"The member {name!r} has {matrix.shape[1]} samples, and needs {FEWEST_TO_ALIGN} to be standardised"
            raise refuse(cause, "Take it out of the pool", file=step.cohort.path, place="pools")
        matrix = matrix[matrix.std(axis=1) > _CONSTANT]
        matrices[name] = named_like(matrix, next(iter(matrices.values())).index) if matrices else matrix
    shared = reduce(partial(pd.Index.intersection, sort=False), (matrix.index for matrix in matrices.values()))
    if shared.empty:
        examples = "; ".join(f"{name} has {listed(matrix.index, 2)}" for name, matrix in matrices.items())
        remedy = "Across platforms, set `features: genes` in each member's cohort file"
        raise refuse(f"No feature is in every member: {examples}", remedy, file=step.cohort.path, place="pools")
    parts = [matrix.loc[shared] for matrix in matrices.values()]
    values = pd.concat([part.sub(part.mean(axis=1), axis=0).div(part.std(axis=1), axis=0) for part in parts], axis=1)
    variances = np.median([part.var(axis=1) / part.var(axis=1).median() for part in parts], axis=0)
    detecting = {name: view for name, view in views.items() if view.cohort.spec.detects_batches}
    counts = [(name, matrix.shape[1], len(matrix)) for name, matrix in matrices.items()]
    part = write_parquet(matrix_table(values.rename_axis("feature")), step.scratch / "intensities.parquet")
    tables = {
        "arrays": samples.assign(format="pool", scale=step.cohort.spec.data.scale),
        "members": pd.DataFrame(counts, columns=["cohort", "samples", "features"]),
        "variances": pd.DataFrame({"feature": shared, "variance": variances}),
        "processing": by_pooled_id({name: processing(view) for name, view in detecting.items()}).reset_index(),
    }
    return Result({"intensities": [part], **tables}, metadata={"samples": len(samples), "shared features": len(shared)})


def _members(step: Step) -> dict[str, Step]:
    """Each reads as that member would, and what it reads is recorded as this step's lineage."""
    return {name: replace(step, cohort=step.study.cohort(name)) for name in step.cohort.spec.pools}


def _rosters(step: Step) -> dict[str, Roster]:
    return {name: roster_of(view, hashed=True) for name, view in _members(step).items()}
