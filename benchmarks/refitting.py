"""The two-stage classifier's held-out probabilities alone, without the comparators that a run adds to them."""

from concurrent.futures import Executor

import numpy as np

from oncostrata.analyses.two_stage.resampling import Refitting, Resampling
from oncostrata.evaluation.nested import cross_validate
from oncostrata.methods.folds import in_patient_order


def refitted_probability(training: Resampling, *, executor: Executor | None = None) -> np.ndarray:
    """Each patient's probability from a model for which every step, gene selection too, was refitted without them."""
    scheme, rng = Refitting.of(training), np.random.default_rng(training.seed)
    folds, results = cross_validate(scheme, training.values, training.labels, rng, executor=executor)
    return in_patient_order([fold.held_out for fold in folds], results)
