"""Prognosis as a scikit-learn estimator."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from oncostrata.analyses.base import CohortData, Locked, Tables
from oncostrata.analyses.estimator_cohort import Columns
from oncostrata.analyses.estimator_inputs import survival_outcome
from oncostrata.analyses.prognosis import analysis
from oncostrata.analyses.prognosis.endpoint import ENDPOINT
from oncostrata.analyses.prognosis.scoring import risk_groups
from oncostrata.analyses.prognosis.spec import PrognosisSettings
from oncostrata.analyses.regression.estimator import RegressionModel
from oncostrata.methods.baseline_grid import Baseline


class PrognosisModel(RegressionModel):
    """Cox regression on the features, beside unpenalised covariates. `RegressionModel` has the conventions.

    ``y`` has the columns ``time`` (or ``time_years``) and ``event``, or is an array of those two.
    """

    _endpoint = ENDPOINT
    _settings_class = PrognosisSettings

    def predict(self, X: Any) -> np.ndarray:
        """The risk group, by the training tertiles of the score: "low", "intermediate" or "high"."""
        return risk_groups(self.decision_function(X), self.locked_["risk_cuts"])

    def predict_survival(self, X: Any, times: ArrayLike) -> np.ndarray:
        """Samples x ``times``, in the unit of ``y``: the chance of no event by then. NaN beyond the follow-up."""
        score = self.decision_function(X)
        return Baseline.from_dict(self.locked_["baseline"]).survival(score, times)

    def _lock(self, data: CohortData, settings: Any) -> tuple[Locked, Tables]:
        return analysis.fit(data, settings, {})

    def _outcome(self, y: Any, rows: pd.Index, *, training: bool) -> pd.DataFrame:
        return survival_outcome(y, rows, ["event"], Columns.of(self).names)
