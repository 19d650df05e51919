from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oncostrata._support.errors import InputError
from oncostrata._support.parallel import SERIAL
from oncostrata.methods.cox_lasso import cox_lasso_cv, cox_lasso_path, solver
from oncostrata.methods.folds import stratified_folds
from tests.cox_lasso.simulated import patients


def refitted_deviance(X, time, event, folds, **options):
    """The score from a separate fit for each fold, for times without ties."""

    def loss(path, rows):
        predictors = X[rows] @ path.coefficients.T
        at_risk = time[rows] >= time[rows, None]
        return (np.log(at_risk @ np.exp(predictors)) - predictors)[event[rows]].sum(axis=0)

    total = 0
    for fold in np.unique(folds):
        rest = folds != fold
        path = cox_lasso_path(X[rest], time[rest], event[rest], **options)
        total += loss(path, np.ones_like(rest)) - loss(path, rest)
    return 2 * total / len(X)


@pytest.mark.parametrize("k", [3, 40])
def test_score_equals_separate_refits(k):
    X, time, event = patients(40, 200)
    # Constant in the fold without patient 0, and an outlier that changes its column's scale in that fold.
    X[:, 0] = np.arange(40) == np.flatnonzero(event)[3]
    X[0, -1] += 30
    options = {"lambdas": [0.3, 0.2, 0.1], "penalty_factor": np.arange(200) > 0}
    folds = np.arange(40) % k
    result = cox_lasso_cv(X, time, event, folds=folds, **options)
    np.testing.assert_allclose(result.deviance, refitted_deviance(X, time, event, folds, **options), atol=1e-4)
    path = cox_lasso_path(X, time, event, **options)
    np.testing.assert_allclose(result.coefficients, path.coefficients[result.best_index], atol=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_only_the_automatic_grid_stops_early(seed):
    data = patients(60, 80, seed)
    early = cox_lasso_cv(*data, folds=5)
    full = cox_lasso_cv(*data, folds=5, lambdas=early.lambdas[0] * np.geomspace(1, 0.01, 100))
    assert (len(full.lambdas), full.stopped) == (100, None)
    assert early.lambdas[-1] < early.best_lambda / 3 <= early.lambdas[-2]
    assert "a third of the best" in early.stopped
    np.testing.assert_allclose(early.deviance, full.deviance[: len(early.lambdas)], atol=1e-4)


def test_planted_column_is_selected():
    X, time, event = patients(200, 100)
    assert np.argmax(cox_lasso_cv(X, time, event, folds=10).coefficients * X.std(axis=0)) == 99


@pytest.mark.parametrize(("n", "folds"), [(60, "loo"), (solver.MANY_PATIENTS, 3)])
def test_result_does_not_depend_on_the_workers(n, folds):
    data = patients(n, 300)
    serial = cox_lasso_cv(*data, folds=folds, executor=SERIAL)
    with ThreadPoolExecutor(3) as pool:
        threaded = cox_lasso_cv(*data, folds=folds, executor=pool)
    np.testing.assert_array_equal(serial.deviance, threaded.deviance)
    np.testing.assert_array_equal(serial.path.coefficients, threaded.path.coefficients)


def test_without_penalties_there_is_one_score():
    data, factors = patients(40, 3), np.zeros(3)
    result = cox_lasso_cv(*data, penalty_factor=factors)
    assert (result.best_lambda, result.stopped) == (0, None)
    expected = refitted_deviance(*data, np.arange(40), penalty_factor=factors)
    np.testing.assert_allclose(result.deviance, expected, atol=1e-6)


def test_column_that_separates_within_a_fold_does_not_tilt_the_curve():
    X, time, event = patients(60)
    X[:, 0] = ~event & (time > np.median(time))
    X[0, 0] = 1
    options = {"penalty_factor": np.arange(12) > 0, "lambdas": np.geomspace(0.4, 0.02, 60), "folds": np.arange(60) % 4}
    fine = cox_lasso_cv(X, time, event, **options)
    coarse = cox_lasso_cv(X, time, event, **options | {"lambdas": options["lambdas"][[0, -1]]})
    assert fine.stopped is None
    assert fine.coefficients[-1] > 0
    np.testing.assert_allclose(fine.deviance[[0, -1]], coarse.deviance, atol=0.02)


def test_fold_that_holds_every_event():
    X, time, _ = patients()
    result = cox_lasso_cv(X, time, time == time.min(), folds=4)
    assert np.isfinite(result.deviance).all()


def test_patients_of_weight_zero_are_absent():
    X, time, event = patients()
    weighted = cox_lasso_cv(X, time, event, weights=np.arange(40) >= 5)
    np.testing.assert_array_equal(weighted.deviance, cox_lasso_cv(X[5:], time[5:], event[5:]).deviance)


def test_path_keeps_what_converged(monkeypatch):
    data, lambdas = patients(), [10, 5, 0.1, 0.05]
    # Rounding error alone exceeds this, as soon as a column is in the model.
    monkeypatch.setattr(solver, "FOLD_TOLERANCE", 1e-300)
    result = cox_lasso_cv(*data, lambdas=lambdas, executor=SERIAL)
    assert list(result.lambdas) == [10, 5]
    assert len(result.deviance) == len(result.path.coefficients) == 2
    assert "(2 of 4): a fit did not converge" in result.stopped
    with pytest.raises(InputError, match="did not converge"):
        cox_lasso_cv(*data, lambdas=lambdas[2:], executor=SERIAL)


def test_whole_number_of_folds_follows_seed_and_strata():
    data, strata = patients(), np.array(["a", "b"] * 20)
    drawn = cox_lasso_cv(*data, folds=4, strata=strata, seed=7)
    named = np.array(list("wxyz"))[stratified_folds(strata, 4, np.random.default_rng(7))]
    np.testing.assert_array_equal(drawn.deviance, cox_lasso_cv(*data, folds=named).deviance)
    assert drawn.deviance[5] != cox_lasso_cv(*data, folds=4, strata=strata, seed=8).deviance[5]


@given(st.lists(st.integers(0, 3), min_size=6, max_size=50), st.integers(2, 6))
def test_stratified_folds_are_balanced(strata, k):
    folds = stratified_folds(np.array(strata), k, np.random.default_rng(0))
    for members in [folds, *(folds[np.equal(strata, stratum)] for stratum in set(strata))]:
        assert np.ptp(np.bincount(members, minlength=k)) <= 1
