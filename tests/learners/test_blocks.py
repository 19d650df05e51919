"""The default learner against its own definition, solved by other means, and against planted truth."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit, logsumexp

from oncostrata import InputError, PrognosisModel, ResponseModel
from oncostrata._support.parallel import SERIAL
from oncostrata.methods.linear_model import LinearModel
from oncostrata.methods.measures import c_index
from oncostrata.methods.outcomes import Design, Labels, Survival
from oncostrata.methods.penalised.evidence import fit_by_evidence
from oncostrata.methods.penalised.outcomes import likelihood_of
from tests.regression import cohorts


def loss_of(outcome):
    """The negative log likelihood and its gradient, written out plainly."""
    if isinstance(outcome, Labels):
        return lambda f: (np.logaddexp(0, f).sum() - f @ outcome.label, expit(f) - outcome.label)
    batches, event = outcome.design.batch_numbers, outcome.event
    at_risk = (outcome.time >= outcome.time[event, None]) & (batches == batches[event, None])

    def loss(f):
        totals = logsumexp(f, b=at_risk, axis=1)
        return totals.sum() - f[event].sum(), (at_risk * np.exp(f - totals[:, None])).sum(axis=0) - event

    return loss


@pytest.mark.parametrize("kind", [Survival, Labels])
@pytest.mark.parametrize("width", [5, 45], ids=["by column", "by patient"])
def test_the_fit_is_the_posterior_mode_at_the_variances_fixed_point(kind, width):
    rng, n = np.random.default_rng(0), 60
    free, blocks = rng.normal(size=(n, 2)), [rng.normal(size=(n, width)) / np.sqrt(width) for _ in range(2)]
    risk = free[:, 0] + 2 * blocks[0] @ rng.normal(size=width)
    if kind is Labels:
        outcome = Labels(rng.random(n) < expit(risk), free)
    else:
        times = np.ceil(5 * rng.exponential(np.exp(-risk)))
        outcome = Survival(times, rng.random(n) < 0.8, Design(free, np.arange(n) % 2))
    likelihood, order = likelihood_of(outcome)
    fit = fit_by_evidence(free[order], [block[order] for block in blocks], likelihood)

    columns, loss = np.hstack([free, *blocks]), loss_of(outcome)
    variances = np.repeat([1e4, *fit.variances], [2, width, width])

    def objective(b):
        value, gradient = loss(columns @ b)
        return value + (b**2 / variances).sum() / 2, gradient @ columns + b / variances

    mode = minimize(objective, np.zeros(len(variances)), jac=True, method="BFGS", options={"gtol": 1e-7}).x
    assert_allclose(np.concatenate(fit.coefficients), mode, atol=1e-4)
    freedoms = 1 - np.diag(np.linalg.inv(approx_fprime(mode, lambda b: objective(b)[1]))) / variances
    for variance, own in zip(fit.variances, np.split(np.arange(2, len(mode)), 2), strict=True):
        assert variance == pytest.approx((mode[own] @ mode[own] + 0.1) / (freedoms[own].sum() + 1), rel=5e-3)


def layered(seed, patients=400):
    """Two mutations carry the risk, beside 200 genes of noise."""
    rng = np.random.default_rng(seed)
    genes = pd.DataFrame(rng.normal(size=(patients, 200))).add_prefix("gene")
    calls = pd.DataFrame(1.0 * (rng.random((patients, 8)) < 0.3)).add_prefix("call")
    risk = 1.2 * calls["call0"] - 1.2 * calls["call1"]
    return genes.join(calls), pd.DataFrame({"time": rng.exponential(np.exp(-risk)), "event": 1})


def test_a_small_layer_of_signal_is_not_drowned_by_a_large_one_of_noise():
    (X, y), (new, _) = layered(0), layered(1)
    blocks = PrognosisModel(layers={"calls": list(X.filter(like="call"))}).fit(X, y)
    ridge = PrognosisModel(learner="ridge", folds=5).fit(X, y)
    assert blocks.coef_[["call0", "call1"]].tolist() == pytest.approx([1.2, -1.2], abs=0.3)
    with_truth = [
        np.corrcoef(each.decision_function(new), new["call0"] - new["call1"])[0, 1] for each in (blocks, ridge)
    ]
    assert with_truth[0] > 0.9 > with_truth[1]
    # Calls are told by their values too, and no seed has a part in the fit.
    assert_allclose(PrognosisModel(random_state=7).fit(X, y).coef_[blocks.coef_.index], blocks.coef_, atol=1e-9)


@pytest.mark.parametrize("learner", ["blocks", "ridge"])
def test_one_wild_value_changes_neither_the_fit_nor_a_score_by_much(learner):
    (X, y), (new, truth) = (cohorts.simulate(seed) for seed in (0, 1))
    X, new = (table.drop(columns=cohorts.COVARIATES) for table in (X, new))
    clean = PrognosisModel(learner=learner).fit(X, y[["time", "event"]], executor=SERIAL)
    X.iloc[3, :2] = 3515
    model = PrognosisModel(learner=learner).fit(X, y[["time", "event"]], executor=SERIAL)
    assert np.corrcoef(model.decision_function(new), clean.decision_function(new))[0, 1] > 0.97
    assert model.decision_function(new).std() == pytest.approx(clean.decision_function(new).std(), rel=0.25)
    assert c_index(model.decision_function(new), truth["time"].to_numpy(), truth["event"].to_numpy()) > 0.65
    wild, wilder = (model.decision_function(new[:1].assign(gene0=value)) for value in (100, 1e6))
    assert wild == wilder


def test_a_curved_covariate_is_learnt():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1500, 3))).add_prefix("gene").assign(age=rng.uniform(30, 80, 1500))
    label = rng.random(1500) < expit(3 * ((X["age"] - 55) / 25) ** 2 - 1)
    model = ResponseModel(covariates=["age"]).fit(X, label)
    ages = X[:3].assign(gene0=0, gene1=0, gene2=0, age=[35, 55, 75])
    assert_allclose(model.decision_function(ages), [0.92, -1, 0.92], atol=0.3)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(label.mean(), abs=1e-6)


@given(st.integers(0, 1000), st.floats(0.01, 100), st.floats(-50, 50))
def test_scores_do_not_depend_on_a_features_unit_and_survive_json(seed, factor, shift):
    X, y = cohorts.simulate(seed % 5, 50)
    X, column = X.drop(columns=cohorts.COVARIATES), f"gene{seed % 40}"
    X["call"] = 1.0 * (X["gene7"] > X["gene7"].median())
    other = X.assign(**{column: factor * X[column] + shift})
    first, second = (ResponseModel().fit(table, y["label"], executor=SERIAL) for table in (X, other))
    assert_allclose(first.decision_function(X), second.decision_function(other), atol=1e-6)
    stored = LinearModel.from_dict(json.loads(json.dumps(first.predictor_.to_dict(), allow_nan=False)))
    assert stored.score(X.T, X).tolist() == first.decision_function(X).tolist()


@pytest.mark.parametrize("layers", [["gene0"], {"a": "gene0"}, {"a": ["absent"]}, {"a": ["gene0"], "b": ["gene0"]}])
def test_layers_name_columns_of_x_once(layers):
    X, y = layered(0, 30)
    with pytest.raises(InputError, match="layers"):
        PrognosisModel(layers=layers).fit(X, y)
