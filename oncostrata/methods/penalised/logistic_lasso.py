"""Lasso logistic regression: coordinate descent on the candidates of the strong rule (Tibshirani et al. 2012)."""

from dataclasses import dataclass

import numpy as np

from oncostrata.methods.cox_lasso.cross_validation import EARLY_STOP_RATIO
from oncostrata.methods.penalised.lasso_kernels import descend
from oncostrata.methods.penalised.likelihoods import Logistic
from oncostrata.methods.penalised.problem import PenalisedProblem, TrainingSet

# The largest violation of an optimality condition. A fold's fit only scores a lambda, and needs fewer digits.
_TOLERANCE = 1e-8
_FOLD_TOLERANCE = 1e-6
# Coordinate descent crawls where the classes are nearly separated. A fit that runs out of steps is kept up to this.
_LARGEST_VIOLATION = 1e-5
_MOST_STEPS = 30
# A step need not be exact: about this share of the violation may be left for the next one.
_STEP_PRECISION = 0.02


@dataclass(frozen=True)
class LogisticLasso:
    """One fit on its way down the lambdas. Its parameters are the unpenalised coefficients, then the features'."""

    training: TrainingSet
    latest: np.ndarray
    scores: np.ndarray

    STOP = EARLY_STOP_RATIO

    @classmethod
    def start(cls, training: TrainingSet, problem: PenalisedProblem) -> "LogisticLasso":
        unpenalised = training.without_features
        scores = training.scores(problem, training.unpenalised[training.rows] @ unpenalised)
        return cls(training, np.concatenate([unpenalised, np.zeros(len(scores))]), scores)

    def advance(self, problem: PenalisedProblem, lambdas: np.ndarray) -> tuple["LogisticLasso", np.ndarray, np.ndarray]:
        """The next state, and the parameters and everyone's linear predictors at the lambdas that converged."""
        fit, fitted = self, 0
        path, predictors = np.empty((len(lambdas), len(self.latest))), np.empty((len(lambdas), len(problem.features)))
        for penalty in lambdas:
            if (following := fit._at(problem, penalty)) is None:
                break
            fit, predictors[fitted] = following
            path[fitted] = fit.latest
            fitted += 1
        return fit, path[:fitted], predictors[:fitted]

    def coefficients(self, problem: PenalisedProblem, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of the unpenalised columns and of the standardised features, for the fit on all patients."""
        count = self.training.unpenalised.shape[1]
        return parameters[:, :count], parameters[:, count:]

    def _at(self, problem: PenalisedProblem, penalty: float) -> tuple["LogisticLasso", np.ndarray] | None:
        training, latest = self.training, self.latest.copy()
        assert isinstance(training.likelihood, Logistic)
        count, tolerance = training.unpenalised.shape[1], _TOLERANCE if training.rows.all() else _FOLD_TOLERANCE
        # The sequential strong rule (Tibshirani et al. 2012). The largest score equals the lambda fitted last.
        candidates = (latest[count:] != 0) | (self.scores > 2 * penalty - self.scores.max())
        while True:
            design = np.hstack([training.unpenalised, training.scaled(problem, candidates)])
            used = np.concatenate([np.ones(count, bool), candidates])
            terms = np.ascontiguousarray(design[training.rows].T)
            latest[used], violation = _minimise(terms, training.likelihood, penalty, count, latest[used], tolerance)
            if not violation <= _LARGEST_VIOLATION:
                return None
            predictor = design @ latest[used]
            scores = training.scores(problem, predictor[training.rows])
            missed = ~candidates & (scores > penalty)
            if not missed.any():
                return LogisticLasso(training, latest, scores), predictor
            candidates |= missed


def _minimise(
    terms: np.ndarray, likelihood: Logistic, penalty: float, unpenalised: int, start: np.ndarray, tolerance: float
) -> tuple[np.ndarray, float]:
    """The coefficients of ``terms`` x patients, and their largest violation of an optimality condition."""
    labels, n_patients = likelihood.label.astype(np.float64), terms.shape[1]
    bounds = penalty * (np.arange(len(terms)) >= unpenalised)

    def judge(coefficients: np.ndarray) -> tuple[float, float]:
        point = likelihood.expand((coefficients @ terms)[None])
        scores = terms @ point.residuals[0] / n_patients
        violations = np.where(coefficients, abs(scores - np.sign(coefficients) * bounds), abs(scores) - bounds)
        return point.loss[0] / n_patients + bounds @ abs(coefficients), violations.max()

    coefficients, (objective, violation) = start, judge(start)
    for _ in range(_MOST_STEPS):
        if violation <= tolerance:
            break
        precision = (_STEP_PRECISION * violation) ** 2
        step = descend(terms, labels, penalty, precision, unpenalised, coefficients) - coefficients
        # With few patients in a class a full step can overshoot, and is then halved.
        while (trial := judge(coefficients + step))[0] > objective + 1e-14:
            step /= 2
        coefficients, (objective, violation) = coefficients + step, trial
    return coefficients, violation
