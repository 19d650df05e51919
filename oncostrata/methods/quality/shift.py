"""Whether a cohort's values lie where the model was trained."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from oncostrata._support.errors import listed

_PRACTICAL_SHIFT = 0.75
_STANDARD_ERRORS = 3.0
_SHARE_OF_FEATURES = 0.25
_GROSS_SHIFT = 1.0
_PRACTICAL_SPREAD = 1.4
_FEWEST_FOR_LEVEL, _FEWEST_FOR_SPREAD = 5, 10
_FEWEST_FOR_DISTANCE = 5
_DISTANT = 3.0
_NORMAL_IQR = 1.349
_ROUNDING = 1e-9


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


def standardised(matrix: pd.DataFrame, profile: pd.DataFrame) -> pd.DataFrame:
    """The features that varied in training, in training standard deviations from their training means."""
    training = profile[profile["sd"] > _ROUNDING].set_index("feature")
    shared = matrix[matrix.index.isin(training.index)]
    return shared.sub(training["mean"][shared.index], axis=0).div(training["sd"][shared.index], axis=0)


def is_constant(values: pd.DataFrame) -> pd.Series:
    return values.max(axis=1) - values.min(axis=1) < _ROUNDING


def spread_finding(values: pd.DataFrame) -> str | None:
    """For `standardised` values: how the median feature's spread differs from training's, if by too much."""
    varying, samples = values[~is_constant(values)], values.shape[1]
    if samples < _FEWEST_FOR_SPREAD or varying.empty:
        return None
    ratio = float(varying.std(axis=1).median())
    if ratio > 1:
        # One wild patient widens a standard deviation, but another scale widens the quartiles too.
        first, third = np.quantile(varying, [0.25, 0.75], axis=1)
        ratio = max(1.0, min(ratio, float(np.median(third - first)) / _NORMAL_IQR))
    # The spread of a few features can follow the choice of patients, as ESR1's does where all tumours express it.
    practical = np.log(_PRACTICAL_SPREAD) * (1 + 2 / np.sqrt(len(varying)))
    # The logarithm of a standard deviation has a standard error of 1 / sqrt(2 n).
    if abs(np.log(ratio)) <= practical + 2 / np.sqrt(2 * samples):
        return None
    return f"the typical feature's spread is {ratio:.2g} times that in training"


def level_finding(values: pd.DataFrame) -> str | None:
    """For `standardised` values: how far the median feature's mean lies from training's, if too far."""
    if values.shape[1] < _FEWEST_FOR_LEVEL or values.empty:
        return None
    size = float(values.mean(axis=1).abs().median())
    if size <= _GROSS_SHIFT + _STANDARD_ERRORS / values.shape[1] ** 0.5 + 1 / len(values) ** 0.5:
        return None
    return f"the typical feature's mean lies {size:.1f} standard deviations from that in training"


def distant_samples(values: pd.DataFrame, of_model: pd.DataFrame) -> pd.Series:
    """The median absolute `standardised` value, of all features or of the model's, where it is beyond any patient's.

    A sample gets the same answer alone as in any batch. Of fewer than five features, one may well be extreme.
    """
    distances = []
    for rows in (values, of_model):
        if len(rows) >= _FEWEST_FOR_DISTANCE:
            sizes = rows.abs().median()
            distances.append(sizes[sizes > _DISTANT * (1 + 1 / len(rows) ** 0.5)])
    return pd.concat(distances).groupby(level=0, sort=False).max() if distances else pd.Series(dtype=float)


def _limit(arrays: int) -> float:
    """A shift of practical size, plus what the mean of so few patients may show by chance."""
    return _PRACTICAL_SHIFT + _STANDARD_ERRORS / arrays**0.5


def _finite(scores: ArrayLike | None) -> np.ndarray:
    values = np.asarray([] if scores is None else scores, dtype=np.float64)
    return values[np.isfinite(values)]
