"""The classifier's effect: the log odds ratio of the label per standard deviation of the model's log odds."""

import pandas as pd
from scipy.special import logit

from oncostrata.analyses.base import Locked
from oncostrata.analyses.two_stage.locked import unlock
from oncostrata.evaluation.linear import held_out_effect
from oncostrata.methods.effect import Effect
from oncostrata.methods.outcomes import Labels

# A probability can round to exactly 0 or 1.
_LEAST_PROBABILITY = 1e-15


def locked_effect(
    model: Locked, patients: pd.DataFrame, training_scores: pd.DataFrame, outcome: Labels, alpha: float
) -> Effect:
    """Per training standard deviation, so that validators share a unit. Both tables have a column for each score."""
    stages = unlock(model)[1]
    new, seen = (stages.log_odds(table[model["scores"]].to_numpy(float)) for table in (patients, training_scores))
    return outcome.effect(new / (seen.std() or 1), alpha=alpha)


def refitted_effect(held_out: pd.DataFrame, outcome: Labels) -> Effect:
    """From each patient's ``label``, ``fold`` and held-out ``probability``.

    Holding a patient out moves the prevalence away from their class, so the log odds are taken from each fold's own.
    """
    labels = held_out["label"].astype(float)
    folds = labels.groupby(held_out["fold"])
    prevalence = (labels.sum() - folds.transform("sum")) / (len(labels) - folds.transform("size"))
    probability = held_out["probability"].clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    # Rounded, so that a fold without genes gives exactly zero.
    log_odds = (logit(probability) - logit(prevalence)).to_numpy().round(9)
    return held_out_effect([outcome.effect(log_odds / (log_odds.std() or 1))])
