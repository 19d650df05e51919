from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from threadpoolctl import threadpool_limits

from oncostrata._support.errors import InputError
from oncostrata._support.parallel import SERIAL
from oncostrata.methods.measures import auc
from oncostrata.methods.outcomes import Design, Labels, Survival
from oncostrata.methods.penalised import fit_penalised, newton, penalised_path

every_model = pytest.mark.parametrize(
    ("kind", "penalty"), [(kind, penalty) for kind in (Survival, Labels) for penalty in ("ridge", "lasso")]
)


def simulate(kind, n=50, p=70, covariates=2, effect=1.5, seed=0):
    """The first five features follow the risk. Times are tied."""
    rng = np.random.default_rng(seed)
    risk, clinical, features = rng.normal(size=n), rng.normal(size=(n, covariates)), rng.normal(size=(n, p))
    features[:, :5] += 2 * risk[:, None]
    if kind is Labels:
        return features, Labels(rng.random(n) < expit(effect * risk), clinical)
    return features, Survival(np.ceil(5 * rng.exponential(np.exp(-effect * risk))), rng.random(n) < 0.7, clinical)


def marked(outcome, marks):
    return (
        Survival(outcome.time, marks, outcome.design)
        if isinstance(outcome, Survival)
        else Labels(marks, outcome.design)
    )


def residuals(outcome, predictor):
    if isinstance(outcome, Labels):
        return outcome.label - expit(predictor)
    risk, at_risk = np.exp(predictor - predictor.max()), outcome.time[:, None] >= outcome.time[outcome.event]
    return outcome.event - risk * (at_risk @ (1 / (risk @ at_risk)))


@every_model
@pytest.mark.parametrize(("p", "covariates"), [(1, 0), (1, 2), (47, 1), (2100, 3)])
def test_the_chosen_fit_meets_the_optimality_conditions(kind, penalty, p, covariates):
    features, outcome = simulate(kind, p=p, covariates=covariates, effect=4, seed=p)
    features = 100 + features * np.geomspace(0.01, 50, p)
    fit = fit_penalised(features, outcome, penalty=penalty, folds=3)
    left = residuals(outcome, fit.intercept + outcome.clinical @ fit.clinical + features @ fit.features) / len(outcome)
    assert_allclose([left.sum(), *(left @ outcome.clinical)], 0, atol=1e-6)
    spreads, strength = features.std(axis=0), fit.best_lambda * (p + covariates) / p
    scores, chosen = left @ (features - features.mean(axis=0)) / spreads, fit.features != 0
    pull = fit.features * spreads if penalty == "ridge" else np.sign(fit.features)
    assert fit.converged
    assert chosen.any()
    assert_allclose(scores[chosen], strength * pull[chosen], atol=1e-6)
    assert (np.abs(scores[~chosen]) <= strength + 1e-6).all()


@every_model
def test_stopping_early_keeps_the_minimum_of_the_whole_grid(kind, penalty):
    features, outcome = simulate(kind, n=60, p=100 if penalty == "lasso" else 40, effect=0.5)
    early = fit_penalised(features, outcome, penalty=penalty, folds=3)
    grid = penalised_path(features, outcome, penalty=penalty).lambdas
    complete = fit_penalised(features, outcome, penalty=penalty, folds=3, lambdas=grid)
    assert len(early.lambdas) < len(grid) == 100
    assert early.best_lambda == complete.best_lambda
    assert_allclose(early.features, complete.features, atol=1e-6)


@every_model
def test_results_do_not_depend_on_threads(kind, penalty):
    features, outcome = simulate(kind, n=150, p=400)
    with threadpool_limits(2):
        serial = fit_penalised(features, outcome, penalty=penalty, folds=3, executor=SERIAL)
    with ThreadPoolExecutor(3) as pool:
        threaded = fit_penalised(features, outcome, penalty=penalty, folds=3, executor=pool)
    for one, other in zip(astuple(serial), astuple(threaded), strict=True):
        assert_array_equal(one, other)


@every_model
@pytest.mark.parametrize("p", [3, 70])
def test_features_that_add_nothing_leave_the_covariates_alone(kind, penalty, p):
    _, outcome = simulate(kind)
    features = np.full((len(outcome), p), 0.1)
    features[:, 0] = outcome.clinical @ [1, 2]
    fit = fit_penalised(features, outcome, penalty=penalty)
    if (kind, penalty) != (Survival, "lasso"):
        assert not fit.features.any()
    assert not fit.features[1:].any()
    predictor = fit.intercept + outcome.clinical @ fit.clinical + features @ fit.features
    assert_allclose(residuals(outcome, predictor) @ outcome.clinical, 0, atol=1e-4)


@every_model
def test_constant_and_repeated_covariates_change_no_prediction(kind, penalty):
    features, outcome = simulate(kind)
    padded = outcome.with_design(Design(np.column_stack([outcome.clinical, np.ones(50), 2 * outcome.clinical[:, 0]])))
    plain = penalised_path(features, outcome, penalty=penalty, lambdas=0.1 / 72 * 70)
    repeated = penalised_path(features, padded, penalty=penalty, lambdas=0.1 / 74 * 70)
    assert_allclose(repeated.features, plain.features, atol=1e-5)
    assert_allclose(padded.clinical @ repeated.clinical[0], outcome.clinical @ plain.clinical[0], atol=1e-5)


@every_model
@pytest.mark.parametrize("count", [1, 2])
def test_one_or_two_events_give_a_finite_fit(kind, penalty, count):
    features, outcome = simulate(kind)
    fit = fit_penalised(features, marked(outcome, np.arange(50) < count), penalty=penalty)
    assert np.isfinite(np.hstack(astuple(fit))).all()


@every_model
def test_a_covariate_level_without_events_does_not_hide_the_features(kind, penalty):
    features, outcome = simulate(kind, n=80)
    level = (outcome.strata == 0) & (np.arange(80) < 20)
    fit = fit_penalised(features, outcome.with_design(Design(level[:, None] * 1.0)), penalty=penalty, folds=3)
    assert fit.converged
    assert -100 < fit.clinical[0] < -5
    assert np.abs(fit.features * features.std(axis=0)).argmax() < 5


@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
@pytest.mark.parametrize("by", ["feature", "covariate"])
def test_separated_classes_are_told_apart(penalty, by):
    features, outcome = simulate(Labels, p=5)
    label = (features if by == "feature" else outcome.clinical)[:, 0] > 0
    fit = fit_penalised(features, marked(outcome, label), penalty=penalty, folds=3)
    assert fit.converged
    assert auc(outcome.clinical @ fit.clinical + features @ fit.features, label) > 0.98


def test_a_covariate_that_puts_all_events_in_order_gives_a_finite_fit():
    features, outcome = simulate(Survival, n=120)
    risk = outcome.clinical[:, 0]
    fit = fit_penalised(features, Survival(np.exp(-risk), outcome.event, outcome.design), folds=3)
    assert 10 < fit.clinical[0] < 1e4
    assert np.isfinite(fit.deviance).all()


@pytest.mark.parametrize("seed", range(5))
def test_the_lasso_converges_on_rare_features_and_a_rare_class(seed):
    rng = np.random.default_rng(seed)
    features, label = 1.0 * (rng.random((120, 300)) < 0.02), np.arange(120) < 5
    features[:, 0] = np.arange(120) < 2
    path = penalised_path(features, Labels(label, np.empty((120, 0))), penalty="lasso", lambdas=[0.02])
    left = (label - expit(path.intercepts + features @ path.features[0])) / 120
    assert left @ features[:, 0] / features[:, 0].std() == pytest.approx(0.02, abs=1e-6)


def test_a_path_keeps_the_lambdas_before_one_that_does_not_converge(monkeypatch):
    features, outcome = simulate(Labels, covariates=0)
    monkeypatch.setattr(newton, "_MOST_STEPS", 7)
    path = penalised_path(features, outcome, lambdas=[100, 1e-8])
    assert not path.converged
    assert path.lambdas.tolist() == [100]


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        (Labels, lambda x, y: {"penalty": "rigde"}, "ridge"),
        (Labels, lambda x, y: {"features": x[1:]}, "features have shape"),
        (Labels, lambda x, y: {"features": x[:, :0]}, "features have shape"),
        (Labels, lambda x, y: {"features": np.where(np.arange(70) == 3, np.nan, x)}, "columns '3'"),
        (Labels, lambda x, y: {"outcome": Labels(y.label, y.clinical * np.inf)}, "covariates have missing"),
        (Labels, lambda x, y: {"outcome": marked(y, np.ones(50))}, "same label"),
        (Labels, lambda x, y: {"outcome": marked(y, y.label + 1)}, "a 0 or a 1"),
        (Labels, lambda x, y: {"folds": 1}, "number of folds"),
        (Labels, lambda x, y: {"folds": np.zeros(50)}, "does not divide"),
        (Labels, lambda x, y: {"lambdas": [1, -1]}, "negative"),
        (Survival, lambda x, y: {"outcome": marked(y, np.zeros(50))}, "No patient has an event"),
        (Survival, lambda x, y: {"outcome": Survival(-y.time, y.event, y.design)}, "times are"),
    ],
)
def test_bad_arguments_are_refused(kind, change, message):
    features, outcome = simulate(kind)
    with pytest.raises(InputError, match=message):
        fit_penalised(**{"features": features, "outcome": outcome} | change(features, outcome))
