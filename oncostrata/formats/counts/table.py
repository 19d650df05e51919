"""A table of counts, with a column or a row for each sample."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata.formats.counts.features import coverage_notes, refuse_biotypes
from oncostrata.formats.counts.names import is_summary
from oncostrata.formats.counts.quantifiers import heads_ids, lacks_header
from oncostrata.formats.counts.scales import require_counts, require_ungrouped
from oncostrata.formats.matrix.columns import InSheet, MatrixShape, find_columns
from oncostrata.formats.matrix.reader import matrix_samples, read_matrix
from oncostrata.formats.tables.numbers import is_number
from oncostrata.formats.tables.rows import bare

_DESCRIBES_GENES = re.compile(
    r"(gene|exon(ic)?|transcript|effective|eff)?(length|width)|gc(content)?|(row)?(total|sum)s?|(base|row)?means?"
)
_ALIGNMENT = re.compile(r"[._-]*(Aligned)?([._](sortedByCoord|sorted|markdup|out))*\.(bam|sam)$", re.IGNORECASE)


@dataclass(frozen=True)
class CountTable:
    counts: pd.DataFrame
    """Genes x samples, complete, with each id once."""
    notes: list[str]


def table_samples(path: Path, data_spec: object = None, in_sheet: InSheet | None = None) -> list[str]:
    return list(_columns(path, MatrixShape.of(data_spec), in_sheet))


def read_counts(path: Path, data_spec: object = None, samples: Iterable[str] | None = None) -> CountTable:
    """``data_spec`` is a cohort file's ``data`` or a `MatrixShape`; ``samples`` picks and orders samples by id."""
    shape = replace(MatrixShape.of(data_spec), scale="as written")
    wanted = None if samples is None else list(samples)
    columns = _columns(path, shape, None if wanted is None else set(wanted).intersection)
    wanted = list(columns) if wanted is None else wanted
    matrix = read_matrix(path, shape, [columns.get(sample, sample) for sample in wanted])
    counts, notes = matrix.values.set_axis(pd.Index(wanted, dtype=object), axis=1), list(matrix.notes)
    if summaries := list(filter(is_summary, counts.index)):
        notes.append(f"Summary rows are no genes, and were left out: {listed(summaries)}.")
    if unnamed := int((counts.index == "").sum()):
        notes.append(f"{unnamed:,} rows without an id were left out.")
    if summaries or unnamed:
        counts = counts[~counts.index.isin([*summaries, ""])]
    if counts.empty:
        raise refuse("The table counts no gene", "Is it the right file?", file=path)
    refuse_biotypes(counts.index, path)
    notes += coverage_notes(counts.to_numpy(), path) + require_counts(counts.to_numpy(), path)
    if (gaps := ~np.isfinite(counts.to_numpy())).any():
        row, column = divmod(int(gaps.argmax()), len(wanted))
        remedy = "Write 0 where no read was counted, and delete a gene that was not measured in every sample"
        place = f"gene {counts.index[row]!r}, sample {wanted[column]!r}"
        raise refuse(f"A count is missing ({gaps.sum():,} in all)", remedy, file=path, place=place)
    if not shape.decimal:
        require_ungrouped(counts.to_numpy(), path)
    if counts.index.has_duplicates:
        repeated = counts.index[counts.index.duplicated()].unique()
        notes.append(f"The rows of a repeated id were summed ({len(repeated):,}): {listed(repeated)}.")
        counts = counts.groupby(level=0, sort=False).sum()
    return CountTable(counts, notes)


def _columns(path: Path, shape: MatrixShape, in_sheet: InSheet | None) -> dict[str, str]:
    """Each sample's id, with its name in the table."""
    if not shape.feature_column and lacks_header(path):
        remedy = "Add a header that names each sample; if the samples' names are numbers, set `feature_column`"
        raise refuse("The first row holds counts, not names", remedy, file=path)
    if not shape.feature_column:
        _require_ids(path, shape)
    names = matrix_samples(path, shape, in_sheet)
    named = set(in_sheet(names)) if in_sheet else set()
    names = [name for name in names if name in named or not _DESCRIBES_GENES.fullmatch(bare(name))]
    if not names:
        raise refuse("The table has no sample's column", "Is it the right file?", file=path)
    short = [name if name in named else _alignment_sample(name) for name in names]
    return dict(zip(short if len(set(short)) == len(names) else names, names, strict=True))


def _require_ids(path: Path, shape: MatrixShape) -> None:
    """Counts look like Entrez ids, so a first column of numbers is believed only under a heading for ids."""
    columns = find_columns(path, shape)
    heading, at = columns.source.names[columns.ids], columns.ids
    numbers = all(is_number(row.cells[at]) for row in columns.source.head if at < len(row.cells) and row.cells[at])
    if numbers and columns.annotation and not heads_ids(heading):
        remedy = f"Name the column of ids with `feature_column`: is it among {listed([*columns.annotation, heading])}?"
        raise refuse(f"The first column, {heading!r}, may hold counts and not ids", remedy, file=path)


def _alignment_sample(name: str) -> str:
    """featureCounts heads a column with the path of its BAM file."""
    if not _ALIGNMENT.search(name):
        return name
    path = PureWindowsPath(name)
    return _ALIGNMENT.sub("", path.name) or path.parent.name or name
