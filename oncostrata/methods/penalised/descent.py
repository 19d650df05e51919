"""The lasso and the elastic net: coordinate descent on the candidates of the strong rule (Tibshirani et al. 2012)."""

from dataclasses import dataclass, replace

import numpy as np

from oncostrata.methods.early_stop import EARLY_STOP_RATIO
from oncostrata.methods.penalised.likelihoods import Expansion, Likelihood
from oncostrata.methods.penalised.problem import PenalisedProblem, TrainingSet

# The largest violation of an optimality condition. A fold's fit only scores a lambda, and needs fewer digits.
_TOLERANCE = 1e-8
_FOLD_TOLERANCE = 1e-6
# Coordinate descent crawls where the classes are nearly separated. A fit that runs out of steps is kept up to this.
_LARGEST_VIOLATION = 1e-5
_MOST_STEPS = 30
# A step need not be exact: about this share of the violation may be left for the next one.
_STEP_PRECISION = 0.02
_SMALLEST_WEIGHT = 1e-6


@dataclass(frozen=True)
class Lasso:
    """One fit on its way down the lambdas. Its parameters are the unpenalised coefficients, then the features'."""

    training: TrainingSet
    latest: np.ndarray
    scores: np.ndarray

    STOP = EARLY_STOP_RATIO
    LASSO_SHARE = 1.0

    @classmethod
    def start(cls, training: TrainingSet, problem: PenalisedProblem) -> "Lasso":
        unpenalised = training.without_features
        scores = training.scores(problem, training.unpenalised[training.rows] @ unpenalised)
        return cls(training, np.concatenate([unpenalised, np.zeros(len(scores))]), scores)

    def advance(self, problem: PenalisedProblem, lambdas: np.ndarray) -> tuple["Lasso", np.ndarray, np.ndarray]:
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

    def _at(self, problem: PenalisedProblem, penalty: float) -> tuple["Lasso", np.ndarray] | None:
        training, latest = self.training, self.latest.copy()
        bound = self.LASSO_SHARE * penalty
        count, tolerance = training.unpenalised.shape[1], _TOLERANCE if training.rows.all() else _FOLD_TOLERANCE
        # The sequential strong rule (Tibshirani et al. 2012). The largest score equals the lambda fitted last.
        candidates = (latest[count:] != 0) | (self.scores > 2 * bound - self.scores.max())
        while True:
            design = np.hstack([training.unpenalised, training.scaled(problem, candidates)])
            used = np.concatenate([np.ones(count, bool), candidates])
            terms = np.ascontiguousarray(design[training.rows].T)
            penalised = np.arange(len(terms)) >= count
            penalties = bound * penalised, (penalty - bound) * penalised
            latest[used], violation = _minimise(terms, training.likelihood, *penalties, latest[used], tolerance)
            if not violation <= _LARGEST_VIOLATION:
                return None
            predictor = design @ latest[used]
            scores = training.scores(problem, predictor[training.rows])
            missed = ~candidates & (scores > bound)
            if not missed.any():
                return replace(self, latest=latest, scores=scores), predictor
            candidates |= missed


class ElasticNet(Lasso):
    """Half the lasso's penalty and half ridge's, as glmnet's ``alpha = 0.5``."""

    LASSO_SHARE = 0.5


def _minimise(
    terms: np.ndarray,
    likelihood: Likelihood,
    bounds: np.ndarray,
    ridges: np.ndarray,
    start: np.ndarray,
    tolerance: float,
) -> tuple[np.ndarray, float]:
    """The coefficients of ``terms`` x patients, and their largest violation of an optimality condition."""
    n_patients = terms.shape[1]

    def judge(coefficients: np.ndarray) -> tuple[float, np.ndarray, Expansion]:
        with np.errstate(all="ignore"):  # A step that is far too long overflows.
            point = likelihood.expand((coefficients @ terms)[None])
            scores = terms @ point.residuals[0] / n_patients - ridges * coefficients
        violations = np.where(coefficients, abs(scores - np.sign(coefficients) * bounds), abs(scores) - bounds)
        objective = point.loss[0] / n_patients + bounds @ abs(coefficients) + ridges @ coefficients**2 / 2
        return objective if np.isfinite(scores).all() else np.inf, violations, point

    coefficients, (objective, violations, point) = start, judge(start)
    for _ in range(_MOST_STEPS):
        if violations.max() <= tolerance:
            break
        active, step = (coefficients != 0) | (violations > 0), np.zeros(len(terms))
        rows, precision = terms[active], (_STEP_PRECISION * violations.max()) ** 2
        weighted = point.hessian_times(rows) + _SMALLEST_WEIGHT * rows
        penalties = n_patients * bounds[active], n_patients * ridges[active]
        from oncostrata.methods.penalised.descent_kernels import descend

        step[active] = descend(rows, weighted, point.residuals[0], *penalties, precision, coefficients[active])
        step -= coefficients
        # With few patients in a class a full step can overshoot, and is then halved.
        while (trial := judge(coefficients + step))[0] > objective + 1e-14:
            step /= 2
        coefficients, (objective, violations, point) = coefficients + step, trial
    return coefficients, violations.max()
