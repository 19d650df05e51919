"""Benefit on a label, and trials of several arms, on simulated patients."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from oncostrata import InputError, TreatmentBenefitModel
from oncostrata.analyses.treatment_benefit.report.in_words import rule_in_words
from oncostrata.methods.covariates import Covariate
from oncostrata.methods.linear_model import Term, Terms
from oncostrata.methods.treatment_benefit.rule import Rule
from tests.platform.studies import cli, editing, report, table, update
from tests.regression import cohorts

ARMS = {"column": "arm", "control": ["C"], "arms": {"alpha": ["A"], "beta": ["B"], "gamma": ["G"]}}
CLINICAL = {key: cohorts.CLINICAL[key] for key in ("file", "sample", "covariates")} | {
    "label": cohorts.CLINICAL["label"] | {"name": "complete response"},
    "treatment": ARMS,
}


def trial(seed, patients=480):
    """Only beta's effect depends on the module: a high value means more responses under it."""
    (X, _), rng = cohorts.simulate(seed, patients), np.random.default_rng([seed, 2])
    arm, module = rng.choice(list("ABGC"), patients), X[cohorts.MODULE].mean(axis=1)
    log_odds = 2.5 * (module - module.mean()) * (arm == "B") + 0.7 * (arm == "A") - 0.5
    return X, pd.DataFrame({"label": (rng.random(patients) < expit(log_odds)).astype(int), "arm": arm}, X.index)


def test_the_rule_is_for_the_arm_whose_benefit_the_features_predict(tmp_path):
    keys = {"clinical": CLINICAL, "design": "randomised"}
    cohorts.write(tmp_path, "trial", *trial(1), train={"treatment_benefit": {"fold_draws": 1}}, **keys)
    X, y = trial(2)
    cohorts.write(tmp_path, "second", X, y, validates="trial", **keys)
    assert "the features predict who benefits from beta" in cli(tmp_path, "run")
    arms = table(tmp_path, "validation_reports", "trial", "treatment_benefit_by_arm").set_index("arm")
    assert list(arms.index[arms["family_wise_p"] <= 0.05]) == ["beta"]
    assert table(tmp_path, "validation_reports", "trial", "verdicts")["p"].item() == 3 * arms["p"]["beta"]
    found = table(tmp_path, "validation_reports", "second").set_index("metric")["value"]
    assert found["patients"] == y["arm"].isin(["B", "C"]).sum()
    assert found["favourable_share_rule"] > found["favourable_share_treat_all"] + 0.05
    predicted = table(tmp_path, "predictions", "second")
    assert predicted["feature_score"].corr(X[cohorts.MODULE].mean(axis=1).reset_index(drop=True)) < -0.8
    assert set(predicted["arm"]) == {"beta"}
    assert "The share with complete response" in report(tmp_path, "second")
    assert "the same tables" in cli(tmp_path, "audit", "--reproduce")

    assert table(tmp_path, "cross_validation", "trial", "treatment_benefit_genes")["family_wise_p"].min() == 0.003
    assert "a plan is for one comparison" in cli(tmp_path, "plan", "trial", status=1)

    with editing(tmp_path, "second") as second:
        second["clinical"]["only"] = {"arm": ["A", "C"]}
    assert "No patient here had beta" in cli(tmp_path, "run", "second")
    with editing(tmp_path, "second") as second:
        second["clinical"]["treatment"] = {"column": "arm", "control": ["C"], "treated": ["A", "B", "G"]}
    assert "has several arms" in cli(tmp_path, "check", status=1)


def test_the_lasso_can_be_positive_for_the_best_of_several_arms(tmp_path):
    X, y = trial(4)
    y = y.assign(time=np.where(y["label"], 9, np.linspace(0.1, 5, len(y))), event=1 - y["label"])
    quick = {"permutations": 19, "folds": 3, "outer_folds": 3, "inner_folds": 3, "fold_draws": 1, "n_lambdas": 10}
    clinical = cohorts.CLINICAL | {"treatment": ARMS}
    cohorts.write(tmp_path, "trial", X, y, clinical=clinical, design="randomised", train={"treatment_benefit": quick})
    update(tmp_path)
    assert table(tmp_path, "validation_reports", "trial", "verdicts")["p"].item() == pytest.approx(0.05)
    assert table(tmp_path, "validation_reports", "trial", "verdicts")["positive"].item()


@pytest.mark.parametrize("design", ["randomised", "observational"])
def test_the_favourable_class_decides_whom_the_rule_treats(design):
    X, y = trial(3, 800)
    X, y = X[y["arm"].isin(["B", "C"])], y[y["arm"].isin(["B", "C"])]
    y = pd.DataFrame({"label": y["label"], "treated": y["arm"] == "B"})
    keys = {"learner": "coexpression", "outcome": "label", "covariates": cohorts.COVARIATES, "design": design}
    good, bad = (TreatmentBenefitModel(favourable=each, **keys).fit(X, y) for each in ("positive", "negative"))
    module = X[cohorts.MODULE].mean(axis=1)
    assert np.polyfit(module, good.decision_function(X), 1)[0] == pytest.approx(-2.5, abs=0.8)
    assert np.polyfit(module, bad.decision_function(X), 1)[0] == pytest.approx(2.5, abs=0.8)
    with pytest.raises(InputError, match="lasso is for survival"):
        TreatmentBenefitModel(outcome="label").fit(X, y)


@pytest.mark.parametrize(
    ("intercept", "terms", "words"),
    [
        (-0.7, [("age", 70, 0.1)], "where age is under 77."),
        (0.2, [("stage=late", 0.5, -1)], "where stage is late."),
        (-1, [("stage=late", 0.5, 0.1)], "for everyone."),
        (1, [], "for nobody."),
        (
            0,
            [("age", 60, -0.1), ("stage=late", 0.5, 1)],
            "where stage is early and age is over 55, or where stage is late and age is over 65.",
        ),
        (0, [("age", 60, 0.1), ("age (curve 1)", 1, 1)], ""),
    ],
)
def test_a_simple_rule_is_put_in_words(intercept, terms, words):
    covariates = (Covariate("age"), Covariate("stage", ("early", "late")))
    rule = Rule(intercept, covariates, Terms.of([Term(*term) for term in terms]), Terms.of([]), 0, "lasso", "zero")
    assert rule_in_words(rule, {}).removeprefix("The locked rule recommends treatment ") == words
