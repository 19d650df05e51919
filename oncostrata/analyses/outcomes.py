"""From the clinical table to an `Outcome` with its whole design: covariates, curves, batches and patients."""

from collections.abc import Collection, Sequence

import pandas as pd

from oncostrata.analyses.base import grouping_of
from oncostrata.clinical.survival import survival_of
from oncostrata.methods.covariates import Covariate, learn_covariates, with_covariates, with_imputation
from oncostrata.methods.curves import with_curves
from oncostrata.methods.outcomes import Benefit, Labels, Outcome, Survival


def has_outcome(needs: Collection[str]) -> bool:
    return "event" in needs or "label" in needs


def modelled(
    patients: pd.DataFrame,
    needs: Collection[str],
    names: Sequence[str] = (),
    *,
    observational: bool = False,
    propensity_clip: float = 0.05,
    flipped: bool = False,
) -> tuple[tuple[Covariate, ...], Outcome]:
    """The covariates with these patients' own levels, knots and imputation, and the outcome that ``needs`` names.

    A label that is ``flipped`` is True for the negative class.
    """
    covariates = with_imputation(learn_covariates(patients, names), patients)
    design = with_covariates(grouping_of(patients), covariates, patients)
    outcome: Survival | Labels | Benefit
    if "event" in needs:
        outcome = survival_of(patients, design)
    else:
        outcome = Labels(patients["label"].to_numpy(dtype=bool) != flipped, design)
    if "treatment" in needs:
        outcome = Benefit(outcome, patients["treated"].to_numpy(dtype=bool), observational, propensity_clip)
    covariates = with_curves(covariates, patients, outcome)
    return covariates, outcome.with_design(with_covariates(outcome.design, covariates, patients))
