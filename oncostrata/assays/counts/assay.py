"""Reads RNA-seq counts and normalises them. See `oncostrata.assays.base.Assay`."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Executor
from itertools import repeat
from pathlib import Path

import numpy as np
import pandas as pd

from oncostrata._support.errors import Problems, listed, refuse
from oncostrata.assays.base import Inspection, Normalized, Raw, Reference, Request
from oncostrata.assays.counts.reading import READING_TABLES, holds_one_sample, plan_files, read_counts_of, read_table
from oncostrata.assays.counts.spec import CountKeys
from oncostrata.assays.parts import read_part
from oncostrata.formats.counts.names import sample_name
from oncostrata.formats.counts.sample_file import require_quantification
from oncostrata.formats.counts.table import table_samples
from oncostrata.formats.genes.ids import find_ids
from oncostrata.formats.matrix.columns import InSheet
from oncostrata.formats.tables.parquet import Table
from oncostrata.methods import size_factors
from oncostrata.methods.gene_lengths import length_scaled, mean_lengths
from oncostrata.study.settings.data import DataSpec

_FEWEST_SHARED_GENES = 20
"""The median of fewer ratios says little about a library's size."""


def samples_in(path: Path, spec: DataSpec, in_sheet: InSheet | None = None) -> list[str]:
    return [sample_name(path)] if holds_one_sample(path, spec) else table_samples(path, spec, in_sheet)


def inspect(paths: Sequence[Path], spec: DataSpec, layout: Path | None, sources: list[str] | None) -> Inspection:
    problems = Problems()
    for path in paths if spec.files else ():
        with problems.gathering():
            require_quantification(path)
    if problems or not paths:
        return Inspection(problems)
    values = None
    if spec.files or holds_one_sample(paths[0], spec):
        _, rows = plan_files(paths[0], spec, layout, None)
    else:
        counts, rows = read_table(paths[0], spec, sources, layout, None)
        values = pd.DataFrame(counts, index=rows.genes, columns=sources, copy=False)
    other_ids = list(rows.transcripts["transcript"]) if rows.summed else []
    return Inspection((), rows.notes, {"genes": len(rows.genes)}, rows.genes, values, other_ids)


def read(request: Request) -> tuple[dict[str, Table], list[str]]:
    return read_counts_of(request)


def fit(
    raws: Sequence[Raw], spec: DataSpec, *, scratch: Path, executor: Executor | None
) -> tuple[Reference, list[Normalized]]:
    raw = raws[0]
    genes = raw.table("genes")
    if next(_samples(raw))[1] is not None:
        genes = genes.assign(length=mean_lengths(lengths for _, lengths in _samples(raw) if lengths is not None))

    def scaled() -> Iterator[np.ndarray]:
        for counts, lengths in _samples(raw):
            yield counts if lengths is None else length_scaled(counts, lengths, genes["length"].to_numpy())

    fitted = size_factors.fit_reference(scaled())
    factors = [size_factors.size_factor(counts, fitted.log_means) for counts in scaled()]
    _require_factors(raw, factors)
    kept = size_factors.expressed_genes(counts / factor for counts, factor in zip(scaled(), factors, strict=True))
    if not kept.any():
        cause = f"No gene has {size_factors.EXPRESSED_COUNT} normalised counts in a tenth of the samples"
        raise refuse(cause, "If the values are not counts of reads, write `kind: matrix` under `data`")
    genes = genes.assign(log_mean=fitted.log_means, kept=kept)
    reference = {
        "genes": genes[kept | genes["log_mean"].notna()].reset_index(drop=True),
        "size_factor_method": pd.DataFrame({"method": ["poscounts" if fitted.poscounts else "ratio"]}),
        **scanner_reference(raw),
    }
    return reference, [apply(raw, reference, spec, executor=executor)]


def apply(raw: Raw, reference: Reference, spec: DataSpec, *, executor: Executor | None) -> Normalized:
    """A gene that the files lack is absent from the matrix: it was not measured, which a zero would deny."""
    own, genes = list(raw.table("genes")["feature"]), reference["genes"]
    positions = find_ids(list(genes["feature"]), own)
    shared, positions = genes[positions >= 0], positions[positions >= 0]
    if shared["log_mean"].count() < min(_FEWEST_SHARED_GENES, genes["log_mean"].count()):
        raise refuse(
            f"The counts have only {shared['log_mean'].count():,} of the {genes['log_mean'].count():,} genes that size "
            f"factors rest on: their ids are {listed(own[:3])}, and those in training {listed(genes['feature'][:3])}",
            "Give every gene's counts, with the same kind of id. Transcripts are summed to genes only if the cohort "
            "file names their annotation under `transcripts`",
        )
    log_means, kept = shared["log_mean"].to_numpy(), shared["kept"].to_numpy()
    samples = list(raw.table("arrays")["sample"])
    values, metrics = np.empty((kept.sum(), len(samples)), order="F"), []
    # A reference has no lengths if its cohort's files had none, or if an earlier release fitted it.
    means = shared["length"].to_numpy() if "length" in shared else None
    for column, (counts, lengths) in enumerate(_samples(raw)):
        scaled = counts[positions]
        if means is not None and lengths is not None:
            scaled = length_scaled(scaled, lengths[positions], means)
        factor = size_factors.size_factor(scaled, log_means)
        values[:, column] = size_factors.log_normalized(scaled[kept], factor)
        metrics.append((samples[column], np.log10(max(counts.sum(), 1)), np.count_nonzero(counts >= 1), factor))
    table = pd.DataFrame(metrics, columns=["sample", "log10_depth", "genes_detected", "size_factor"])
    _require_factors(raw, list(table["size_factor"]))
    features = pd.Index(shared["feature"][kept], name="feature", dtype=object)
    return Normalized(pd.DataFrame(values, index=features, columns=samples, copy=False), table)


def without_samples(reference: Reference, used: Collection[str]) -> Reference:
    """It holds only summaries over the training samples."""
    return reference


def as_frame(raw: Raw) -> pd.DataFrame:
    counts = pd.DataFrame(
        np.stack([counts for counts, _ in _samples(raw)]).T, columns=list(raw.table("arrays")["sample"])
    )
    return pd.concat([raw.table("genes"), counts], axis=1)


def unfiltered(raw: Raw, reference: Reference) -> Reference:
    genes = raw.table("genes").merge(reference["genes"].drop(columns="kept"), how="left")
    return {**reference, "genes": genes.assign(kept=True)}


def scanner_reference(raw: Raw) -> Reference:
    return {name: raw.table(name) for name in READING_TABLES}


def describe(spec: DataSpec) -> str:
    summed = "Transcripts' counts were summed to genes. " if CountKeys.of(spec).transcripts else ""
    return (
        f"{summed}Where the files gave effective lengths, counts were scaled to each gene's mean length in training "
        "(as tximport's lengthScaledTPM). They were divided by median-of-ratios size factors (as in DESeq2), against "
        "genes' geometric means fixed on the training samples, and taken as log2(normalised count + 1). Genes with at "
        f"least {size_factors.EXPRESSED_COUNT} normalised counts in a tenth of the training samples were kept."
    )


def _samples(raw: Raw) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
    """Each sample's counts and, if the files had them, its genes' lengths."""
    for part in map(read_part, raw.intensities):
        yield from zip(part["count"], part.get("length", repeat(None)), strict=False)


def _require_factors(raw: Raw, factors: list[float]) -> None:
    if empty := list(raw.table("arrays")["sample"][np.isnan(factors)]):
        cause = f"No read of {listed(empty)} was counted in the genes that size factors rest on"
        raise refuse(cause, "Sequence or count it again, or list it under `exclude`")
