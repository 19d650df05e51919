"""The standardised data that all fits share, and the part of them that one fit is trained on."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from oncostrata._support.errors import refuse
from oncostrata.methods.constant_columns import CONSTANT_FOLD_VARIANCE, CONSTANT_SPREAD
from oncostrata.methods.penalised.likelihoods import Likelihood
from oncostrata.methods.penalised.newton import minimise

_TOLERANCE = 1e-11
# A slight ridge keeps the coefficient of a covariate that separates the outcomes finite. The larger ones are for
# covariates that put all events in order, as they may in a fold with few: the risks would otherwise overflow.
_LEAST_PENALTIES = (1e-9, 1e-4, 1e-2)


class Standardised(NamedTuple):
    values: np.ndarray
    means: np.ndarray
    inverse_spreads: np.ndarray
    """0 for a constant column."""


def standardise(matrix: np.ndarray, rows: np.ndarray) -> Standardised:
    """A copy of ``matrix[rows]`` whose columns have mean 0 and variance 1, with n as the divisor."""
    values = np.ascontiguousarray(matrix[rows], dtype=np.float64)
    means = values.mean(axis=0)
    values -= means
    spreads = np.sqrt(np.einsum("ij,ij->j", values, values) / len(values))
    inverse_spreads = 1 / np.where(spreads > CONSTANT_SPREAD * np.abs(means), spreads, np.inf)
    values *= inverse_spreads
    return Standardised(values, means, inverse_spreads)


class PenalisedProblem(NamedTuple):
    """Standardised patients x columns, with the patients in the likelihood's order."""

    features: np.ndarray
    clinical: np.ndarray
    likelihood: Likelihood
    varies: np.ndarray
    """False for a feature whose column is all 0."""


@dataclass(frozen=True)
class TrainingSet:
    """One fit's patients, with their own standardisation of the features, as each of glmnet's folds has."""

    rows: np.ndarray
    """True for a patient whom the fit is trained on."""
    likelihood: Likelihood
    means: np.ndarray
    inverse_spreads: np.ndarray
    rotation: np.ndarray
    """Takes the covariates to uncorrelated columns, and drops what is constant or collinear."""
    unpenalised: np.ndarray
    """All patients x a column of ones and the rotated covariates; orthogonal, of mean square 1, over ``rows``."""
    without_features: np.ndarray
    """The coefficients of ``unpenalised`` alone. In a Cox model the first has no effect."""
    least_penalty: float

    @classmethod
    def of(cls, problem: PenalisedProblem, rows: np.ndarray) -> "TrainingSet":
        count = rows.sum()
        # The columns are standardised on everyone, so the few patients who are held out give the others' moments.
        held_out = problem.features[~rows]
        means = -held_out.sum(axis=0) / count
        variances = (len(rows) * problem.varies - np.einsum("ij,ij->j", held_out, held_out)) / count - means**2
        inverse_spreads = 1 / np.sqrt(np.where(variances > CONSTANT_FOLD_VARIANCE, variances, np.inf))

        centred = problem.clinical - problem.clinical[rows].mean(axis=0)
        values, vectors = np.linalg.eigh(centred[rows].T @ centred[rows] / count)
        kept = values > CONSTANT_FOLD_VARIANCE
        rotation = vectors[:, kept] / np.sqrt(values[kept])
        unpenalised = np.column_stack([np.ones(len(rows)), centred @ rotation])
        likelihood = problem.likelihood.take(rows)
        coefficients, penalty = fit_unpenalised(unpenalised[rows], likelihood)
        return cls(rows, likelihood, means, inverse_spreads, rotation, unpenalised, coefficients, penalty)

    def scaled(self, problem: PenalisedProblem, columns: slice | np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """Some features of all patients, on this fit's scale."""
        features = problem.features[:, columns]
        values = np.subtract(features, self.means[columns], out=np.empty(features.shape, dtype))
        values *= self.inverse_spreads[columns].astype(dtype)
        return values

    def scores(self, problem: PenalisedProblem, predictor: np.ndarray) -> np.ndarray:
        """The size of the mean log likelihood's gradient for each feature, given the training patients' predictor."""
        residuals = np.zeros(len(self.rows))
        residuals[self.rows] = self.likelihood.expand(predictor[None]).residuals[0]
        gradient = residuals @ problem.features - residuals.sum() * self.means
        return np.abs(gradient) * self.inverse_spreads / len(predictor)


def fit_unpenalised(columns: np.ndarray, likelihood: Likelihood) -> tuple[np.ndarray, float]:
    """The coefficients of ``columns``, and the least penalty with which they could be found."""
    start = np.zeros(columns.shape[1])
    for penalty in _LEAST_PENALTIES:
        if len(fitted := minimise(columns, likelihood, np.full((1, len(start)), penalty), start, _TOLERANCE)):
            return fitted[0], penalty
    raise refuse("The fit of the covariates alone did not converge", "Drop any that restates the outcome")
