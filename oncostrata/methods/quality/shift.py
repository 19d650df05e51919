"""Whether a cohort's values lie where the model was trained."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from oncostrata._support.errors import listed

_PRACTICAL_SHIFT = 0.75
_STANDARD_ERRORS = 3.0
_SHARE_OF_FEATURES = 0.25


def feature_shift(matrix: pd.DataFrame, profile: pd.DataFrame, features: Iterable[str]) -> pd.DataFrame:
    """``feature``, ``training_mean``, ``cohort_mean``, ``shift_sd`` (in training standard deviations) and ``limit``.

    ``limit`` is the shift that counts for a cohort of this size. A feature that either side lacks is left out.
    """
    training = profile.set_index("feature")
    shared = [feature for feature in dict.fromkeys(features) if feature in matrix.index and feature in training.index]
    training = training.loc[shared]
    means = matrix.mean(axis=1, skipna=False).loc[shared]
    shift = pd.DataFrame(
        {
            "training_mean": training["mean"],
            "cohort_mean": means,
            "shift_sd": (means - training["mean"]) / training["sd"].where(training["sd"] > 0),
            "limit": _limit(matrix.shape[1]),
        }
    )
    return shift.rename_axis("feature").reset_index()


def shift_warning(
    shift: pd.DataFrame, scores: ArrayLike | None = None, training_scores: ArrayLike | None = None
) -> str | None:
    """What has moved and what to do, if a quarter of the features or the mean score is beyond its limit."""
    findings = []
    sizes = shift["shift_sd"].abs()
    moved = shift.loc[sizes > shift["limit"]].sort_values("shift_sd", key=abs, ascending=False)
    if len(moved) and len(moved) >= _SHARE_OF_FEATURES * len(shift):
        findings.append(
            f"The mean of {len(moved)} of the model's {len(shift)} features ({listed(moved['feature'], 3)}) "
            f"is shifted from training, by up to {sizes.max():.1f} standard deviations."
        )
    new, training = _finite(scores), _finite(training_scores)
    if len(new) and len(training) > 1 and np.ptp(training) > 0:
        size = (new.mean() - training.mean()) / training.std(ddof=1)
        if abs(size) > _limit(len(new)):
            side = "above" if size > 0 else "below"
            findings.append(f"The mean score is {abs(size):.1f} standard deviations {side} the training cohort's.")
    if not findings:
        return None
    remedy = (
        "If these values come from another pipeline, set `align: center` under `data` in the cohort file; "
        "do not if the patients themselves differ, since it would hide that."
    )
    return " ".join([*findings, remedy])


def _limit(arrays: int) -> float:
    """A shift of practical size, plus what the mean of so few patients may show by chance."""
    return _PRACTICAL_SHIFT + _STANDARD_ERRORS / arrays**0.5


def _finite(scores: ArrayLike | None) -> np.ndarray:
    values = np.asarray([] if scores is None else scores, dtype=np.float64)
    return values[np.isfinite(values)]
