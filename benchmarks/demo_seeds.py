"""The demo's five verdicts for consecutive seeds, from its simulated values as they are before any scanner file."""

import argparse

import pandas as pd

from benchmarks.refitting import refitted_probability
from benchmarks.timing import print_table
from oncostrata import TreatmentBenefitModel
from oncostrata._support.parallel import SERIAL
from oncostrata.analyses.two_stage.resampling import Resampling, accuracy_test
from oncostrata.methods.two_stage.model import fit_two_stage
from oncostrata.methods.two_stage.performance import fisher_p
from oncostrata.methods.two_stage.settings import TwoStageSettings
from oncostrata.simulation.demo import COHORTS, PERMUTATIONS, cohort_seeds, demo_trials
from oncostrata.simulation.gastric import simulate_gastric
from oncostrata.simulation.trial import Trial

COVARIATES = ["age", "sex", "stage"]


def _tables(trial: Trial) -> tuple[pd.DataFrame, pd.DataFrame]:
    patients = trial.patients.set_index("sample")
    return trial.matrix.T.join(patients[COVARIATES]), patients


def p_values(seed: int) -> dict[str, float | None]:
    trials = {name: _tables(trial) for name, trial in demo_trials(seed).items()}
    model = TreatmentBenefitModel(learner="coexpression", covariates=COVARIATES)
    found = {name: model.cross_validate(*trials[name], executor=SERIAL)[1] for name in ("trial", "null_trial")}
    model.fit(*trials["trial"], executor=SERIAL).set_params(design="observational")
    found["clinic"] = model.validate(*trials["clinic"]).p

    first, second = (simulate_gastric(seed=cohort_seeds(seed)[name]) for name in ("gastric", "gastric_second"))
    settings = TwoStageSettings(permutations=PERMUTATIONS).measuring("copy_number")
    training = Resampling(first.matrix.to_numpy().T.copy(), first.labels.to_numpy(), settings)
    accuracy = training.accuracy(refitted_probability(training, executor=SERIAL))
    found["gastric"] = accuracy_test(training, accuracy, executor=SERIAL).p
    probability = fit_two_stage(training.values, training.labels, settings).probability(second.matrix.to_numpy().T)
    found["gastric_second"] = fisher_p(second.labels.to_numpy(), probability > settings.threshold)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one seed, not ten")
    rows = []
    for seed in range(1 if parser.parse_args().quick else 10):
        found = p_values(seed)
        holds = all((p is not None and p <= 0.05) == (name != "null_trial") for name, p in found.items())
        rows.append([seed, *(found[name] for name in COHORTS), "yes" if holds else "no"])
    print_table("The demo's p-values, on simulated data", ["seed", *COHORTS, "as planted"], rows)


if __name__ == "__main__":
    main()
