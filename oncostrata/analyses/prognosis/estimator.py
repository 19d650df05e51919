"""Prognosis as a scikit-learn estimator."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from oncostrata.analyses.base import CohortData, Locked, Tables
from oncostrata.analyses.estimator_cohort import Columns
from oncostrata.analyses.estimator_inputs import new_samples, outcome_table
from oncostrata.analyses.prognosis import analysis
from oncostrata.analyses.prognosis.endpoint import ENDPOINT
from oncostrata.analyses.prognosis.scoring import COMPETING_TERMS, competing_columns, risk_groups
from oncostrata.analyses.prognosis.spec import PrognosisSettings
from oncostrata.analyses.regression.estimator import RegressionModel
from oncostrata.methods.absolute_risk import AbsoluteRisk
from oncostrata.methods.linear_model import Terms


class PrognosisModel(RegressionModel):
    """Cox regression on the features, beside unpenalised covariates.

    ``X`` is samples x columns, of which those that no parameter names are log2 features. ``y`` has the columns ``time``
    (or ``time_years``) and ``event``, or is an array of those two; its rows follow those of ``X`` by position. It may
    also have ``entry``, the time of a late entry, and ``competing``, True where another event ended the follow-up.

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
        Weights by column, or a file of them, in place of a learner. A high score means a higher hazard.
    random_state : int

    Examples
    --------
    >>> from oncostrata.simulation.trial import simulate_trial
    >>> trial = simulate_trial(patients=100, features=60, seed=1, prognostic=1)
    >>> X, y = trial.matrix.T, trial.patients.set_index("sample")
    >>> PrognosisModel().fit(X, y[["time_years", "event"]]).predict_survival(X, [1, 5]).shape
    (100, 2)
    """

    _endpoint = ENDPOINT
    _settings_class = PrognosisSettings

    def predict(self, X: Any) -> np.ndarray:
        """The risk group, by the training tertiles of the score: "low", "intermediate" or "high"."""
        return risk_groups(self.decision_function(X), self.locked_["risk_cuts"])

    def predict_survival(self, X: Any, times: ArrayLike) -> np.ndarray:
        """Samples x ``times``, in the unit of ``y``: the chance of no event by then. NaN beyond the follow-up."""
        return AbsoluteRisk.from_dict(self.locked_).survival(*self._scores(X), times)

    def predict_incidence(self, X: Any, times: ArrayLike) -> np.ndarray:
        """Likewise the risk of the event by then, which allows for any competing events."""
        return AbsoluteRisk.from_dict(self.locked_).risk(*self._scores(X), times)

    def _scores(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        (table, matrix), score = new_samples(self, X), self.decision_function(X)
        if COMPETING_TERMS not in self.locked_:
            return score, np.zeros(len(score))
        terms = Terms.from_dict(self.locked_[COMPETING_TERMS])
        return score, terms.total(competing_columns(self.predictor_, matrix, table))

    def _lock(self, data: CohortData, settings: Any) -> tuple[Locked, Tables]:
        return analysis.fit(data, settings, {})

    def _outcome(self, y: Any, rows: pd.Index, *, training: bool) -> pd.DataFrame:
        return outcome_table(y, rows, ["time_years", "event"], Columns.of(self).names)
