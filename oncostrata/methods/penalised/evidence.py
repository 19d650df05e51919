"""A Gaussian prior for each block of columns, whose variances maximise the marginal likelihood (MacKay 1992).

Each round takes one Newton step towards the posterior mode, and one towards the variances that are best by Laplace's
approximation. MacKay's own updates have the same fixed point, but need ten times as many rounds to come near it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import lu_factor, lu_solve
from scipy.linalg.lapack import dtrtri

from oncostrata._support.errors import refuse
from oncostrata.methods.penalised.likelihoods import Expansion, Likelihood

PRIOR_VARIANCE = 0.1
"""Each variance starts here, and is pulled here with the weight of one degree of freedom."""
FREE_VARIANCE = 1e4
"""That of a standardised term without a penalty. It keeps finite one that separates the outcomes."""
_LEAST_LEFT = 0.2
"""The Cox weights are a little too high, so a patient's own share of the information on them could exceed all."""
_TOLERANCE = 1e-3
_MODE_TOLERANCE = 1e-9
_NEAR_THE_MODE = 1e-3
_LEAST_CURVATURE = 0.1
_LONGEST_STEP = 1.0
"""In the logarithm of a variance."""
_COLUMNS_AT_ONCE = 128
_MOST_ROUNDS, _MOST_STEPS, _MOST_HALVINGS = 200, 100, 40


@dataclass(frozen=True)
class EvidenceFit:
    """Each field has an entry for each block; ``coefficients`` has the free terms' first."""

    coefficients: list[np.ndarray]
    variances: np.ndarray
    freedoms: np.ndarray
    """The effective number of parameters."""
    error_variance: float
    """The posterior variance of a new patient's predictor, as the mean over these patients, each left out."""


class _Posterior(NamedTuple):
    """The normal approximation at one predictor and one set of variances."""

    parameters: Callable[[np.ndarray], np.ndarray]
    """From the working response."""
    freedoms: np.ndarray
    information: Callable[[np.ndarray], np.ndarray]
    """From the parameters: twice the average information on the variances' logarithms (Gilmour et al. 1995)."""
    variances: Callable[[], np.ndarray]
    """Of each patient's predictor."""


class _ByColumn:
    """The parameters are the coefficients. It suits more patients than columns."""

    def __init__(self, blocks: Sequence[np.ndarray]) -> None:
        self._columns = np.vstack([block.T for block in blocks])
        self._owners = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
        self._blocks, self.size = len(blocks), len(self._columns)

    def predictor(self, parameters: np.ndarray, variances: np.ndarray) -> np.ndarray:
        return parameters @ self._columns

    def squares(self, parameters: np.ndarray, variances: np.ndarray) -> np.ndarray:
        """The sum of each block's squared coefficients."""
        return np.bincount(self._owners, parameters**2, self._blocks)

    def posterior(self, point: Expansion, variances: np.ndarray) -> _Posterior:
        precisions, columns = 1 / variances[self._owners], self._columns
        hessian = np.diag(precisions)
        # The lower triangle is enough.
        for start in range(0, self.size, _COLUMNS_AT_ONCE):
            some = slice(start, start + _COLUMNS_AT_ONCE)
            hessian[some, : some.stop] += point.hessian_times(columns[some]) @ columns[: some.stop].T
        inverse = dtrtri(np.linalg.cholesky(hessian).T, overwrite_c=True)[0].T
        freedoms = np.bincount(self._owners, 1 - np.einsum("ij,ij->j", inverse, inverse) * precisions, self._blocks)

        def information(parameters: np.ndarray) -> np.ndarray:
            pulls = (parameters * precisions * (self._owners == np.arange(self._blocks)[:, None])) @ inverse.T
            return np.diag(self.squares(parameters, variances) / variances) - pulls @ pulls.T

        return _Posterior(
            lambda working: inverse @ (columns @ working) @ inverse,
            freedoms,
            information,
            lambda: np.linalg.norm(inverse @ columns, axis=0) ** 2,
        )

    def coefficients(self, parameters: np.ndarray, variances: np.ndarray) -> list[np.ndarray]:
        return [parameters[self._owners == block] for block in range(self._blocks)]


class _ByPatient:
    """The parameters are a, and the predictor is K a, where K is the sum of variance x X X' over the blocks."""

    def __init__(self, blocks: Sequence[np.ndarray]) -> None:
        self._blocks, self.size = blocks, len(blocks[0])
        self._kernels = np.stack([block @ block.T for block in blocks])

    def predictor(self, parameters: np.ndarray, variances: np.ndarray) -> np.ndarray:
        return variances @ (self._kernels @ parameters)

    def squares(self, parameters: np.ndarray, variances: np.ndarray) -> np.ndarray:
        return variances**2 * (self._kernels @ parameters @ parameters)

    def posterior(self, point: Expansion, variances: np.ndarray) -> _Posterior:
        identity, prior = np.eye(self.size), np.tensordot(variances, self._kernels, 1)
        factors = lu_factor(identity + point.hessian_times(prior).T)
        shrunken = lu_solve(factors, point.hessian_times(identity))

        def information(parameters: np.ndarray) -> np.ndarray:
            parts = variances[:, None] * (self._kernels @ parameters)
            return parts @ shrunken @ parts.T

        return _Posterior(
            partial(lu_solve, factors),
            variances * np.tensordot(self._kernels, shrunken, 2),
            information,
            lambda: lu_solve(factors, prior, trans=1).diagonal(),
        )

    def coefficients(self, parameters: np.ndarray, variances: np.ndarray) -> list[np.ndarray]:
        return [variance * (parameters @ block) for variance, block in zip(variances, self._blocks, strict=True)]


def fit_by_evidence(free: np.ndarray, blocks: Sequence[np.ndarray], likelihood: Likelihood) -> EvidenceFit:
    """For standardised ``free`` terms, and centred ``blocks`` whose rows have a mean squared length of 1."""
    every = [free, *blocks]
    solver = _ByColumn(every) if sum(block.shape[1] for block in every) < len(free) else _ByPatient(every)
    variances, parameters = np.append(FREE_VARIANCE, np.full(len(blocks), PRIOR_VARIANCE)), np.zeros(solver.size)
    predictor, search, settled, gain = np.zeros(len(free)), _VarianceSearch(len(blocks)), False, np.inf
    for number in range(_MOST_ROUNDS + _MOST_STEPS):
        point = likelihood.expand(predictor[None])
        # Near the mode the curvature hardly changes, and it is what a round costs.
        if not settled or gain > _NEAR_THE_MODE:
            curved, posterior = point, solver.posterior(point, variances)
        target = posterior.parameters(point.residuals[0] + curved.hessian_times(predictor[None])[0])
        parameters, gain = _downhill(solver, likelihood, variances, parameters, target)
        predictor = solver.predictor(parameters, variances)
        if settled and gain < _MODE_TOLERANCE * len(free):
            own = posterior.variances().clip(0)
            error = float((own / (1 - own * curved.weights[0]).clip(_LEAST_LEFT)).mean())
            return EvidenceFit(solver.coefficients(parameters, variances), variances[1:], posterior.freedoms[1:], error)
        if not settled:
            squares, information = solver.squares(parameters, variances), posterior.information(parameters)
            step = search.step(variances[1:], squares[1:], posterior.freedoms[1:], information[1:, 1:])
            settled = number >= _MOST_ROUNDS or (np.abs(step).max(initial=0) < _TOLERANCE and gain < _NEAR_THE_MODE)
            if not settled:
                variances = variances * np.exp(np.append(0, step))
    raise refuse("The fit did not converge", "Drop any covariate that restates the outcome")


class _VarianceSearch:
    """Newton's steps in the variances' logarithms, corrected by what the last step showed of each slope."""

    def __init__(self, blocks: int) -> None:
        self._gradient, self._step, self._stiffness = np.zeros(blocks), np.zeros(blocks), np.ones(blocks)

    def step(
        self, variances: np.ndarray, squares: np.ndarray, freedoms: np.ndarray, information: np.ndarray
    ) -> np.ndarray:
        gradient = (squares + PRIOR_VARIANCE) / variances - (freedoms + 1)
        curvature = information + np.diag(PRIOR_VARIANCE / variances + _LEAST_CURVATURE)
        expected = curvature @ self._step
        known = np.abs(self._step) > max(0.3 * np.abs(self._step).max(initial=0), _TOLERANCE)
        found = (self._gradient - gradient)[known] / np.where(expected == 0, np.inf, expected)[known]
        self._stiffness[known] = found.clip(self._stiffness[known] / 2, self._stiffness[known] * 4).clip(0.25)
        step = np.linalg.solve(curvature, gradient / self._stiffness)
        self._gradient, self._step = gradient, step.clip(-_LONGEST_STEP, _LONGEST_STEP)
        return self._step


def _downhill(
    solver: _ByColumn | _ByPatient, likelihood: Likelihood, variances: np.ndarray, start: np.ndarray, end: np.ndarray
) -> tuple[np.ndarray, float]:
    """The step to ``end``, halved until it lowers the penalised loss; and by how much it does."""

    def objective(parameters: np.ndarray) -> float:
        with np.errstate(all="ignore"):  # A step that is far too long overflows.
            point = likelihood.expand(solver.predictor(parameters, variances)[None])
        penalty = (solver.squares(parameters, variances) / variances).sum() / 2
        return float(point.loss[0] + penalty) if np.isfinite(point.residuals).all() else np.inf

    before = objective(start)
    for _ in range(_MOST_HALVINGS):
        if (after := objective(end)) <= before:
            return end, before - after
        end = (start + end) / 2
    return start, 0.0
