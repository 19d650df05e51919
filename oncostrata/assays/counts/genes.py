"""From a file's rows to a cohort's genes: the same values, to the last bit, in whatever order the rows stand."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata.formats.genes.ids import find_ids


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


def without_rows(ids: list[str], left_out: list[int]) -> GeneSums:
    rows = np.setdiff1d(np.arange(len(ids)), left_out)
    return GeneSums([ids[row] for row in rows], rows, np.arange(len(rows)))


def plan_sums(ids: list[str], pairs: pd.DataFrame, path: Path) -> GeneSums | None:
    """For the ``transcript`` and ``gene`` of ``pairs``. None if the ids are those genes already."""
    positions = find_ids(ids, list(pairs["transcript"]))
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
