import numpy as np
import pytest

from oncostrata.methods.quality import feature_shift, fit_profile, shift_warning
from oncostrata.simulation.trial import simulate_trial


@pytest.fixture(scope="module")
def training():
    return simulate_trial(patients=200, features=100, seed=0)


def shift_of(matrix, training):
    return feature_shift(matrix, fit_profile(training.matrix), training.planted)


def test_shift_is_in_training_standard_deviations(training):
    moved = training.matrix.add(2 * training.matrix.std(axis=1), axis=0).drop(training.planted[0])
    shift = shift_of(moved, training)
    assert tuple(shift["feature"]) == training.planted[1:]
    np.testing.assert_allclose(shift["shift_sd"], 2)
    assert "19 of the model's 19 features" in shift_warning(shift)
    assert "`align: center`" in shift_warning(shift)


@pytest.mark.parametrize("patients", [1, 2, 30, 400])
def test_patients_from_the_same_pipeline_are_not_shifted(training, patients):
    for seed in range(1, 11):
        new = simulate_trial(patients=patients, features=100, seed=seed)
        assert shift_warning(shift_of(new.matrix, training), new.benefits, training.benefits) is None


def test_small_shifts_that_add_up_in_the_score_are_reported(training):
    shift = shift_of(training.matrix, training)
    warning = shift_warning(shift, training.benefits - 1.5 * training.benefits.std(), training.benefits)
    assert "1.5 standard deviations below" in warning


def test_no_feature_and_no_variance_give_no_warning(training):
    assert shift_warning(feature_shift(training.matrix, fit_profile(training.matrix), []), [0.1], [0.3] * 3) is None
    alone = fit_profile(training.matrix.iloc[:, :1])
    assert shift_warning(feature_shift(training.matrix, alone, training.planted)) is None
