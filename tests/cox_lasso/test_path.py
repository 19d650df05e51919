import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oncostrata.methods.cox_lasso import CoxPath, batch, cholesky_kernels, cox_lasso_path, newton_kernels
from oncostrata.methods.cox_lasso import likelihood_kernels as likelihood
from oncostrata.methods.cox_lasso.memory import STRIDE
from tests.cox_lasso.simulated import patients, score_and_hessian, worst_violation

seeds = st.integers(0, 10**6)


@given(seeds, st.integers(8, 40), st.integers(2, 150), st.booleans(), st.booleans())
def test_every_fit_is_optimal(seed, n, p, tied, efron):
    X, time, event = patients(n, p, seed, tied)
    rng = np.random.default_rng(seed)
    weights, factors = rng.uniform(0.1, 3, n), np.append(0, rng.uniform(0.5, 2, p - 1))
    ties = "efron" if efron else "breslow"
    path = cox_lasso_path(X, time, event, weights=weights, penalty_factor=factors, ties=ties, n_lambdas=8)
    assert path.stopped is None
    assert not path.coefficients[0, 1:].any()
    assert worst_violation(path, X, time, event, factors, weights, efron) < 1e-6


@pytest.mark.parametrize("efron", [False, True])
def test_hessian_root_is_exact(efron):
    """A wrong Hessian would only slow the solver down, so no other test would notice."""
    rng = np.random.default_rng(0)
    time = np.array([5, 4, 4, 4, 4, 3, 2, 2, 2, 1, 0])
    event = np.array([0, 0, 1, 1, 1, 1, 1, 1, 1, 0, 1], bool)
    starts = np.array([0, 1, 2, 5, 6, 9, 10, 11])
    X, coefficients, weights = rng.normal(size=(11, 3)), rng.normal(size=3), rng.uniform(0.5, 2, 11)
    weights[[0, 6]] = 0
    terms, roots = np.zeros((likelihood.N_TERMS, 11)), np.zeros((4, 11 + STRIDE))
    terms[likelihood.PREDICTOR] = X @ coefficients
    outcome = (starts, event[starts[:-1]], starts[:-1] == 0, efron)
    likelihood.half_deviance(terms, weights, outcome)
    likelihood.fill_residuals(terms, weights, outcome)
    likelihood.fill_curvature(terms, starts)
    likelihood.four_roots(X.T, np.array([0, 1, 2, 2]), terms, starts, roots, 0)
    score, hessian = score_and_hessian(X, time, event, coefficients, weights, efron)
    np.testing.assert_allclose(terms[likelihood.RESIDUAL] @ X, score)
    np.testing.assert_allclose(roots[:3] @ roots[:3].T, hessian)


@pytest.mark.parametrize("efron", [False, True])
def test_many_active_columns_are_optimal(efron):
    """Here the Hessian's factor outgrows its first room."""
    data = patients(200, 150, tied=efron)
    path = cox_lasso_path(*data, n_lambdas=30, ties="efron" if efron else "breslow")
    assert (path.stopped, np.count_nonzero(path.coefficients[-1]) > batch.FIRST_ROOM) == (None, True)
    last = CoxPath(path.lambdas[-1:], path.coefficients[-1:], None)
    assert worst_violation(last, *data, efron=efron) < 1e-7


@pytest.mark.parametrize("position", range(6))
def test_factor_follows_rows_that_come_and_go(position):
    """Like a wrong Hessian, a wrong factor would only slow the solver down."""
    roots, factor = np.random.default_rng(0).normal(size=(6, 9)), np.empty((6, 6))
    for row in range(6):
        cholesky_kernels.append(factor, row, roots @ roots[row], 0.0)
    cholesky_kernels.remove(factor, 6, position)
    rest, vector = np.delete(roots, position, axis=0), np.arange(5.0)
    np.testing.assert_allclose(np.tril(factor[:5, :5]), np.linalg.cholesky(rest @ rest.T))
    cholesky_kernels.solve(factor, 5, vector)
    np.testing.assert_allclose(rest @ rest.T @ vector, np.arange(5), atol=1e-10)


def test_one_fit_alone_is_optimal():
    X, _, event = patients()
    time, weights, values = np.arange(40)[::-1], np.full(40, 1 / 40), np.zeros(3)
    chosen, terms = np.array([11, 2, 5]), np.empty((likelihood.N_TERMS, 40))
    outcome = (np.arange(41), event, np.arange(40) == 0, False)
    steps, _ = newton_kernels.minimise(X.T, chosen, values, np.full(3, 1e-3), weights, outcome, 1e-9, terms)
    assert steps > 0
    score = score_and_hessian(X[:, chosen], time, event, values, weights, False)[0]
    np.testing.assert_allclose(score, 1e-3 * np.sign(values), atol=1e-8)


def test_automatic_grid_starts_where_the_first_column_enters():
    data = patients()
    path = cox_lasso_path(*data)
    np.testing.assert_allclose(path.lambdas, path.lambdas[0] * np.geomspace(1, 0.01, 100))
    assert not path.coefficients[0].any()
    assert np.count_nonzero(cox_lasso_path(*data, lambdas=path.lambdas[0] * 0.9999).coefficients) == 1


def test_one_long_step_finds_the_columns_that_screening_missed():
    data = patients(50, 1000)
    path = cox_lasso_path(*data, lambdas=[0.01, 10, 0.01])
    assert list(path.lambdas) == [10, 0.01, 0.01]
    assert worst_violation(path, *data) < 1e-6


def test_without_penalties_there_is_one_fit_at_the_maximum_likelihood():
    X, time, event = patients(60, 4)
    path = cox_lasso_path(X, time, event, penalty_factor=np.zeros(4))
    assert (list(path.lambdas), path.stopped) == ([0], None)
    assert worst_violation(path, X, time, event) < 1e-8
    np.testing.assert_allclose(cox_lasso_path(X, time, event, lambdas=[0]).coefficients, path.coefficients, atol=1e-6)


@pytest.mark.parametrize("factor", [0, 1])
def test_constant_column_gets_zero(factor):
    X, time, event = patients()
    X[:, 0] = 0.1
    path = cox_lasso_path(X, time, event, penalty_factor=[factor] + [1] * 11, lambdas=[0.1, 0])
    without = cox_lasso_path(X[:, 1:], time, event, lambdas=[0.1 * 12 / (11 + factor), 0])
    assert not path.coefficients[:, 0].any()
    np.testing.assert_allclose(path.coefficients[:, 1:], without.coefficients, atol=1e-6)


def test_only_constant_columns_give_the_empty_model():
    _, time, event = patients()
    path = cox_lasso_path(np.ones((40, 3)), time, event)
    assert path.coefficients.tolist() == [[0, 0, 0]]
    assert "constant" in path.stopped


def test_duplicated_columns_share_one_coefficient():
    X, time, event = patients()
    factors = np.append(0, np.ones(11))
    single = cox_lasso_path(X, time, event, penalty_factor=factors)
    triple = cox_lasso_path(np.hstack([X, -X, X]), time, event, penalty_factor=np.tile(factors, 3))
    combined = np.einsum("lkj,k->lj", triple.coefficients.reshape(100, 3, 12), [1, -1, 1])
    np.testing.assert_allclose(combined, single.coefficients, atol=1e-5)


def test_column_that_orders_all_events_does_not_overflow():
    X, time, event = patients()
    X[:, 0] = -time
    path = cox_lasso_path(X, time, event, penalty_factor=[0] + [1] * 11, lambdas=[0.1, 0.01])
    assert path.stopped is None
    assert np.ptp(X @ path.coefficients[0]) > 710
    assert np.isfinite(path.coefficients).all()


def test_events_at_time_zero_are_the_earliest_events():
    X, time, event = patients(tied=True)
    assert event[time == 0].any()
    path = cox_lasso_path(X, time, event, n_lambdas=5)
    np.testing.assert_array_equal(path.coefficients, cox_lasso_path(X, time + 1, event, n_lambdas=5).coefficients)


@given(seeds)
def test_whole_weights_repeat_patients(seed):
    X, time, event = patients(seed=seed)
    counts = np.append(1, np.random.default_rng(seed).integers(0, 4, 39))
    rows = np.repeat(np.arange(40), counts)
    weighted = cox_lasso_path(X, time, event, weights=counts * 1e-3, lambdas=[0.1, 0.03])
    repeated = cox_lasso_path(X[rows], time[rows], event[rows], lambdas=[0.1, 0.03])
    np.testing.assert_allclose(weighted.coefficients, repeated.coefficients, atol=1e-5)


def test_data_frames_and_lists_give_the_same_path():
    X, time, event = patients()
    frame = pd.DataFrame(X).astype({0: "Float64"})
    path = cox_lasso_path(frame, list(time), pd.Series(event, dtype="boolean"), n_lambdas=5)
    np.testing.assert_array_equal(path.coefficients, cox_lasso_path(X, time, event, n_lambdas=5).coefficients)
