"""Problems that show only beside a cohort's features: outcomes among them, and ids that meet no others."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtr

from oncostrata._support.errors import Problem, listed
from oncostrata.analyses.cautions import covariate_ranges
from oncostrata.genes.naming import plain_id
from oncostrata.methods.coexpression.dictionary import standardise
from oncostrata.model.comparable import numbers_off_scale
from oncostrata.model.summaries import COVARIATE_RANGES, rounded
from oncostrata.study.folder import Cohort

_OUTCOMES = {"time_years": "follow-up time", "event": "event", "treated": "arm", "label": "label"}
_MOST_CHANCE = 0.001
"""A copy is named only if noise would give one, among all the features, less often than this."""
_SAME_RANKS, _SAME_VALUES = 0.95, 0.98
_SCREENED_PATIENTS = 100
_FEWEST_TIMES = 5
"""With fewer different values the ranks are too tied for their chance to be told."""


def copied_outcomes(cohort: Cohort, values: pd.DataFrame, patients: pd.DataFrame) -> Iterator[Problem]:
    """A problem for each outcome that some feature repeats, under whatever name, code or unit.

    ``values`` are features x samples, named as in the ``sample`` of ``patients``.
    """
    patients = patients[patients["sample"].isin(values.columns)]
    for column, words in _OUTCOMES.items():
        if column not in patients:
            continue
        outcome = patients.set_index("sample")[column].dropna().astype(float).sort_values(kind="stable")
        # The logarithm of the number of ways in which the outcomes could be dealt to the patients.
        orders = math.lgamma(len(outcome) + 1) - sum(math.lgamma(count + 1) for count in outcome.value_counts())
        if math.log(2 * max(len(values), 1) / _MOST_CHANCE) > orders:
            continue
        rows = _same_order(values, outcome)
        if column == "time_years":
            exact = {row for row in rows if _in_proportion(values.iloc[row][outcome.index], outcome)}
            rows = sorted(exact.union(_rounded_times(values, outcome)))
        if (copies := list(values.index[rows])) and cohort.spec.data.sheet:
            cause = f"The marker {listed(copies)} repeats the patients' {words}"
            yield Problem(cause, "A model would read the outcome from it: remove it", cohort.path, "data")
        elif copies:
            cause = f"The matrix repeats the patients' {words} as the feature {listed(copies)}"
            remedy = "A model would read the outcome from it: delete it from the matrix"
            yield Problem(cause, remedy, cohort.path, "data.file")


def _same_order(values: pd.DataFrame, outcome: pd.Series) -> list[int]:
    """The rows that step, always one way, exactly where the sorted outcome steps."""
    columns, steps = values.columns.get_indexer(outcome.index), np.diff(outcome.to_numpy()) > 0
    matrix = values.to_numpy()
    rows, rising, falling = np.arange(len(matrix)), np.ones(len(matrix), bool), np.ones(len(matrix), bool)
    for before, after, step in zip(columns[:-1], columns[1:], steps, strict=True):
        # A code of 0 has no logarithm, so in a linear matrix it has become a gap.
        left, right = (np.nan_to_num(matrix[rows, column], nan=-np.inf) for column in (before, after))
        rising &= right > left if step else right == left
        falling &= right < left if step else right == left
        possible = rising | falling
        rows, rising, falling = rows[possible], rising[possible], falling[possible]
        if not rows.size:
            break
    return rows.tolist()


def _rounded_times(values: pd.DataFrame, times: pd.Series) -> Iterator[int]:
    """The rows that follow the sorted times more closely than any marker could, as whole months follow days."""
    some = times.iloc[:: 1 + len(times) // _SCREENED_PATIENTS]
    screened = standardise(np.nan_to_num(values[some.index].to_numpy(dtype=float)))[0]
    for position in np.flatnonzero(screened @ standardise(some.rank().to_numpy()[None])[0][0] > len(some) / 2):
        row = values.iloc[position][times.index].astype(float).dropna()
        if row.nunique() < _FEWEST_TIMES or times[row.index].nunique() < _FEWEST_TIMES:
            continue
        ranks, freedom = row.rank().corr(times[row.index].rank()), len(row) - 2
        chance = len(values) * stdtr(freedom, -ranks * math.sqrt(freedom / max(1 - ranks**2, 1e-12)))
        # A linear matrix has become its logarithm.
        in_line = any(form.corr(times) > _SAME_VALUES for form in (row, 2 ** (row - row.max())))
        if in_line and ranks > _SAME_RANKS and chance < _MOST_CHANCE:
            yield int(position)


def _in_proportion(row: pd.Series, times: pd.Series) -> bool:
    """Whether a row holds the times in some unit, as written or after the logarithm of a linear matrix was taken."""
    shares = times / times.max()
    return any(np.allclose(form.fillna(0) / form.max(), shares, atol=0.01) for form in (row, 2**row))


def covariates_off_scale(cohort: Cohort, patients: pd.DataFrame, trained_on: pd.DataFrame) -> Iterator[Problem]:
    """A validator's covariates that are in another unit than in the training cohort's patients."""
    names = list(cohort.spec.clinical.covariates) if cohort.spec.clinical else []
    ranges = covariate_ranges(trained_on, [name for name in names if name in trained_on])
    for problem in numbers_off_scale(patients, rounded({COVARIATE_RANGES: ranges})[COVARIATE_RANGES]).in_a_validator():
        yield replace(problem, file=cohort.path)


def unmatched_annotation(cohort: Cohort, features: Collection[str], annotated: Collection[str]) -> Iterator[Problem]:
    if features and set(map(plain_id, annotated)).isdisjoint(map(plain_id, features)):
        cause = (
            f"The annotation names none of the features: its ids are {listed(annotated, 3)}, "
            f"and the data's are {listed(features, 3)}"
        )
        remedy = "Give this platform's annotation, with its ids in a column called ID, or remove the key"
        yield Problem(cause, remedy, cohort.path, "data.annotation")
