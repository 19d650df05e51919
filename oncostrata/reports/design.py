"""What a report says of a cohort's design: its batches, patients, curves and missing covariates."""

from collections.abc import Iterator, Sequence

import pandas as pd

from oncostrata._support.errors import listed
from oncostrata.methods.covariates import Covariate
from oncostrata.methods.design import Design
from oncostrata.reports.kit import counted


def tested_in(design: Design) -> str:
    """Such as "245 patients", or "90 samples of 50 patients in 3 batches"."""
    text = counted(design.patient_count, "patient")
    if design.patients is not None:
        text = f"{counted(len(design), 'sample')} of {text}"
    return text if design.batches is None else f"{text} in {design.batches.max() + 1} batches"


def adjustments(design: Design, groupings: pd.DataFrame, declared: Sequence[str], incomplete: int) -> str:
    """What a reader of the verdict must know. ``declared`` names the sheet's columns of batches."""
    sentences = []
    if design.batches is not None:
        found = list(dict.fromkeys(groupings["factor"][groupings["adjusted"] & (groupings["factor"] != "batch")]))
        sentences.append(f"Samples were compared only within the same {' and '.join([*declared, *found])}.")
        if found:
            sentences.append(
                f"Nobody declared the {' and '.join(found)}, but it goes with the outcome and the features."
            )
    if incomplete:
        sentences.append(f"The verdict leaves out {counted(incomplete, 'patient')} without a value of some covariate.")
    return " ".join(sentences)


def design_methods(design: Design, covariates: Sequence[Covariate]) -> Iterator[str]:
    """For the methods paragraph. ``covariates`` are those of this cohort's test."""
    if design.batches is not None:
        yield (
            "Each feature's batch means were taken out for training. Cox regressions were stratified by batch, "
            "logistic tests gave each an intercept, and permutations and a concordance's pairs stayed within batches."
        )
    if design.patients is not None:
        yield "A patient's samples shared a fold and a random sign, and errors were clustered by patient."
    if curved := [covariate for covariate in covariates if covariate.knots]:
        yield (
            f"In the test, {listed(covariate.name for covariate in curved)} entered as restricted cubic splines with "
            f"{len(curved[0].knots)} knots at this cohort's quantiles."
        )
    if covariates:
        yield (
            "The test used complete cases. For the fit and for a score, a missing covariate was imputed from the other "
            "covariates, by a regression frozen in training."
        )
