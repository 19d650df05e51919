"""An outcome as the penalised solvers take it."""

import numpy as np

from oncostrata.methods.design import Design, in_mixed_group, indicators
from oncostrata.methods.outcomes import Labels, Survival
from oncostrata.methods.penalised.likelihoods import Cox, Likelihood, Logistic


def batches_as_terms(
    features: np.ndarray, outcome: Survival | Labels
) -> tuple[np.ndarray, Survival | Labels, np.ndarray | slice]:
    """For a label, each batch's intercept is an unpenalised term. A batch of one class says nothing, so its rows go."""
    if isinstance(outcome, Survival) or (batches := outcome.design.batches) is None:
        return features, outcome, slice(None)
    rows = in_mixed_group(outcome.label, batches)
    terms = np.hstack([outcome.clinical[rows], indicators(batches[rows])])
    return features[rows], Labels(outcome.label[rows], Design(terms)), rows


def likelihood_of(outcome: Survival | Labels) -> tuple[Likelihood, np.ndarray]:
    """With the order in which it has the patients."""
    if isinstance(outcome, Labels):
        return Logistic(outcome.label.astype(bool)), np.arange(len(outcome))
    time, batches = outcome.time.astype(np.float64), outcome.design.batch_numbers
    order = np.lexsort((-time, batches))
    entry = None if outcome.design.entry is None else outcome.design.entry[order]
    return Cox(time[order], outcome.event[order].astype(bool), batches[order], entry), order
