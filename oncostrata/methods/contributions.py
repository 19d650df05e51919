"""Each patient's contribution to a score test, and a column's score statistic z beyond the covariates and batches."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from oncostrata.methods.design import Design, indicators

# What is left of a residual, or of a standardised column, that the covariates explain entirely is rounding error.
_NO_RESIDUAL = 1e-6
_NO_VARIANCE = 1e-8


@dataclass(frozen=True)
class Contributions:
    """What the model without features leaves unexplained: a feature f has the score sum(residuals x f)."""

    residuals: np.ndarray
    """u, one for each patient."""
    variances: np.ndarray
    """v, the variance of each u under that model."""
    design: Design
    """Its covariates and batches are taken out of each feature."""


def standardise(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row at mean 0 and variance 1, and its standard deviation. A constant row becomes zero, with 1."""
    varies = np.ptp(values, axis=1) > 0
    centred = values - values.mean(axis=1, keepdims=True, dtype=float)
    spreads = np.where(varies, np.sqrt((centred**2).mean(axis=1)), 1)
    return centred * (varies / spreads)[:, None], spreads


@dataclass(frozen=True)
class Adjustment:
    """Least squares on a constant, the covariates and the batches, weighted by the contributions' variances."""

    residuals: np.ndarray
    shares: np.ndarray
    """The variances, scaled to sum to 1."""
    basis: np.ndarray
    """Patients x directions, orthonormal under those weights."""

    @classmethod
    def of(cls, contributions: Contributions) -> Self:
        residuals = np.where(np.abs(contributions.residuals) > _NO_RESIDUAL, contributions.residuals, 0)
        shares = contributions.variances.clip(0) / (contributions.variances.sum() or 1)
        clinical, batches = contributions.design.clinical, indicators(contributions.design.batch_numbers)
        design = np.column_stack([np.ones(len(shares)), standardise(clinical.T)[0].T, batches])
        values, vectors = np.linalg.eigh((design.T * shares) @ design)
        kept = values > _NO_VARIANCE
        return cls(residuals, shares, design @ vectors[:, kept] / np.sqrt(values[kept]))

    def of_columns(self, columns: np.ndarray) -> np.ndarray:
        """Standardised ``columns`` x patients, less their fit on the covariates."""
        basis, shares = self.basis.astype(columns.dtype), self.shares.astype(columns.dtype)
        adjusted = columns - (columns @ (basis * shares[:, None])) @ basis.T
        adjusted[adjusted**2 @ shares < _NO_VARIANCE] = 0
        return adjusted

    def of_residuals(self, residuals: np.ndarray) -> np.ndarray:
        """Rows of ``residuals`` as one step of refitting the covariates would leave them."""
        return residuals - (residuals @ self.basis) @ (self.basis.T * self.shares)

    def z(self, residuals: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """sum(u f) / sqrt(sum(w f^2)) for each row u of ``residuals`` and each adjusted column f; 0 for 0 / 0.

        w is a third of u^2 and two thirds of v, scaled to the same total. With u^2 alone a skewed gene gives a z that
        is skewed one way, and with v alone the other way by half as much, so this blend has no skew to first order.
        """
        adjusted, residuals = self.of_columns(columns), residuals.astype(columns.dtype, copy=False)
        squares = residuals**2
        weights = (squares + 2 * squares.sum(axis=1, keepdims=True) * self.shares.astype(columns.dtype)) / 3
        sums, variances = residuals @ adjusted.T, weights @ (adjusted**2).T
        variances += np.finfo(variances.dtype).tiny
        sums /= np.sqrt(variances, out=variances)
        return sums
