"""How often the treatment-benefit verdict is positive in simulated trials, beside the paper's "followed" test.

Each trial's result is appended to a file under benchmarks/work/, so that a run that was stopped resumes.
"""

import argparse
import csv
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import print_table
from oncostrata._support.errors import InputError
from oncostrata._support.parallel import SERIAL
from oncostrata.analyses.treatment_benefit.estimator import TreatmentBenefitModel
from oncostrata.methods.outcomes import Survival
from oncostrata.methods.survival import compare
from oncostrata.simulation.trial import simulate_trial

ALPHA = 0.05
COVARIATES = ["age", "sex", "stage"]
MODEL: dict[str, Any] = {"folds": 5, "n_lambdas": 20}
VERDICT: dict[str, Any] = {"outer_folds": 3, "inner_folds": 3, "fold_draws": 1, "permutations": 19}


@dataclass(frozen=True)
class Scenario:
    name: str
    first_seed: int
    effects: dict[str, Any] = field(default_factory=dict)
    interaction: float = 0.0
    patients: int = 100
    features: int = 100
    trials: int = 200


_PROGNOSTIC = {"prognostic": 1.0, "treatment_effect": -0.5}
SCENARIOS = (
    Scenario("pure noise", 1000, {"prognostic": 0.0, "clinical_effect": 0.0}),
    Scenario("prognostic genes and a treatment effect", 2000, _PROGNOSTIC),
    Scenario("the same at 1:4 allocation", 3000, _PROGNOSTIC | {"treated_share": 0.2}),
    Scenario("interaction with stage only", 4000, {"stage_interaction": -1.5}),
    Scenario("confounded treatment", 5000, {"observational": True, "clinical_effect": 2.0}),
    Scenario("planted interaction of 2.0", 6000, interaction=2.0, patients=200, features=200, trials=100),
)


@dataclass(frozen=True)
class Outcome:
    seed: int
    verdict_p: float
    followed_p: float
    """One if the patients who followed the recommendation did worse."""


def run_trial(scenario: Scenario, seed: int) -> Outcome | None:
    """None for a trial that the product refuses to train on, because a level has no events in an arm."""
    trial = simulate_trial(
        patients=scenario.patients,
        features=scenario.features,
        seed=seed,
        interaction=scenario.interaction,
        **scenario.effects,
    )
    outcome = trial.patients.set_index("sample")
    samples = trial.matrix.T.join(outcome[COVARIATES])
    model = TreatmentBenefitModel(covariates=COVARIATES, random_state=seed, **MODEL)
    if scenario.effects.get("observational"):
        model.set_params(design="observational")
    try:
        model.fit(samples, outcome, executor=SERIAL)
    except InputError:
        return None
    event, treated = (outcome[name].to_numpy(dtype=bool) for name in ("event", "treated"))
    followed = compare(
        Survival(outcome["time_years"].to_numpy(), event, np.empty((len(event), 0))), treated == model.predict(samples)
    )
    _, verdict_p = model.cross_validate(samples, outcome, executor=SERIAL, **VERDICT)
    assert verdict_p is not None
    return Outcome(seed, verdict_p, followed.log_rank_p if followed.hazard_ratio < 1 else 1.0)


def outcomes(scenario: Scenario, first_seed: int) -> Iterator[Outcome]:
    """Seed after seed; a refused trial has no verdict, and the next seed takes its place."""
    seeds = range(first_seed, scenario.first_seed + 1000)
    return filter(None, (run_trial(scenario, seed) for seed in seeds))


def results(scenario: Scenario, trials: int, folder: Path, *, run: bool) -> list[Outcome]:
    path = folder / f"{hashlib.sha256(repr((scenario, MODEL, VERDICT)).encode()).hexdigest()[:12]}.csv"
    with path.open("a+", newline="", buffering=1) as file:
        file.seek(0)
        done = [Outcome(int(seed), float(verdict), float(followed)) for seed, verdict, followed in csv.reader(file)]
        coming = outcomes(scenario, done[-1].seed + 1 if done else scenario.first_seed)
        while run and len(done) < trials:
            done.append(outcome := next(coming))
            csv.writer(file).writerow([outcome.seed, outcome.verdict_p, outcome.followed_p])
    return done[:trials]


def _row(scenario: Scenario, done: list[Outcome]) -> list[object]:
    verdicts = sum(outcome.verdict_p <= ALPHA for outcome in done)
    followed = sum(outcome.followed_p <= ALPHA for outcome in done)
    refused = done[-1].seed - scenario.first_seed + 1 - len(done) if done else 0
    counts = [f"{count} ({count / max(len(done), 1):.1%})" for count in (verdicts, followed)]
    return [scenario.name, f"{scenario.patients} x {scenario.features}", len(done), refused, *counts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="5 trials of each scenario")
    parser.add_argument("--table", action="store_true", help="print the trials done so far, and run none")
    options = parser.parse_args()
    folder = Path(__file__).parent / "work" / "calibration"
    folder.mkdir(parents=True, exist_ok=True)
    with threadpool_limits(1):
        rows = [
            _row(scenario, results(scenario, 5 if options.quick else scenario.trials, folder, run=not options.table))
            for scenario in SCENARIOS
        ]
    columns = [
        "scenario",
        "patients x features",
        "trials",
        "refused",
        "verdict positive",
        '"followed" positive',
    ]
    print_table("Simulated trials called positive at 0.05", columns, rows)


if __name__ == "__main__":
    main()
