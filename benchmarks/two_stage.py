"""The two-stage classifier's cross-validation with every step refitted, on simulated cohorts.

Times are taken inside the process, after the compiled code is loaded. The baseline is the same estimator under
scikit-learn's ``cross_val_predict``; no other program implements the method.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from benchmarks.refitting import refitted_probability
from benchmarks.timing import print_table
from oncostrata._support.parallel import available_cores
from oncostrata.analyses.two_stage.estimator import TwoStageClassifier
from oncostrata.analyses.two_stage.resampling import Resampling
from oncostrata.methods.folds import in_patient_order
from oncostrata.methods.two_stage.model import fit_two_stage
from oncostrata.methods.two_stage.settings import TwoStageSettings
from oncostrata.simulation.gastric import simulate_gastric


def copy_number(patients: int, genes: int) -> Resampling:
    truth = simulate_gastric(patients=patients, clones=genes)
    labels = truth.labels.to_numpy(bool)
    values = np.ascontiguousarray(truth.matrix.to_numpy().T)
    return Resampling(values, labels, TwoStageSettings())


def noise(patients: int, genes: int) -> Resampling:
    """Unrelated genes give the most scores, and so the longest rotation."""
    values = np.random.default_rng(0).normal(0, 0.25, (patients, genes))
    return Resampling(values, np.arange(patients) >= 0.4 * patients, TwoStageSettings(reproducibility_filter=False))


def expression(patients: int, genes: int) -> Resampling:
    """Genes of unequal spread, a twentieth of which are half a standard deviation higher in the positive class."""
    random = np.random.default_rng(0)
    labels = np.arange(patients) % 2 == 0
    values = random.normal(size=(patients, genes))
    values[:, : genes // 20] += 0.5 * labels[:, None]
    values = random.normal(8, 2, genes) + values * random.lognormal(-1, 0.5, genes)
    return Resampling(values, labels, TwoStageSettings(baseline="median"))


def through_scikit_learn(training: Resampling) -> np.ndarray:
    folds = training.folds()
    split = PredefinedSplit(in_patient_order(folds, (np.full(len(held), fold) for fold, held in enumerate(folds))))
    estimator = TwoStageClassifier(measures="expression" if training.settings.baseline == "median" else "copy_number")
    return cross_val_predict(estimator, training.values, training.labels, cv=split, method="predict_proba")[:, 1]


def timed(work: Callable[[], np.ndarray]) -> tuple[np.ndarray, float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    return work(), time.perf_counter() - wall, time.process_time() - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a smaller expression cohort")
    quick = parser.parse_args().quick
    cohorts = {
        "copy number, the paper's size": copy_number(30, 10_514),
        "noise, the paper's size": noise(30, 10_514),
        "expression": expression(40, 2_000) if quick else expression(400, 20_000),
    }
    rows = []
    for name, training in cohorts.items():
        genes = len(fit_two_stage(training.values, training.labels, training.settings).genes)
        probability, seconds, cpu_seconds = timed(partial(refitted_probability, training))
        _, baseline, _ = timed(partial(through_scikit_learn, training))
        size = "{1:,} x {0}".format(*training.values.shape)
        accuracy = f"{training.accuracy(probability):.1%}"
        rows.append((name, size, len(training.folds()), genes, accuracy, seconds, cpu_seconds, baseline / seconds))
    columns = ["cohort", "size", "folds", "genes kept", "accuracy", "seconds", "CPU s", "cross_val_predict / ours"]
    print_table(f"Cross-validation with everything refitted, {available_cores()} cores", columns, rows)


if __name__ == "__main__":
    main()
