"""What the score test's benchmarks share: the verdict, the real matrix, and trials that resume where they stopped."""

import argparse
import hashlib
import json
import os
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from oncostrata._support.parallel import SERIAL
from oncostrata.evaluation.score_test import DRAWS, ScoreTest, score_test
from oncostrata.methods.coexpression import feature_contributions, fit_coexpression
from oncostrata.methods.coexpression.dictionary import Dictionary
from oncostrata.methods.covariates import learn_covariates, with_covariates
from oncostrata.methods.curves import with_curves
from oncostrata.methods.folds import stratified_folds
from oncostrata.methods.linear_fit import GeneWeights
from oncostrata.methods.outcomes import Outcome
from oncostrata.simulation.planted import Planted
from oncostrata.simulation.scenarios import Scenario, draw_study

ALPHA = 0.05
DATA = Path(os.environ.get("ONCOSTRATA_SHARED", Path(__file__).parents[2] / "shared")) / "data"
REAL_MATRIX = "breast-taxane/expression.csv.gz"

Method = Callable[[np.ndarray, Planted, int], list[float]]


@dataclass(frozen=True)
class Study:
    name: str
    first_seed: int
    scenario: Scenario
    matrix: str | None = None
    """A file of real expression values under `DATA`; without one the matrix is simulated too."""

    @property
    def source(self) -> str:
        return self.matrix.split("/")[0] if self.matrix else "simulated"


@cache
def read_matrix(name: str) -> pd.DataFrame:
    """Patients x features."""
    return pd.read_csv(DATA / name, index_col=0).T


def curved(outcome: Outcome) -> Outcome:
    """With the splines that a study would give its covariates."""
    table = pd.DataFrame(outcome.clinical).add_prefix("term")
    covariates = with_curves(learn_covariates(table, list(table)), table, outcome)
    return outcome.with_design(with_covariates(outcome.design, covariates, table))


def fit_genes(dictionary: Dictionary, outcome: Outcome, seed: int) -> GeneWeights:
    return fit_coexpression(dictionary, outcome, seed=seed, executor=SERIAL).genes


def held_out_z(dictionary: Dictionary, outcome: Outcome, seed: int, folds: int = 5) -> float:
    """The effect's z in nested cross-validation. Only its sign is a valid result."""
    numbers = stratified_folds(outcome.strata, folds, np.random.default_rng([seed, 0]))
    scores = np.empty(len(outcome))
    for held_out in numbers == np.arange(folds)[:, None]:
        scores[held_out] = fit_genes(dictionary[~held_out], outcome.take(~held_out), seed).score(dictionary[held_out])
    return outcome.effect(scores).z


def run_score_test(
    dictionary: Dictionary, outcome: Outcome, seed: int, draws: int = DRAWS, executor: Executor | None = SERIAL
) -> ScoreTest:
    contributions = feature_contributions(dictionary, outcome, seed=seed)
    return score_test(dictionary, contributions, seed=seed, draws=draws, executor=executor)


def is_positive(test: ScoreTest, dictionary: Dictionary, outcome: Outcome, seed: int) -> bool:
    """The verdict: a significant test, a model with genes, and a held-out effect that points the right way."""
    return (
        test.p <= ALPHA and fit_genes(dictionary, outcome, seed).slope > 0 and held_out_z(dictionary, outcome, seed) > 0
    )


def results(study: Study, method: Method, trials: int, options: argparse.Namespace) -> np.ndarray:
    """Trials x what ``method(features, planted, seed)`` returns. Each is appended to a file as soon as it is known."""
    options.work.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256(repr(study).encode()).hexdigest()[:12]
    with (options.work / f"{method.__name__}-{digest}.jsonl").open("a+", buffering=1) as file:
        file.seek(0)
        done = [json.loads(line) for line in file]
        while not options.table and len(done) < trials and (DATA.is_dir() or not study.matrix):
            seed = study.first_seed + len(done)
            matrix = read_matrix(study.matrix).to_numpy() if study.matrix else None
            done.append([float(value) for value in method(*draw_study(study.scenario, seed, matrix), seed)])
            print(json.dumps(done[-1]), file=file)
    return np.array(done[:trials])


def parser(description: str | None, trials: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--trials", type=int, default=trials, help="of each scenario (default: %(default)s)")
    parser.add_argument("--table", action="store_true", help="print the trials done so far, and run none")
    parser.add_argument(
        "--work", type=Path, default=Path(__file__).parent / "work" / "score-test", help="where results are kept"
    )
    return parser
