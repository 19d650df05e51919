"""A simulated two-arm study with expression data and a planted treatment-benefit signature."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oncostrata._support.errors import refuse

__all__ = ["simulate_trial"]

MODULE_SIZE = 20
MIN_FEATURES = 10
_MODULE_CORRELATION = 0.6
_BACKGROUND_CORRELATION = 0.3
_BASE_HAZARD_PER_YEAR = 0.15
_FOLLOW_UP_YEARS = (3.0, 10.0)


@dataclass(frozen=True)
class Trial:
    matrix: pd.DataFrame
    """Features x samples, log2."""
    patients: pd.DataFrame
    """The coded clinical table, with the covariates ``age``, ``sex`` and ``stage``."""
    sheet: pd.DataFrame
    """The same patients as a user would keep them; write it with ``to_csv(index=False)``."""
    clinical_block: dict[str, Any]
    """The cohort file's ``clinical`` section for that sheet, saved as clinical.csv."""
    planted: tuple[str, ...]
    """The genes of the module that interacts with treatment."""
    benefits: pd.Series
    """By sample, the true log hazard ratio of control against treatment: positive where treatment helps."""


@dataclass(frozen=True)
class _Genes:
    names: pd.Index
    means: np.ndarray
    spreads: np.ndarray
    module: np.ndarray
    """Each gene's module: 0 interacts with treatment, 1 is prognostic, the rest only correlate."""
    loadings: np.ndarray


def simulate_trial(
    *,
    patients: int,
    features: int,
    seed: int,
    interaction: float = 2.0,
    observational: bool = False,
    prefix: str = "P",
    prognostic: float = 0.5,
    clinical_effect: float = 1.0,
    treatment_effect: float = 0.0,
    stage_interaction: float = 0.0,
    treated_share: float = 0.5,
) -> Trial:
    """Simulate exponential survival with 3 to 10 years of follow-up; about 60% of the patients have an event.

    Parameters
    ----------
    patients, features, seed : int
        The genes depend on ``features`` alone, so that two seeds give a training and a validation cohort.
    prognostic, interaction : float
        Log hazard ratios, as all effects are: per standard deviation of one 20-gene module, and the change in the
        treatment's effect per standard deviation of another.
    treatment_effect, stage_interaction, clinical_effect : float
        The treatment's mean effect, its change from stage I to II, and a factor on the effects of age and stage.
    observational, treated_share : bool, float
        In an observational cohort, younger patients and those of stage II are treated more often.
    prefix : str
        How the patients' ids start.

    Returns
    -------
    Trial
        The ``matrix`` (features x samples), the ``patients``, and the truth: ``planted`` and ``benefits``.

    Examples
    --------
    >>> simulate_trial(patients=50, features=100, seed=1).matrix.shape
    (100, 50)
    """
    if features < MIN_FEATURES or patients < 1:
        raise refuse(f"A simulated trial needs a patient and {MIN_FEATURES} features", "Ask for more")
    genes = _genes(features)
    rng = np.random.default_rng([seed, 2021])
    modules = rng.standard_normal((genes.module.max() + 1, patients))
    noise = np.sqrt(1 - genes.loadings**2)[:, None] * rng.standard_normal((features, patients))
    values = genes.means[:, None] + genes.spreads[:, None] * (genes.loadings[:, None] * modules[genes.module] + noise)

    age = rng.normal(62, 9, patients).clip(30, 88).round(1)
    male = rng.random(patients) < 0.6
    stage_two = rng.random(patients) < 0.45
    stage = stage_two - 0.45
    if observational:
        log_odds = np.log(treated_share / (1 - treated_share)) + 1.5 * stage - 0.05 * (age - 62)
        treated = rng.random(patients) < 1 / (1 + np.exp(-log_odds))
    else:
        treated = rng.permutation(patients) < round(treated_share * patients)

    effect = treatment_effect + interaction * modules[0] + stage_interaction * stage
    risk = prognostic * modules[1] + clinical_effect * (0.02 * (age - 62) + 0.6 * stage) + (treated - 0.5) * effect
    lifetime = rng.exponential(1 / (_BASE_HAZARD_PER_YEAR * np.exp(risk)))
    follow_up = rng.uniform(*_FOLLOW_UP_YEARS, patients)

    samples = [f"{prefix}{number:0{max(3, len(str(patients)))}d}" for number in range(1, patients + 1)]
    table = pd.DataFrame(
        {
            "sample": samples,
            "time_years": np.minimum(lifetime, follow_up).round(3).clip(0.001),
            "event": pd.array(lifetime <= follow_up, dtype="boolean"),
            "treated": pd.array(treated, dtype="boolean"),
            "age": age,
            "sex": pd.Categorical.from_codes(male.astype(int), ["female", "male"]),
            "stage": pd.Categorical.from_codes(stage_two.astype(int), ["I", "II"]),
        }
    )
    return Trial(
        matrix=pd.DataFrame(values, index=genes.names, columns=samples),
        patients=table,
        sheet=_sheet(table),
        clinical_block=_clinical_block(),
        planted=tuple(genes.names[genes.module == 0]),
        benefits=pd.Series(-effect, index=pd.Index(samples, name="sample"), name="benefit"),
    )


def _genes(features: int) -> _Genes:
    rng = np.random.default_rng(features)
    controls = min(12, max(1, features // 50))
    names = [f"{200000 + number}_at" for number in range(features - controls)]
    size = min(MODULE_SIZE, len(names) // 3)
    module = np.concatenate([rng.permutation(len(names)) // size, np.full(controls, 2)])
    causal = module < 2
    loadings = np.sqrt(np.where(causal, _MODULE_CORRELATION, _BACKGROUND_CORRELATION))
    loadings *= rng.choice([-1, 1], features)
    loadings[-controls:] = 0
    # The causal genes vary enough to pass a variance filter, as regulated genes do.
    spreads = np.where(causal, rng.uniform(0.55, 0.8, features), rng.uniform(0.2, 0.7, features))
    means = np.where(causal, rng.uniform(7, 10, features), 5 + 6.5 * rng.beta(1.6, 2.2, features))
    names += [f"AFFX-Control{number + 1}_at" for number in range(controls)]
    return _Genes(pd.Index(names, name="feature"), means, spreads, module, loadings)


def _sheet(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Patient": table["sample"],
            "Arm": np.where(table["treated"], "Chemotherapy", "Observation"),
            "OS Time": table["time_years"],
            "OS Status": np.where(table["event"], "Dead", "Alive"),
            "Age": table["age"],
            "Sex": table["sex"].astype(str).str.capitalize(),
            "Stage": table["stage"].astype(str),
        }
    )


def _clinical_block() -> dict[str, Any]:
    return {
        "file": "clinical.csv",
        "sample": "Patient",
        "time": {"column": "OS Time", "unit": "years"},
        "event": {"column": "OS Status", "event": ["Dead"], "censored": ["Alive"]},
        "treatment": {"column": "Arm", "treated": ["Chemotherapy"], "control": ["Observation"]},
        "covariates": {
            "age": {"column": "Age"},
            "sex": {"column": "Sex", "levels": {"female": ["Female"], "male": ["Male"]}},
            "stage": {"column": "Stage", "levels": {"I": ["I"], "II": ["II"]}},
        },
    }
