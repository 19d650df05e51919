"""The estimator against planted truth, and its steps against their definitions."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from oncostrata import InputError, TreatmentBenefitModel
from oncostrata.methods.cox_regression import cox_regression
from oncostrata.methods.filtering import filter_table
from oncostrata.methods.outcomes import Benefit, Survival
from oncostrata.methods.treatment_benefit.modified_covariates import modified_covariates
from oncostrata.simulation.trial import simulate_trial
from tests.treatment_benefit.pipeline import COVARIATES


def as_tables(trial):
    patients = trial.patients.set_index("sample")
    return trial.matrix.T.join(patients[list(COVARIATES)]), patients[["time_years", "event", "treated"]]


def quick(**choices):
    return TreatmentBenefitModel(**({"covariates": COVARIATES, "folds": 5, "n_lambdas": 20} | choices))


@pytest.fixture(scope="module")
def small():
    return as_tables(simulate_trial(patients=120, features=60, seed=0))


def test_planted_genes_dominate_and_recommendations_agree_with_the_truth():
    training = simulate_trial(patients=200, features=2000, seed=1)
    validation = simulate_trial(patients=200, features=2000, seed=2, observational=True, prefix="V")
    X, y = as_tables(training)
    model = TreatmentBenefitModel(covariates=COVARIATES, folds=10).fit(X, y)
    effects = (model.coef_ * X[model.selected_features_].std()).abs().dropna()
    assert effects[effects.index.isin(training.planted)].sum() > 0.5 * effects.sum()
    assert validation.planted == training.planted
    assert np.mean(model.predict(as_tables(validation)[0]) == (validation.benefits > 0)) >= 0.75
    assert model.set_params(design="observational").validate(*as_tables(validation)).p < 0.001


def test_weights_keep_prognosis_out_of_the_score_at_unequal_allocation():
    trial = simulate_trial(patients=4000, features=10, seed=0, interaction=0, prognostic=0, treated_share=0.2)
    X, y = as_tables(trial)
    stage = {
        weighting: quick(variant="clinical_only", weighting=weighting).fit(X, y).coef_["stage=II"]
        for weighting in ("none", "inverse_probability")
    }
    assert stage["none"] < -0.5
    assert abs(stage["inverse_probability"]) < 0.25


def test_clinical_only_is_a_cox_model_of_the_modified_covariates(small):
    X, y = small
    clinical = np.column_stack([X["age"], X["sex"] == "male", X["stage"] == "II"]).astype(float)
    centred = np.column_stack([np.ones(len(X)), clinical - clinical.mean(axis=0)])
    columns = centred * np.where(y["treated"], 0.5, -0.5)[:, None]
    expected = cox_regression(columns, y["time_years"].to_numpy(), y["event"].to_numpy(dtype=bool)).coefficients
    model = quick(variant="clinical_only", ties="efron").fit(X, y)
    assert model.coef_.to_dict() == pytest.approx(
        dict(zip(["treatment", "age", "sex=male", "stage=II"], expected, strict=True)), abs=1e-6
    )
    assert model.decision_function(X) == pytest.approx(centred @ expected, abs=1e-5)


@pytest.mark.parametrize(
    ("variant", "penalties"),
    [
        ("clinical_kept", [0, 0, 1, 1]),
        ("lasso", [0, 1, 1, 1]),
        ("clinical_only", [0, 0]),
        ("full_interaction", [0, 0, 1, 1, 0, 1, 1]),
    ],
)
def test_each_variants_design(variant, penalties):
    patients = Benefit(
        Survival(np.ones(2), np.ones(2, dtype=bool), np.array([[70.0], [50.0]])), np.array([True, False])
    )
    design = modified_covariates(np.array([[9.0, 4.0], [7.0, 8.0]]), patients, variant)
    everything = np.array([[0.5, 5, 0.5, -1, 10, 1, -2], [-0.5, 5, 0.5, -1, -10, -1, 2]])
    assert design.penalty_factor.tolist() == penalties
    assert design.columns.tolist() == everything[:, : len(penalties)].tolist()


def test_the_filter_drops_controls_before_it_counts():
    matrix = pd.DataFrame([[0, 9], [0, 1], [0, 3], [0, 2]], index=["AFFX-x", "a", "b", "c"])
    assert filter_table(matrix, most=2, control_prefix="AFFX")["kept"].tolist() == [False, False, True, True]


def test_the_median_threshold_halves_the_training_set(small):
    X, y = small
    assert quick(threshold="median").fit(X, y).predict(X).sum() == len(X) // 2


def test_rows_that_lost_their_column_types_score_the_same(small):
    X, y = small
    model = quick().fit(X, y)
    assert np.array_equal(model.decision_function(X.to_numpy()), model.decision_function(X))
    assert model.decision_function(X.iloc[3].to_frame().T)[0] == model.decision_function(X)[3]


def test_scikit_learns_conventions(small):
    X, y = small
    model = quick(variant="lasso")
    assert clone(model).get_params() == model.get_params()
    with pytest.raises(NotFittedError):
        model.predict(X)
    assert cross_val_score(model, X, y, cv=2).mean() > 1

    features = X.drop(columns=list(COVARIATES)).filter(regex="^2")
    named = quick(covariates=()).fit(features, y.rename(columns={"time_years": "time"}))
    plain = quick(covariates=()).fit(features.to_numpy(), y.to_numpy(dtype=float))
    assert named.selected_features_
    assert np.array_equal(named.decision_function(features.iloc[:, ::-1]), plain.decision_function(features.to_numpy()))


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"variant": "ridge"}, "variant is 'ridge'"),
        ({"design": "randomized"}, "Did you mean 'randomised'"),
        ({"folds": 1}, "folds is 1"),
        ({"random_state": -1}, "random_state"),
        ({"covariates": "age"}, "list of column names"),
        ({"covariates": ["age", "age"]}, "each column once"),
        ({"covariates": ["age", "grade"]}, "'grade'"),
        ({"covariates": ["age"]}, "'sex', 'stage' of X are not numbers"),
    ],
)
def test_bad_parameters(small, choices, message):
    with pytest.raises(InputError, match=message):
        quick(**choices).fit(*small)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X, y.iloc[1:]), "shape"),
        (lambda X, y: (X, y.iloc[::-1]), "another order"),
        (lambda X, y: (X, y.drop(columns="event")), "time, event and treated"),
        (lambda X, y: (X, y.assign(time_years=-1.0)), "negative times"),
        (lambda X, y: (X, y.assign(treated=2 * y["treated"].astype(int) - 1)), "other than 0 and 1"),
        (lambda X, y: (X.assign(gap=np.nan), y), "missing or infinite values in 'gap'"),
        (lambda X, y: (X["age"], y), "not a table"),
    ],
)
def test_bad_data(small, spoil, message):
    with pytest.raises(InputError, match=message):
        quick().fit(*spoil(*small))
