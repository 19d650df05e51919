"""Reads a matrix and fills its gaps. See `oncostrata.assays.base.Assay`."""

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata.assays.base import Inspection, Normalized, Raw, Reference, Request
from oncostrata.assays.imputing import describe_imputation, without_profiles
from oncostrata.assays.matrix.rows import gene_rows, merged, merging, row_means, row_notes
from oncostrata.formats.counts.names import PLAIN
from oncostrata.formats.counts.quantifiers import recognise_if_readable
from oncostrata.formats.counts.scales import linear_doubts
from oncostrata.formats.genes.ids import named_like
from oncostrata.formats.matrix.columns import InSheet
from oncostrata.formats.matrix.reader import matrix_samples, read_matrix
from oncostrata.formats.tables.parquet import Table, matrix_table, write_parquet
from oncostrata.methods.imputation import Imputation, apply_imputation, fit_imputation
from oncostrata.study.settings.data import DataSpec

UNMEASURED_FROM = 5
"""From this many samples on, a feature without any value was not measured: it is lacking, and is not imputed."""


def samples_in(path: Path, spec: DataSpec, in_sheet: InSheet | None = None) -> list[str]:
    if not spec.worksheet and (found := recognise_if_readable(path)) and found.program != PLAIN:
        remedy = "Write `kind: counts` under `data`, and name every sample's file under `files`"
        raise refuse(f"This is one sample's file from {found.program}, not a matrix", remedy, file=path)
    return matrix_samples(path, spec, in_sheet)


def inspect(paths: Sequence[Path], spec: DataSpec, layout: Path | None, sources: list[str] | None) -> Inspection:
    matrix = read_matrix(paths[0], spec, sources)
    counts = {"matrix rows": len(matrix.values)}
    warnings = matrix.notes + row_notes(matrix.values, spec)
    warnings += linear_doubts(matrix.values.to_numpy()) if spec.scale == "linear" else []
    values, _ = gene_rows(matrix.values)
    return Inspection(warnings=warnings, counts=counts, features=list(values.index), values=values)


def read(request: Request) -> tuple[dict[str, Table], list[str]]:
    samples = request.samples
    file = read_matrix(samples["path"].iloc[0], request.spec, list(samples["source"]))
    values = file.values.set_axis(list(samples["sample"]), axis=1, copy=False)
    part = write_parquet(matrix_table(values), request.folder / "intensities.parquet")
    arrays = samples[["sample"]].assign(format="matrix", scale=request.spec.scale)
    return {"intensities": [part], "arrays": arrays}, file.notes + row_notes(values, request.spec)


def fit(
    raws: Sequence[Raw], spec: DataSpec, *, scratch: Path, executor: Executor | None
) -> tuple[Reference, list[Normalized]]:
    values, _ = gene_rows(raws[0].intensities[0].read_matrix())
    if values.index.has_duplicates and (how := merging(spec, spec.scale, row_means(values))) != "mean":
        values = merged(values, how)
    imputation = fit_imputation(values, max_missing=spec.max_missing, neighbours=spec.neighbours, executor=executor)
    return imputation.to_tables(), [_completed(values, imputation, executor)]


def apply(raw: Raw, reference: Reference, spec: DataSpec, *, executor: Executor | None) -> Normalized:
    imputation = Imputation.from_tables(reference)
    ids, occurrences = map(imputation.rows.get_level_values, ("id", "occurrence"))
    values = named_like(raw.intensities[0].read_matrix(), ids)
    # As in `fit`, rows without a gene do not count among a sample's gaps. A model may have been trained on some.
    values = values[values.index.isin([*ids, *gene_rows(values)[0].index])]
    how = merging(spec, raw.table("arrays")["scale"].iloc[0], imputation.means)
    values = merged(values, how, apart=ids[occurrences > 0])
    if values.shape[1] >= UNMEASURED_FROM:
        values = values[values.index.isin(values.index[values.notna().any(axis=1)])]
    return replace(_completed(values, imputation, executor), measured=values.notna())


def without_samples(reference: Reference, used: Collection[str]) -> Reference:
    return without_profiles(reference, used)


def as_frame(raw: Raw) -> pd.DataFrame:
    return raw.intensities[0].read().to_pandas()


def describe(spec: DataSpec) -> str:
    scales = {"log2": "Values were taken as normalised log2 values", "abundance": "Values were taken as log2(x + 1)"}
    scale = scales.get(spec.scale, "Values were taken to log2")
    if spec.measures == "copy_number":
        return f"{scale}. {describe_imputation(spec, 'Rows')}"
    repeats = "were summed" if spec.scale == "abundance" else "gave way to the highest, unless they were log ratios"
    return f"{scale}. The rows of one id {repeats}. {describe_imputation(spec, 'Rows')}"


def measured(raw: Raw, normalized: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
    return raw.intensities[0].read_matrix().notna()


def _completed(values: pd.DataFrame, imputation: Imputation, executor: Executor | None) -> Normalized:
    metrics = pd.DataFrame({"sample": values.columns, "missing_share": values.isna().mean().to_numpy()})
    return Normalized(apply_imputation(imputation, values, executor=executor), metrics)
