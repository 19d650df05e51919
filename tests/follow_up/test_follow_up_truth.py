"""Competing events and late entry in the library, on simulated patients whose true risks are known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oncostrata import InputError, PrognosisModel
from oncostrata.methods.absolute_risk import AbsoluteRisk
from oncostrata.methods.baseline_grid import Baseline
from oncostrata.methods.hazards_test import early_and_late
from oncostrata.methods.measures import brier_at
from oncostrata.methods.outcomes import Design, Survival
from oncostrata.methods.survival import survival_curve
from oncostrata.reports.plots import numbers_at_risk


def cohort(seed, patients, late=False):
    """The event has a hazard of 0.1 exp(gene0), and the competing one of 0.2 exp(age)."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(patients, 4))).add_prefix("gene").assign(age=rng.normal(0, 0.5, patients))
    rates = np.column_stack([0.1 * np.exp(X["gene0"]), 0.2 * np.exp(X["age"])])
    ends = np.column_stack([rng.exponential(1 / rates), rng.uniform(4, 12, patients)])
    y = pd.DataFrame(
        {"time": ends.min(axis=1), "event": ends.argmin(axis=1) == 0, "competing": ends.argmin(axis=1) == 1}
    )
    truth = rates[:, 0] / rates.sum(axis=1) * -np.expm1(-5 * rates.sum(axis=1))
    if not late:
        return X, y, truth
    y["entry"] = rng.uniform(-1, 4, patients).clip(0)
    seen = (y["entry"] < y["time"]).to_numpy()
    return X[seen], y[seen], truth[seen]


@pytest.mark.parametrize(("learner", "late"), [("blocks", False), ("blocks", True), ("lasso", True), ("ridge", True)])
def test_the_predicted_incidence_is_the_true_one(learner, late):
    X, y, truth = cohort(1, 3000, late)
    model = PrognosisModel(learner=learner, covariates=["age"], folds=3).fit(X, y)
    assert np.abs(model.predict_incidence(X, 5) - truth).mean() < 0.025
    naive = PrognosisModel(covariates=["age"]).fit(X, y[["time", "event"]])
    assert np.abs(naive.predict_incidence(X, 5) - truth).mean() > 0.05


def test_the_brier_score_with_late_entry_is_that_of_everyone():
    _, y, truth = cohort(2, 20_000, late=True)
    design = Design(np.empty((len(y), 0)), entry=y["entry"].to_numpy(), competing=y["competing"].to_numpy())
    everyone = cohort(2, 20_000)[2]
    found = brier_at(truth, y["time"].to_numpy(), y["event"].to_numpy(), 5, design)
    assert found == pytest.approx(np.mean(everyone * (1 - everyone)), abs=0.005)


@given(st.integers(0, 10_000))
def test_the_risks_of_both_events_and_of_neither_add_up(seed):
    rng = np.random.default_rng(seed)
    first, second = (Baseline(12, np.append(0, rng.exponential(0.02, 60).cumsum())) for _ in range(2))
    (score, others), times = rng.normal(0, 3, (2, 7)), np.sort(rng.uniform(0, 5, 4))
    own, rest = AbsoluteRisk(first, second), AbsoluteRisk(second, first)
    risk = own.risk(score, others, times)
    np.testing.assert_allclose(risk + rest.risk(others, score, times) + own.survival(score, others, times), 1)
    assert (np.diff(risk) >= 0).all()
    assert own.risk(score[:1], others[:1], times[2]).item() == risk[0, 2]


@given(st.integers(0, 10_000))
def test_the_numbers_at_risk_are_those_who_have_entered_and_not_left(seed):
    rng = np.random.default_rng(seed)
    entry, times = rng.integers(0, 6, 15) / 2, [0, 0.7, 1, 2.5, 3.2, 9]
    time = entry + rng.integers(1, 6, 15) / 2
    curve = survival_curve(Survival(time, rng.random(15) < 0.5, Design(np.empty((15, 0)), entry=entry)))
    expected = [(((entry < each) | (entry == 0)) & (time >= each)).sum() for each in times]
    assert list(numbers_at_risk(curve, times)) == expected


def test_no_risk_is_given_where_few_were_followed():
    X, y, _ = cohort(3, 60)
    y = y.assign(time=np.append(np.linspace(0.1, 6, 59), 12))
    risks = PrognosisModel().fit(X, y).predict_survival(X[:1], [5, 5.3, 10])[0]
    assert np.isfinite(risks).tolist() == [True, False, False]


def test_an_effect_that_fades_is_split_by_period():
    rng = np.random.default_rng(4)
    score = rng.normal(size=4000)
    early = rng.exponential(np.exp(-score) / 0.6)
    time = np.where(early < 1, early, 1 + rng.exponential(1, 4000))
    median, before, after = early_and_late(score, Survival(time, np.ones(4000, bool), np.empty((4000, 0))))
    assert [median, before.coefficient, after.coefficient] == pytest.approx([1, 1, 0], abs=0.1)


@pytest.mark.parametrize(("column", "message"), [("entry", "not before its time"), ("competing", "both the event")])
def test_an_impossible_outcome_is_refused(column, message):
    X, y, _ = cohort(5, 60)
    with pytest.raises(InputError, match=message):
        PrognosisModel().fit(X, y.assign(**{column: {"entry": y["time"], "competing": True}[column]}))
