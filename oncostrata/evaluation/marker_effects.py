"""Each of a few markers by itself: its effect beside the covariates, and a p-value that allows for the others."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from oncostrata._support.parallel import SERIAL, one_blas_thread
from oncostrata.evaluation.score_test import score_test
from oncostrata.methods.coexpression import build_dictionary, feature_contributions
from oncostrata.methods.covariates import Covariate, clinical_terms
from oncostrata.methods.outcomes import Outcome

INTERACTION = "ratio of "


def marker_effects(matrix: pd.DataFrame, markers: Sequence[Covariate], outcome: Outcome, *, seed: int) -> pd.DataFrame:
    """A row for each number, and for each level of a category but the first, from features x patients.

    ``estimate``, ``lower`` and ``upper`` are logarithms of the ``measure``, per unit of a number or against the
    ``reference`` level. ``p`` is the effect's own and ``family_wise_p`` the score test's; both are two-sided.
    """
    rows, contrasts = [], []
    for marker in markers:
        values = matrix.loc[marker.terms].to_numpy(dtype=float).T
        for position, level in enumerate(marker.levels[1:] if marker.levels else [None]):
            own, others = values[:, position], np.delete(values, position, axis=1)
            # With a category's other levels in the model, this one is compared with the first level and not with all.
            effect = outcome.effect(own, beside=others)
            contrasts.append(_contrast(own, others))
            rows.append(
                {
                    "marker": marker.name,
                    "level": level,
                    "reference": marker.levels[0] if marker.levels else None,
                    "measure": outcome.ratio if outcome.wrapped is None else f"{INTERACTION}{outcome.wrapped.ratio}s",
                    "estimate": effect.estimate,
                    "standard_error": np.nan if effect.infinite else effect.standard_error,
                    "lower": effect.lower,
                    "upper": effect.upper,
                    "p": effect.two_sided_p,
                    "standard_deviation": np.nan if marker.levels else pd.Series(own).std(),
                }
            )
    within_batches = outcome.design.within_batches
    features = within_batches(np.ascontiguousarray(matrix.loc[clinical_terms(markers)].to_numpy(dtype=float).T))
    with one_blas_thread(SERIAL):
        contributions = feature_contributions(build_dictionary(features, executor=SERIAL), outcome, seed=seed)
    test = score_test(within_batches(np.column_stack(contrasts)), contributions, seed=seed, executor=SERIAL)
    table = pd.DataFrame(rows).astype(dict.fromkeys(["level", "reference"], "string"))
    table.insert(list(table).index("p") + 1, "family_wise_p", test.family_wise_p)
    return table


def _contrast(own: np.ndarray, other_levels: np.ndarray) -> np.ndarray:
    """The same comparison for the score test: the other levels stand at the mean, and so count for nothing."""
    compared = ~other_levels.any(axis=1)
    return np.where(compared, own, own[compared].mean() if compared.any() else 0.0)
