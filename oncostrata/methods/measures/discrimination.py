"""Harrell's C and the AUC, with their intervals and that of a paired difference. A higher score is worse."""

from math import nan
from typing import NamedTuple

import numpy as np

from oncostrata.methods.design import Design
from oncostrata.methods.effect import normal_quantile
from oncostrata.methods.measures.pairs import Comparable

MOST_RESAMPLED = 1000
"""With more patients, a difference has the jackknife's interval, which is then as good and takes no draws."""
_DRAWS_AT_ONCE = 128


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
    return float(_concordance(score, Comparable.by_time(time, event, design), np.ones((len(score), 1)))[0])


def c_index_interval(score: np.ndarray, time: np.ndarray, event: np.ndarray, design: Design | None = None) -> Interval:
    return _with_interval(score, Comparable.by_time(time, event, design), np.ones(len(score)), design)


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
    return float(_concordance(score, Comparable.by_label(label, design), np.ones((len(score), 1)))[0])


def auc_interval(
    score: np.ndarray, label: np.ndarray, design: Design | None = None, weights: np.ndarray | None = None
) -> Interval:
    """A pair counts as the product of its patients' ``weights``."""
    return _with_interval(
        score, Comparable.by_label(label, design), np.ones(len(score)) if weights is None else weights, design
    )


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

    With over 1,000 patients the interval is the infinitesimal jackknife's.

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
    return _difference([score, reference], Comparable.by_time(time, event, design), design, draws, seed)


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

    With over 1,000 patients the interval is the infinitesimal jackknife's.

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
    return _difference([score, reference], Comparable.by_label(label, design), design, draws, seed)


def _concordance(score: np.ndarray, comparable: Comparable, weights: np.ndarray) -> np.ndarray:
    """For each column of ``weights``. A resample is a column of counts, so that one pass serves many."""
    sums, own = comparable.of_cases(score, weights), weights[comparable.cases]
    pairs, excess = (np.einsum("ij,ij->j", each, own, dtype=float) for each in sums)
    return (1 + excess / np.where((pairs > 0) & ~np.isnan(score).any(), pairs, nan)) / 2


def _influences(score: np.ndarray, comparable: Comparable, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """The concordance, and each sample's influence on it by the infinitesimal jackknife, as in R's ``concordance``.

    For an AUC that is DeLong's, with n for n - 1.
    """
    sums = np.array(comparable.of_others(score, weights[:, None]))[..., 0]
    sums[:, comparable.cases] += np.array(comparable.of_cases(score, weights[:, None]))[..., 0]
    pairs, excess = sums * weights
    # Running sums of weights may leave a rounding error where there is no pair.
    if np.isnan(score).any() or pairs.sum() <= 1e-9 * (weights**2).max(initial=0):
        return nan, np.zeros(len(score))
    share = float(excess.sum() / pairs.sum())
    return (1 + share) / 2, (excess - share * pairs) / pairs.sum()


def _margin(influence: np.ndarray, comparable: Comparable, design: Design | None) -> float:
    error = float(np.linalg.norm(influence if design is None else np.bincount(design.patient_numbers, influence)))
    # Without a discordant pair, or with a single case, the jackknife sees none of the uncertainty.
    return normal_quantile(0.05) * error if error > 1e-12 and len(comparable.cases) > 1 else nan


def _with_interval(score: np.ndarray, comparable: Comparable, weights: np.ndarray, design: Design | None) -> Interval:
    estimate, influence = _influences(score, comparable, weights.astype(float))
    margin = _margin(influence, comparable, design)
    return Interval(*(estimate + np.array([0, -margin, margin])).clip(0, 1).tolist())


def _difference(
    scores: list[np.ndarray], comparable: Comparable, design: Design | None, draws: int, seed: int
) -> Interval:
    patients = np.arange(len(scores[0])) if design is None else design.patient_numbers
    count = patients.max(initial=-1) + 1
    (first, ours), (second, theirs) = (_influences(score, comparable, np.ones(len(patients))) for score in scores)
    # A single case is in every resample that has a pair at all, so that the interval would hide its uncertainty.
    if len(comparable.cases) < 2 or not draws or np.isnan(first - second):
        return Interval(first - second, nan, nan)
    if count > MOST_RESAMPLED:
        margin = _margin(ours - theirs, comparable, design) if (ours != theirs).any() else 0.0
        return Interval(first - second, first - second - margin, first - second + margin)
    rng, differences = np.random.default_rng(seed), []
    for start in range(0, draws, _DRAWS_AT_ONCE):
        drawn = rng.integers(count, size=(min(_DRAWS_AT_ONCE, draws - start), count))
        counts = np.bincount((drawn * len(drawn) + np.arange(len(drawn))[:, None]).ravel(), minlength=drawn.size)
        weights = counts.reshape(count, -1)[patients].astype(np.int32)
        differences += list(np.subtract(*(_concordance(score, comparable, weights) for score in scores)))
    estimable = [difference for difference in differences if not np.isnan(difference)]
    lower, upper = np.quantile(estimable, [0.025, 0.975]).tolist() if estimable else (nan, nan)
    return Interval(first - second, lower, upper)
