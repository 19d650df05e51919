"""Against R's survival, riskRegression and pROC, whose results validation/measures.R wrote."""

import json
import subprocess
import sys
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from oncostrata.methods import measures
from oncostrata.methods.outcomes import Labels, Survival

pytestmark = pytest.mark.filterwarnings("error")

FOLDER = Path(__file__).parents[1] / "fixtures" / "measures"
R = json.loads((FOLDER / "expected.json").read_text())
score, reference, risk, time, event, label = (
    column.to_numpy() for _, column in pd.read_csv(FOLDER / "simulated-patients.csv").items()
)
NOBODY = np.zeros(len(time), bool)


def test_concordance_and_auc():
    assert measures.c_index(score, time, event) == pytest.approx(R["c_index"], abs=1e-9)
    assert measures.auc(score, label) == pytest.approx(R["auc"], abs=1e-9)


def test_repeating_every_patient_changes_neither():
    scores, times, events, labels = (np.tile(column, 6) for column in (score, time, event, label))
    assert measures.c_index(scores, times, events) == pytest.approx(R["c_index"], abs=1e-9)
    assert measures.auc(scores, labels) == pytest.approx(R["auc"], abs=1e-9)


@pytest.mark.parametrize(("name", "outcome"), [("c_index_difference", (time, event)), ("auc_difference", (label,))])
def test_bootstrap_intervals_agree_within_their_sampling_error(name, outcome):
    ours, (estimate, lower, upper) = getattr(measures, name)(score, reference, *outcome, draws=20_000), R[name]
    assert ours.estimate == pytest.approx(estimate, abs=1e-9)
    # A 2.5% quantile of R's 4,000 draws has a standard error of 1.1% of the interval's width.
    assert ours[1:] == pytest.approx((lower, upper), abs=0.04 * (upper - lower))
    assert getattr(measures, name)(score, 2 * score, *outcome) == (0, 0, 0)


@pytest.mark.parametrize("shift", [0, 1000])
def test_baseline_hazard_and_survival_curves(shift):
    baseline = measures.breslow(R["cox_coefficient"] * score + shift, time, event)
    hazard = -np.log(baseline.survival(np.array([shift]), R["baseline"]["time"])[0])
    assert_allclose(hazard, R["baseline"]["hazard"], atol=1e-8)
    predictors = R["cox_coefficient"] * np.array([-1, 0, 2]) + shift
    assert_allclose(baseline.survival(predictors, R["horizons"]), R["survival"], atol=1e-8)
    assert_allclose(baseline.survival(np.array([1e5, -1e5]), [0, 5, 99]), [[1, 0, np.nan], [1, 1, np.nan]])


@pytest.mark.parametrize("name", ["auc_at", "brier_at"])
def test_measures_at_a_horizon(name):
    assert_allclose([getattr(measures, name)(risk, time, event, at) for at in R["horizons"]], R[name], atol=1e-8)


def test_calibration_slopes_ignore_the_covariates():
    clinical = reference[:, None]
    assert_allclose(
        astuple(measures.calibration_slope(score, Survival(time, event, clinical)))[:2], R["cox_slope"], 1e-6
    )
    assert_allclose(astuple(measures.calibration_slope(score, Labels(label, clinical)))[:2], R["logistic_slope"], 1e-6)


def test_calibration_groups():
    for ours, observed in (
        (measures.calibration_groups(risk, label, groups=4), R["groups"]),
        (measures.calibration_groups_at(risk, time, event, 3, groups=4), R["groups_at_3"]),
    ):
        assert_allclose(astuple(ours), [R["group_sizes"], R["group_risks"], *observed], atol=1e-8)
    assert measures.calibration_groups(np.full(len(label), 0.3), label).patients.tolist() == [len(label)]


def test_decision_curves():
    thresholds = R["thresholds"]
    for ours, theirs in (
        (measures.decision_curve(risk, label, thresholds=thresholds), R["decision_curve"]),
        (measures.decision_curve_at(risk, time, event, 3, thresholds=thresholds), R["decision_curve_at_3"]),
    ):
        assert_allclose([ours.model, ours.everyone], [theirs["model"], theirs["everyone"]], atol=1e-8)
    assert_allclose(measures.decision_curve(1.0 * label, label).model, label.mean())
    assert not measures.decision_curve(0 * risk, label).model.any()


def test_without_censoring_the_horizon_is_a_label():
    failed = time <= 4
    assert measures.auc_at(risk, time, ~NOBODY, 4) == pytest.approx(measures.auc(risk, failed))
    assert measures.brier_at(risk, time, ~NOBODY, 4) == pytest.approx(np.mean((risk - failed) ** 2))
    curve = measures.decision_curve_at(risk, time, ~NOBODY, 4)
    assert_allclose(curve.model, measures.decision_curve(risk, failed).model, atol=1e-12)


def test_what_cannot_be_estimated_is_nan():
    missing, empty = np.where(np.arange(len(risk)) == 0, np.nan, risk), np.empty(0)
    values = [
        measures.c_index(score, time, NOBODY),
        measures.c_index(missing, time, event),
        measures.c_index(empty, empty, empty),
        measures.auc(score, ~NOBODY),
        measures.auc_difference(score, reference, NOBODY),
        measures.auc_difference(score, reference, np.arange(len(score)) == 0)[1:],
        measures.c_index_difference(missing, reference, time, event),
        measures.auc_at(risk, time, event, 0.5),
        measures.auc_at(risk, time, event, 99),
        measures.auc_at(empty, empty, empty, 1),
        measures.brier_at(risk, time, event, 99),
        measures.calibration_slope(0 * score, Labels(label, score[:, None])).coefficient,
        measures.calibration_groups_at(risk, time, NOBODY, 99).observed,
        measures.decision_curve_at(risk, time, event, 99).everyone,
        measures.decision_curve(missing, label).model,
    ]
    assert np.isnan(np.hstack(values)).all()


def test_the_slow_libraries_are_not_loaded():
    code = "import sys, oncostrata.methods.measures; print({'lifelines', 'numba', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
