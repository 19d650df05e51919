"""Such an analysis as a scikit-learn estimator, for notebooks. It runs the same code as a study does."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from oncostrata._support.errors import refuse
from oncostrata.analyses import estimator_inputs as inputs
from oncostrata.analyses.base import CohortData, Locked, Tables
from oncostrata.analyses.estimator_cohort import Columns, cohort_of
from oncostrata.analyses.regression.endpoint import Endpoint, RiskEndpoint
from oncostrata.analyses.regression.scoring import PREDICTOR
from oncostrata.analyses.regression.settings import LearnerName, RegressionSettings
from oncostrata.analyses.regression.training import CrossValidation, Training
from oncostrata.analyses.signatures.parameter import SignatureParameter, matched
from oncostrata.evaluation.linear import HeldOut
from oncostrata.methods.effect import Effect
from oncostrata.methods.linear_model import LinearModel
from oncostrata.methods.outcomes import Outcome

_DEFAULTS = RegressionSettings()


class LinearEstimator(BaseEstimator, ABC):
    """What the estimators share whose model is a linear score, which `fit` leaves in ``predictor_``."""

    covariates: Sequence[str]
    batch: str | Sequence[str] | None
    patient: str | None
    control_prefix: str
    random_state: int
    predictor_: LinearModel

    _endpoint: ClassVar[Endpoint]

    def fit(self, X: Any, y: Any, *, executor: Executor | None = None) -> Self:
        """Learn from samples x columns ``X`` and their outcomes ``y``. An ``executor`` shares out the work."""
        settings, table = self._settings(), inputs.sample_table(X)
        self._fit(self._training_set(table, y, settings, executor), settings)
        self.selected_features_ = list(self.predictor_.features.names)
        self.n_features_in_ = table.shape[1]
        self.feature_names_in_ = table.columns.to_numpy(dtype=object)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The score: a higher one means a higher hazard, the positive class, or less benefit from treatment."""
        table, matrix = inputs.new_samples(self, X)
        return self.predictor_.score(matrix, table)

    def validate(self, X: Any, y: Any) -> Effect:
        """The verdict's test, with ``.z`` and ``.p``, on patients whom `fit` never saw."""
        data, outcome = self._validation_set(X, y)
        return outcome.effect(self.predictor_.feature_score(data.matrix))

    def cross_validate(
        self, X: Any, y: Any, *, executor: Executor | None = None, **settings: Any
    ) -> tuple[HeldOut, float | None]:
        """The held-out scores and the verdict's p-value on training data. It takes ``outer_folds`` and the like.

        A row of ``X`` that has no part in the verdict has NaN as its scores.
        """
        if "compare" in settings:
            raise refuse("`compare` is for a study", "Call this on each model: one `random_state` gives the same folds")
        checked, table = self._settings(**settings), inputs.sample_table(X)
        data = self._training_set(table, y, checked, executor)
        training = self._training(data.with_every_covariate(), checked)
        found = self._cross_validate(training)
        rows = training.data.patients["sample"].astype(int)
        by_row = {
            name: pd.DataFrame(getattr(found.held_out, name), columns=rows)
            .reindex(columns=range(len(table)))
            .to_numpy()
            for name in ("score", "feature_score", "training_median")
        }
        shares = pd.Series(found.held_out.selection_share, training.features).reindex(data.matrix.index, fill_value=0)
        held_out = replace(found.held_out, selection_share=shares.to_numpy(), **by_row)
        if data.untestable or found.p is None:
            return held_out, None
        # The folds' models may have had features where the one of all patients has none.
        is_empty = found.p <= checked.alpha and not len(self._training(data, checked).fit().genes.positions)
        return held_out, 1.0 if is_empty else found.p

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    @abstractmethod
    def _settings(self, **more: Any) -> Any: ...

    @abstractmethod
    def _fit(self, data: CohortData, settings: Any) -> None: ...

    @abstractmethod
    def _outcome(self, y: Any, rows: pd.Index, *, training: bool) -> pd.DataFrame:
        """``y``, checked, under the clinical table's names."""

    def _training(self, data: CohortData, settings: Any) -> Training:
        return Training.of(self._endpoint, data, settings)

    def _cross_validate(self, training: Training) -> CrossValidation:
        return training.cross_validate()

    def _cohort(self, table: pd.DataFrame, y: Any, settings: Any, *, training: bool) -> CohortData:
        if y is None:
            raise refuse(f"{type(self).__name__} requires y to be passed, but the target y is None", "Give the outcome")
        return cohort_of(
            self._endpoint.name,
            settings,
            table,
            self._outcome(y, table.index, training=training),
            Columns.of(self),
            features=None if training else self.selected_features_,
            design=getattr(self, "design", None),
            seed=self.random_state,
        )

    def _training_set(self, table: pd.DataFrame, y: Any, settings: Any, executor: Executor | None) -> CohortData:
        data = self._cohort(table, y, settings, training=True)
        return replace(data, executor=executor, signature=matched(settings.signature, data.matrix))

    def _validation_set(self, X: Any, y: Any) -> tuple[CohortData, Outcome]:
        table, matrix = inputs.new_samples(self, X)
        self.predictor_.score(matrix, table)  # It refuses a level that training never saw.
        data = self._cohort(table, y, self._settings(), training=False).with_every_covariate()
        return data, self._endpoint.modelled(data, self._settings())[1]


@dataclass(repr=False, eq=False, kw_only=True)
class RegressionModel(LinearEstimator):
    """The parameters and methods that `PrognosisModel` and `ResponseModel` share."""

    learner: LearnerName = _DEFAULTS.learner
    covariates: Sequence[str] = ()
    max_features: int = _DEFAULTS.max_features
    control_prefix: str = _DEFAULTS.control_prefix
    folds: int = _DEFAULTS.folds
    random_state: int = 0
    signature: SignatureParameter = None
    batch: str | Sequence[str] | None = None
    patient: str | None = None
    panel: int | None = None
    layers: Mapping[str, Sequence[str]] | None = None

    _endpoint: ClassVar[RiskEndpoint]
    _settings_class: ClassVar[type[RegressionSettings]]

    def score(self, X: Any, y: Any) -> float:
        """Harrell's C or the AUC within batches, for scikit-learn's model selection: higher is better."""
        data, outcome = self._validation_set(X, y)
        return self._endpoint.concordance(self.predictor_.score(data.matrix, data.patients), outcome)

    @abstractmethod
    def _lock(self, data: CohortData, settings: Any) -> tuple[Locked, Tables]: ...

    def _settings(self, **more: Any) -> RegressionSettings:
        return inputs.checked_settings(self, self._settings_class, more)

    def _training_set(self, table: pd.DataFrame, y: Any, settings: Any, executor: Executor | None) -> CohortData:
        data = super()._training_set(table, y, settings, executor)
        return replace(data, layers=inputs.named_layers(self.layers, table.columns))

    def _fit(self, data: CohortData, settings: Any) -> None:
        self.locked_, tables = self._lock(data, settings)
        self.predictor_ = LinearModel.from_dict(self.locked_[PREDICTOR])
        terms, curve = tables[self._endpoint.name], tables.get(f"{self._endpoint.name}_curve")
        self.coef_ = terms[terms["kind"] != "intercept"].set_index("term")["coefficient"]
        self.lambda_ = None if curve is None else curve["lambda"][curve["chosen"]].item()
