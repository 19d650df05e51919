"""An effect with its test and interval, which always agree."""

from collections.abc import Callable
from dataclasses import dataclass
from math import copysign, inf, isnan, nan, sqrt
from statistics import NormalDist

from scipy.special import ndtr

_LEAST_DEVIANCE = 1e-3
_DOUBLINGS = 12


@dataclass(frozen=True)
class Effect:
    """A log hazard or odds ratio per unit of a score, beside the covariates. It is NaN if nothing is known of it."""

    coefficient: float
    standard_error: float
    alpha: float = 0.05
    """The interval has the level 1 - alpha, so it lies above 0 exactly when ``p`` is under alpha."""
    infinite: bool = False
    """The score separates the outcomes, so the `estimate` is infinite. The coefficient and its error are then those of
    the normal curve that has the likelihood ratio's p-value and the profile interval's finite end."""

    @property
    def known(self) -> bool:
        return not isnan(self.coefficient)

    @property
    def estimate(self) -> float:
        return copysign(inf, self.coefficient) if self.infinite else self.coefficient

    @property
    def z(self) -> float:
        return self.coefficient / self.standard_error if self.known else 0.0

    @property
    def p(self) -> float:
        """Twice the one-sided p, and at most 1. It holds only for patients who had no part in making the score."""
        return min(1.0, 2 * float(ndtr(-self.z)))

    @property
    def two_sided_p(self) -> float:
        return 2 * float(ndtr(-abs(self.z))) if self.known else nan

    @property
    def lower(self) -> float:
        return min(self.estimate, self.coefficient - normal_quantile(self.alpha) * self.standard_error)

    @property
    def upper(self) -> float:
        return max(self.estimate, self.coefficient + normal_quantile(self.alpha) * self.standard_error)


def normal_quantile(alpha: float) -> float:
    """1.96 for an alpha of 0.05."""
    return NormalDist().inv_cdf(1 - alpha / 2)


def profiled_effect(deviance: Callable[[float], float], stopped_at: float, alpha: float) -> Effect:
    """For a coefficient whose fit ``stopped_at`` some value on its way to infinity, or never moved.

    ``deviance`` is twice the log likelihood that is lost by holding the coefficient at a value.
    """
    at_zero, quantile = deviance(0.0), normal_quantile(alpha)
    if not (stopped_at and at_zero > _LEAST_DEVIANCE):
        return Effect(nan, nan, alpha)
    z = copysign(sqrt(at_zero), stopped_at)
    # The finite end lies between zero and the fit if the test is significant, and otherwise beyond zero.
    from scipy.optimize import brentq

    step = stopped_at / 64 if at_zero > quantile**2 else -stopped_at / 64
    for _ in range(_DOUBLINGS):
        if (deviance(step) > quantile**2) != (at_zero > quantile**2):
            end = brentq(lambda value: deviance(value) - quantile**2, 0, step, xtol=1e-9 * abs(step))
            error = abs(end / (abs(z) - quantile))
            return Effect(z * error, error, alpha, infinite=True)
        step *= 2
    return Effect(nan, nan, alpha)
