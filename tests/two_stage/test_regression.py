import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog, minimize
from scipy.special import expit, log_expit
from scipy.stats import binomtest

from oncostrata.analyses.two_stage.comparators import lasso_probability
from oncostrata.methods.outcomes import Labels
from oncostrata.methods.penalised import penalised_path
from oncostrata.methods.two_stage.logistic_kernels import fit_logistic, score_statistics
from oncostrata.methods.two_stage.performance import wilson
from oncostrata.methods.two_stage.settings import TwoStageSettings
from oncostrata.methods.two_stage.stepwise import fit_stepwise
from tests.two_stage.cohorts import FIXTURES, simulate

SETTINGS = TwoStageSettings()


def from_r(name):
    return pd.read_csv(FIXTURES / f"two_stage/logistic-{name}.csv")


def terms_of(values):
    return np.ascontiguousarray(np.vstack([np.ones(len(values)), values.T]))


def test_fit_and_score_test_agree_with_r():
    patients = from_r("patients").to_numpy()
    labels, terms = patients[:, 0].copy(), terms_of(patients[:, 1:])
    coefficients, errors, converged = fit_logistic(terms[:3], labels, False)
    assert converged
    np.testing.assert_allclose(np.column_stack([coefficients, errors]), from_r("fit"), rtol=1e-6)
    statistics = score_statistics(terms[:3], labels, coefficients, terms[1:6])
    np.testing.assert_allclose(statistics, [0, 0, *from_r("scores")["score"]], rtol=1e-6)


def test_lasso_agrees_with_glmnet():
    patients, expected = from_r("patients").to_numpy(), from_r("lasso")
    values, lambdas = patients[:, 1:], expected.columns.to_numpy(float)
    path = penalised_path(values, Labels(patients[:, 0] == 1, values[:, :0]), penalty="lasso", lambdas=lambdas)
    np.testing.assert_allclose(path.intercepts + values @ path.features.T, expected, atol=1e-5)


def test_tuned_lasso_finds_a_planted_signal_and_survives_none():
    (values, labels), (new, truth) = simulate(0), simulate(1)
    assert np.mean((lasso_probability(values, labels, new, folds=5, seed=0) > 0.5) == truth) > 0.8
    assert lasso_probability(0 * values, labels, new, folds=5, seed=0) == pytest.approx(0.6)


def test_firth_adds_a_half_to_each_cell_of_a_table_with_an_empty_one():
    index = np.repeat([1.0, 2.0, 2.0], [7, 4, 12])
    fit = fit_stepwise(index[:, None], np.arange(23) >= 11, SETTINGS)
    assert fit.separated
    assert fit.probability(np.array([[1.0], [2.0]])) == pytest.approx([0.5 / 8, 12.5 / 17])


def test_separating_term_is_kept_with_the_maximum_of_firths_likelihood():
    values = np.random.default_rng(0).normal(size=(30, 3))
    labels = values[:, 1] > 0.2
    fit = fit_stepwise(values, labels, SETTINGS)
    assert (fit.columns, fit.separated) == ((1,), True)

    terms = terms_of(values[:, [1]])

    def loss(coefficients):
        log_odds = coefficients @ terms
        information = terms * expit(log_odds) * expit(-log_odds) @ terms.T
        return -log_expit(np.where(labels, log_odds, -log_odds)).sum() - np.linalg.slogdet(information)[1] / 2

    assert fit.coefficients == pytest.approx(minimize(loss, [0, 0], method="Nelder-Mead", tol=1e-10).x, abs=1e-5)


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(0, 3))
def test_separation_is_found_exactly_when_a_linear_programme_finds_it(seed, count, decimals):
    random = np.random.default_rng(seed)
    values = random.normal(size=(24, count)).round(decimals)
    labels = values.sum(axis=1) + random.normal(0, 0.6, 24) > 0
    terms = terms_of(values)
    margins = (terms * np.where(labels, 1, -1)).T
    separable = linprog(-margins.sum(axis=0), A_ub=-margins, b_ub=np.zeros(24), bounds=(-1, 1)).fun < -1e-7
    assert fit_logistic(terms, labels.astype(float), False)[2] != separable
    assert fit_logistic(terms, labels.astype(float), True)[2]


def test_a_proxy_enters_first_and_is_removed_once_its_parts_are_in():
    random = np.random.default_rng(0)
    first, second, noise = random.normal(size=(3, 2000))
    labels = random.random(2000) < expit(first + second)
    candidates = np.column_stack([first, second, first + second + 0.7 * noise])
    fit = fit_stepwise(candidates, labels, TwoStageSettings(entry_p=0.001, removal_p=0.002))
    assert (fit.steps[0][:2], fit.steps[-1][:2]) == (("entered", 2), ("removed", 2))
    assert fit.coefficients == pytest.approx([0, 1, 1], abs=0.2)


def test_a_term_stays_if_removing_it_would_revisit_a_model():
    values = np.random.default_rng(0).normal(size=(30, 1))
    fit = fit_stepwise(values, np.arange(30) >= 12, TwoStageSettings(entry_p=1, removal_p=1e-9))
    assert (fit.columns, len(fit.steps)) == ((0,), 1)


@pytest.mark.parametrize("successes", [0, 7, 30])
def test_wilson_interval(successes):
    expected = binomtest(successes, 30).proportion_ci(method="wilson")
    assert wilson(np.arange(30) < successes) == pytest.approx((successes / 30, *expected))
