"""Restricted cubic splines, as Harrell's ``rcspline.eval`` gives them."""

import numpy as np

FEWEST_VALUES = 6
_FEWEST_AT_A_VALUE = 10
_QUANTILES = {3: (0.1, 0.5, 0.9), 4: (0.05, 0.35, 0.65, 0.95)}


def spline_knots(values: np.ndarray, count: int) -> tuple[float, ...]:
    """``count`` knots at the usual quantiles, or none if the values are too few to bend.

    A grade such as stage 1 to 4 has a knot at each common value, which gives each its own risk, as levels would.
    """
    distinct, sizes = np.unique(values, return_counts=True)
    if len(distinct) < FEWEST_VALUES:
        common = distinct[sizes >= _FEWEST_AT_A_VALUE]
        return tuple(common.tolist()) if len(common) > 2 else ()
    knots = np.quantile(values, _QUANTILES[count])
    if len(set(knots)) < count:
        # Many patients share one value, as those who never smoked do.
        knots = np.quantile(distinct, _QUANTILES[count])
    return tuple(knots.tolist())


def spline_terms(values: np.ndarray, knots: tuple[float, ...]) -> np.ndarray:
    """Patients x the terms beyond the straight line, which are two fewer than the knots and in the values' unit."""
    if not knots:
        return np.empty((len(values), 0))
    beyond = (values[:, None] - np.array(knots)).clip(0)
    cubes = beyond * beyond * beyond
    inner, before_last, last = np.array(knots[:-2]), knots[-2], knots[-1]
    tails = (cubes[:, -1:] * (before_last - inner) - cubes[:, -2:-1] * (last - inner)) / (last - before_last)
    return (cubes[:, :-2] + tails) / (last - knots[0]) ** 2
