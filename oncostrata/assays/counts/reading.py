"""A table, or a file for each sample, as counts of genes in Parquet parts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from oncostrata._support.errors import listed, refuse
from oncostrata.assays.base import Reference, Request
from oncostrata.assays.counts.genes import GeneSums, plan_sums, without_rows
from oncostrata.assays.counts.spec import CountKeys
from oncostrata.assays.parts import read_in_parts, write_in_parts
from oncostrata.formats.counts.lengths import read_lengths
from oncostrata.formats.counts.quantifiers import STRANDS, recognise_if_readable
from oncostrata.formats.counts.sample_file import SampleCounts, read_sample, require_distinct
from oncostrata.formats.counts.strands import forward_share, strand_of
from oncostrata.formats.counts.table import read_counts
from oncostrata.formats.counts.transcripts import read_transcript_genes
from oncostrata.formats.genes.dates import date_notes
from oncostrata.formats.genes.ids import rows_without_gene
from oncostrata.formats.tables.numbers import Decimal
from oncostrata.formats.tables.parquet import Table
from oncostrata.formats.tables.recognition import container_of
from oncostrata.methods.gene_lengths import gene_lengths
from oncostrata.study.settings.data import DataSpec

READING_TABLES = ("transcripts", "strand")
"""What a model keeps, so that later files are read as the cohort's were. Either may have no rows."""

_NO_LENGTHS = (
    "The transcripts have no lengths here, so a switch of isoform changes a gene's count. The quantifier's own files "
    "have them."
)
_ASK_STRAND = "Write `strand: unstranded`, `forward` or `reverse` under `data`; unstranded suits any library"


@dataclass(frozen=True)
class GeneRows:
    """How the rows of a cohort's first file, or of its table, become genes."""

    ids: list[str]
    sums: GeneSums | None
    transcripts: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    summed: bool = False
    """Whether the rows are transcripts, which `sums` adds up."""

    @property
    def genes(self) -> list[str]:
        return self.sums.genes if self.sums else self.ids


@dataclass(frozen=True)
class FilePlan:
    """What all of a cohort's files must share with its first."""

    first: Path
    ids: pa.Array
    sums: GeneSums | None
    strand: str | None
    """None unless STAR wrote the first file, or the cohort file names one."""
    strand_origin: str
    """Where an inferred strand comes from, for messages; empty if the cohort file gives it."""
    decimal: Decimal | None
    has_lengths: bool


def holds_one_sample(path: Path, spec: DataSpec) -> bool:
    """Whether a file is named for its sample. A table with one sample's column names that sample itself."""
    found = None if spec.worksheet and container_of(path) == "excel" else recognise_if_readable(path)
    return found is not None and not found.heading


def read_counts_of(request: Request) -> tuple[dict[str, Table], list[str]]:
    paths, spec = list(request.samples["path"]), request.spec
    listed_as_files = bool(spec.files) and request.reference is None
    if listed_as_files or holds_one_sample(paths[0], spec):
        plan, rows = plan_files(paths[0], spec, request.layout, request.reference)
        parts, arrays = read_in_parts(request, _read_file, plan)
        strand, notes = plan.strand, rows.notes + _strand_notes(arrays, plan)
    else:
        counts, rows = read_table(paths[0], spec, list(request.samples["source"]), request.layout, request.reference)
        parts = write_in_parts(request.folder, list(request.samples["sample"]), {"count": counts.T})
        arrays, strand, notes = request.samples[["sample"]].assign(format="table"), None, rows.notes
    return {
        "intensities": parts,
        "arrays": arrays,
        "genes": pd.DataFrame({"feature": rows.genes}),
        "transcripts": rows.transcripts,
        "strand": pd.DataFrame({"strand": [strand] if strand else []}, dtype="string"),
    }, notes


def read_table(
    path: Path, spec: DataSpec, sources: Sequence[str] | None, layout: Path | None, reference: Reference | None
) -> tuple[np.ndarray, GeneRows]:
    """Genes x samples."""
    table = read_counts(path, spec, sources)
    rows = _plan_rows(list(table.counts.index), path, spec, layout, reference, transcripts=False)
    counts = table.counts.to_numpy()
    if rows.sums:
        counts = np.stack([rows.sums.of(sample) for sample in counts.T]).T
    if rows.summed:
        rows.notes.append(_NO_LENGTHS)
    rows.notes[:0] = table.notes
    return counts, rows


def plan_files(
    first: Path, spec: DataSpec, layout: Path | None, reference: Reference | None
) -> tuple[FilePlan, GeneRows]:
    sample = read_sample(first, spec.decimal)
    ids = sample.ids.to_pylist()
    require_distinct(ids, first)
    rows = _plan_rows(ids, first, spec, layout, reference, transcripts=sample.transcripts)
    rows.notes.extend(date_notes(ids))
    strand: str | None = CountKeys.of(spec).strand
    origin = ""
    if not strand and len(sample.counts) == len(STRANDS):
        if reference is not None and len(reference.get("strand", ())):
            strand, origin = reference["strand"]["strand"].iloc[0], "the model's cohort"
        else:
            strand, origin = _clear_strand(sample, first), str(first)
    has_lengths = read_lengths(first, sample, spec.decimal) is not None
    if rows.summed and not has_lengths:
        rows.notes.append(_NO_LENGTHS)
    return FilePlan(first, sample.ids, rows.sums, strand, origin, spec.decimal, has_lengths), rows


def _plan_rows(
    ids: list[str], path: Path, spec: DataSpec, layout: Path | None, reference: Reference | None, *, transcripts: bool
) -> GeneRows:
    pairs = pd.DataFrame(columns=["transcript", "gene"], dtype="string")
    if reference is not None:
        pairs = reference.get("transcripts", pairs)
    # An `annotation` is taken for this only where the file is known to count transcripts.
    elif layout and (transcripts or CountKeys.of(spec).transcripts):
        pairs = read_transcript_genes(layout)
    sums = plan_sums(ids, pairs, path) if len(pairs) else None
    if sums:
        notes = [f"{len(sums.rows):,} transcripts were summed to {len(sums.genes):,} genes."]
        if lost := [ids[row] for row in np.setdiff1d(np.arange(len(ids)), sums.rows)]:
            notes.append(f"Transcripts without a gene were left out ({len(lost):,}): {listed(lost, 4)}.")
        return GeneRows(ids, sums, pairs, notes, summed=True)
    left_out, notes = rows_without_gene(ids, spec.known_features)
    if transcripts and not len(pairs):
        notes.append(
            "The features are transcripts. To sum them to genes, name a GTF file or table under `transcripts`."
        )
    return GeneRows(ids, without_rows(ids, left_out) if left_out else None, pairs, notes)


def _clear_strand(sample: SampleCounts, path: Path) -> str:
    share = forward_share(sample.counts)
    if strand := strand_of(share):
        return strand
    found = "no read was counted" if np.isnan(share) else f"{share:.0%} of the reads are on the forward strand"
    raise refuse(f"It is not clear whether the library is stranded: {found}", _ASK_STRAND, file=path)


def _read_file(path: Path, plan: FilePlan) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    sample = read_sample(path, plan.decimal)
    counts, share = sample.counts[0], np.nan
    if len(sample.counts) == len(STRANDS):
        share = forward_share(sample.counts)
        counts = sample.counts[STRANDS.index(_strand(share, path, plan))]
    order = slice(None) if sample.ids.equals(plan.ids) else _order(sample.ids, path, plan)

    def by_gene(values: np.ndarray) -> np.ndarray:
        return plan.sums.of(values[order]) if plan.sums else values[order]

    vectors = {"count": by_gene(counts)}
    if plan.has_lengths:
        lengths = read_lengths(path, sample, plan.decimal)
        vectors["length"] = gene_lengths(vectors["count"], by_gene(counts / (np.inf if lengths is None else lengths)))
    return {"format": sample.program, "forward_share": share}, vectors


def _strand(share: float, path: Path, plan: FilePlan) -> str:
    if plan.strand is None:
        raise refuse(f"STAR wrote this file, but not {plan.first}", _ASK_STRAND, file=path)
    if plan.strand_origin and not np.isnan(share) and strand_of(share) != plan.strand:
        cause = (
            f"{share:.0%} of the reads are on the forward strand, so the library is not {plan.strand} like that of "
            f"{plan.strand_origin}"
        )
        raise refuse(cause, _ASK_STRAND, file=path)
    return plan.strand


def _order(ids: pa.Array, path: Path, plan: FilePlan) -> np.ndarray:
    """Where this file has each of the first file's ids."""
    require_distinct(ids.to_pylist(), path)
    positions = pc.index_in(plan.ids, ids)
    if positions.null_count or len(ids) != len(plan.ids):
        lacking = plan.ids.filter(positions.is_null()).to_pylist()
        extra = ids.filter(pc.index_in(ids, plan.ids).is_null()).to_pylist()
        differences = [f"{verb} {listed(some, 3)}" for verb, some in (("lacks", lacking), ("adds", extra)) if some]
        remedy = "Copy a file again if it is cut short, and count all of a cohort's samples with one annotation"
        raise refuse(f"Beside {plan.first}, the file {' and '.join(differences)}", remedy, file=path)
    return positions.to_numpy()


def _strand_notes(arrays: pd.DataFrame, plan: FilePlan) -> list[str]:
    shares = arrays.set_index("sample")["forward_share"].dropna()
    if plan.strand_origin:
        return [f"STAR's {plan.strand} column was read: {shares.median():.0%} of the reads are on the forward strand."]
    others = [sample for sample, share in shares.items() if plan.strand not in (STRANDS[0], strand_of(share))]
    warning = f"The cohort file says `strand: {plan.strand}`, but these libraries do not look so: {listed(others)}."
    return [warning] if others else []
