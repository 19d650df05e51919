"""Times the full treatment-benefit verdict: nested cross-validation, and 99 permutations or the score test."""

import argparse
import sys

from benchmarks.timing import print_table, run_timed

# Patients, features, and the permutations that only the lasso runs.
FULL = {"lasso": [(133, 10_000, 99)], "coexpression": [(133, 10_000, 0), (1_000, 20_000, 0)]}
QUICK = (100, 300, 3)
WARM_UP = (100, 30, 1)


def run_verdict(learner: str, patients: int, features: int, permutations: int) -> float:
    """On every feature. The trial has a signal, so the permutations do not stop early."""
    from oncostrata.analyses.base import CohortData
    from oncostrata.analyses.treatment_benefit import analysis as treatment_benefit
    from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings
    from oncostrata.simulation.trial import simulate_trial

    trial = simulate_trial(patients=patients, features=features, seed=0)
    data = CohortData(trial.matrix, trial.patients, ("age", "sex", "stage"), "randomised")
    settings = TreatmentBenefitSettings.model_validate(
        {"learner": learner, "max_features": features, "permutations": permutations}
    )
    tables = treatment_benefit.cross_validate(data, settings)
    return tables["treatment_benefit_test" if learner == "lasso" else "treatment_benefit_score_test"]["p"].item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a small trial and 3 permutations")
    parser.add_argument("--learners", nargs="+", choices=list(FULL), default=list(FULL))
    parser.add_argument("--worker", nargs=4, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        print(run_verdict(options.worker[0], *map(int, options.worker[1:])))
        return
    rows = []
    for learner in options.learners:
        command = [sys.executable, "-m", "benchmarks.verdict", "--worker", learner]
        if learner == "lasso":
            # The first process fills numba's cache.
            run_timed([*command, *map(str, WARM_UP)])
        for size in [QUICK] if options.quick else FULL[learner]:
            timing = run_timed([*command, *map(str, size)])
            figures = [float(timing.output), timing.seconds, timing.cpu_seconds, timing.peak_mb]
            rows.append([learner, f"{size[0]:,} x {size[1]:,}", *figures])
    print_table(
        "The treatment-benefit verdict, whole process, on a simulated trial",
        ["learner", "patients x features", "p", "seconds", "CPU seconds", "peak MB"],
        rows,
    )


if __name__ == "__main__":
    main()
