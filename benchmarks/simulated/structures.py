"""Simulated cohorts in which noise could pass for a biomarker through the cohort's structure."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import expit

Structure = Literal["plain", "centres", "curved age", "three biopsies", "missing covariate"]

FEATURES = 60
_FOLLOWING = 20
"""How many features follow a covariate."""
_MODULE = slice(-10, None)


@dataclass(frozen=True)
class StructuredCohort:
    matrix: pd.DataFrame
    """Features x samples."""
    patients: pd.DataFrame
    """The clinical table, with survival, an arm, a label, and any ``batch``, ``patient`` or covariate."""
    covariates: tuple[str, ...]


def structured_cohort(
    structure: Structure, seed: int, *, samples: int = 200, effect: float = 0.0, centres: int = 4
) -> StructuredCohort:
    """The structure moves risk, the label and the benefit of treatment alike, and some features with them.

    Beyond it the features are noise, unless a module of them has an ``effect`` per standard deviation on all three.
    The structure acts on the features in the same way for every seed, so a model can learn it and meet it again.
    """
    rng, shared = np.random.default_rng([seed, 40]), np.random.default_rng(41)
    people = samples // 4 if structure == "three biopsies" else samples
    values, risk, columns = rng.standard_normal((people, FEATURES)), np.zeros(people), {}
    activity = rng.standard_normal(people)
    values[:, _MODULE] = 0.6 * values[:, _MODULE] + 0.8 * activity[:, None]
    if structure == "centres":
        centre = rng.permutation(people) % centres
        values += 0.7 * shared.standard_normal((centres, FEATURES))[centre]
        risk, columns["batch"] = 1.6 * (centre - centre.mean()) / max(centres - 1, 1), centre.astype(str)
    elif structure == "curved age":
        columns["age"] = rng.uniform(30, 80, people).round(1)
        bend = ((columns["age"] - 55) / 25) ** 2 - 1 / 3
        values[:, :_FOLLOWING] += 2.5 * bend[:, None]
        risk = 2.5 * bend
    elif structure == "missing covariate":
        risk = rng.standard_normal(people)
        values[:, :_FOLLOWING] += risk[:, None]
        columns["grade"] = np.where(rng.random(people) < 0.3, np.nan, risk)
    risk, treated = risk + effect * activity, rng.permutation(people) % 2 == 0
    lifetime, follow_up = rng.exponential(4 * np.exp(-risk * (1 + (treated - 0.5)))), rng.uniform(3, 10, people)
    outcomes = {"time_years": np.minimum(lifetime, follow_up), "event": lifetime <= follow_up, "treated": treated}
    table = pd.DataFrame({**outcomes, "label": rng.random(people) < expit(1.5 * risk), **columns})
    if structure == "three biopsies":
        rows = np.arange(people).repeat(3)
        values = values[rows] + 0.7 * rng.standard_normal((len(rows), FEATURES))
        table = table.assign(patient=[f"P{seed}-{row}" for row in range(people)]).iloc[rows].reset_index(drop=True)
    table.insert(0, "sample", [f"S{seed}-{row}" for row in range(len(table))])
    matrix = pd.DataFrame(8 + values.T, [f"gene{number}" for number in range(FEATURES)], list(table["sample"]))
    return StructuredCohort(matrix, table, tuple(name for name in ("age", "grade") if name in columns))
