"""scikit-learn's own checks of the estimators. docs/reference/python.md explains each exception."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.utils.estimator_checks import check_estimator

import oncostrata
from oncostrata import PrognosisModel, ResponseModel, TreatmentBenefitModel, TwoStageClassifier
from tests.docs.pages import REFERENCE


def survival_from(y):
    """The checks give one column. Its ranks become times, which all end in an event, and the arms alternate."""
    ranks = np.asarray(y, float).argsort(kind="stable").argsort()
    return np.column_stack([1 + ranks, np.ones(len(ranks)), np.arange(len(ranks)) % 2])


class CheckedPrognosis(PrognosisModel):
    def _outcome(self, y, rows, *, training):
        return super()._outcome(survival_from(y)[:, :2], rows, training=training)

    def predict(self, X):
        return np.array([("low", "intermediate", "high").index(group) for group in super().predict(X)])


class CheckedBenefit(TreatmentBenefitModel):
    def _outcome(self, y, rows, *, training):
        return super()._outcome(survival_from(y), rows, training=training)


EXCEPTIONS = [
    (TwoStageClassifier(min_leaf=2), set()),
    (ResponseModel(folds=3), {"check_dtype_object", "check_fit2d_1feature"}),
    (CheckedPrognosis(folds=3), {"check_dtype_object"}),
    (CheckedBenefit(folds=3, n_lambdas=10), {"check_dtype_object", "check_estimators_nan_inf"}),
]


@pytest.mark.parametrize(("estimator", "exceptions"), EXCEPTIONS, ids=[type(each).__name__ for each, _ in EXCEPTIONS])
def test_only_the_explained_checks_fail(estimator, exceptions):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    failed = {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"}
    assert set(failed) == exceptions, failed
    assert all(f"`{check}`" in REFERENCE.read_text() for check in exceptions)


def test_every_estimator_is_checked():
    for name in oncostrata.__all__:
        if isinstance(public := getattr(oncostrata, name), type) and issubclass(public, BaseEstimator):
            assert any(isinstance(estimator, public) for estimator, _ in EXCEPTIONS), name
