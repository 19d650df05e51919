"""RMA's background model: observed = exponential signal + normal noise (Irizarry et al. 2003).

Everything here takes an array as its distinct intensities, rising, and their counts. Scanners round, so there are
several times fewer of those than probes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import erfcx

from oncostrata._support.errors import refuse
from oncostrata.methods.rma.density import density_mode

_NEGLIGIBLE_TAIL = 9.0
"""Standard deviations above the noise from which the normal tail is under the rounding error of the signal."""


@dataclass(frozen=True)
class Background:
    noise_mean: float
    noise_deviation: float
    signal_rate: float

    def correct(self, values: np.ndarray) -> np.ndarray:
        """E[signal | observed] for rising ``values``."""
        signal = values - self.noise_mean - self.signal_rate * self.noise_deviation**2
        dim = signal[: np.searchsorted(signal, _NEGLIGIBLE_TAIL * self.noise_deviation)]
        # The ratio of the normal density to its integral, in a form that does not reach 0 / 0 far below the noise.
        dim += self.noise_deviation * np.sqrt(2 / np.pi) / erfcx(-dim / (self.noise_deviation * np.sqrt(2)))
        return signal


def fit_background(values: np.ndarray, counts: np.ndarray) -> Background:
    """Estimate the parameters from modes, as Bioconductor does; other estimates do not give its values."""
    below = slice(np.searchsorted(values, density_mode(values, counts)))
    noise_mean = density_mode(values[below], counts[below])
    below = slice(np.searchsorted(values, noise_mean))
    above = slice(np.searchsorted(values, noise_mean, side="right"), None)
    signal_mode = density_mode(values[above] - noise_mean, counts[above])
    dim_probes = counts[below].sum()
    if dim_probes < 2 or not signal_mode > 0:
        raise refuse("The intensities vary too little to estimate a background", "Exclude this array")
    variance = (counts[below] * (values[below] - noise_mean) ** 2).sum() / (dim_probes - 1)
    return Background(noise_mean, float(np.sqrt(2 * variance)), 1 / signal_mode)
