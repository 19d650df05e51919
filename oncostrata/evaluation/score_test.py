"""The score test: do the features add anything to the covariates? It refits nothing."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from oncostrata._support.errors import refuse
from oncostrata._support.parallel import one_blas_thread, stream
from oncostrata.methods.coexpression.components import principal_components
from oncostrata.methods.coexpression.dictionary import Dictionary, blocks, build_dictionary
from oncostrata.methods.contributions import Adjustment, Contributions

__all__ = ["score_test"]

DRAWS = 999
FURTHER_ROUNDS = 9
"""Of as many draws again, where the first leave it to the seed on which side of 0.05 the p-value falls."""
_TOO_CLOSE = (0.035, 0.065)
# The two alternatives, each about as strong as can just be found among thousands of genes: the true z of the one
# column that carries the signal, and the sum of the true z^2 over the components if every gene carries a little.
_SPARSE_Z = 4.0
_DIFFUSE_SQUARES = 30.0
_DIFFUSE_PRIOR = 1 / 3
# With few events many draws equal the observed value but for single precision's rounding.
_ROUNDING = 1e-4


@dataclass(frozen=True)
class ScoreTest:
    statistic: float
    """The log Bayes factor of a signal, in one dictionary column or spread over all genes, against none."""
    p: float
    """After `FURTHER_ROUNDS`, the upper end of its 95% Monte Carlo interval."""
    draws: np.ndarray
    """The statistic in each draw under the null hypothesis."""
    z: np.ndarray
    """For each feature; positive where a higher value goes with a higher hazard, odds or hazard ratio of treatment."""
    family_wise_p: np.ndarray
    """For each feature, two-sided: how often the largest |z| of any feature in a draw reaches its own."""
    refined: bool = False
    """Whether further rounds were drawn."""


@dataclass(frozen=True)
class _Block:
    """Each array but ``z`` has the observed value first, then one for each draw."""

    z: np.ndarray
    evidence: np.ndarray
    largest: np.ndarray


def score_test(
    features: np.ndarray | Dictionary,
    contributions: Contributions,
    *,
    seed: int,
    draws: int = DRAWS,
    executor: Executor | None = None,
) -> ScoreTest:
    """Test whether the features add anything to the covariates.

    Parameters
    ----------
    features : array of patients x genes, or its Dictionary
    contributions : Contributions
        From ``outcome.contributions()`` or, for benefit, from `feature_contributions`.
    seed, draws : int
        Of the draws under the null hypothesis.
    executor : Executor, optional
        Shares out the work.

    Returns
    -------
    ScoreTest
        ``p``, and each feature's ``z`` and ``family_wise_p``. Without features or events, p is 1.

    Examples
    --------
    >>> from oncostrata.methods.outcomes import Labels
    >>> X = np.random.default_rng(0).normal(size=(60, 5))
    >>> outcome = Labels(X[:, 0] + X[:, 1] > 0, np.empty((60, 0)))
    >>> score_test(X, outcome.contributions(), seed=0).p < 0.05
    True
    """
    if draws < 1:
        raise refuse(f"The score test was asked for {draws} draws", "Give 1 or more")
    dictionary = build_dictionary(features, executor=executor)
    if not dictionary.genes:
        return ScoreTest(0.0, 1.0, np.zeros(draws), np.empty(0), np.empty(0))
    genes, rng = blocks(dictionary.genes), draws_generator(seed)
    others = [slice(block.start + dictionary.genes, block.stop + dictionary.genes) for block in genes]

    def one_round() -> tuple[np.ndarray, list[_Block]]:
        """The observed statistic followed by the draws', and the genes' own blocks."""
        residuals = null_residuals(adjustment, contributions, draws, rng)
        shared = (dictionary, adjustment, residuals.astype(np.float32))
        results = list(stream(_score_block, genes + others, *shared, executor=executor))
        sparse = np.logaddexp.reduce([result.evidence for result in results]) - np.log(dictionary.size)
        return _combined(sparse, _diffuse_evidence(components, adjustment, residuals)), results[: len(genes)]

    with one_blas_thread(executor):
        adjustment = Adjustment.of(contributions)
        components = principal_components(dictionary, adjustment)
        statistics, results = one_round()
        observed, p = float(statistics[0]), float(p_values(statistics[0], statistics[1:]))
        if refined := draws >= DRAWS and _TOO_CLOSE[0] < p < _TOO_CLOSE[1]:
            every = np.concatenate([statistics[1:], *(one_round()[0][1:] for _ in range(FURTHER_ROUNDS))])
            reached = np.count_nonzero(every >= observed - _ROUNDING)
            p = float(betaincinv(reached + 1, len(every) - reached, 0.975))
    z = np.concatenate([result.z for result in results])
    largest = np.max([result.largest for result in results], axis=0)
    return ScoreTest(observed, p, statistics[1:], z, p_values(np.abs(z), largest[1:]), refined)


def draws_generator(seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, 4])


def null_residuals(
    adjustment: Adjustment, contributions: Contributions, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """A row of the observed residuals, and then one for each draw of their signs."""
    signs = contributions.design.signs(draws, rng)
    # The observed residuals have had the covariates fitted to them, so each draw must too.
    return adjustment.of_residuals(np.vstack([adjustment.residuals, signs * adjustment.residuals]))


def batched_statistic(
    dictionary: Dictionary, adjustment: Adjustment, counts: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """The statistic as a function of studies x residuals, for simulated studies that share their features.

    Each gene stands for ``counts`` of them, if the dictionary was built on a sample.
    """
    components, counts = principal_components(dictionary, adjustment), np.tile(counts, 2)
    alike = [np.flatnonzero(counts == count) for count in np.unique(counts)]
    parts = [columns[block] for columns in alike for block in blocks(len(columns))]

    def statistic(residuals: np.ndarray) -> np.ndarray:
        residuals = adjustment.of_residuals(residuals)
        shared = (dictionary, adjustment, residuals.astype(np.float32))
        evidence = [_score_block(part, *shared).evidence + np.log(counts[part[0]] / counts.sum()) for part in parts]
        return _combined(np.logaddexp.reduce(evidence), _diffuse_evidence(components, adjustment, residuals))

    return statistic


def _combined(sparse: np.ndarray, diffuse: np.ndarray) -> np.ndarray:
    return np.logaddexp(sparse + np.log1p(-_DIFFUSE_PRIOR), diffuse + np.log(_DIFFUSE_PRIOR))


def _score_block(
    block: slice | np.ndarray, dictionary: Dictionary, adjustment: Adjustment, residuals: np.ndarray
) -> _Block:
    z = adjustment.z(residuals, dictionary.columns(block))
    sizes = np.abs(z)
    largest = sizes.max(axis=1).astype(float)
    sizes -= largest[:, None].astype(sizes.dtype)
    sizes *= _SPARSE_Z
    # A column's likelihood ratio is exp(4 |z| - 8) / 2: the other sign's half is too small to count.
    sums = np.exp(sizes, out=sizes).sum(axis=1).astype(float)
    return _Block(z[0].astype(float), np.log(sums / 2) + _SPARSE_Z * largest - _SPARSE_Z**2 / 2, largest)


def _diffuse_evidence(
    principal: tuple[np.ndarray, np.ndarray], adjustment: Adjustment, residuals: np.ndarray
) -> np.ndarray:
    """The log Bayes factor of ridge regression's prior, which expects more signal in the larger components."""
    components, shares = principal
    prior = _DIFFUSE_SQUARES * shares
    return (adjustment.z(residuals, components) ** 2 * prior / (1 + prior) - np.log1p(prior)).sum(axis=1) / 2


def p_values(observed: np.ndarray, draws: np.ndarray) -> np.ndarray:
    reached = len(draws) - np.searchsorted(np.sort(draws), observed - _ROUNDING)
    return (reached + 1) / (len(draws) + 1)
