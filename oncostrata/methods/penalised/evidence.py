"""A Gaussian prior for each block of columns, whose variances maximise the marginal likelihood (MacKay 1992).

Each round takes one Newton step towards the posterior mode, and then updates the variances by Laplace's approximation.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, lu_factor, lu_solve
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


class _NewtonStep(NamedTuple):
    parameters: np.ndarray
    freedoms: np.ndarray
    posterior: Callable[[], np.ndarray]
    """The variance of each patient's predictor."""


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

    def newton(self, point: Expansion, working: np.ndarray, variances: np.ndarray) -> _NewtonStep:
        precisions = 1 / variances[self._owners]
        hessian = point.hessian_times(self._columns) @ self._columns.T + np.diag(precisions)
        root = np.linalg.cholesky(hessian)
        inverse = dtrtri(root, lower=True)[0]
        freedoms = np.bincount(self._owners, 1 - (inverse**2).sum(axis=0) * precisions, self._blocks)
        parameters = cho_solve((root, True), self._columns @ working)
        return _NewtonStep(parameters, freedoms, lambda: ((inverse @ self._columns) ** 2).sum(axis=0))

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

    def newton(self, point: Expansion, working: np.ndarray, variances: np.ndarray) -> _NewtonStep:
        identity, prior = np.eye(self.size), np.tensordot(variances, self._kernels, 1)
        factors = lu_factor(identity + point.hessian_times(prior).T)
        shrunken = lu_solve(factors, point.hessian_times(identity))
        freedoms = variances * np.tensordot(self._kernels, shrunken, 2)
        return _NewtonStep(lu_solve(factors, working), freedoms, lambda: lu_solve(factors, prior, trans=1).diagonal())

    def coefficients(self, parameters: np.ndarray, variances: np.ndarray) -> list[np.ndarray]:
        return [variance * (parameters @ block) for variance, block in zip(variances, self._blocks, strict=True)]


def fit_by_evidence(free: np.ndarray, blocks: Sequence[np.ndarray], likelihood: Likelihood) -> EvidenceFit:
    """For standardised ``free`` terms, and centred ``blocks`` whose rows have a mean squared length of 1."""
    every = [free, *blocks]
    solver = _ByColumn(every) if sum(block.shape[1] for block in every) < len(free) else _ByPatient(every)
    variances, parameters = np.append(FREE_VARIANCE, np.full(len(blocks), PRIOR_VARIANCE)), np.zeros(solver.size)
    predictor, settled = np.zeros(len(free)), False
    for number in range(_MOST_ROUNDS + _MOST_STEPS):
        point = likelihood.expand(predictor[None])
        step = solver.newton(point, point.residuals[0] + point.hessian_times(predictor[None])[0], variances)
        parameters, gain = _downhill(solver, likelihood, variances, parameters, step.parameters)
        predictor = solver.predictor(parameters, variances)
        if settled and gain < _MODE_TOLERANCE * len(free):
            own = step.posterior().clip(0)
            error = float((own / (1 - own * point.weights[0]).clip(_LEAST_LEFT)).mean())
            return EvidenceFit(solver.coefficients(parameters, variances), variances[1:], step.freedoms[1:], error)
        if not settled:
            updated = (solver.squares(parameters, variances)[1:] + PRIOR_VARIANCE) / (step.freedoms[1:] + 1)
            settled = number >= _MOST_ROUNDS or np.abs(np.log(updated / variances[1:])).max(initial=0) < _TOLERANCE
            variances[1:] = updated
    raise refuse("The fit did not converge", "Drop any covariate that restates the outcome")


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
