import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline

from benchmarks.refitting import refitted_probability
from oncostrata import InputError, TwoStageClassifier
from oncostrata.analyses.two_stage.resampling import Resampling
from oncostrata.methods.two_stage.settings import TwoStageSettings
from tests.two_stage.cohorts import simulate


def test_every_fitting_setting_is_a_parameter():
    evaluation = {"folds", "permutations", "alpha", "auc_pairs", "sweep_steps", "lasso_folds", "smallest_effect"}
    fitting = set(TwoStageSettings.model_fields) - evaluation - {"baseline"}
    assert set(TwoStageClassifier().get_params()) == fitting | {"measures"}


def test_our_leave_one_out_is_scikit_learns():
    values, labels = simulate(0, effect=0.4)
    expected = cross_val_predict(TwoStageClassifier(), values, labels, cv=LeaveOneOut(), method="predict_proba")
    np.testing.assert_array_equal(refitted_probability(Resampling(values, labels, TwoStageSettings())), expected[:, 1])


def test_in_a_pipeline_and_a_search_with_named_classes():
    (values, labels), (new, truth) = simulate(0), simulate(1)
    values[0, 0] = np.nan
    pipeline = make_pipeline(SimpleImputer(), TwoStageClassifier())
    search = GridSearchCV(pipeline, {"twostageclassifier__alteration": [5, 0.3]}, cv=3)
    search.fit(pd.DataFrame(values), np.where(labels, "late", "early"))
    assert search.best_params_ == {"twostageclassifier__alteration": 0.3}
    assert search.score(pd.DataFrame(new), np.where(truth, "late", "early")) > 0.8


@pytest.mark.parametrize(
    ("classes", "parameters", "message"),
    [
        (np.ones(30), {}, "only one class"),
        (np.arange(30) < 4, {}, "positive class is too small for the tree: it has 4 of the 30"),
        (np.arange(30) % 3, {}, "Only binary"),
        (np.arange(30) % 2, {"entry_p": 2, "min_leaf": 0}, "min_leaf.*\nentry_p"),
        (np.arange(30) % 2, {"min_leaves": 7}, "must not exceed max_leaves"),
        (np.arange(30) % 2, {"measures": "expresion"}, "Did you mean 'expression'"),
    ],
)
def test_refusals(classes, parameters, message):
    with pytest.raises(InputError, match=message):
        TwoStageClassifier(**parameters).fit(simulate(0)[0], classes)
