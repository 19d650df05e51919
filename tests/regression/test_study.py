"""Prognosis and response in one simulated study, against lifelines, scikit-learn and the planted truth."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

from oncostrata import PrognosisModel, ResponseModel
from oncostrata.resources.registry import Registry
from oncostrata.resources.store import Store
from tests.platform.studies import cli, copied, current, editing, report, table, update
from tests.regression.cohorts import CLINICAL, COVARIATES, MODULE, curves, simulate, write

QUICK = {"folds": 3, "outer_folds": 3}
TRAINING, SECOND = simulate(1), simulate(2)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("regression")
    write(folder, "first", *TRAINING, train={"prognosis": QUICK, "response": QUICK | {"learner": "coexpression"}})
    write(folder, "second", *SECOND, validates="first")
    update(folder)
    return folder


def metrics(study, cohort, analysis):
    rows = table(study, "validation_reports", cohort, "metrics").query("analysis == @analysis")
    return rows.set_index("metric", verify_integrity=True)


@pytest.mark.parametrize("name", ["prognosis", "response"])
def test_the_planted_module_is_found_and_validated(study, name):
    for cohort in ("first", "second"):
        assert table(study, "validation_reports", cohort, "verdicts").set_index("analysis")["positive"][name]
    genes = table(study, "cross_validation", "first", f"{name}_genes")
    assert set(genes["feature"][genes["group"] == 1]) == set(genes["feature"].head(len(MODULE))) == set(MODULE)
    assert set(genes["group"][genes["family_wise_p"] <= 0.05]) == {1}


def test_the_validators_log_odds_ratio_is_that_of_scikit_learn(study):
    (X, y), scores = SECOND, table(study, "validation_reports", "second", "response")
    terms = np.column_stack([scores["feature_score"], X["age"], curves(X["age"], 4), X["stage"] == "late"])
    expected = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-10).fit(terms, y["label"]).coef_[0, 0]
    assert metrics(study, "second", "response")["value"]["effect"] == pytest.approx(expected, 1e-5)


def test_the_validators_effect_and_c_are_those_of_lifelines(study):
    (X, y), scores = SECOND, table(study, "validation_reports", "second", "prognosis").set_index("sample")
    terms = y[["time", "event"]].assign(age=X["age"], late=X["stage"] == "late")
    found = metrics(study, "second", "prognosis")["value"]
    wald = (
        CoxPHFitter()
        .fit(terms.join([scores["feature_score"], curves(X["age"], 4)]), "time", "event")
        .summary.loc["feature_score"]
    )
    assert found[["effect", "added_z", "added_p"]].tolist() == pytest.approx([wald["coef"], wald["z"], wald["p"]], 1e-3)
    X_first, y_first = TRAINING
    first = y_first[["time", "event"]].assign(age=X_first["age"], late=X_first["stage"] == "late")
    alone = CoxPHFitter().fit(first, "time", "event").predict_log_partial_hazard(terms)
    both, clinical = (concordance_index(y["time"], -each, y["event"]) for each in (scores["score"], alone))
    assert found[["c_index", "c_index_clinical", "added_c_index"]].tolist() == pytest.approx(
        [both, clinical, both - clinical]
    )


def test_the_training_auc_is_of_held_out_scores(study):
    label, found = TRAINING[1]["label"], metrics(study, "first", "response")["value"]
    held_out, locked = (table(study, asset, "first", "response") for asset in ("cross_validation", "predictions"))
    assert not np.allclose(held_out["score"], locked["score"], atol=0.05)
    assert found["auc"] == pytest.approx(roc_auc_score(label, held_out["score"]))
    assert found["auc_clinical"] == pytest.approx(roc_auc_score(label, held_out["clinical_score"]))
    assert found["brier_score"] == pytest.approx(brier_score_loss(label, held_out["probability"]))
    assert locked["probability"].mean() == pytest.approx(label.mean(), abs=1e-6)


def test_curves_are_breslows_and_groups_are_tertiles(study):
    y, predicted = TRAINING[1], table(study, "predictions", "first", "prognosis").set_index("sample")
    hazard = np.exp(predicted["score"])
    by_three = sum(1 / hazard[y["time"] >= time].sum() for time in y.query("event == 1 and time <= 3")["time"])
    curves = table(study, "predictions", "first", "prognosis_survival")
    np.testing.assert_allclose(curves.query("time_years == 3")["survival"], np.exp(-by_three * hazard))
    np.testing.assert_allclose(predicted["survival_3y"], np.exp(-by_three * hazard))
    assert "survival_10y" not in predicted
    assert predicted.sort_values("score")["risk_group"].tolist() == ["low"] * 40 + ["intermediate"] * 40 + ["high"] * 40


def test_the_locked_model_holds_no_patients_id_or_time(study):
    version = current(study, "fitted_models", "first").manifest.model_version
    text = json.dumps(Registry(Store(study / "store"), "first").model(version).record.analyses)
    y = TRAINING[1]
    assert not [
        each for each in (*y.index, *map("{:.5f}".format, y["time"])) if f" {each}" in text or f'"{each}' in text
    ]


def test_the_library_gives_the_studys_scores(study):
    X, y = TRAINING
    models = {
        "prognosis": PrognosisModel(covariates=COVARIATES, folds=3).fit(X, y),
        "response": ResponseModel(learner="coexpression", covariates=COVARIATES).fit(X, y["label"]),
    }
    for name, model in models.items():
        stored = table(study, "predictions", "second", name)["score"]
        np.testing.assert_allclose(model.decision_function(SECOND[0]), stored, atol=1e-4)


def test_predict_gives_one_patient_the_stored_score(study, tmp_path):
    study, (X, y) = copied(study, tmp_path / "study"), SECOND
    home = write(tmp_path, "new", X.iloc[[7]], y.iloc[[7], :0])
    cli(study, "promote", "first")
    output = tmp_path / "scores.parquet"
    cli(study, "predict", "first", home / "matrix.csv", "--clinical", home / "clinical.csv", "-o", output)
    scored = pd.read_parquet(output).iloc[0]
    columns = {"prognosis": ["score", "risk_group", "survival_5y"], "response": ["score", "probability", "predicted"]}
    for name, wanted in columns.items():
        stored = table(study, "predictions", "second", name).iloc[7]
        assert [scored[f"{name}_{column}"] for column in wanted] == stored[wanted].tolist()


def test_the_horizon_refits_nothing(study, tmp_path):
    study = copied(study, tmp_path / "study")
    with editing(study, "first") as cohort:
        cohort["train"]["prognosis"] = QUICK | {"horizon_years": 30}
    assert update(study, "first") == {("validation_reports", "first")}
    # The last whole month at which a tenth of the 120 patients were followed.
    assert (
        metrics(study, "first", "prognosis")["value"]["horizon_years"]
        == int(12 * sorted(TRAINING[1]["time"])[-12]) / 12
    )
    assert "sooner than the 30 asked for" in report(study, "first")


def test_a_validator_without_events_or_positives_is_not_tested(study, tmp_path):
    study, (X, y) = copied(study, tmp_path / "study"), SECOND
    write(study, "second", X.head(12), y.head(12).assign(event=0, label=0), validates="first")
    update(study, "second")
    verdicts = table(study, "validation_reports", "second", "verdicts")
    assert verdicts["p"].isna().tolist() == [True, True]
    assert not verdicts["positive"].any()


def test_noise_without_covariates_is_negative(tmp_path):
    clinical = {key: value for key, value in CLINICAL.items() if key != "covariates"}
    train = {"prognosis": QUICK | {"learner": "lasso"}, "response": QUICK}
    write(tmp_path, "noise", *simulate(3, patients=60, effect=0), clinical=clinical, train=train)
    update(tmp_path)
    assert not table(tmp_path, "validation_reports", "noise", "verdicts")["positive"].any()
    assert metrics(tmp_path, "noise", "prognosis")["value"]["c_index_clinical"] == 0.5
    assert metrics(tmp_path, "noise", "response")["value"]["auc_clinical"] == 0.5
    assert "No clinical covariate is declared" in report(tmp_path, "noise")


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("prognosis", lambda X, y: (X.head(8), y.head(8)), "There are 8 usable patients"),
        (
            "prognosis",
            lambda X, y: (X, y.assign(event=y["event"] * (X["stage"] == "late"))),
            "'early' of 'stage' has no events",
        ),
        (
            "prognosis",
            lambda X, y: (X, y.assign(time=y["time"].where(y["event"] == 1))),
            "censored patients lack a follow-up time",
        ),
        (
            "prognosis",
            lambda X, y: (X, y.assign(time=y["time"].where(y["event"] == 0))),
            "with an event lack a follow-up time",
        ),
        ("prognosis", lambda X, y: (X.assign(age=60), y), "'age' is the same for everyone"),
        ("response", lambda X, y: (X, y.assign(label=[1] * 4 + [0] * 116)), "4 positive labels"),
        (
            "response",
            lambda X, y: (X, y.assign(label=y["label"] | (X["stage"] == "late")).astype({"label": int})),
            "'late' of 'stage' has no negative labels",
        ),
    ],
)
def test_check_refuses_what_cannot_be_trained(tmp_path, name, change, message):
    write(tmp_path, "thin", *change(*TRAINING), train={name: {}})
    assert message in cli(tmp_path, "check", status=1)


def test_scoring_loads_no_solver_or_plot():
    modules = "oncostrata.analyses.prognosis.scoring, oncostrata.analyses.response.scoring"
    code = (
        f"import sys, {modules}; print(*sorted({{'numba', 'matplotlib', 'lifelines', 'sklearn'}} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


def test_a_model_without_features_is_not_tested(tmp_path):
    X, y = TRAINING
    # Controls are dropped, and the one feature that is kept is constant.
    constant = X[["gene0", *COVARIATES]].assign(gene0=8.0, AFFX1=X["gene1"], AFFX2=X["gene7"], AFFX3=X["gene8"])
    write(tmp_path, "first", constant, y, train={"prognosis": QUICK, "response": QUICK | {"learner": "lasso"}})
    write(tmp_path, "second", *SECOND, validates="first")
    update(tmp_path)
    for cohort in ("first", "second"):
        assert table(tmp_path, "validation_reports", cohort, "verdicts")["reading"].tolist() == ["not_tested"] * 2
        assert "would have found" not in report(tmp_path, cohort)
    assert "has no finite estimate" in report(tmp_path, "first")
    assert "The locked model has no feature" in report(tmp_path, "second")
