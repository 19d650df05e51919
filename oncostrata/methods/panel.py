"""A short panel: the few features that best reproduce a full model's feature score. The choice sees no outcome."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from oncostrata._support.parallel import SERIAL, one_blas_thread
from oncostrata.methods.learners import Learner
from oncostrata.methods.linear_fit import Features, GeneWeights, LinearFit
from oncostrata.methods.outcomes import Outcome

ASSAY_ERROR = 0.1
"""A panel will be measured again, by another assay. This is that assay's assumed error, as a share of each variance."""
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Panel(Learner):
    """The ``learner``'s model with at most ``size`` features. Its covariates' terms stay as they were."""

    learner: Learner
    size: int

    def prepared(self, features: np.ndarray, executor: Executor | None) -> Any:
        return self.learner.prepared(features, executor)

    def fit(self, features: Any, outcome: Outcome, *, seed: int, executor: Executor | None = SERIAL) -> LinearFit:
        full = self.learner.fit(features, outcome, seed=seed, executor=executor)
        with one_blas_thread(executor):
            return replace(full, genes=next(panels(full.genes, features, [self.size])))

    def learn(self, features: Any, outcome: Outcome, *, seed: int, executor: Executor | None) -> LinearFit:
        return self.fit(features, outcome, seed=seed, executor=executor)


def panels(full: GeneWeights, features: Features, sizes: Sequence[int]) -> Iterator[GeneWeights]:
    """One for each size, by least squares on the full score in these patients."""
    values = full.values(features)
    centred = values - values.mean(axis=0)
    score = centred @ full.coefficients
    chosen = forward_selection(centred, score, max(sizes))
    for size in sizes:
        if size >= len(full.positions):
            yield full
            continue
        weights = np.zeros(len(full.positions))
        weights[chosen[:size]] = _weights(centred[:, chosen[:size]], score)
        panel = GeneWeights.by_size(values, weights, full.limits)
        yield replace(panel, positions=full.positions[panel.positions])


def _weights(columns: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The allowance for error decides their proportions, and is not to shrink the score as a whole."""
    products = columns.T @ columns
    weights = np.linalg.solve(products + ASSAY_ERROR * np.diag(products.diagonal()), target @ columns)
    return weights * np.linalg.lstsq((columns @ weights)[:, None], target, rcond=None)[0]


def forward_selection(columns: np.ndarray, target: np.ndarray, most: int) -> list[int]:
    """Each next column is the one that, beside those before it, leaves the least expected sum of squares."""
    lengths = np.einsum("ij,ij->j", columns, columns)
    unexplained, products = np.where(lengths > 0, (1 + ASSAY_ERROR) * lengths, np.inf), target @ columns
    factor, chosen = np.empty((0, len(lengths))), list[int]()  # The rows of a Cholesky factor, one for each choice.
    while len(chosen) < min(most, len(lengths)):
        gains = products**2 / unexplained
        if gains.max() <= _NEGLIGIBLE * (target @ target):
            break
        chosen.append(best := int(gains.argmax()))
        row = (columns[:, best] @ columns - factor[:, best] @ factor) / np.sqrt(unexplained[best])
        factor = np.vstack([factor, row])
        products = products - row * products[best] / np.sqrt(unexplained[best])
        unexplained = unexplained - row**2
        unexplained[best] = np.inf
    return chosen
