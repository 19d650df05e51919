"""Moves the fit on all patients and the folds' fits down the lambdas together."""

from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np

from oncostrata._support.errors import refuse
from oncostrata._support.parallel import stream
from oncostrata.methods.penalised.descent import Lasso
from oncostrata.methods.penalised.likelihoods import Likelihood
from oncostrata.methods.penalised.problem import PenalisedProblem, TrainingSet, fit_unpenalised, standardise
from oncostrata.methods.penalised.ridge import Ridge

N_LAMBDAS = 100
# If no feature's score is larger, the features are constant or add nothing to the covariates.
_NEGLIGIBLE_SCORE = 1e-7

Fit = Ridge | Lasso


def smallest_lambda_ratio(n_patients: int, n_columns: int) -> float:
    """Where glmnet's automatic grid ends, as a share of where it starts."""
    return 0.01 if n_patients < n_columns else 1e-4


class PenalisedSolver:
    """The path so far: ``fitted`` lambdas of ``grid``, and each fold's held-out ``deviances`` at them."""

    def __init__(
        self,
        method: type[Fit],
        features: np.ndarray,
        clinical: np.ndarray,
        likelihood: Likelihood,
        order: np.ndarray,
        held_out: Sequence[np.ndarray],
        lambdas: np.ndarray | None,
        executor: Executor | None,
    ) -> None:
        """``order`` lists the patients as ``likelihood`` has them; ``held_out`` marks each fold's, in that order."""
        self._features, self._clinical = standardise(features, order), standardise(clinical, order)
        varies = self._features.inverse_spreads > 0
        self._problem = problem = PenalisedProblem(self._features.values, self._clinical.values, likelihood, varies)
        self._executor, self._method = executor, method
        n_columns = features.shape[1] + clinical.shape[1]
        # glmnet rescales the penalty factors to sum to the number of columns.
        self._factor = n_columns / features.shape[1]

        everyone = np.ones(len(order), bool)
        training = TrainingSet.of(problem, everyone)
        score = training.scores(problem, training.unpenalised @ training.without_features).max()
        if score <= _NEGLIGIBLE_SCORE:
            problem.features[:], varies[:] = 0, False
            automatic = np.zeros(1)
        else:
            if issubclass(method, Lasso):
                score /= method.LASSO_SHARE
            else:
                # glmnet starts at 1,000 times the largest score, which for ridge it takes without the covariates.
                mean = fit_unpenalised(np.ones((len(order), 1)), likelihood)[0]
                unadjusted = training.scores(problem, np.repeat(mean, len(order))).max()
                score = 1000 * (unadjusted if unadjusted > _NEGLIGIBLE_SCORE else score)
            ratios = np.geomspace(1, smallest_lambda_ratio(len(order), n_columns), N_LAMBDAS)
            automatic = score / self._factor * ratios
        self.grid = automatic if lambdas is None else lambdas

        tasks = [(method, rows) for rows in (everyone, *(~fold for fold in held_out))]
        self._fits = list(stream(start_fit, tasks, problem, executor=executor))
        self._parameters = np.empty((0, len(self._fits[0].latest)))
        self.deviances = np.empty((0, len(held_out)))
        self.converged = True

    @property
    def fitted(self) -> int:
        return len(self._parameters)

    def advance(self, end: int) -> None:
        """Fit the lambdas before ``end``. If one does not converge, keep those before it and clear ``converged``."""
        tasks = [(fit, self._factor * self.grid[self.fitted : end]) for fit in self._fits]
        fits, results = zip(*stream(advance_fit, tasks, self._problem, executor=self._executor), strict=True)
        self._fits, count = list(fits), min(map(len, results))
        self._parameters = np.vstack([self._parameters, results[0][:count]])
        deviances = np.reshape([fold[:count] for fold in results[1:]], (len(fits) - 1, count))
        self.deviances = np.vstack([self.deviances, deviances.T])
        self.converged = self.fitted == end
        if not self.fitted:
            raise refuse(f"The fit did not converge at the largest of the lambdas, {self.grid[0]:.4g}", "Start higher")

    def advance_past_minimum(self) -> None:
        """Fit until lambda is well below the one with the least held-out deviance so far."""
        best = 0
        while self.converged:
            end = min(len(self.grid), int(np.count_nonzero(self.grid >= self._method.STOP * self.grid[best])) + 1)
            if end <= self.fitted:
                return
            self.advance(end)
            best = int(self.deviances.sum(axis=1).argmin())

    def coefficients(self, lambdas: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Intercepts, and the covariates' and features' coefficients on their own scales, at some fitted lambdas."""
        fit = self._fits[0]
        unpenalised, features = fit.coefficients(self._problem, self._parameters[lambdas])
        features = features * self._features.inverse_spreads
        clinical = unpenalised[:, 1:] @ fit.training.rotation.T * self._clinical.inverse_spreads
        intercepts = unpenalised[:, 0] - features @ self._features.means - clinical @ self._clinical.means
        return intercepts if self._problem.likelihood.has_intercept else np.zeros(len(features)), clinical, features


def start_fit(task: tuple[type[Fit], np.ndarray], problem: PenalisedProblem) -> Fit:
    method, rows = task
    return method.start(TrainingSet.of(problem, rows), problem)


def advance_fit(task: tuple[Fit, np.ndarray], problem: PenalisedProblem) -> tuple[Fit, np.ndarray]:
    """A fit's next state, with its parameters if it is on all patients, and otherwise its held-out deviances."""
    fit, lambdas = task
    following, parameters, predictors = fit.advance(problem, lambdas)
    rows = fit.training.rows
    return following, parameters if rows.all() else problem.likelihood.held_out_deviance(predictors, rows)
