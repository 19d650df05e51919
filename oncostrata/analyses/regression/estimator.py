"""Such an analysis as a scikit-learn estimator, for notebooks. It runs the same code as a study does."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from oncostrata.analyses import estimator_inputs as inputs
from oncostrata.analyses.base import CohortData, Locked, Tables
from oncostrata.analyses.regression import training
from oncostrata.analyses.regression.endpoint import Endpoint
from oncostrata.analyses.regression.scoring import PREDICTOR
from oncostrata.analyses.regression.settings import LearnerName, RegressionSettings
from oncostrata.analyses.signatures.parameter import SignatureParameter, matched
from oncostrata.evaluation.linear import HeldOut
from oncostrata.methods.covariates import encode, learn_covariates
from oncostrata.methods.linear_model import LinearModel
from oncostrata.methods.outcomes import Effect

_DEFAULTS = RegressionSettings()


@dataclass(repr=False, eq=False)
class RegressionModel(BaseEstimator, ABC):
    """``X`` is samples x columns: those named in ``covariates`` are clinical, and the rest are log2 features. The rows
    of ``y`` follow those of ``X`` by position. The other parameters are those of `RegressionSettings`.

    In place of a learner, ``signature`` gives weights by column, or a file of them. Their direction is the score's.

    After `fit`: ``coef_`` (a Series by term, without the features left out), ``selected_features_``, ``lambda_`` (None
    without a penalty), ``predictor_``, and ``locked_``, the model as plain data.
    """

    learner: LearnerName = _DEFAULTS.learner
    covariates: Sequence[str] = ()
    max_features: int = _DEFAULTS.max_features
    control_prefix: str = _DEFAULTS.control_prefix
    folds: int = _DEFAULTS.folds
    random_state: int = 0
    signature: SignatureParameter = None

    _endpoint: ClassVar[Endpoint[Any]]
    _settings: ClassVar[type[RegressionSettings]]

    def fit(self, X: Any, y: Any, *, executor: Executor | None = None) -> Self:
        settings, table = inputs.checked_settings(self, self._settings, {}), inputs.sample_table(X)
        self.locked_, tables = self._fit(self._training_set(table, y, settings, executor), settings)
        self.predictor_ = LinearModel.from_dict(self.locked_[PREDICTOR])
        terms, curve = tables[self._endpoint.name], tables.get(f"{self._endpoint.name}_curve")
        self.coef_ = terms[terms["kind"] != "intercept"].set_index("term")["coefficient"]
        self.selected_features_ = list(self.predictor_.features.names)
        self.lambda_ = None if curve is None else curve["lambda"][curve["chosen"]].item()
        self.n_features_in_ = table.shape[1]
        self.feature_names_in_ = table.columns.to_numpy(dtype=object)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The score: higher is worse, or more likely positive."""
        table, matrix = inputs.new_samples(self, X)
        return self.predictor_.score(matrix, table)

    def validate(self, X: Any, y: Any) -> Effect:
        """The verdict's test, with ``.z`` and ``.p``, on patients whom `fit` never saw."""
        table, matrix = inputs.new_samples(self, X)
        return self._judged_outcome(table, y).effect(self.predictor_.feature_score(matrix))

    def score(self, X: Any, y: Any) -> float:
        """Harrell's C or the AUC, for scikit-learn's model selection: higher is better."""
        table, matrix = inputs.new_samples(self, X)
        return self._endpoint.concordance(self.predictor_.score(matrix, table), self._judged_outcome(table, y))

    def cross_validate(
        self, X: Any, y: Any, *, executor: Executor | None = None, **settings: Any
    ) -> tuple[HeldOut, float]:
        """The held-out scores and the verdict's p-value on training data. It takes ``outer_folds``."""
        checked = inputs.checked_settings(self, self._settings, settings)
        data = self._training_set(inputs.sample_table(X), y, checked, executor)
        if data.signature:
            held_out = training.signature_held_out(data, training.training_outcome(self._endpoint, data), checked)
            return held_out, held_out.effects[0].p
        features, outcome = training.planning_data(self._endpoint, data, checked)
        discovery = training.training_test(features, outcome, checked, seed=data.seed, executor=executor)
        return discovery.held_out, discovery.p

    @abstractmethod
    def _fit(self, data: CohortData, settings: Any) -> tuple[Locked, Tables]: ...

    @abstractmethod
    def _outcome(self, y: Any, rows: pd.Index, *, training: bool) -> pd.DataFrame:
        """``y``, checked, under the clinical table's names."""

    def _training_set(
        self, table: pd.DataFrame, y: Any, settings: RegressionSettings, executor: Executor | None
    ) -> CohortData:
        names, outcome = tuple(self.covariates), self._outcome(y, table.index, training=True)
        inputs.require_covariates(table, names, ["sample", *outcome.columns])
        # This refuses a missing covariate, whose patient a study would leave out and count.
        encode(learn_covariates(table, names), table)
        patients = outcome.join(table[list(names)].reset_index(drop=True)).assign(sample=outcome.index)
        self._endpoint.eligible(patients, names, True)
        matrix = inputs.training_features(table, names, self.control_prefix).T
        signature = matched(settings.signature, matrix)
        return CohortData(matrix, patients, names, seed=self.random_state, executor=executor, signature=signature)

    def _judged_outcome(self, table: pd.DataFrame, y: Any) -> Any:
        clinical = encode(self.predictor_.covariates, table)
        return self._endpoint.outcome(self._outcome(y, table.index, training=False), clinical)
