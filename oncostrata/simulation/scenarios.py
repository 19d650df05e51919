"""Simulated studies with covariates, prognostic genes and confounding, for measuring false positives and power."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from oncostrata.methods.contributions import standardise
from oncostrata.methods.outcomes import Benefit, Survival
from oncostrata.simulation.planted import OtherEffects, Planted, Planting, draw_signal, plant
from oncostrata.simulation.trial import simulate_trial

__all__ = ["Planting", "Scenario", "draw_study"]


@dataclass(frozen=True)
class Scenario:
    """A kind of simulated study. The covariates are age, sex and stage.

    Parameters
    ----------
    planting : Planting
    patients, features : int
        The features are simulated only if no matrix is given.
    prognostic, clinical_effect, treatment_effect, stage_interaction, observational
        As for `simulate_trial`. ``prognostic`` is for benefit alone: the main effect of another signal.
    mirrored : float
        The effect of a fourth covariate, which is half the variance of a third of the genes.

    Examples
    --------
    >>> no_benefit = Scenario(Planting("benefit", effect=0), observational=True)
    """

    planting: Planting
    patients: int = 133
    features: int = 2000
    prognostic: float = 0.5
    clinical_effect: float = 1.0
    treatment_effect: float = 0.0
    stage_interaction: float = 0.0
    observational: bool = False
    mirrored: float = 0.0


def draw_study(scenario: Scenario, seed: int, matrix: np.ndarray | None = None) -> tuple[np.ndarray, Planted]:
    """One simulated study of a scenario.

    Parameters
    ----------
    scenario, seed : Scenario, int
    matrix : array of patients x features, optional
        Real values, from whose rows the patients are drawn without repeats.

    Returns
    -------
    array of patients x features, Planted
        The latter has the ``outcome`` and the true ``signal``.

    Examples
    --------
    >>> features, planted = draw_study(Scenario(Planting("survival", effect=0.5), features=100), seed=0)
    >>> features.shape, len(planted.outcome)
    ((133, 100), 133)
    """
    planting, rng = scenario.planting, np.random.default_rng([seed, 11])
    trial = simulate_trial(
        patients=scenario.patients,
        features=scenario.features,
        seed=seed,
        interaction=planting.effect,
        observational=scenario.observational,
        prognostic=scenario.prognostic,
        clinical_effect=scenario.clinical_effect,
        treatment_effect=scenario.treatment_effect,
        stage_interaction=scenario.stage_interaction,
        treated_share=planting.treated_share,
    )
    table = trial.patients
    clinical = np.column_stack([table["age"], table["sex"] == "male", table["stage"] == "II"]).astype(float)
    if matrix is not None:
        features = matrix[rng.choice(len(matrix), scenario.patients, replace=False)]
    else:
        features = trial.matrix.to_numpy().T
        if planting.endpoint == "benefit":
            # The trial's own outcomes follow its hidden modules, which the genes measure with error.
            survival = Survival(table["time_years"].to_numpy(), table["event"].to_numpy(dtype=bool), clinical)
            patients = Benefit(survival, table["treated"].to_numpy(dtype=bool), scenario.observational)
            return features, Planted(patients, standardise(-trial.benefits.to_numpy()[None])[0][0])

    age, stage = clinical[:, 0] - 62, clinical[:, 2] - 0.45
    risk = scenario.clinical_effect * (0.02 * age + 0.6 * stage)
    if planting.endpoint == "benefit":
        risk += scenario.prognostic * draw_signal(features, rng)
    if scenario.mirrored:
        covariate = rng.standard_normal(scenario.patients)
        features = features + np.outer(covariate, features.std(axis=0) * (rng.random(features.shape[1]) < 1 / 3))
        clinical, risk = np.column_stack([clinical, covariate]), risk + scenario.mirrored * covariate
    background = OtherEffects(
        clinical,
        risk,
        scenario.treatment_effect + scenario.stage_interaction * stage,
        expit(1.5 * stage - 0.05 * age) if scenario.observational else None,
    )
    return features, plant(features, planting, rng, background)
