"""Harrell's C and the AUC, and the paired bootstrap interval of a difference in either. A higher score is worse."""

from collections.abc import Callable
from math import nan
from typing import NamedTuple

import numpy as np

from oncostrata.methods.design import Design

# Pairs are compared for this many patients at a time, which bounds memory.
_PATIENTS_AT_ONCE = 256

# For some patients x all patients: True where the first of the pair is known to have fared worse.
_Worse = Callable[[np.ndarray], np.ndarray]


class Interval(NamedTuple):
    """An estimate with its 95% interval."""

    estimate: float
    lower: float
    upper: float


def c_index(score: np.ndarray, time: np.ndarray, event: np.ndarray, design: Design | None = None) -> float:
    """The share of comparable pairs in which the patient who fails first has the higher score, as R's ``concordance``.

    Tied scores count half. Two events at one time are not comparable; a patient censored then outlived the event.

    Parameters
    ----------
    score, time, event : arrays of patients
    design : Design, optional
        Only patients of one batch are compared.

    Returns
    -------
    float

    Examples
    --------
    >>> c_index(np.array([3, 1, 1]), np.array([1, 2, 3]), np.array([1, 0, 0]))
    1.0
    """
    return float(_concordance([score], *_failures(time, event), np.ones((1, len(score))), design)[0, 0])


def auc(score: np.ndarray, label: np.ndarray, design: Design | None = None) -> float:
    """The share of pairs of a positive and a negative patient in which the positive scores higher; ties count half.

    Parameters
    ----------
    score, label : arrays of patients
    design : Design, optional
        Only patients of one batch are compared.

    Returns
    -------
    float

    Examples
    --------
    >>> auc(np.array([1, 2, 3, 4]), np.array([0, 1, 0, 1]))
    0.75
    """
    return weighted_auc(score, label, np.ones(len(score)), design)


def weighted_auc(score: np.ndarray, label: np.ndarray, weights: np.ndarray, design: Design | None = None) -> float:
    """The AUC in which a pair counts as the product of its patients' weights."""
    return float(_concordance([score], *_positives(label), weights[None], design)[0, 0])


def c_index_difference(
    score: np.ndarray,
    reference: np.ndarray,
    time: np.ndarray,
    event: np.ndarray,
    design: Design | None = None,
    *,
    draws: int = 2000,
    seed: int = 0,
) -> Interval:
    """C of ``score`` less C of ``reference``, with the percentile interval from resampling patients.

    Parameters
    ----------
    score, reference, time, event : arrays of patients
    design : Design, optional
        Only patients of one batch are compared.
    draws, seed : int

    Returns
    -------
    Interval
        ``estimate``, ``lower`` and ``upper``, at 95%.

    Examples
    --------
    >>> c_index_difference(np.array([3, 2, 1]), np.zeros(3), np.array([1, 2, 3]), np.ones(3)).estimate
    0.5
    """
    return _difference([score, reference], *_failures(time, event), design, draws, seed)


def auc_difference(
    score: np.ndarray,
    reference: np.ndarray,
    label: np.ndarray,
    design: Design | None = None,
    *,
    draws: int = 2000,
    seed: int = 0,
) -> Interval:
    """The AUC of ``score`` less that of ``reference``, with the percentile interval from resampling patients.

    Parameters
    ----------
    score, reference, label : arrays of patients
    design : Design, optional
        Only patients of one batch are compared.
    draws, seed : int

    Returns
    -------
    Interval
        ``estimate``, ``lower`` and ``upper``, at 95%.

    Examples
    --------
    >>> auc_difference(np.array([1, 2, 3, 4]), np.zeros(4), np.array([0, 1, 0, 1])).estimate
    0.25
    """
    return _difference([score, reference], *_positives(label), design, draws, seed)


def _failures(time: np.ndarray, event: np.ndarray) -> tuple[np.ndarray, _Worse]:
    censored = event == 0
    return np.flatnonzero(event), lambda rows: (time[rows, None] < time) | ((time[rows, None] == time) & censored)


def _positives(label: np.ndarray) -> tuple[np.ndarray, _Worse]:
    return np.flatnonzero(label), lambda rows: np.broadcast_to(label == 0, (len(rows), len(label)))


def _concordance(
    scores: list[np.ndarray], cases: np.ndarray, worse: _Worse, weights: np.ndarray, design: Design | None
) -> np.ndarray:
    """Scores x rows of ``weights``. A resample is a row of counts, so that one product of matrices serves them all."""
    totals = np.zeros((1 + len(scores), len(weights)))
    for first in range(0, len(cases), _PATIENTS_AT_ONCE):
        rows = cases[first : first + _PATIENTS_AT_ONCE]
        comparable = worse(rows)
        if design is not None and design.batches is not None:
            comparable = comparable & (design.batches[rows, None] == design.batches)
        orders = [1.0 * (score[rows, None] > score) - (score[rows, None] < score) for score in scores]
        for total, order in zip(totals, [1.0, *orders], strict=True):
            total += (weights @ (comparable * order).T * weights[:, rows]).sum(axis=1)
    totals[1:][[np.isnan(score).any() for score in scores]] = nan
    return (1 + totals[1:] / np.where(totals[0] > 0, totals[0], nan)) / 2


def _difference(
    scores: list[np.ndarray], cases: np.ndarray, worse: _Worse, design: Design | None, draws: int, seed: int
) -> Interval:
    patients = np.arange(len(scores[0])) if design is None else design.patient_numbers
    count = patients.max(initial=-1) + 1
    # A single case is in every resample that has a pair at all, so that the interval would hide its uncertainty.
    resampled = draws if len(cases) >= 2 else 0
    weights = np.ones((1 + resampled, len(patients)))
    rng = np.random.default_rng(seed)
    for row in weights[1:]:
        row[:] = np.bincount(rng.integers(count, size=count), minlength=count)[patients]
    differences = np.subtract(*_concordance(scores, cases, worse, weights, design))
    estimable = differences[1:][~np.isnan(differences[1:])]
    lower, upper = np.quantile(estimable, [0.025, 0.975]).tolist() if len(estimable) else (nan, nan)
    return Interval(float(differences[0]), lower, upper)
