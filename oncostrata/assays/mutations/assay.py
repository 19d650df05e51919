"""Reads a MAF or a table of 0 and 1 as genes x samples. See `oncostrata.assays.base.Assay`."""

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata.assays.base import Inspection, Normalized, Raw, Reference, Request
from oncostrata.assays.mutations.spec import MutationKeys
from oncostrata.formats.genes.ids import named_like
from oncostrata.formats.matrix.columns import InSheet, MatrixShape
from oncostrata.formats.matrix.reader import matrix_samples, read_matrix
from oncostrata.formats.mutations.maf import is_maf, read_maf
from oncostrata.formats.tables.parquet import Table, matrix_table, write_parquet
from oncostrata.study.settings.data import DataSpec

_MAF, _TABLE = "MAF", "table"
_TOO_UNLIKELY = 1e-6


def samples_in(path: Path, spec: DataSpec, in_sheet: InSheet | None = None) -> list[str]:
    return read_maf(path).samples if is_maf(path) else matrix_samples(path, spec, in_sheet)


def inspect(paths: Sequence[Path], spec: DataSpec, layout: Path | None, sources: list[str] | None) -> Inspection:
    values, notes = _calls(paths[0], spec, sources or samples_in(paths[0], spec))
    counts = {"genes": len(values), "mutations": int(values.sum().sum())}
    if is_maf(paths[0]):  # It does not say which genes were sequenced.
        return Inspection(warnings=notes, counts=counts)
    return Inspection(warnings=notes, counts=counts, features=list(values.index), values=values)


def read(request: Request) -> tuple[dict[str, Table], list[str]]:
    samples, path = request.samples, request.samples["path"].iloc[0]
    values, notes = _calls(path, request.spec, list(samples["source"]))
    values = values.set_axis(list(samples["sample"]), axis=1)
    part = write_parquet(matrix_table(values), request.folder / "intensities.parquet")
    return {"intensities": [part], "arrays": samples[["sample"]].assign(format=_MAF if is_maf(path) else _TABLE)}, notes


def fit(
    raws: Sequence[Raw], spec: DataSpec, *, scratch: Path, executor: Executor | None
) -> tuple[Reference, list[Normalized]]:
    shares = raws[0].intensities[0].read_matrix().mean(axis=1).dropna()
    if shares.empty:
        raise refuse("No gene has a variant that counts", "Check the file, and `variants`")
    reference = {"shares": pd.DataFrame({"feature": shares.index, "share": shares.to_numpy()})}
    return reference, [apply(raws[0], reference, spec, executor=executor)]


def apply(raw: Raw, reference: Reference, spec: DataSpec, *, executor: Executor | None) -> Normalized:
    """A gap stands at the gene's share in training."""
    shares = reference["shares"].set_index("feature")["share"]
    values = named_like(raw.intensities[0].read_matrix(), shares.index)
    genes = shares.index[shares.index.isin(values.index)]
    if raw.table("arrays")["format"].iloc[0] == _MAF:
        # A gene without a row has no variant, unless so many samples without one mean that it was not sequenced.
        plausible = (1 - shares.clip(upper=0.99)) ** values.shape[1] > _TOO_UNLIKELY
        genes = shares.index[shares.index.isin(genes) | plausible]
    values = values.reindex(genes, fill_value=0.0)
    metrics = pd.DataFrame({"sample": values.columns, "missing_share": values.isna().mean().to_numpy()})
    return Normalized(values.where(values.notna(), shares[genes], axis=0), metrics, measured=values.notna())


def measured(raw: Raw, normalized: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
    return raw.intensities[0].read_matrix().notna()


def without_samples(reference: Reference, used: Collection[str]) -> Reference:
    return reference


def as_frame(raw: Raw) -> pd.DataFrame:
    return raw.intensities[0].read().to_pandas()


def describe(spec: DataSpec) -> str:
    classes = MutationKeys.of(spec).variants
    counted = f"of the classes {', '.join(classes)}" if classes else "that alter the protein"
    return f"Each gene was mutated or not. In a MAF, only variants {counted} counted."


def _calls(path: Path, spec: DataSpec, sources: list[str]) -> tuple[pd.DataFrame, list[str]]:
    if is_maf(path):
        return read_maf(path).calls(sources, MutationKeys.of(spec).variants)
    file = read_matrix(path, replace(MatrixShape.of(spec), scale="as written"), sources)
    values = file.values.to_numpy()
    if len(others := np.unique(values[~np.isin(values, (0, 1)) & ~np.isnan(values)])):
        cause = f"A table of mutations holds 0 and 1, and this one has {listed(others.tolist(), 4)}"
        raise refuse(cause, "Write 1 for a mutated gene, or give the MAF. Other values are `kind: matrix`", file=path)
    return file.values.groupby(level=0, sort=False).max(), file.notes
