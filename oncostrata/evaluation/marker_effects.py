"""Each of a few markers by itself: its effect beside the covariates, and a p-value that allows for the others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from oncostrata._support.parallel import SERIAL, one_blas_thread
from oncostrata.evaluation.score_test import score_test
from oncostrata.methods.coexpression.dictionary import build_dictionary
from oncostrata.methods.covariates import Covariate, clinical_terms
from oncostrata.methods.cox_regression import cox_regression
from oncostrata.methods.outcomes import Contributions, Effect, Labels, Survival
from oncostrata.methods.treatment_benefit.arrays import Patients
from oncostrata.methods.treatment_benefit.contributions import benefit_contributions
from oncostrata.methods.treatment_benefit.interaction import interaction_columns
from oncostrata.methods.treatment_benefit.weights import arm_weights

Outcome = Survival | Labels | Patients

INTERACTION = "ratio of hazard ratios"
_MEASURES = {Survival: "hazard ratio", Labels: "odds ratio", Patients: INTERACTION}


def marker_effects(
    matrix: pd.DataFrame, markers: Sequence[Covariate], outcome: Outcome, *, seed: int, propensity_clip: float
) -> pd.DataFrame:
    """A row for each number, and for each level of a category but the first, from features x patients.

    ``estimate``, ``lower`` and ``upper`` are logarithms of the ``measure``, per unit of a number or against the
    ``reference`` level. ``p`` is Wald's and ``family_wise_p`` the score test's; both are two-sided.
    """
    rows, contrasts = [], []
    for marker in markers:
        values = matrix.loc[marker.terms].to_numpy(dtype=float).T
        for position, level in enumerate(marker.levels[1:] if marker.levels else [None]):
            own, others = values[:, position], np.delete(values, position, axis=1)
            effect = _effect(own, others, outcome, propensity_clip)
            contrasts.append(_contrast(own, others))
            rows.append(
                {
                    "marker": marker.name,
                    "level": level,
                    "reference": marker.levels[0] if marker.levels else None,
                    "measure": _MEASURES[type(outcome)],
                    "estimate": effect.coefficient,
                    "standard_error": effect.standard_error,
                    "lower": effect.lower,
                    "upper": effect.upper,
                    "p": np.nan if np.isnan(effect.coefficient) else 2 * min(effect.p, _opposite(effect).p),
                    "standard_deviation": np.nan if marker.levels else pd.Series(own).std(),
                }
            )
    features = np.ascontiguousarray(matrix.loc[clinical_terms(markers)].to_numpy(dtype=float).T)
    test = score_test(np.column_stack(contrasts), _contributions(features, outcome, seed), seed=seed, executor=SERIAL)
    table = pd.DataFrame(rows).astype(dict.fromkeys(["level", "reference"], "string"))
    table.insert(list(table).index("p") + 1, "family_wise_p", test.family_wise_p)
    return table


def _opposite(effect: Effect) -> Effect:
    return replace(effect, coefficient=-effect.coefficient)


def _effect(own: np.ndarray, other_levels: np.ndarray, outcome: Outcome, propensity_clip: float) -> Effect:
    """With a category's other levels in the model, this one is compared with the first level and not with all."""
    widened = replace(outcome, clinical=np.column_stack([outcome.clinical, other_levels]))
    if not isinstance(widened, Patients):
        return widened.effect(own)
    assert isinstance(outcome, Patients)
    weights = arm_weights(outcome, propensity_clip) if outcome.observational else None
    columns = interaction_columns(own, widened)
    fit = cox_regression(columns, outcome.time, outcome.event, weights=weights, robust=outcome.observational)
    return Effect(float(fit.coefficients[0]), float(fit.standard_errors[0]))


def _contrast(own: np.ndarray, other_levels: np.ndarray) -> np.ndarray:
    """The same comparison for the score test: the other levels stand at the mean, and so count for nothing."""
    compared = ~other_levels.any(axis=1)
    return np.where(compared, own, own[compared].mean() if compared.any() else 0.0)


def _contributions(features: np.ndarray, outcome: Outcome, seed: int) -> Contributions:
    if not isinstance(outcome, Patients):
        return outcome.contributions()
    with one_blas_thread(SERIAL):
        return benefit_contributions(build_dictionary(features, executor=SERIAL), outcome, seed=seed)
