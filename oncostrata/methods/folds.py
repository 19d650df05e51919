"""Folds for cross-validation."""

from collections.abc import Iterable, Sequence

import numpy as np


def stratified_folds(strata: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """A random fold from 0 to ``count`` - 1 for each row. Sizes differ by at most 1, overall and in each stratum."""
    shuffled = rng.permutation(len(strata))
    folds = np.empty(len(strata), np.int64)
    folds[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata)) % count
    return folds


def rows_of_each(folds: np.ndarray) -> list[np.ndarray]:
    """The rows that each fold holds out."""
    return [np.flatnonzero(folds == fold) for fold in np.unique(folds)]


def in_patient_order(folds: Sequence[np.ndarray], results: Iterable[np.ndarray]) -> np.ndarray:
    """Join the folds' results, each with a row for each patient held out."""
    return np.concatenate(list(results))[np.argsort(np.concatenate(folds))]
