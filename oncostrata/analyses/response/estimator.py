"""Response as a scikit-learn classifier."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from oncostrata._support.errors import listed, refuse
from oncostrata.analyses.base import CohortData, Locked, Tables
from oncostrata.analyses.estimator_inputs import misordered
from oncostrata.analyses.regression.estimator import RegressionModel
from oncostrata.analyses.response import analysis
from oncostrata.analyses.response.endpoint import ENDPOINT
from oncostrata.analyses.response.spec import ResponseSettings


@dataclass(repr=False, eq=False)
class ResponseModel(ClassifierMixin, RegressionModel):
    """Logistic regression on the features, beside unpenalised covariates. `RegressionModel` has the conventions.

    ``y`` has two classes, of which the one that sorts last is positive; `fit` puts them in ``classes_``.
    """

    threshold: float = ResponseSettings().threshold

    _endpoint: ClassVar = ENDPOINT
    _settings_class: ClassVar = ResponseSettings

    def fit(self, X: Any, y: Any, *, executor: Executor | None = None) -> Self:
        super().fit(X, y, executor=executor)
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        score = self.decision_function(X)
        return expit(np.column_stack([-score, score]))

    def predict(self, X: Any) -> np.ndarray:
        positive = self.predict_proba(X)[:, 1] > self.locked_["threshold"]
        return self.classes_[positive.astype(int)]

    def score(self, X: Any, y: Any) -> float:
        """The AUC, not the accuracy, which a rare response would make high for a model that never predicts one."""
        return RegressionModel.score(self, X, y)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _lock(self, data: CohortData, settings: Any) -> tuple[Locked, Tables]:
        return analysis.fit(data, settings, {})

    def _outcome(self, y: Any, rows: pd.Index, *, training: bool) -> pd.DataFrame:
        if np.shape(y) not in ((len(rows),), (len(rows), 1)):
            raise refuse(f"y has shape {np.shape(y)}", f"Give a label for each of the {len(rows)} samples of X")
        labels = pd.DataFrame(y).iloc[:, 0]
        misordered(labels.index, rows).raise_if_any()
        if labels.hasnans:
            raise refuse(f"y has {labels.isna().sum()} missing labels", "Leave those patients out")
        if labels.map(lambda label: isinstance(label, str)).nunique() > 1:
            raise refuse("y mixes text and numbers", "Code both classes in one way")
        classes = np.unique(labels) if training else self.classes_
        if len(classes) != 2:
            raise refuse(f"y has the classes {listed(classes)}", "Give two: merge some, or add the one that is absent")
        if len(unseen := labels[~labels.isin(classes)].unique()):
            raise refuse(f"y has the class {listed(unseen)}, which fit never saw", f"Use {listed(classes)}")
        return pd.DataFrame({"label": labels.to_numpy() == classes[1]})
