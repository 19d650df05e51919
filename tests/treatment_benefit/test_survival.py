"""Survival statistics against R's survival package (validation/survival.R), with and without tied times."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oncostrata.methods import survival
from oncostrata.methods.cox_regression import cox_regression
from oncostrata.methods.hazards_test import proportional_hazards
from oncostrata.methods.outcomes import Benefit, Survival
from oncostrata.reports.plots import numbers_at_risk

FIXTURES = Path(__file__).parents[1] / "fixtures" / "treatment_benefit"
TABLE = pd.read_csv(FIXTURES / "patients.csv")
RESULTS = pd.read_csv(FIXTURES / "survival.csv")
EVENT, TREATED = (TABLE[name].to_numpy(dtype=bool) for name in ("event", "treated"))
WEIGHTS = TABLE["weight"].to_numpy()
COLUMNS = TABLE[["treated", "g", "age", "stage"]].to_numpy()
both_times = pytest.mark.parametrize("times", ["exact", "tied"])


def from_r(times, name, tolerance=1e-6):
    values = RESULTS["value"][(RESULTS["times"] == times) & (RESULTS["name"] == name)].to_numpy()
    return pytest.approx(values.item() if len(values) == 1 else values, rel=tolerance)


def patients(times, observational):
    return Benefit(Survival(TABLE[times].to_numpy(), EVENT, TABLE[["age", "stage"]].to_numpy()), TREATED, observational)


@both_times
def test_hazard_ratio_and_log_rank(times):
    found = survival.compare(patients(times, False).survival, TREATED)
    assert [found.hazard_ratio, found.lower, found.upper] == from_r(times, "hazard_ratio")
    assert found.wald_p == from_r(times, "wald_p")
    assert found.log_rank_p == from_r(times, "log_rank_p")


@both_times
def test_cox_regression_and_its_robust_errors(times):
    plain = cox_regression(COLUMNS, TABLE[times].to_numpy(), EVENT)
    assert plain.coefficients == from_r(times, "coefficients")
    assert plain.standard_errors == from_r(times, "errors")
    weighted = cox_regression(COLUMNS, TABLE[times].to_numpy(), EVENT, weights=WEIGHTS, robust=True)
    assert weighted.coefficients == from_r(times, "weighted_coefficients")
    assert weighted.standard_errors == from_r(times, "robust_errors")


def test_weights_are_those_of_glm_clipped():
    assert patients("exact", observational=True).arm_weights == pytest.approx(WEIGHTS, rel=1e-6)


@both_times
@pytest.mark.parametrize("design", ["randomised", "observational"])
def test_the_verdicts_statistic(times, design):
    found = patients(times, design == "observational").effect(TABLE["g"].to_numpy())
    assert found.z == from_r(times, f"{design}_z")


@both_times
def test_curves(times):
    outcome = patients(times, False).survival
    assert numbers_at_risk(survival.survival_curve(outcome), [0, 2, 4, 6]) == from_r(times, "at_risk")
    assert survival.restricted_mean(outcome, 5, WEIGHTS) == from_r(times, "restricted_mean")
    assert survival.median_follow_up(outcome) == from_r(times, "follow_up")


@both_times
def test_proportional_hazards(times):
    assert proportional_hazards(COLUMNS, patients(times, False).survival) == from_r(times, "hazards_p", 1e-4)


def test_horizon_ends_where_a_tenth_is_at_risk():
    outcome = Survival(np.arange(1, 31) / 10, np.ones(30, bool), np.empty((30, 0)))
    assert survival.supported_horizon(outcome, 5, 0.1) == 2.8
    assert survival.supported_horizon(outcome, 2, 0.1) == 2


@pytest.mark.parametrize("group", [[0, 0, 0, 0, 0, 0], [0, 0, 0, 0, 1, 1], [1, 1, 0, 0, 0, 0]])
def test_an_empty_eventless_or_separated_group_is_not_estimable(group):
    found = survival.compare(
        Survival(np.arange(1.0, 7), np.arange(6) < 4, np.empty((6, 0))), np.array(group, dtype=bool)
    )
    assert np.isnan(found.hazard_ratio)
    assert (found.patients, found.events + found.other_events) == (sum(group), 4)


def test_bad_columns_spoil_only_their_own_estimates():
    time = TABLE["tied"].to_numpy()
    columns = np.column_stack([COLUMNS, 2 * COLUMNS[:, 3], np.full(len(time), 0.1)])
    found = cox_regression(columns, time, EVENT).coefficients
    assert np.isnan(found[3:]).all()
    assert found[:3] == pytest.approx(from_r("tied", "coefficients").expected[:3], rel=1e-6)

    # A level without events has an infinite coefficient, which in the limit takes its patients out of the fit.
    level = ~EVENT & (TABLE["g"] > 1).to_numpy()
    found = cox_regression(np.column_stack([COLUMNS, level]), time, EVENT).coefficients
    assert np.isnan(found[-1])
    assert found[:-1] == pytest.approx(cox_regression(COLUMNS[~level], time[~level], EVENT[~level]).coefficients, 1e-5)


@given(st.integers(0, 2**32))
def test_robust_errors_do_not_depend_on_the_order_of_tied_rows(seed):
    rows = np.random.default_rng(seed).permutation(len(TABLE))
    fit = cox_regression(COLUMNS[rows], TABLE["tied"].to_numpy()[rows], EVENT[rows], weights=WEIGHTS[rows], robust=True)
    assert fit.standard_errors == from_r("tied", "robust_errors")


@given(st.integers(0, 2**32), st.integers(1, 12))
def test_weighted_curves_are_survival_curves(seed, size):
    rng = np.random.default_rng(seed)
    outcome = Survival(rng.integers(0, 5, size) / 2, rng.random(size) < 0.8, np.empty((size, 0)))
    curve = survival.survival_curve(outcome, rng.uniform(1, 20, size))
    assert (np.diff([1, *curve["survival"], 0]) <= 1e-12).all()
