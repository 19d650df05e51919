"""`plan`'s discovery power against the share of whole simulated studies with a positive verdict.

Each plan sees one pilot cohort. Each study has other patients, with covariates and prognostic genes whose effects the
plan does not know: new ones from the simulator, or a new sample of a real cohort.
"""

from argparse import Namespace
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.studies import REAL_MATRIX, Study, is_positive, parser, read_matrix, results, run_score_test
from benchmarks.timing import print_table
from oncostrata._support.parallel import SERIAL
from oncostrata.evaluation.planning import plan_study
from oncostrata.evaluation.totals import Totals
from oncostrata.methods.coexpression import build_dictionary
from oncostrata.simulation.planted import Planted, Planting
from oncostrata.simulation.scenarios import Scenario, draw_study

PILOTS = 3
STUDIES = (
    Study("benefit", 40_000, Scenario(Planting("benefit", 0.75), features=600)),
    Study("survival", 41_000, Scenario(Planting("survival", 0.35), features=600)),
    Study("benefit", 42_000, Scenario(Planting("benefit", 0.6)), REAL_MATRIX),
    Study("survival", 43_000, Scenario(Planting("survival", 0.3)), REAL_MATRIX),
    Study("labels", 44_000, Scenario(Planting("labels", 0.5)), REAL_MATRIX),
)


def found(study: Study, options: Namespace) -> np.ndarray:
    def whole_study(features: np.ndarray, planted: Planted, seed: int) -> list[float]:
        if not study.matrix:
            # The simulator's own interaction is always with its strongest module, and a plan's with a random gene's.
            features, planted = draw_study(study.scenario, seed, features)
        dictionary = build_dictionary(features, executor=SERIAL)
        return [is_positive(run_score_test(dictionary, planted.outcome, seed), dictionary, planted.outcome, seed)]

    return results(study, whole_study, options.trials, options)


def planned(study: Study, patients: int, seed: int) -> float:
    """From a pilot of the study's own size. Its event share is the true one."""
    matrix = read_matrix(study.matrix).to_numpy() if study.matrix else None
    features, pilot = draw_study(study.scenario, seed, matrix)
    planting, terms = study.scenario.planting, pilot.outcome.clinical.shape[1]
    design = Totals(planting.endpoint, len(features), planting.event_share, planting.treated_share, terms)
    plan = plan_study(features, design, seed=seed, effect=planting.effect, patients=[patients])
    return float(plan.table["discovery_power"].item())


def main() -> None:
    options, rows = parser(__doc__, trials=1000).parse_args(), []
    with threadpool_limits(1):
        for study in STUDIES:
            for patients in (study.scenario.patients, 2 * study.scenario.patients):
                if not len(done := found(replace(study, scenario=replace(study.scenario, patients=patients)), options)):
                    continue
                plans = [planned(study, patients, study.first_seed - 1 - pilot) for pilot in range(PILOTS)]
                powers = [", ".join(f"{power:.0%}" for power in plans), f"{done.mean():.0%} of {len(done)}"]
                rows.append([study.name, study.source, study.scenario.planting.effect, patients, *powers])
    columns = ["outcome", "matrix", "effect", "patients", "planned, from each pilot", "studies found"]
    print_table("Power of a discovery in simulated studies", columns, rows)


if __name__ == "__main__":
    main()
