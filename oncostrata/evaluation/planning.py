"""Power against the number of patients, for a discovery and for a validation. See docs/how-to/planning.md."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import fmean

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from oncostrata._support.errors import refuse
from oncostrata._support.parallel import SERIAL, stream
from oncostrata.evaluation.discovery_power import LARGEST_EFFECT, SimulatedFeatures, SimulatedStudies
from oncostrata.evaluation.totals import Totals, wald_detectable, wald_power

FEWEST_PATIENTS, MOST_PATIENTS = 10, 10_000
SIMULATIONS = 4
"""One simulation's power has a standard error near 3.5 points: its studies share their signals and critical value."""
_MULTIPLES = (0.5, 1, 2, 4, 8)
# Larger studies take many seconds each, so beyond twice the cohort they are simulated only on request.
_MOST_UNASKED = 2000


@dataclass(frozen=True)
class Plan:
    totals: Totals
    alpha: float
    test: str
    """The test that the training cohort is set to be judged by."""
    features: int
    effect: float
    table: pd.DataFrame
    """``patients``, then ``power`` and ``detectable_effect`` after ``discovery_`` and after ``validation_``."""


def plan_study(
    features: np.ndarray,
    totals: Totals,
    *,
    seed: int,
    effect: float,
    alpha: float = 0.05,
    test: str = "score test",
    patients: Sequence[int] = (),
) -> Plan:
    """For the cohort's patients x ``features``. The ``effect`` is a log ratio."""
    require_plannable(effect, patients)
    if totals.patients < FEWEST_PATIENTS:
        raise refuse(f"A plan cannot rest on {totals.patients} patients", f"Use a cohort of {FEWEST_PATIENTS} or more")
    if not totals.information:
        raise refuse("The cohort has no event, or only one arm or class", "Check the codes under `clinical`")
    sizes = sorted(set(patients or _usual_sizes(totals.patients)))
    with threadpool_limits(1):
        panels = _panels(features, seed)

        def row(size: int) -> dict[str, float]:
            simulations = (
                SimulatedStudies(panel, totals, size, alpha=alpha, seed=its) for its, panel in panels.items()
            )
            first = next(simulations)
            return {
                "patients": size,
                "discovery_power": fmean(studies.power(effect) for studies in chain([first], simulations)),
                # From the first seed alone, so that at the cohort's own size it agrees with the cohort's report.
                "discovery_detectable_effect": first.detectable_effect(),
                "validation_power": wald_power(effect, totals.standard_error(size), alpha),
                "validation_detectable_effect": wald_detectable(totals.standard_error(size), alpha),
            }

        table = pd.DataFrame(list(stream(row, sizes, executor=SERIAL, label="Simulating studies")))
    return Plan(totals, alpha, test, features.shape[1], effect, table)


def discovery_detectable(features: np.ndarray, totals: Totals, *, alpha: float, seed: int) -> float:
    """The effect that the score test would find four times in five in this very cohort; infinite if there is none."""
    with threadpool_limits(1):
        panel = SimulatedFeatures.of(features, seed=seed) if totals.information else None
        if panel is None:
            return math.inf
        return SimulatedStudies(panel, totals, totals.patients, alpha=alpha, seed=seed).detectable_effect()


def require_plannable(effect: float | None, patients: Sequence[int]) -> None:
    if effect is not None and not 0 < effect <= LARGEST_EFFECT:
        remedy = f"Give the logarithm of a ratio, above 0 and up to {LARGEST_EFFECT:.1f}: 0.41 for a ratio of 1.5"
        raise refuse(f"The effect is {effect:g}", remedy)
    for size in patients:
        if not FEWEST_PATIENTS <= size <= MOST_PATIENTS:
            raise refuse(
                f"A study of {size:,} patients cannot be planned", f"Give {FEWEST_PATIENTS} to {MOST_PATIENTS:,}"
            )


def _panels(features: np.ndarray, seed: int) -> dict[int, SimulatedFeatures]:
    """By each simulation's seed, of which the first is the study's own."""
    seeds = [seed, *np.random.SeedSequence([seed, 23]).generate_state(SIMULATIONS - 1).tolist()]
    panels = {its: panel for its in seeds if (panel := SimulatedFeatures.of(features, seed=its))}
    if not panels:
        raise refuse("No feature varies between the patients", "An effect can only be planted in one that does")
    return panels


def _usual_sizes(patients: int) -> list[int]:
    largest = max(patients, min(max(2 * patients, _MOST_UNASKED), MOST_PATIENTS))
    return [size for multiple in _MULTIPLES if FEWEST_PATIENTS <= (size := round(multiple * patients)) <= largest]
