"""Patients entered more than once, with noise on the copies."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.simulated.copies import with_copies
from oncostrata.analyses.patients import copies
from oncostrata.methods.quality import find_duplicates
from oncostrata.methods.quality.repeats import repeated_patients
from oncostrata.simulation.trial import simulate_trial


def kept(trial, pairs):
    return [sample for sample in trial.patients["sample"] if sample not in copies(trial.patients, pairs)]


def null_trial(features, seed=1):
    return simulate_trial(patients=60, features=features, seed=seed, interaction=0)


@pytest.mark.parametrize(
    ("features", "copied", "times", "noise"),
    [(500, 60, 1, 1.0), (500, 6, 1, 1.0), (100, 60, 1, 0.6), (100, 6, 1, 0.6), (100, 60, 7, 0.3), (500, 1, 1, 0.3)],
)
def test_copies_are_found_from_the_values_however_common(features, copied, times, noise):
    trial = null_trial(features)
    doubled = with_copies(trial, patients=copied, times=times, noise=noise, seed=0)
    assert kept(doubled, find_duplicates(doubled.matrix)) == list(trial.matrix)


def test_copies_are_found_among_a_dozen_features():
    doubled = with_copies(null_trial(60), patients=60, noise=0.1, seed=0)
    assert len(kept(doubled, find_duplicates(doubled.matrix.tail(12)))) == 60


@pytest.mark.parametrize(("features", "copied", "noise"), [(60, 60, 1.5), (60, 6, 0.8), (2, 60, 0.1)])
def test_noisier_copies_are_found_with_their_clinical_rows(features, copied, noise):
    trial = null_trial(60)
    doubled = with_copies(trial, patients=copied, noise=noise, seed=0)
    pairs = repeated_patients(doubled.matrix.tail(features), doubled.patients.drop(columns="sample"))
    assert kept(doubled, pairs) == list(trial.matrix)


@pytest.mark.parametrize("features", [2, 6, 12, 100])
def test_different_patients_are_kept_although_their_follow_up_is_tied(features):
    for seed in range(20):
        random = np.random.default_rng(seed)
        matrix = pd.DataFrame(random.normal(size=(features, 80))).add_prefix("P")
        years = np.minimum(np.ceil(12 * random.exponential(np.exp(2 * matrix.iloc[0]))) / 12, 5)
        assert repeated_patients(matrix, pd.DataFrame({"time": years, "event": years < 5})).empty
        assert find_duplicates(matrix).empty


def test_a_chain_of_pairs_is_one_sample():
    patients = pd.DataFrame({"sample": list("DCBA")})
    pairs = pd.DataFrame({"sample": ["A", "C"], "other_sample": ["X", "X"]})
    assert copies(patients, pairs) == {"A": "seems to be the same sample as C"}
