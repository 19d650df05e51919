"""Response as a scikit-learn classifier."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import column_or_1d

from oncostrata._support.errors import listed, refuse
from oncostrata.analyses.base import CohortData, Locked, Tables
from oncostrata.analyses.estimator_inputs import misordered
from oncostrata.analyses.regression.estimator import RegressionModel
from oncostrata.analyses.response import analysis
from oncostrata.analyses.response.endpoint import ENDPOINT
from oncostrata.analyses.response.spec import ResponseSettings


@dataclass(repr=False, eq=False, kw_only=True)
class ResponseModel(ClassifierMixin, RegressionModel):
    """Logistic regression on the features, beside unpenalised covariates.

    ``X`` is samples x columns, of which those that no parameter names are log2 features. ``y`` follows its rows by
    position, and has two classes, of which the one that sorts last is positive; `fit` puts them in ``classes_``.

    After `fit`: ``coef_`` (a Series by term, without the features left out), ``selected_features_``, ``lambda_`` (None
    unless folds chose a penalty), ``predictor_``, and ``locked_``, the model as plain data.

    Parameters
    ----------
    learner, folds : str, int
        "blocks", "ridge", "lasso", "elastic_net" or "coexpression", and the number of folds that choose a penalty.
    panel : int, optional
        The most features that the model may use.
    layers : dict, optional
        Each further layer's name with its columns of ``X``. The learner "blocks" gives each a variance of its own.
    covariates : list of str
        The columns of ``X`` that are clinical covariates. They are never penalised.
    batch, patient : str, optional
        The column with each sample's batch (or a list of several), and the one with its patient.
    max_features, control_prefix : int, str
        How many of the most variable features are candidates, and how the names of control probes start.
    signature : dict or path, optional
        Weights by column, or a file of them, in place of a learner. A high score means the positive class.
    random_state : int
    threshold : float
        The probability above which `predict` gives the positive class.

    Examples
    --------
    >>> from oncostrata.simulation.trial import simulate_trial
    >>> trial = simulate_trial(patients=100, features=60, seed=1, prognostic=1)
    >>> X, y = trial.matrix.T, trial.patients.set_index("sample")
    >>> ResponseModel().fit(X, y["event"]).predict_proba(X).shape
    (100, 2)
    """

    threshold: float = ResponseSettings().threshold

    _endpoint: ClassVar = ENDPOINT
    _settings_class: ClassVar = ResponseSettings

    def fit(self, X: Any, y: Any, *, executor: Executor | None = None) -> Self:
        """Learn from samples x columns ``X`` and their classes ``y``. An ``executor`` shares out the work."""
        super().fit(X, y, executor=executor)
        self.classes_ = np.unique(np.asarray(y))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Samples x ``classes_``: the probability of each class."""
        score = self.decision_function(X)
        return expit(np.column_stack([-score, score]))

    def predict(self, X: Any) -> np.ndarray:
        """Each sample's class: the positive one where its probability is above ``threshold``."""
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
        if not isinstance(y, pd.Series | pd.DataFrame | list):
            y = np.asarray(y)
        if np.shape(y) not in ((len(rows),), (len(rows), 1)) or not len(rows):
            raise refuse(f"y has shape {np.shape(y)}", f"Give a label for each of the {len(rows)} samples of X")
        column_or_1d(np.asarray(y), warn=True)  # scikit-learn's classifiers warn of a y that is a column.
        labels = pd.DataFrame(y).iloc[:, 0]
        misordered(labels.index, rows).raise_if_any()
        if labels.hasnans:
            raise refuse(f"y has {labels.isna().sum()} missing labels", "Leave those patients out")
        if labels.map(lambda label: isinstance(label, str)).nunique() > 1:
            raise refuse("y mixes text and numbers", "Code both classes in one way")
        classes = np.unique(labels) if training else self.classes_
        if len(classes) == 1:
            raise refuse(f"y has only one class, {listed(classes)}", "Add patients of the other")
        if len(classes) > 2:
            cause = f"Only binary classification is supported. y has the classes {listed(classes)}"
            raise refuse(cause, "Merge them into two, or divide a continuous outcome at a threshold")
        if len(unseen := labels[~labels.isin(classes)].unique()):
            raise refuse(f"y has the class {listed(unseen)}, which fit never saw", f"Use {listed(classes)}")
        return pd.DataFrame({"label": labels.to_numpy() == classes[1]})
