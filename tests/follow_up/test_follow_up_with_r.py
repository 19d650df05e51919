"""Competing events, late entry, and the tests and intervals of a paper, against R: see validation/follow_up.R."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from oncostrata.evaluation.regression_tables import regression_table, subgroup_table
from oncostrata.methods.absolute_risk import AbsoluteRisk, competing_terms
from oncostrata.methods.hazards_test import proportional_hazards
from oncostrata.methods.measures import brier_at
from oncostrata.methods.measures.discrimination import auc_interval, c_index_interval
from oncostrata.methods.measures.horizon import auc_interval_at
from oncostrata.methods.measures.risk_sets import Incidence, observed_risk
from oncostrata.methods.outcomes import Design, Labels, Survival
from oncostrata.methods.penalised import penalised_path

FIXTURES = Path(__file__).parents[1] / "fixtures/follow_up"
R = json.loads((FIXTURES / "results.json").read_text())
HORIZON = 4.01
PUBLIC = {
    "mgus2": ("classic-trials/mgus2.csv.gz", "ptime", "pstat + 2 * death * (1 - pstat)", "mspike", "age"),
    "bladder": ("bladder-competing/clinical.csv.gz", "time", "status", "gradehigh", "age"),
    "metabric": (
        "breast-metabric/clinical.csv.gz",
        *("overall_survival_months", "cause", "nottingham_prognostic_index", "age_at_diagnosis"),
    ),
}


@pytest.fixture(scope="module", params=list(R))
def case(request):
    """The cohort, and R's results on it."""
    if request.param in PUBLIC:
        file, months, status, x, z = PUBLIC[request.param]
        sheet = pd.read_csv(request.getfixturevalue("shared") / "data" / file)
        d = pd.DataFrame({"time": sheet[months] / 12, "status": sheet.eval(status), "x": sheet[x], "z": sheet[z]})
    else:
        d = pd.read_csv(FIXTURES / "simulated.csv")
    d = d[d["time"] > 0].dropna().round({"time": 8}).reset_index(drop=True)
    row = np.arange(1, len(d) + 1)
    risk = expit((d["x"] - d["x"].mean()) / d["x"].std() + (d["z"] - 60) / 50 - 1)
    assert len(d) == R[request.param]["patients"]
    made_up = {"entry": row % 4 / 2 * (d["time"] > 1.5), "batch": row % 3, "weight": 1.0 + row % 5, "risk": risk}
    return d.assign(event=d["status"] == 1, competing=d["status"] == 2, **made_up), R[request.param]


def survival(d, **columns):
    design = Design(d[["z"]].to_numpy(float), **{key: d[name].to_numpy() for key, name in columns.items()})
    return Survival(d["time"].to_numpy(), d["event"].to_numpy(), design)


def measured(function, d, *more, **columns):
    outcome = survival(d, **columns)
    return function(d["risk"].to_numpy(), outcome.time, outcome.event, *more, outcome.design)


def with_error(found):
    return [found.estimate, (found.upper - found.lower) / 2 / 1.959964]


def test_cumulative_incidence(case):
    d, r = case
    outcome, late = survival(d, competing="competing"), survival(d, competing="competing", entry="entry")
    curve = Incidence.of(outcome.time, outcome.event, outcome.design)
    at = np.searchsorted(curve.times, HORIZON) - 1
    assert [curve.risk[at], curve.standard_error[at]] == pytest.approx(r["incidence"], rel=1e-6)
    assert observed_risk(late.time, late.event, HORIZON, late.design).estimate == pytest.approx(
        r["late_incidence"], rel=1e-6
    )


def test_late_entry(case):
    d, r = case
    outcome = survival(d, entry="entry", batches="batch")
    fit = outcome.regress(d[["z", "x"]].to_numpy(float))
    assert [*fit.coefficients, *fit.standard_errors] == pytest.approx(r["late"], rel=1e-6)
    for penalty in ("ridge", "lasso"):
        path = penalised_path(d[["x"]].to_numpy(float), outcome, penalty=penalty, lambdas=[1e-9])
        assert [path.clinical.item(), path.features.item()] == pytest.approx(r["late_breslow"], rel=1e-4)


def test_proportional_hazards(case):
    d, r = case
    columns = d[["z", "x"]].to_numpy(float)
    assert proportional_hazards(columns, survival(d, competing="competing")) == pytest.approx(r["hazards_p"], rel=1e-4)
    late = survival(d, entry="entry", batches="batch")
    assert proportional_hazards(columns, late) == pytest.approx(r["late_hazards_p"], rel=1e-4)


def test_regression_tables(case):
    d, r = case
    table = regression_table(d["x"].to_numpy(float), survival(d), [["z"]]).set_index(["model", "term"])
    assert list(table.loc["univariable", "feature score"]) == pytest.approx(r["univariable"], rel=1e-5)
    together = table.loc["multivariable"]
    errors = (together["upper"] - together["effect"]) / 1.959964
    assert [*together["effect"], *errors] == pytest.approx(r["multivariable"], rel=1e-6)
    subgroups = subgroup_table(d["x"].to_numpy(float), survival(d), d[["batch"]])
    assert list(subgroups["interaction_p"]) == pytest.approx([r["interaction_p"]] * 3, rel=1e-5)


def test_c_with_its_interval(case):
    d, r = case
    assert with_error(measured(c_index_interval, d)) == pytest.approx(r["c_index"], rel=1e-6)
    assert with_error(measured(c_index_interval, d, competing="competing")) == pytest.approx(
        r["competing_c_index"], rel=1e-6
    )
    assert with_error(measured(c_index_interval, d, entry="entry")) == pytest.approx(r["late_c_index"], rel=1e-6)


def test_auc_and_brier_score(case):
    d, r = case
    estimate, error = with_error(measured(auc_interval_at, d, HORIZON, competing="competing"))
    assert estimate == pytest.approx(r["horizon_auc"][0], rel=1e-6)
    assert error == pytest.approx(
        r["horizon_auc"][1], rel=0.02
    )  # R also allows for the weights' having been estimated.
    assert measured(brier_at, d, HORIZON, competing="competing") == pytest.approx(r["brier"], rel=1e-6)
    # DeLong's variance has n - 1 where ours has n.
    assert list(auc_interval(d["risk"].to_numpy(), d["event"].to_numpy())) == pytest.approx(r["auc"], abs=1e-3)


def test_predicted_incidence(case):
    d, r = case
    outcome, columns = survival(d, competing="competing"), d[["z", "x"]].to_numpy(float)
    score = columns @ outcome.regress(columns).coefficients
    others = competing_terms(columns, ("z", "x"), outcome).total(columns)
    # R's baseline is Efron's, and its survival a product limit; ours are Breslow's, by month. That shows most in the
    # simulated cohort, whose times are heavily tied.
    close = 0.015 if r == R["simulated"] else 0.005
    assert AbsoluteRisk.fit(score, others, outcome).risk(score[:5], others[:5], 4) == pytest.approx(
        r["predicted"], abs=close
    )


def test_weighted_logistic_regression(case):
    d, r = case
    design = replace(survival(d).design, weights=d["weight"].to_numpy())
    fit = Labels(d["event"].to_numpy(), design).regress(d[["z", "x"]].to_numpy(float))
    assert [*fit.coefficients, *fit.standard_errors] == pytest.approx(r["weighted"], rel=1e-4)
