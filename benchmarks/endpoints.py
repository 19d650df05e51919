"""Counts false findings for benefit on a label, for several arms and for gene sets; and how often a patient's interval
covers their true risk. Every outcome is simulated or permuted."""

import argparse
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

from benchmarks.studies import ALPHA, DATA
from oncostrata import PrognosisModel, ResponseModel
from oncostrata._support.parallel import SERIAL
from oncostrata.analyses.base import CohortData
from oncostrata.analyses.prognosis.patient import risk_limits
from oncostrata.analyses.regression.patient import score_limits
from oncostrata.analyses.treatment_benefit.arms import arm_tests
from oncostrata.evaluation.gene_sets import gene_set_tests
from oncostrata.formats.genes.gene_sets import read_gene_sets
from oncostrata.methods.outcomes import Survival
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings
from oncostrata.study.settings.clinical import ARM

NULLS: dict[str, dict[str, Any]] = {
    "pure noise": {"prognostic": 0.0, "clinical": 0.0},
    "prognostic genes and a treatment effect": {"prognostic": 1.0, "overall": 0.5},
    "the same at 1:4 allocation": {"prognostic": 1.0, "overall": 0.5, "treated_share": 0.2},
    "interaction with stage only": {"by_stage": 1.5},
    "confounded treatment": {"clinical": 2.0, "confounded": True},
    "four arms, with prognostic genes and a treatment effect": {"prognostic": 1.0, "overall": 0.5, "arms": 4},
}


def null_trial(
    seed: int,
    *,
    prognostic: float = 0.5,
    clinical: float = 1.0,
    overall: float = 0.0,
    by_stage: float = 0.0,
    treated_share: float = 0.5,
    confounded: bool = False,
    arms: int = 1,
) -> CohortData:
    """100 patients for each arm and the control, and 100 features, of which 20 form a module. Effects are log odds."""
    rng, count = np.random.default_rng([seed, 50]), 100 * (arms + 1)
    activity, age, stage = rng.normal(size=count), rng.normal(62, 9, count), rng.random(count) < 0.45
    values = rng.normal(size=(100, count))
    values[:20] = 0.6 * values[:20] + 0.8 * activity
    chance = expit(-0.5 + 1.2 * stage - 0.08 * (age - 62)) if confounded else treated_share
    treated = rng.random(count) < (chance if arms == 1 else arms / (arms + 1))
    log_odds = -0.7 + prognostic * activity - clinical * (0.6 * stage + 0.02 * (age - 62))
    label = rng.random(count) < expit(log_odds + treated * (overall + by_stage * stage))
    arm = pd.Series(rng.integers(arms, size=count)).astype("string").where(treated)
    columns = {"label": label, "treated": treated, ARM: arm, "age": age, "stage": stage.astype(float)}
    patients = pd.DataFrame({"sample": list(map(str, range(count))), **columns})
    matrix = pd.DataFrame(values, columns=patients["sample"]).rename("gene{}".format)
    design: Any = "observational" if confounded else "randomised"
    return CohortData(matrix, patients, ("age", "stage"), design, seed=seed, executor=SERIAL)


def on_a_label(trials: int) -> Iterator[str]:
    """The verdict is positive no more often than the score test, which is counted."""
    settings = TreatmentBenefitSettings(outcome="label")
    for title, null in NULLS.items():
        tests = (arm_tests(null_trial(seed, **null), settings) for seed in range(trials))
        yield f"{title}: {sum(table['family_wise_p'].min() <= ALPHA for table in tests)} of {trials}"


def gene_sets(trials: int) -> Iterator[str]:
    matrix = pd.read_csv(DATA / "glioma-five/freije_expression.csv.gz", index_col=0)
    sheet = pd.read_csv(DATA / "glioma-five/freije_clinical.csv.gz", index_col=0).dropna(subset="os_months")
    sets, found = read_gene_sets(DATA / "gene-sets/h.all.v7.0.symbols.gmt"), 0
    for seed in range(trials):
        rows = sheet.sample(frac=1, random_state=seed)
        outcome = Survival(rows["os_months"].to_numpy(), rows["os_event"].to_numpy(bool), np.empty((len(rows), 0)))
        tests = gene_set_tests(matrix[sheet.index], sets, outcome.contributions(), seed=seed)
        found += tests["family_wise_p"].min() <= ALPHA
    yield f"any of {len(tests)} sets, in {len(sheet)} gliomas with permuted survival: {found} of {trials}"


def coverage(trials: int) -> Iterator[str]:
    """200 patients train on a real matrix, beside age; the others are scored. The true score's deviation is 0.7."""
    X = pd.read_csv(DATA / "urothelial-response/expression.csv.gz", index_col=0).T.reset_index(drop=True)
    genes = ((X - X.mean()) / X.std()).to_numpy()
    for drivers, learner in product((1, 20, X.shape[1]), ("blocks", "lasso")):
        covered: dict[str, list[bool]] = {"prognosis": [], "response": []}
        for seed in range(max(trials // 20, 1)):
            rng = np.random.default_rng([seed, 51])
            part = genes[:, rng.choice(X.shape[1], drivers, replace=False)] @ rng.normal(size=drivers)
            table = X.assign(age=rng.normal(0, 9, len(X)))
            truth = 0.7 * part / part.std() + 0.03 * table["age"].to_numpy()
            life, seen = rng.exponential(6 * np.exp(-truth)), rng.uniform(3, 10, len(X))
            y = pd.DataFrame({"time": np.minimum(life, seen), "event": life < seen})
            keys: dict[str, Any] = {"learner": learner, "covariates": ["age"]}
            cox = PrognosisModel(**keys).fit(table[:200], y[:200], executor=SERIAL)
            logistic = ResponseModel(**keys).fit(table[:200], rng.random(200) < expit(truth[:200]), executor=SERIAL)
            scores = (model.decision_function(table[200:]) for model in (cox, logistic))
            for true, first, second in zip(truth[200:], *scores, strict=True):
                _, lower, upper = risk_limits(cox.locked_, {"score": first}, 5)
                covered["prognosis"].append(lower <= -np.expm1(-5 / 6 * np.exp(true)) <= upper)
                _, lower, upper = score_limits(logistic.locked_, {"score": second})
                covered["response"].append(lower <= true <= upper)
        shares = ", ".join(f"{name} {np.mean(each):.1%}" for name, each in covered.items())
        yield f"{drivers} genes drive the outcome; {learner}: {shares}"


def main() -> None:
    parts = {"labels": on_a_label, "gene-sets": gene_sets, "coverage": coverage}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=list(parts), help="by default all")
    parser.add_argument("--trials", type=int, default=400)
    options = parser.parse_args()
    with threadpool_limits(1):
        for part in options.part or parts:
            for line in parts[part](options.trials):
                print(line, flush=True)


if __name__ == "__main__":
    main()
