"""Counts that are not a gene's reads, although their file looks the same."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from oncostrata._support.errors import listed, refuse
from oncostrata.formats.tables.files import opened

_BIOTYPES = frozenset(
    ("protein_coding", "lncRNA", "lincRNA", "snRNA", "snoRNA", "miRNA", "rRNA", "tRNA", "misc_RNA", "pseudogene")
)
_MOST_BIOTYPES = 200
"""Ensembl has about 70."""


def are_biotypes(ids: Collection[str]) -> bool:
    return len(ids) <= _MOST_BIOTYPES and len(_BIOTYPES.intersection(ids)) >= 2


def refuse_biotypes(ids: Collection[str], path: Path) -> None:
    if are_biotypes(ids):
        remedy = "nf-core/rnaseq counts these for quality control: use its salmon.merged.gene_counts.tsv or quant.sf"
        raise refuse(f"The rows are biotypes, not genes: {listed(ids, 4)}", remedy, file=path)


def coverage_notes(values: np.ndarray, path: Path) -> list[str]:
    """recount3 starts its sums with a line that names their annotation."""
    with opened(path) as file:
        if b"##annotation=" not in file.read(20):
            return []
    if (values > np.floor(values)).any():
        remedy = 'If a point groups thousands, write decimal: "," under `data`; if they are reads, delete the ## lines'
        raise refuse("recount3's sums are whole numbers, and these have fractions", remedy, file=path)
    return [
        "recount3's values are sums of base coverage, not reads, so the filter of 10 counts is one of 10 bases and "
        "keeps more genes. For reads, divide each sample by its average mapped length, as compute_read_counts does."
    ]
