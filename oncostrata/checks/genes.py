"""What `check` says of a cohort's genes, and of those that it shares with another, before anything is fitted."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import Problem, listed
from oncostrata.assays.base import Inspection, assay
from oncostrata.assays.sharing import is_shared
from oncostrata.genes.choice import ANOTHER_CHOSEN
from oncostrata.study.folder import Cohort
from oncostrata.study.settings.layers import home_of


def inspect_files(cohort: Cohort, paths: list[Path], sources: list[str] | None) -> Inspection:
    data = cohort.spec.data
    layout = cohort.resolve(data.layout_file) if data.layout_file else None
    return assay(data.kind).inspect(paths, data, layout, sources)


def gene_counts(found: Inspection, measured: pd.DataFrame) -> dict[str, int]:
    """From `measured_in`: the genes, and the features that are left out, by reason."""
    losses = measured["loss"].mask((measured["gene"] != "") & measured["gene"].duplicated(), ANOTHER_CHOSEN)
    counts = {f"features left out: {loss}": int(count) for loss, count in losses.value_counts().items() if loss}
    if unmeasured := len(set(found.features)) - len(measured):
        counts["features left out: it has too many gaps, or no id"] = unmeasured
    return {"genes": int((losses == "").sum()), **counts}


def compare_features(training: Cohort, trained_on: pd.DataFrame, other: Cohort, measured: pd.DataFrame) -> Inspection:
    """How many of the training cohort's genes the other measures, and what may follow for a validation."""
    ours, theirs = training.spec.data, other.spec.data
    trained_on, measured = (table[table["gene"] != ""] for table in (trained_on, measured))
    if trained_on.empty or measured.empty:
        return Inspection()
    total, shared = (
        rows["gene"].nunique() for rows in (trained_on, trained_on[is_shared(trained_on, ours, measured, theirs)])
    )
    noun = "genes" if "genes" in (ours.features, theirs.features) else "features"
    counts = {f"{noun} of {training.name}": total, f"{noun} shared with {training.name}": shared}
    if shared:
        return Inspection(warnings=list(_warnings(training, other, noun, total - shared)), counts=counts)
    column = "feature" if theirs.on_platform_of(ours) else "gene"
    cause = (
        f"The cohort shares no feature with its training cohort {training.name!r}: its ids are "
        f"{listed(measured[column], 3)}, and that cohort's are {listed(trained_on[column], 3)}"
    )
    remedy = (
        "Across platforms, set `features: genes` in both cohort files, with an `annotation` or `gene_names` where the "
        "ids are no gene symbols. `feature_column` chooses a matrix's column of ids"
    )
    return Inspection([Problem(cause, remedy, other.path, "validates")], counts=counts)


def _warnings(training: Cohort, other: Cohort, noun: str, lacking: int) -> Iterator[str]:
    ours, theirs = training.spec.data, other.spec.data
    if lacking and theirs.min_coverage == 1 and other.name not in ours.shared_with:
        yield (
            f"This cohort does not measure {lacking:,} of the {noun} of {training.name!r}, and a model that uses one "
            f"may be refused. Add `shared_with: [{home_of(other.name)}]` to that cohort's `{training.section}`, "
            "or lower `min_coverage` under `data`."
        )
    if theirs.features == "genes" and theirs.align == "none":
        yield "Platforms differ in each gene's level and spread: unless these two do not, add `align: scale`."
    if theirs.gene_names and theirs.features == ours.features == "genes" and not ours.gene_names:
        yield f"Only this cohort has `gene_names`, so a gene under a former name in {training.name!r} is not matched."
