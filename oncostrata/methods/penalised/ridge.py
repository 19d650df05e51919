"""Ridge regression in the space of the features' singular vectors (Hastie and Tibshirani 2004).

The solution lies in the span of the training patients' rows, so that n components stand in exactly for any number of
features. What the unpenalised columns explain is first taken out of the features, which changes only those columns'
coefficients and makes the whole design orthogonal.
"""

from dataclasses import dataclass, replace

import numpy as np

from oncostrata.methods.penalised.newton import minimise
from oncostrata.methods.penalised.problem import PenalisedProblem, TrainingSet

# The largest gradient at a solution. A fold's fit only scores a lambda, and needs fewer digits.
_TOLERANCE = 1e-9
_FOLD_TOLERANCE = 1e-6
_LAMBDAS_AT_ONCE = 25
_FEATURES_AT_ONCE = 2048
# A component's variance, as a share of the largest, below which it is rounding error.
_NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class Ridge:
    """One fit on its way down the lambdas. Its parameters are the coefficients of ``design``."""

    training: TrainingSet
    design: np.ndarray
    """All patients x the unpenalised columns, then the components."""
    latest: np.ndarray

    # Cross-validation ends at this share of the best lambda. Ridge's curve is flatter than the lasso's.
    STOP = 0.1

    @classmethod
    def start(cls, training: TrainingSet, problem: PenalisedProblem) -> "Ridge":
        components = _components(training, problem)
        latest = np.concatenate([training.without_features, np.zeros(components.shape[1])])
        return cls(training, np.hstack([training.unpenalised, components]), latest)

    def advance(self, problem: PenalisedProblem, lambdas: np.ndarray) -> tuple["Ridge", np.ndarray, np.ndarray]:
        """The next state, and the parameters and everyone's linear predictors at the lambdas that converged."""
        training, path = self.training, self.latest[None]
        design = self.design[training.rows]
        penalised = np.arange(design.shape[1]) >= training.unpenalised.shape[1]
        tolerance = _TOLERANCE if training.rows.all() else _FOLD_TOLERANCE
        for some in np.array_split(lambdas, -(-len(lambdas) // _LAMBDAS_AT_ONCE)):
            penalties = np.outer(some, penalised) + training.least_penalty
            fitted = minimise(design, training.likelihood, penalties, path[-1], tolerance)
            path = np.vstack([path, fitted])
            if len(fitted) < len(some):
                break
        return replace(self, latest=path[-1]), path[1:], path[1:] @ self.design.T

    def coefficients(self, problem: PenalisedProblem, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of the unpenalised columns and of the standardised features, for the fit on all patients."""
        unpenalised = self.training.unpenalised
        count = unpenalised.shape[1]
        components = self.design[:, count:]
        features = (parameters[:, count:] / (components**2).sum(axis=0)) @ components.T @ problem.features
        explained = features @ problem.features.T @ unpenalised / len(unpenalised)
        return parameters[:, :count] - explained, features


def _components(training: TrainingSet, problem: PenalisedProblem) -> np.ndarray:
    """All patients' coordinates on the training patients' right singular vectors."""
    rows, unpenalised, count = training.rows, training.unpenalised, training.rows.sum()

    def adjusted(columns: np.ndarray) -> np.ndarray:
        return columns - unpenalised @ (unpenalised[rows].T @ columns[rows] / count)

    def eigenvectors(products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, vectors = np.linalg.eigh(products)
        kept = values > _NEGLIGIBLE * max(values[-1], count)
        return np.sqrt(values[kept]), vectors[:, kept]

    if problem.features.shape[1] <= count:
        features = adjusted(training.scaled(problem, slice(None)))
        return features @ eigenvectors(features[rows].T @ features[rows])[1]

    kernel = adjusted(adjusted(_kernel(training, problem)).T)[:, rows]
    singular_values, vectors = eigenvectors(kernel[rows])
    components = np.empty((len(rows), len(singular_values)))
    components[rows], components[~rows] = vectors * singular_values, kernel[~rows] @ vectors / singular_values
    return components


def _kernel(training: TrainingSet, problem: PenalisedProblem) -> np.ndarray:
    """The products of all pairs of patients. They are most of the work, so a fold takes them in single precision."""
    n_patients, n_features = problem.features.shape
    kernel, dtype = np.zeros((n_patients, n_patients)), np.float64 if training.rows.all() else np.float32
    for first in range(0, n_features, _FEATURES_AT_ONCE):
        block = training.scaled(problem, slice(first, first + _FEATURES_AT_ONCE), dtype)
        kernel += block @ block.T
    return kernel
