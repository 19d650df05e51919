"""What a training cohort needs for the unpenalised terms to be estimable, in every fold too."""

from collections.abc import Mapping, Sequence

import pandas as pd

from oncostrata._support.errors import Problem, Problems, listed, refuse
from oncostrata.analyses.base import complete_cases
from oncostrata.methods.covariates import (
    MERGE_LEVELS,
    clinical_terms,
    learn_covariates,
    require_columns,
    require_distinct_terms,
)

MIN_PATIENTS = 10
MIN_OF_A_KIND = 5


def usable_patients(
    patients: pd.DataFrame, outcomes: Mapping[str, str], covariates: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For `Analysis.eligible`. ``outcomes`` gives, for each column that is needed, its key under ``clinical``."""
    if undeclared := [key for column, key in outcomes.items() if column not in patients]:
        raise refuse(f"This analysis needs {listed(undeclared)}", "Declare them in the cohort file", place="clinical")
    require_columns(patients, covariates)
    usable, exclusions = complete_cases(patients, {**outcomes, **{name: name for name in covariates}})
    if usable.empty:
        cause = f"No patient has a value for each of {listed([*outcomes.values(), *covariates])}"
        raise refuse(cause, "Check the codes under `missing`, and `only`", place="clinical")
    return usable, exclusions


def require_trainable(table: pd.DataFrame, names: Sequence[str], kinds: Mapping[str, pd.Series]) -> None:
    """``kinds`` marks the patients, such as those with "events", of whom the cohort and each level need some."""
    counts = {kind: int(members.sum()) for kind, members in kinds.items()}
    found = " and ".join(f"{count} {kind}" for kind, count in counts.items())
    if len(table) < MIN_PATIENTS or min(counts.values()) < MIN_OF_A_KIND:
        needed = " and ".join(f"{MIN_OF_A_KIND} {kind}" for kind in kinds)
        cause = f"There are {len(table)} usable patients with {found}; training needs {MIN_PATIENTS} with {needed}"
        raise refuse(cause, "Check the outcome's codes, missing values and `only`", place="clinical")
    covariates, problems = learn_covariates(table, names), Problems()
    for covariate in covariates:
        column = table[covariate.name]
        # A number with two values is a category in all but name.
        if covariate.levels is not None or column.nunique() == 2:
            for kind, members in kinds.items():
                present = members.groupby(column, observed=True).any()
                for level in present.index[~present.to_numpy(dtype=bool)]:
                    cause = f"The level {str(level)!r} of {covariate.name!r} has no {kind}"
                    problems.append(Problem(cause, MERGE_LEVELS, place=f"clinical.covariates.{covariate.name}"))
    problems.raise_if_any()
    require_distinct_terms(covariates, table)
    if (terms := len(clinical_terms(covariates))) >= min(counts.values()):
        cause = f"The covariates have {terms} terms, which cannot be estimated from {found}"
        raise refuse(cause, "Remove covariates, or merge their levels", place="clinical.covariates")
