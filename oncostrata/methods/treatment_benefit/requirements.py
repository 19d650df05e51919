"""What a cohort needs for the unpenalised terms to be estimable."""

from collections.abc import Iterator, Sequence

import pandas as pd

from oncostrata._support.errors import Problem, Problems
from oncostrata.methods.covariates import MERGE_LEVELS, Covariate, learn_covariates, require_distinct_terms

MIN_PATIENTS = 10
MIN_EVENTS = 5
_ARMS = {True: "treated", False: "control"}


def require_trainable(table: pd.DataFrame, names: Sequence[str]) -> None:
    """Refuse a training cohort in which an unpenalised term would have no finite estimate."""
    problems = Problems(_too_few(table))
    problems.raise_if_any()
    covariates = learn_covariates(table, names)
    for covariate in covariates:
        problems.extend(_levels_without_events(covariate, table))
    problems.raise_if_any()
    require_distinct_terms(covariates, table)


def _too_few(table: pd.DataFrame) -> Iterator[Problem]:
    events = int(table["event"].sum())
    if len(table) < MIN_PATIENTS or events < MIN_EVENTS:
        yield Problem(
            f"There are {len(table)} usable patients with {events} events; "
            f"training needs at least {MIN_PATIENTS} with {MIN_EVENTS}",
            "Check the event codes, missing values and `only`",
            place="clinical",
        )
    for treated, arm in _ARMS.items():
        members = table["treated"] == treated
        if not table["event"][members].any():
            cause = f"The {arm} arm has {members.sum()} usable patients and no event"
            yield Problem(cause, "Check the treatment and event codes, and `only`", place="clinical.treatment")


def _levels_without_events(covariate: Covariate, table: pd.DataFrame) -> Iterator[Problem]:
    column = table[covariate.name]
    # A number with two values is a category in all but name.
    if covariate.levels is None and column.nunique() != 2:
        return
    for level, members in table.groupby(column, observed=True):
        for treated, arm in _ARMS.items():
            if not members["event"][members["treated"] == treated].any():
                cause = f"The level {str(level)!r} of {covariate.name!r} has no events in the {arm} arm"
                yield Problem(cause, MERGE_LEVELS, place=f"clinical.covariates.{covariate.name}")
