"""The analysis from tables to tables, and what it refuses."""

import json

import numpy as np
import pandas as pd
import pytest

from oncostrata._support.errors import InputError
from oncostrata.analyses.treatment_benefit import analysis
from oncostrata.methods.covariates import Covariate, learn_covariates
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings
from tests.treatment_benefit.pipeline import COVARIATES, cohort, validate


def eligible(patients, covariates=COVARIATES, training=True):
    return analysis.eligible(patients, covariates, TreatmentBenefitSettings(), training=training)


def test_a_planted_signature_is_found_in_both_cohorts(benefit_training, benefit_validation):
    for run in (benefit_training, benefit_validation):
        assert run.evaluation.verdict.positive
        assert run.metric("interaction_p") == run.evaluation.verdict.p
        assert run.evaluation.metrics["metric"].is_unique
        assert run.metric("held_out_recommended_hazard_ratio") < 1 < run.metric("held_out_not_recommended_hazard_ratio")
        policies = [run.metric(f"restricted_mean_{policy}_years") for policy in ("rule", "treat_all", "treat_none")]
        assert np.argmax(policies) == 0
    assert "not randomised" in benefit_validation.evaluation.verdict.basis


def test_training_has_no_p_value_that_cross_validation_spoils(benefit_training):
    assert benefit_training.evaluation.verdict.p == 1 / 20
    comparisons = benefit_training.tables["validation_reports/treatment_benefit"].set_index("source")
    assert comparisons.loc["held_out", ["lower", "upper", "wald_p", "log_rank_p"]].isna().all(axis=None)


def test_weighting_balances_an_observational_cohort(benefit_validation):
    stage = benefit_validation.tables["validation_reports/treatment_benefit_balance"].set_index("term").loc["stage=II"]
    assert stage["difference"] > 0.4
    assert abs(stage["weighted_difference"]) < 0.1
    assert benefit_validation.metric("effective_size") < benefit_validation.metric("patients")


def test_tables_survive_parquet(benefit_training, benefit_validation, tmp_path):
    for table in (benefit_training.tables | benefit_validation.tables).values():
        table.to_parquet(tmp_path / "table.parquet", index=False)
        pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "table.parquet"), table)


def test_the_stored_coefficients_give_the_scores(benefit_training):
    data, tables = benefit_training.data, benefit_training.tables
    clinical = pd.get_dummies(data.patients.set_index("sample")[list(COVARIATES)], prefix_sep="=", dtype=float)
    values = data.matrix.T.join(clinical).assign(treatment=1.0)
    terms = tables["fitted_models/treatment_benefit"]
    assert set(terms["variant"]) == {"clinical_kept", "lasso", "clinical_only", "full_interaction"}
    for variant, rows in terms[~terms["kind"].str.endswith("_main")].groupby("variant"):
        by_hand = (values[rows["term"]].to_numpy() - rows["mean"].fillna(0).to_numpy()) @ rows["coefficient"].to_numpy()
        scores = tables["fitted_models/treatment_benefit_scores"]
        assert scores["score"][scores["variant"] == variant].to_numpy() == pytest.approx(by_hand)


def test_one_patient_scores_as_in_a_batch_from_a_saved_model(benefit_training):
    data = benefit_training.data
    model = json.loads(json.dumps(benefit_training.model, allow_nan=False))
    assert model == benefit_training.model
    reordered = data.patients.iloc[::-1].assign(stage=data.patients["stage"].cat.reorder_categories(["II", "I"]))
    matrix = data.matrix.loc[analysis.features(model)[::-1]]
    alone = pd.concat([analysis.predict(model, matrix[[name]], reordered) for name in matrix.columns[:20]])
    batch = benefit_training.tables["predictions/treatment_benefit"]
    pd.testing.assert_frame_equal(alone.reset_index(drop=True), batch.head(20), check_exact=True)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.assign(stage="III"), "never saw the level 'III' of 'stage'.*Merge"),
        (lambda table: table.assign(stage=2.0), "was a category in training"),
        (lambda table: table.assign(age="old"), "was a number in training"),
        (lambda table: table.drop(columns="sex"), "covariates 'sex'"),
        (lambda table: table.iloc[1:], "'P001' have no covariates"),
        (lambda table: None, "covariates 'age', 'sex', 'stage'"),
    ],
)
def test_predict_refuses_covariates_unlike_trainings(benefit_training, spoil, message):
    with pytest.raises(InputError, match=message):
        analysis.predict(benefit_training.model, benefit_training.data.matrix, spoil(benefit_training.data.patients))


def test_a_missing_feature_is_never_imputed(benefit_training):
    data, feature = benefit_training.data, analysis.features(benefit_training.model)[0]
    with pytest.raises(InputError, match=feature):
        analysis.predict(benefit_training.model, data.matrix.drop(feature), data.patients)


def test_incomplete_patients_are_left_out_with_the_reason(benefit_trial):
    patients = benefit_trial.patients.copy()
    patients.loc[0, ["event", "age"]] = None
    patients.loc[5, "treated"] = None
    usable, left_out = eligible(patients)
    assert left_out.to_numpy().tolist() == [["P001", "missing event, age"], ["P006", "missing treatment"]]
    assert len(usable) == len(patients) - 2


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.drop(columns="treated"), "needs 'treatment'"),
        (lambda table: table.head(8), "8 usable patients"),
        (lambda table: table[table["treated"]], "no events in the control arm"),
        (lambda table: table.assign(age=60.0), "'age' is the same for everyone"),
        (lambda table: table.assign(stage=table["sex"]), "'stage=male' .* follows from"),
        (
            lambda table: table.assign(event=table["event"] & ~(table["treated"] & (table["stage"] == "II"))),
            "'II' of 'stage' has no events in the treated arm.*Merge",
        ),
    ],
)
def test_cohorts_that_cannot_be_trained_on(benefit_trial, spoil, message):
    with pytest.raises(InputError, match=message):
        eligible(spoil(benefit_trial.patients))


def test_a_declared_level_that_nobody_has_was_never_seen(benefit_trial):
    patients = benefit_trial.patients
    patients = patients.assign(stage=patients["stage"].cat.set_categories(["0", "I", "II", "III"]))
    assert learn_covariates(eligible(patients)[0], ["stage"]) == (Covariate("stage", ("I", "II")),)


def test_a_validation_cohort_of_one_arm_has_no_verdict(benefit_training):
    data = benefit_training.data
    run = validate(benefit_training, cohort(data.matrix, data.patients[data.patients["treated"]], training=False))
    assert (run.evaluation.verdict.positive, run.evaluation.verdict.p) == (False, None)
    assert np.isnan(run.metric("treatment_hazard_ratio"))
