"""From the clinical table to an `Outcome` with its whole design: covariates, curves, batches and patients."""

from collections.abc import Collection, Sequence

import pandas as pd

from oncostrata.analyses.base import grouping_of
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
) -> tuple[tuple[Covariate, ...], Outcome]:
    """The covariates with these patients' own levels, knots and imputation, and the outcome that ``needs`` names."""
    covariates = with_imputation(learn_covariates(patients, names), patients)
    design = with_covariates(grouping_of(patients), covariates, patients)
    outcome: Outcome
    if "event" in needs:
        outcome = Survival(patients["time_years"].to_numpy(dtype=float), patients["event"].to_numpy(dtype=bool), design)
        if "treatment" in needs:
            outcome = Benefit(outcome, patients["treated"].to_numpy(dtype=bool), observational, propensity_clip)
    else:
        outcome = Labels(patients["label"].to_numpy(dtype=bool), design)
    covariates = with_curves(covariates, patients, outcome)
    return covariates, outcome.with_design(with_covariates(design, covariates, patients))
