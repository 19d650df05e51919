"""How often a planted treatment-benefit signature is found, by the coexpression learner and two peers.

All three get the same simulated trials. grf runs if ONCOSTRATA_GRF_RSCRIPT names an Rscript that has it.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.studies import (
    ALPHA,
    REAL_MATRIX,
    Study,
    curved,
    fit_genes,
    is_positive,
    parser,
    results,
    run_score_test,
)
from benchmarks.timing import print_table
from oncostrata._support.errors import InputError
from oncostrata._support.parallel import SERIAL
from oncostrata.analyses.treatment_benefit.estimator import TreatmentBenefitModel
from oncostrata.methods.coexpression import build_dictionary
from oncostrata.methods.outcomes import Benefit
from oncostrata.simulation.planted import Planted, Planting
from oncostrata.simulation.scenarios import Scenario

COVARIATES = ["age", "sex", "stage"]
STUDIES = (
    Study("a module of 20", 10_000, Scenario(Planting("benefit", 1.0))),
    Study("a gene and its 19 nearest", 11_000, Scenario(Planting("benefit", 1.0)), REAL_MATRIX),
    Study("one gene", 12_000, Scenario(Planting("benefit", 1.0, neighbours=0)), REAL_MATRIX),
    Study("five unrelated genes", 13_000, Scenario(Planting("benefit", 1.0, centres=5, neighbours=0)), REAL_MATRIX),
)


def coexpression(features: np.ndarray, planted: Planted, seed: int) -> list[float]:
    """Like each method: whether the verdict is positive, and the correlation of its score with the true one."""
    dictionary, outcome = build_dictionary(features, executor=SERIAL), curved(planted.outcome)
    positive = is_positive(run_score_test(dictionary, outcome, seed), dictionary, outcome, seed)
    return [positive, _correlation(fit_genes(dictionary, outcome, seed).part(features), planted)]


def lasso(features: np.ndarray, planted: Planted, seed: int) -> list[float]:
    outcome, samples = _tables(features, planted)
    model = TreatmentBenefitModel(covariates=COVARIATES, folds=10, random_state=seed)
    try:
        model.fit(samples, outcome, executor=SERIAL)
    except InputError:
        return [False, 0]
    _, p = model.cross_validate(samples, outcome, executor=SERIAL, permutations=19, fold_draws=2)
    return [p is not None and p <= ALPHA, _correlation(model.rule_.feature_part(samples.T), planted)]


def causal_forest(features: np.ndarray, planted: Planted, seed: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        pd.concat(_tables(features, planted), axis=1).to_csv(path := Path(folder, "trial.csv"), index=False)
        script = Path(__file__).parent / "peers" / "causal_forest.R"
        command = [os.environ["ONCOSTRATA_GRF_RSCRIPT"], str(script), str(path), str(seed)]
        p, *scores = map(float, subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split())
    return [p <= ALPHA, _correlation(np.array(scores), planted)]


def _tables(features: np.ndarray, planted: Planted) -> tuple[pd.DataFrame, pd.DataFrame]:
    patients = planted.outcome
    assert isinstance(patients, Benefit)
    outcome = pd.DataFrame({"time": patients.time, "event": patients.event, "treated": patients.treated}, dtype=float)
    return outcome, pd.DataFrame(patients.clinical, columns=COVARIATES).join(pd.DataFrame(features).add_prefix("gene"))


def _correlation(score: np.ndarray, planted: Planted) -> float:
    return float(np.corrcoef(score, planted.signal)[0, 1]) if np.ptp(score) else 0.0


def _cell(done: np.ndarray) -> str:
    if not len(done):
        return ""
    return f"{done[:, 0].mean():.1%} of {len(done)}; {done[:, 1].mean():.2f}"


def main() -> None:
    methods = {method.__name__: method for method in (coexpression, lasso, causal_forest)}
    arguments = parser(__doc__, trials=1000)
    arguments.add_argument("--peer-trials", type=int, default=40, help="of each scenario (default: %(default)s)")
    arguments.add_argument("--only", choices=methods, help="run this method alone")
    options = arguments.parse_args()
    if not (options.table or "ONCOSTRATA_GRF_RSCRIPT" in os.environ):
        print("ONCOSTRATA_GRF_RSCRIPT is not set, so causal_forest is left out.")
        del methods["causal_forest"]
    methods = {name: method for name, method in methods.items() if options.only in (None, name)}
    rows = []
    with threadpool_limits(1):
        for study in STUDIES:
            done = {
                name: results(study, method, options.trials if method is coexpression else options.peer_trials, options)
                for name, method in methods.items()
            }
            shared_trials = done.get("coexpression", np.empty(0))[: options.peer_trials]
            rows.append([study.name, study.source, *map(_cell, [*done.values(), shared_trials])])
    columns = ["what predicts benefit", "matrix", *methods, "coexpression, on the peers' trials"]
    print_table("Simulated trials found; mean correlation with the true score", columns, rows)


if __name__ == "__main__":
    main()
