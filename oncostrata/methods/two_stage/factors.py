"""Step 4: genetic alteration scores (GAS), the varimax-rotated principal components (Kim 2011, section 2.3)."""

from dataclasses import dataclass

import numpy as np

from oncostrata.methods.two_stage.factors_kernels import varimax_steps, varimax_sweeps, weighted_sums
from oncostrata.methods.two_stage.settings import TwoStageSettings

_ROUNDING = 1e-10
_SIMULTANEOUS_STEPS = 50


@dataclass(frozen=True)
class FactorScoring:
    """All that turns a patient's genes into scores."""

    means: np.ndarray
    deviations: np.ndarray
    coefficients: np.ndarray
    """Genes x scores, for standardised genes."""

    def scores(self, values: np.ndarray) -> np.ndarray:
        standardised = np.ascontiguousarray((values - self.means) / self.deviations)
        return weighted_sums(standardised, np.ascontiguousarray(self.coefficients))


@dataclass(frozen=True)
class Factors:
    scoring: FactorScoring
    loadings: np.ndarray
    """Genes x scores: their correlations."""
    eigenvalues: np.ndarray
    """Of the correlation matrix, falling; as many as there are genes or patients, whichever is fewer."""


def score_names(count: int) -> list[str]:
    return [f"GAS{number}" for number in range(1, count + 1)]


def fit_factors(values: np.ndarray, settings: TwoStageSettings) -> Factors:
    """Scores with mean 0, variance 1 and no correlation on ``values`` (patients x genes, none constant).

    They are ordered by rotated variance, and each one's largest loading is positive. No gene gives no score.
    """
    values = np.ascontiguousarray(values)
    patients, genes = values.shape
    means, deviations = values.mean(axis=0), values.std(axis=0, ddof=1)
    if not genes:
        return Factors(FactorScoring(means, deviations, np.empty((0, 0))), np.empty((0, 0)), np.empty(0))
    scaled = (values - means) / (deviations * np.sqrt(patients - 1))
    # Both products have the same non-zero eigenvalues; the smaller is the cheaper.
    eigenvalues, vectors = np.linalg.eigh(scaled.T @ scaled if genes <= patients else scaled @ scaled.T)
    eigenvalues, vectors = np.maximum(eigenvalues[::-1], 0), vectors[:, ::-1]
    count = factor_count(eigenvalues, settings)
    used = eigenvalues[:count]
    unrotated = vectors[:, :count] * np.sqrt(used) if genes <= patients else scaled.T @ vectors[:, :count]

    loadings = varimax(unrotated, settings.varimax_tolerance)
    loadings = loadings[:, np.argsort(-(loadings**2).sum(axis=0), kind="stable")]
    # Rounded, because two genes load equally on their only component and the last bit should not choose the sign.
    loadings *= np.sign(loadings[np.abs(loadings).round(9).argmax(axis=0), np.arange(count)])
    inverse = unrotated / used
    return Factors(FactorScoring(means, deviations, inverse @ (inverse.T @ loadings)), loadings, eigenvalues)


def factor_count(eigenvalues: np.ndarray, settings: TwoStageSettings) -> int:
    """The fewest components that explain enough, less any whose eigenvalue is too small; at least one."""
    explained = np.cumsum(eigenvalues) / eigenvalues.sum()
    enough = np.count_nonzero(explained < settings.explained_variance - _ROUNDING) + 1
    large = np.count_nonzero(eigenvalues >= settings.min_eigenvalue * (1 - _ROUNDING))
    return max(int(min(enough, large)), 1)


def varimax(loadings: np.ndarray, tolerance: float) -> np.ndarray:
    """Rotate ``loadings`` (genes x factors) with Kaiser's normalisation.

    The criterion has local maxima. Simultaneous steps come first because they head for the one that statistical
    packages find; pairwise sweeps finish, because they are far cheaper with many factors and cannot oscillate.
    """
    if loadings.shape[1] < 2:
        return loadings
    lengths = np.maximum(np.sqrt((loadings**2).sum(axis=1, keepdims=True)), _ROUNDING)
    axes = varimax_steps(np.ascontiguousarray((loadings / lengths).T), _SIMULTANEOUS_STEPS, tolerance)
    varimax_sweeps(axes, tolerance)
    return axes.T * lengths
