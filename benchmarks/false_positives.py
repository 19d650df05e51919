"""How often the score test's verdict is positive in simulated studies whose features add nothing to the covariates."""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.studies import ALPHA, REAL_MATRIX, Study, curved, is_positive, parser, results, run_score_test
from benchmarks.timing import print_table
from oncostrata._support.parallel import SERIAL
from oncostrata.methods.coexpression import build_dictionary
from oncostrata.simulation.planted import OutcomeKind, Planted, Planting
from oncostrata.simulation.scenarios import Scenario

# Fewer than the default, to save time: a Monte Carlo test's level does not depend on their number.
DRAWS = 199

_BENEFIT = Scenario(Planting("benefit", 0), features=1000)
_PROGNOSTIC = replace(_BENEFIT, prognostic=1.0, treatment_effect=-0.5)


def _nulls(endpoint: OutcomeKind) -> dict[str, Scenario]:
    plain = Scenario(Planting(endpoint, 0, event_share=0.6 if endpoint == "survival" else 0.4), features=1000)
    return {
        "noise": replace(plain, clinical_effect=0),
        "genes mirror a strong covariate": replace(plain, mirrored=1.5),
        "12% have an event": replace(plain, planting=Planting(endpoint, 0, event_share=0.12)),
    }


NULLS = (
    ("noise", replace(_BENEFIT, prognostic=0, clinical_effect=0)),
    ("prognostic genes and a treatment effect", _PROGNOSTIC),
    ("the same at 1:4 allocation", replace(_PROGNOSTIC, planting=Planting("benefit", 0, treated_share=0.2))),
    ("interaction with stage only", replace(_BENEFIT, stage_interaction=-1.5)),
    ("confounded treatment", replace(_BENEFIT, observational=True, clinical_effect=2.0)),
    *_nulls("survival").items(),
    *_nulls("labels").items(),
)
STUDIES = tuple(
    Study(name, 1000 * (20 + 2 * number + bool(matrix)), scenario, matrix)
    for number, (name, scenario) in enumerate(NULLS)
    for matrix in (None, REAL_MATRIX)
)


def false_positives(features: np.ndarray, planted: Planted, seed: int) -> list[float]:
    dictionary, outcome = build_dictionary(features, executor=SERIAL), curved(planted.outcome)
    test = run_score_test(dictionary, outcome, seed, DRAWS)
    return [is_positive(test, dictionary, outcome, seed), test.p <= ALPHA, test.family_wise_p.min() <= ALPHA]


def main() -> None:
    options = parser(__doc__, trials=400).parse_args()
    rows = []
    with threadpool_limits(1):
        for study in STUDIES:
            done = results(study, false_positives, options.trials, options).reshape(-1, 3)
            counts = done.sum(axis=0).astype(int).tolist()
            rows.append([study.scenario.planting.endpoint, study.name, study.source, len(done), *counts])
    columns = ["endpoint", "scenario", "matrix", "trials", "verdict", "score test alone", "any gene"]
    print_table("Simulated studies called positive at 0.05", columns, rows)


if __name__ == "__main__":
    main()
