"""Step 1: the candidate signals, which are each gene and each gene's neighbourhood. No outcome is seen here."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from oncostrata._support.errors import refuse
from oncostrata._support.parallel import one_blas_thread, stream
from oncostrata.methods.contributions import standardise

# Fixed, so that the order of every sum is the same whatever the number of workers.
BLOCK = 512
# Unrelated genes correlate beyond 3.3 / sqrt(n) once in a thousand pairs.
_CHANCE_CORRELATION = 3.3
# With ten patients or fewer that would pass 1, and leave a gene out of its own neighbourhood.
_HIGHEST_THRESHOLD = 0.95


@dataclass(frozen=True)
class Dictionary:
    """``dictionary[rows]`` is the same dictionary for some of its patients, and copies nothing.

    Cross-validation may therefore build it once: no outcome went into it.
    """

    all_features: np.ndarray
    """Every patient x genes, as given."""
    all_columns: np.ndarray
    """Columns x every patient, standardised, in single precision: the genes, then their neighbourhoods."""
    spreads: np.ndarray
    """Each column's standard deviation before it was standardised; 1 if it is constant."""
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, rows=self.rows[rows])

    @property
    def genes(self) -> int:
        return self.all_features.shape[1]

    @property
    def size(self) -> int:
        return len(self.all_columns)

    def columns(self, which: slice | np.ndarray) -> np.ndarray:
        """Those columns x patients."""
        return self.all_columns[which].take(self.rows, axis=1)

    def features(self, positions: np.ndarray) -> np.ndarray:
        """Patients x those genes, on the original scale."""
        return self.all_features[np.ix_(self.rows, positions)].astype(float, copy=False)

    def to_genes(self, chosen: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The weights on the standardised genes that give the same score as ``weights`` on the ``chosen`` columns."""
        standardised = self.all_columns[: self.genes]
        total = np.zeros(self.genes)
        single = chosen < self.genes
        total[chosen[single]] = weights[single]
        centres, scaled = chosen[~single] - self.genes, (weights / self.spreads[chosen])[~single]
        for block in blocks(len(centres)):
            total += scaled[block].astype(np.float32) @ _similarities(centres[block], standardised)
        return total


def blocks(count: int) -> list[slice]:
    return [slice(start, min(start + BLOCK, count)) for start in range(0, count, BLOCK)]


def correlation_threshold(patients: int) -> float:
    return min(_CHANCE_CORRELATION / patients**0.5, _HIGHEST_THRESHOLD)


def build_dictionary(features: np.ndarray | Dictionary, *, executor: Executor | None = None) -> Dictionary:
    """The candidate signals, for the learner and the score test: each gene, and each gene's neighbourhood.

    Parameters
    ----------
    features : array of patients x genes
        A dictionary is returned as it is.
    executor : Executor, optional
        Shares out the work.

    Returns
    -------
    Dictionary

    Examples
    --------
    >>> build_dictionary(np.random.default_rng(0).normal(size=(60, 5))).size
    10
    """
    if isinstance(features, Dictionary):
        return features
    if not np.isfinite(features).all():
        raise refuse("The features have missing or infinite values", "Impute them")
    patients, genes = features.shape
    columns, spreads = np.empty((2 * genes, patients), np.float32), np.empty(2 * genes)
    for block in blocks(genes):
        columns[block], spreads[block] = standardise(np.ascontiguousarray(features[:, block].T))
    found = stream(_neighbourhoods, blocks(genes), columns[:genes], executor=executor)
    with one_blas_thread(executor):
        for result, block in zip(found, blocks(genes), strict=True):
            columns[genes:][block], spreads[genes:][block] = result
    return Dictionary(features, columns, spreads, np.arange(patients))


def _similarities(centres: slice | np.ndarray, standardised: np.ndarray) -> np.ndarray:
    """Those rows of S, the soft-thresholded correlations. On real cohorts S is too dense to keep, even as sparse."""
    patients = standardised.shape[1]
    threshold = correlation_threshold(patients)
    correlations = (standardised[centres] / patients) @ standardised.T
    # A few rows at a time stay in the processor's cache.
    for start in range(0, len(correlations), 16):
        rows = correlations[start : start + 16]
        rows -= rows.clip(-threshold, threshold)
    return correlations


def _neighbourhoods(centres: slice, standardised: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return standardise(_similarities(centres, standardised) @ standardised)
