"""Harrell's C and the AUC, with their intervals and that of a paired difference. A higher score is worse."""

from collections.abc import Callable, Iterator
from math import nan
from typing import NamedTuple

import numpy as np

from oncostrata.methods.design import Design
from oncostrata.methods.effect import normal_quantile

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

    Tied scores count half. Two events at one time are not comparable; a patient censored then outlived the event. One
    with a competing event never fails, and so is compared with every failure (Wolbers et al. 2009).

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
    return float(_concordance([score], *_failures(time, event, design), np.ones((1, len(score))), design)[0, 0])


def c_index_interval(score: np.ndarray, time: np.ndarray, event: np.ndarray, design: Design | None = None) -> Interval:
    return _with_interval(score, *_failures(time, event, design), np.ones(len(score)), design)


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
    return float(_concordance([score], *_positives(label), np.ones((1, len(score))), design)[0, 0])


def auc_interval(
    score: np.ndarray, label: np.ndarray, design: Design | None = None, weights: np.ndarray | None = None
) -> Interval:
    """A pair counts as the product of its patients' ``weights``."""
    return _with_interval(score, *_positives(label), np.ones(len(score)) if weights is None else weights, design)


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
    return _difference([score, reference], *_failures(time, event, design), design, draws, seed)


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


def _failures(time: np.ndarray, event: np.ndarray, design: Design | None) -> tuple[np.ndarray, _Worse]:
    censored, entry = event == 0, None if design is None else design.entry
    until = time if design is None or design.competing is None else np.where(design.competing, np.inf, time)

    def worse(rows: np.ndarray) -> np.ndarray:
        outlived = (time[rows, None] < until) | ((time[rows, None] == until) & censored)
        return outlived if entry is None else outlived & (entry < time[rows, None])

    return np.flatnonzero(event), worse


def _positives(label: np.ndarray) -> tuple[np.ndarray, _Worse]:
    return np.flatnonzero(label), lambda rows: np.broadcast_to(label == 0, (len(rows), len(label)))


def _pairs(cases: np.ndarray, worse: _Worse, design: Design | None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Some of the cases at a time, and with which of all patients each is compared."""
    for first in range(0, len(cases), _PATIENTS_AT_ONCE):
        rows = cases[first : first + _PATIENTS_AT_ONCE]
        batches = None if design is None else design.batches
        yield rows, worse(rows) if batches is None else worse(rows) & (batches[rows, None] == batches)


def _order(score: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return 1.0 * (score[rows, None] > score) - (score[rows, None] < score)


def _with_interval(
    score: np.ndarray, cases: np.ndarray, worse: _Worse, weights: np.ndarray, design: Design | None
) -> Interval:
    """By the infinitesimal jackknife, as R's ``concordance``. For an AUC that is DeLong's, with n for n - 1."""
    sums = np.zeros((2, len(score)))  # Of each patient's pairs: their number, and the concordant less the discordant.
    for rows, comparable in _pairs(cases, worse, design):
        pairs = comparable * np.outer(weights[rows], weights)
        for total, values in zip(sums, (pairs, pairs * _order(score, rows)), strict=True):
            total += values.sum(axis=0)
            total[rows] += values.sum(axis=1)
    if np.isnan(score).any() or not sums[0].any():
        return Interval(nan, nan, nan)
    excess = float(sums[1].sum() / sums[0].sum())
    influence = (sums[1] - excess * sums[0]) / sums[0].sum()
    error = np.linalg.norm(influence if design is None else np.bincount(design.patient_numbers, influence))
    # Without a discordant pair, or with a single case, the jackknife sees none of the uncertainty.
    margin = normal_quantile(0.05) * error if error > 1e-12 and len(cases) > 1 else nan
    return Interval(*((1 + excess) / 2 + np.array([0, -margin, margin])).clip(0, 1).tolist())


def _concordance(
    scores: list[np.ndarray], cases: np.ndarray, worse: _Worse, weights: np.ndarray, design: Design | None
) -> np.ndarray:
    """Scores x rows of ``weights``. A resample is a row of counts, so that one product of matrices serves them all."""
    totals = np.zeros((1 + len(scores), len(weights)))
    for rows, comparable in _pairs(cases, worse, design):
        orders = [_order(score, rows) for score in scores]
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
