"""PrognosisModel and ResponseModel, on simulated cohorts."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from oncostrata import InputError, PrognosisModel, ResponseModel
from oncostrata._support.parallel import Serial
from tests.regression.cohorts import COVARIATES, MODULE, simulate

(X, Y), (NEW_X, NEW_Y) = simulate(4), simulate(5, patients=600)
GENES = X.drop(columns=COVARIATES)
MODELS = pytest.mark.parametrize(("kind", "columns"), [(PrognosisModel, ["time", "event"]), (ResponseModel, "label")])


class Pickling(Serial):
    """Sends each task as a cluster would."""

    def submit(self, fn, /, *args):
        return super().submit(*pickle.loads(pickle.dumps((fn, *args))))


@MODELS
@pytest.mark.parametrize("learner", ["ridge", "lasso", "coexpression"])
def test_each_learner_finds_the_module_on_any_executor(kind, columns, learner):
    model = kind(learner=learner, covariates=COVARIATES, folds=3).fit(X, Y[columns], executor=Pickling())
    weights = model.coef_[model.selected_features_]
    assert np.corrcoef(NEW_X[weights.index] @ weights, NEW_X[MODULE].mean(axis=1))[0, 1] > 0.7
    assert model.validate(NEW_X, NEW_Y[columns]).z > 5
    held_out, p = model.cross_validate(X, Y[columns], outer_folds=2, executor=Pickling())
    assert p <= 0.01
    with ThreadPoolExecutor(3) as threads:
        assert clone(model).fit(X, Y[columns], executor=threads).locked_ == model.locked_
        again, _ = model.cross_validate(X, Y[columns], outer_folds=2, executor=threads)
    np.testing.assert_array_equal(again.score, held_out.score)
    alone = [model.decision_function(NEW_X.iloc[[row]]).item() for row in range(5)]
    assert alone == model.decision_function(NEW_X)[:5].tolist()


@MODELS
def test_a_grid_search_over_a_pipeline_prefers_the_model_that_keeps_the_module(kind, columns):
    noisy = GENES.assign(gene39=100 * GENES["gene39"])
    pipeline = make_pipeline(StandardScaler(with_std=False), kind(folds=3))
    setting = f"{kind.__name__.lower()}__max_features"
    search = GridSearchCV(pipeline, {setting: [1, 40]}, cv=2, error_score="raise").fit(noisy, Y[columns])
    assert search.best_params_ == {setting: 40}
    assert search.best_score_ > 0.65


def test_predicted_survival_is_that_of_new_patients():
    model = PrognosisModel(covariates=COVARIATES, folds=3).fit(NEW_X, NEW_Y)
    fresh_X, fresh_y = simulate(6, patients=3000)
    survival, groups = model.predict_survival(fresh_X, [0, 1.9, 50]), model.predict(fresh_X)
    assert (survival[:, 0] == 1).all()
    assert np.isnan(survival[:, 2]).all()
    # Nobody is censored within two years.
    for group in ("low", "intermediate", "high"):
        observed = (fresh_y["time"][groups == group] > 1.9).mean()
        assert survival[groups == group, 1].mean() == pytest.approx(observed, abs=0.06)


def test_the_class_that_sorts_last_is_positive():
    labels = Y["label"].map({0: "progressed", 1: "responded"})
    model = ResponseModel(folds=3, threshold=0.3).fit(GENES.to_numpy(), labels)
    probability = model.predict_proba(GENES.to_numpy())[:, 1]
    assert is_classifier(model)
    assert probability.mean() == pytest.approx(Y["label"].mean(), abs=1e-4)
    assert model.predict(GENES.to_numpy()).tolist() == np.where(probability > 0.3, "responded", "progressed").tolist()
    with pytest.raises(InputError, match="never saw"):
        model.score(GENES.to_numpy(), Y["label"])


@pytest.mark.parametrize(
    ("model", "table", "y", "message"),
    [
        (PrognosisModel(learner="rigde"), GENES, Y, "learner is 'rigde'"),
        (PrognosisModel(), X, Y, "'stage' of X are not numbers"),
        (PrognosisModel(), GENES, Y["time"], "Give the columns time and event"),
        (PrognosisModel(), GENES, Y.iloc[::-1], "another order"),
        (PrognosisModel(), GENES, Y.assign(event=0), "with 0 events"),
        (PrognosisModel(control_prefix="gene"), GENES, Y, "no feature to train on"),
        (ResponseModel(), GENES, np.arange(120) % 3, "has the classes"),
        (ResponseModel(), GENES, Y["label"].shift(), "1 missing labels"),
        (ResponseModel(), GENES, Y["label"].iloc[::-1], "another order"),
        (ResponseModel(), GENES, Y, r"shape \(120, 3\)"),
        (ResponseModel(threshold=2), GENES, Y["label"], "threshold is 2"),
    ],
)
def test_bad_input_is_refused(model, table, y, message):
    with pytest.raises(InputError, match=message):
        model.fit(table, y)
