"""A cohort's normalised values, and the checks of their quality."""

import pandas as pd

from oncostrata._support.errors import listed
from oncostrata.assays.base import Normalized, assay
from oncostrata.assets.engine.declaration import Result, not_tested, outcome
from oncostrata.assets.engine.fingerprints import reference_cohort
from oncostrata.assets.engine.step import Step
from oncostrata.assets.normalization_reference import reference_names, summary_prefix
from oncostrata.assets.shared.gene_matrix import SHARING, choice_in_force, shared_rows
from oncostrata.assets.shared.layers import join_layers
from oncostrata.assets.shared.rosters import file_hashes
from oncostrata.formats.tables.parquet import matrix_table
from oncostrata.genes.choice import GENE_CHOICE
from oncostrata.methods import quality
from oncostrata.methods.quality.duplicates import FEWEST_ARRAYS, TECHNICAL_REPLICATE
from oncostrata.model.pipeline import in_genes
from oncostrata.reports.quality_plots import quality_figure
from oncostrata.resources.records import CheckOutcome
from oncostrata.study.folder import Cohort

_FIRST_IS_USED = "An analysis uses the first of each; to choose, list the others under `exclude`"


def normalized_matrix(step: Step) -> Result:
    normalized, gene_tables, data = _normalized(step), choice_in_force(step), step.cohort.spec.data
    normalized = in_genes(normalized, gene_tables)
    matrix, profile = normalized.matrix, quality.fit_profile(normalized.matrix)
    result = _judged(step, normalized, profile) if data.tells_samples_apart else _unjudged(normalized, profile)
    if data.shared_with and not data.sheet:
        # Last, so that the samples' quality is judged on all that was measured.
        matrix, gene_tables[SHARING] = shared_rows(step, matrix, gene_tables.get(GENE_CHOICE))
    result.tables = {"matrix": matrix_table(matrix), **normalized.tables, **result.tables, **gene_tables}
    result.metadata = {"features": len(matrix), "samples": matrix.shape[1], **result.metadata}
    if step.cohort.spec.layers:
        join_layers(step, matrix, profile, result)
    return result


def _judged(step: Step, normalized: Normalized, profile: pd.DataFrame) -> Result:
    matrix, unit = normalized.matrix, step.cohort.spec.data.assay.unit
    metrics = normalized.metrics.assign(distance=quality.distances(matrix, profile).to_numpy())
    limits = quality.fit_limits(metrics)
    flags = quality.flag_arrays(metrics, limits, unit=unit)
    duplicates = quality.find_duplicates(matrix, hashes=file_hashes(step, step.cohort))
    return Result(
        {"quality": metrics, "flags": flags, "duplicates": duplicates, "profile": profile, "limits": limits},
        metadata={"flagged arrays": flags["sample"].nunique()},
        checks={
            "array_quality": _quality(flags, limits, unit),
            "distinct_samples": _distinct(duplicates, step.cohort, matrix.shape[1]),
        },
        plot=quality_figure(metrics, flags),
    )


def _unjudged(normalized: Normalized, profile: pd.DataFrame) -> Result:
    """Two patients often have the same few markers or calls, and a rare one is no fault: nobody is flagged."""
    matrix, metrics = normalized.matrix, normalized.metrics
    limits = quality.fit_limits(metrics)
    empty = {"flags": quality.flag_arrays(metrics, limits), "duplicates": quality.find_duplicates(matrix.iloc[:0])}
    return Result({"quality": metrics, **empty, "profile": profile, "limits": limits})


def _normalized(step: Step) -> Normalized:
    owner = reference_cohort(step.study, step.cohort)
    stored, prefix = step.input("normalization_reference", owner.name), summary_prefix(step.cohort.name)
    names = stored.partition.manifest.tables
    if stored.has(f"{prefix}matrix"):
        kept = [name.removeprefix(prefix) for name in names if name.startswith(prefix)]
        tables = {name: stored.table(prefix + name) for name in kept if name != "matrix"}
        return Normalized(stored.matrix(f"{prefix}matrix"), tables.pop("figures"), tables)
    reference = {name: stored.table(name) for name in reference_names(names)}
    return assay(owner.spec.data.kind).apply(step.raw(), reference, owner.spec.data, executor=step.executor)


def _quality(flags: pd.DataFrame, limits: pd.DataFrame, unit: str) -> CheckOutcome:
    if flags.empty and limits.loc[limits["figure"] == "distance", "upper"].isna().all():
        return not_tested(f"So few {unit}s cannot show which of them stands out.")
    failed = flags.groupby("sample", sort=False)["figure"].agg(", ".join)
    named = "; ".join(f"{sample} ({names})" for sample, names in failed.items())
    return outcome(named and f"{unit.capitalize()}s that stand out: {named}.", f"No {unit} stands out.")


def _distinct(duplicates: pd.DataFrame, cohort: Cohort, samples: int) -> CheckOutcome:
    if samples < 2:
        return not_tested("The cohort has one sample.")
    declared = [set(group) for group in cohort.spec.data.replicates]
    copies: list[str] = []
    replicates: list[str] = []
    for first, second, evidence in duplicates[["sample", "other_sample", "evidence"]].itertuples(index=False):
        # A handful of arrays is usually an experiment with replicates, and no cohort of patients.
        expected = evidence == TECHNICAL_REPLICATE and samples < FEWEST_ARRAYS
        expected |= any({first, second} <= group for group in declared)
        (replicates if expected else copies).append(f"{first} and {second}" + ("" if expected else f" ({evidence})"))
    also = f"Technical replicates: {listed(replicates, 20)}." if replicates else ""
    used = "One may be mislabelled: check this layer's ids" if cohort.layer else _FIRST_IS_USED
    twice = f"The same sample is here twice: {listed(copies, 20)}. {used}. {also}"
    return outcome(twice.strip() if copies else None, also or "No sample was found to be here twice.")
