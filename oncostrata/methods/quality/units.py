"""Whether new patients' numbers, such as an age or a marker, are in the unit that they had in training.

Older or sicker patients move a number by a fraction of itself. Another unit multiplies it: by 10 from centimetres to
millimetres, by 12 from years to months. The limits lie between the two.
"""

import numpy as np
import pandas as pd
from scipy.special import bdtr

_REMARK_MARGIN, _GROSS_MARGIN = 0.5, 10
"""How far beyond its training range a value lies, in widths of that range."""
_BOUNDED_SPAN = 20
"""A number that stayed above zero and within this factor, as an adult's age does, has no long tail."""
_TIMES_HIGHEST, _PART_OF_LOWEST = 2.5, 0.2
_TIMES_TYPICAL = 4
_CHANCE = 0.001


def typical_size(values: pd.Series) -> float:
    """The median absolute value, to two digits. Zeros are left out, since they are the same in every unit."""
    sizes = _sizes(values)
    return float(f"{sizes.median():.2g}") if len(sizes) else np.nan


def unusual(values: pd.Series, low: float, high: float) -> pd.Series:
    """Which values deserve a remark beside their score."""
    return _beyond(values, low, high, _REMARK_MARGIN)


def in_another_unit(values: pd.Series, low: float, high: float) -> pd.Series:
    """Which values, each judged alone, cannot be on the scale of a training range."""
    far = _beyond(values, low, high, _GROSS_MARGIN)
    if 0 < low < high <= _BOUNDED_SPAN * low:
        far |= (values > _TIMES_HIGHEST * high) | ((values != 0) & (values.abs() < _PART_OF_LOWEST * low))
    return far


def all_in_another_unit(values: pd.Series, typical: float) -> bool:
    """Whether a cohort's values are several times training's `typical_size`, or a fraction of it, by a sign test too.

    This finds centimetres for millimetres, where every single value lies within the training range.
    """
    sizes = _sizes(values)
    if sizes.empty or np.isnan(typical) or 1 / _TIMES_TYPICAL <= sizes.median() / typical <= _TIMES_TYPICAL:
        return False
    on_the_rarer_side = min((sizes >= typical).sum(), (sizes <= typical).sum())
    return bool(bdtr(on_the_rarer_side, len(sizes), 0.5) < _CHANCE)


def _sizes(values: pd.Series) -> pd.Series:
    sizes = values.astype(float).abs()
    return sizes[sizes > 0]


def _beyond(values: pd.Series, low: float, high: float, widths: float) -> pd.Series:
    margin = widths * (high - low)
    return (values < low - margin) | (values > high + margin)
