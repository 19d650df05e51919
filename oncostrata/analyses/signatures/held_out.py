"""Held-out scores of a given signature, for the measures that depend on its fitted slope and covariates."""

from dataclasses import replace

import numpy as np
import pandas as pd

from oncostrata._support.parallel import SERIAL
from oncostrata.evaluation.linear import HeldOut, LinearScheme, Y
from oncostrata.methods.given_signature import GivenSignature


def held_out_signature(
    scheme: LinearScheme[Y], signature: GivenSignature, matrix: pd.DataFrame, outcome: Y, *, seed: int
) -> HeldOut:
    """No fold changes g, so the feature score and its effect are those of the entire cohort in every draw."""
    values = signature.values(matrix)
    held_out, score = scheme.held_out(values, outcome, seed=seed, executor=SERIAL), signature.score(values)
    effect, draws = scheme.learner.effect(score, outcome), scheme.draws
    return replace(
        held_out, feature_score=np.tile(score, (draws, 1)), z=np.full(draws, effect.z), effects=(effect,) * draws
    )
