"""What the patients' pages of such analyses share."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from oncostrata.analyses.base import Locked
from oncostrata.analyses.regression.scoring import ERROR_VARIANCE, SCORE_SPREAD
from oncostrata.methods.effect import normal_quantile

_TENTH = 1.2816


def score_limits(model: Locked, predicted: Mapping[str, Any], further_variance: float = 0.0) -> np.ndarray:
    """The score and its 95% limits, which are NaN for a model of an earlier release."""
    margin = normal_quantile(0.05) * np.sqrt(model.get(ERROR_VARIANCE, np.nan) + further_variance)
    return predicted["score"] + np.array([0, -margin, margin])


def usual_scores(model: Locked) -> np.ndarray:
    """The training patients' mean score, and the limits of the middle four fifths of them under a normal curve."""
    mean, deviation = model.get(SCORE_SPREAD, (0.0, np.nan))
    return mean + np.array([0, -_TENTH * deviation, _TENTH * deviation])


def as_risk(risk: np.ndarray) -> str:
    """From a risk and its limits."""
    value, lower, upper = (
        "under 1%" if each < 0.005 else "over 99%" if each > 0.995 else f"{each:.0%}" for each in risk
    )
    return value if np.isnan(risk[1:]).any() else f"{value} ({lower} to {upper})"
