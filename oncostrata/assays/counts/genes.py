"""From a file's rows to a cohort's genes: the same values, to the last bit, in whatever order the rows stand."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata.formats.counts.names import unversioned


def find_ids(wanted: Sequence[str], among: Sequence[str]) -> np.ndarray:
    """Each wanted id's position, or -1. One that is not there as written is sought without Ensembl's version."""
    positions = pd.Index(among, dtype=object).get_indexer(pd.Index(wanted, dtype=object))
    if (absent := np.flatnonzero(positions < 0)).size:
        plain = pd.Series(np.arange(len(among)), index=pd.Index(map(unversioned, among), dtype=object))
        plain = plain[~plain.index.duplicated(keep=False)]
        positions[absent] = plain.reindex([unversioned(wanted[at]) for at in absent.tolist()], fill_value=-1)
    return positions


@dataclass(frozen=True)
class GeneSums:
    """Which rows add up to which gene."""

    genes: list[str]
    rows: np.ndarray
    """The rows that have a gene, in the order of their ids, since the order of a sum reaches its last bits."""
    targets: np.ndarray
    """The position of each such row's gene."""

    def of(self, counts: np.ndarray) -> np.ndarray:
        return np.bincount(self.targets, weights=counts[self.rows], minlength=len(self.genes))


def plan_sums(ids: list[str], pairs: pd.DataFrame, path: Path) -> GeneSums | None:
    """For the ``transcript`` and ``gene`` of ``pairs``. None if the ids are those genes already."""
    # An index built from GENCODE's FASTA file names a transcript by its whole header line.
    transcripts = [name.partition("|")[0] if name.startswith("ENS") else name for name in ids]
    positions = find_ids(transcripts, list(pairs["transcript"]))
    rows = np.flatnonzero(positions >= 0)
    if 2 * len(rows) <= len(ids):
        if np.count_nonzero(find_ids(ids, list(pairs["gene"].unique())) >= 0) > len(rows):
            return None
        unknown = [ids[row] for row in np.flatnonzero(positions < 0)[:3]]
        raise refuse(
            f"Only {len(rows):,} of the {len(ids):,} transcripts have a gene in the annotation, which lacks "
            f"{listed(unknown)} and has {listed(pairs['transcript'][:3])}",
            "Under `transcripts`, name the annotation that the quantifier's index was built from",
            file=path,
        )
    rows = np.array(sorted(rows, key=ids.__getitem__))
    targets, genes = pd.factorize(pairs["gene"].to_numpy(dtype=object)[positions[rows]], sort=True)
    return GeneSums(list(genes), rows, targets)
