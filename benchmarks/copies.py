"""Counts positive verdicts in simulated null cohorts in which patients were entered twice."""

import argparse
from collections import Counter
from contextlib import suppress
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.simulated.copies import with_copies
from benchmarks.timing import print_table
from oncostrata._support.errors import InputError
from oncostrata._support.parallel import SERIAL
from oncostrata.analyses.analysis_set import Candidates, analysis_set
from oncostrata.analyses.base import CohortData, analysis
from oncostrata.analyses.patients import copies, entered_twice
from oncostrata.methods.quality import find_duplicates
from oncostrata.simulation.trial import Trial, simulate_trial
from oncostrata.study import plugins

PATIENTS, FEATURES, NOISE = 60, 100, 0.5
COPIED = {"every patient twice": PATIENTS, "a tenth twice": PATIENTS // 10}
_FEW_FOLDS: dict[str, object] = {
    "outer_folds": 3,
    "inner_folds": 3,
    "fold_draws": 1,
    "n_lambdas": 20,
    "permutations": 19,
}
_NO_EXTRAS: dict[str, object] = {"folds": 5, "permutations": 19, "auc_pairs": 0, "sweep_steps": 0, "lasso_folds": 2}
ANALYSES: dict[str, tuple[str, dict[str, object], str, str]] = {
    "treatment benefit, lasso": ("treatment_benefit", _FEW_FOLDS, "test", "p"),
    "treatment benefit, coexpression": ("treatment_benefit", {"learner": "coexpression"}, "score_test", "p"),
    "two-stage classifier": ("two_stage", _NO_EXTRAS, "summary", "permutation_p"),
    "prognosis": ("prognosis", {}, "score_test", "p"),
    "response": ("response", {}, "score_test", "p"),
}
"""The analysis, its settings, and the table and column of its training p-value."""


def null_cohort(seed: int) -> Trial:
    trial = simulate_trial(patients=PATIENTS, features=FEATURES, seed=seed, interaction=0, prognostic=0)
    trial.patients["label"] = np.random.default_rng([seed, 9]).permutation(PATIENTS) % 2 == 0
    return trial


def positives(seed: int) -> Counter[tuple[str, str]]:
    found = Counter[tuple[str, str]]()
    for title, (name, options, table, column) in ANALYSES.items():
        spec, by_samples = plugins.ANALYSES[name], {}
        settings = spec.settings(**options)
        for how, count in COPIED.items():
            trial = with_copies(null_cohort(seed), patients=count, noise=NOISE, seed=seed)
            # A cohort for a label need have no follow-up, and then only the values can show a copy.
            rows = trial.patients if "time" in spec.needs else trial.patients[["sample", "label"]]
            with suppress(InputError):  # a refused cohort has no verdict
                rules = [
                    partial(copies, pairs=find_duplicates(trial.matrix)),
                    partial(entered_twice, matrix=trial.matrix),
                ]
                candidates = Candidates(patients=rows, covariates=(), training=True, copies=rules)
                patients = analysis_set(name, settings, candidates).patients
                if (samples := tuple(patients["sample"])) not in by_samples:
                    data = CohortData(
                        trial.matrix[list(samples)], patients, (), "randomised", seed=seed, executor=SERIAL
                    )
                    by_samples[samples] = (
                        analysis(name).cross_validate(data, settings)[f"{name}_{table}"][column].item()
                    )
                found[title, how] += by_samples[samples] <= 0.05
                found[title, "analysed"] += 1
                found[title, "copies kept"] += len(samples) - PATIENTS
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="3 cohorts, not 200")
    trials = 3 if parser.parse_args().quick else 200
    with threadpool_limits(1):
        total = sum(map(positives, range(trials)), Counter[tuple[str, str]]())
    columns = [*COPIED, "analysed", "copies kept"]
    rows = [[title, *(total[title, column] for column in columns)] for title in ANALYSES]
    print_table(f"Positive verdicts in {trials} simulated null cohorts of each kind", ["analysis", *columns], rows)


if __name__ == "__main__":
    main()
