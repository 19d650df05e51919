"""Who can be analysed, and what a training cohort needs for the unpenalised terms to be estimable in every fold."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from oncostrata._support.errors import Problem, Problems, listed, refuse
from oncostrata.analyses.base import complete_cases
from oncostrata.analyses.regression.endpoint import Endpoint
from oncostrata.methods.covariates import (
    MERGE_LEVELS,
    clinical_terms,
    learn_covariates,
    require_columns,
    require_distinct_terms,
)
from oncostrata.study.settings.clinical import CODED_AS

MIN_PATIENTS = 10
MIN_OF_A_KIND = 5


def eligible(
    endpoint: Endpoint, patients: pd.DataFrame, covariates: tuple[str, ...], settings: Any, *, training: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`Analysis.eligible`: those with an outcome. One who lacks a covariate stays, for the fit imputes it."""
    outcomes = {CODED_AS[key]: key for key in endpoint.needs}
    if undeclared := [key for column, key in outcomes.items() if column not in patients]:
        raise refuse(f"This analysis needs {listed(undeclared)}", "Declare them in the cohort file", place="clinical")
    require_columns(patients, covariates)
    complete, exclusions = complete_cases(patients, {**outcomes, **{name: name for name in covariates}})
    if complete.empty:
        cause = f"No patient has a value for each of {listed([*outcomes.values(), *covariates])}"
        raise refuse(cause, "Check the codes under `missing`, and `only`", place="clinical")
    usable = patients[list(outcomes)].notna().all(axis=1)
    if training:
        _require_trainable(endpoint, complete, covariates)
        # The imputation knows only the levels that a complete case has.
        for covariate in learn_covariates(complete, covariates):
            if covariate.levels:
                usable &= patients[covariate.name].isna() | patients[covariate.name].astype(str).isin(covariate.levels)
    exclusions = exclusions[exclusions["sample"].isin(patients["sample"][~usable])]
    return patients[usable].reset_index(drop=True), exclusions.reset_index(drop=True)


def _require_trainable(endpoint: Endpoint, table: pd.DataFrame, names: Sequence[str]) -> None:
    counts = {kind: int(members.sum()) for kind, members in endpoint.counted(table).items()}
    found = " and ".join(f"{count} {kind}" for kind, count in counts.items())
    if len(table) < MIN_PATIENTS or min(counts.values()) < MIN_OF_A_KIND:
        needed = " and ".join(f"{MIN_OF_A_KIND} {kind}" for kind in counts)
        cause = f"There are {len(table)} usable patients with {found}; training needs {MIN_PATIENTS} with {needed}"
        raise refuse(cause, "Check the outcome's codes, missing values and `only`", place="clinical")
    if "time" in endpoint.needs and table["time_years"].nunique() == 1:
        cause = "Every usable patient has the same time"
        raise refuse(cause, "Name the column that has each patient's follow-up", place="clinical.time")
    kinds = (endpoint.in_each_level or endpoint.counted)(table)
    if absent := [kind for kind, members in kinds.items() if not members.any()]:
        cause = f"Among the {len(table)} usable patients there are no {absent[0]}"
        raise refuse(cause, "Check the treatment and event codes, and `only`", place="clinical")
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
