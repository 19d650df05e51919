"""The whole method as a scikit-learn estimator, for notebooks."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from oncostrata._support.errors import Problem, suggest
from oncostrata.analyses import estimator_inputs as inputs
from oncostrata.analyses.signatures.parameter import SignatureParameter, matched
from oncostrata.analyses.treatment_benefit.learners import LEARNERS
from oncostrata.analyses.treatment_benefit.learners.base import Training
from oncostrata.evaluation.linear import HeldOut
from oncostrata.methods.covariates import encode, learn_covariates
from oncostrata.methods.treatment_benefit.arrays import Patients
from oncostrata.methods.treatment_benefit.interaction import Interaction, estimate_interaction
from oncostrata.methods.treatment_benefit.requirements import require_trainable
from oncostrata.methods.treatment_benefit.rule import Threshold
from oncostrata.methods.treatment_benefit.settings import LearnerName, TreatmentBenefitSettings, Variant

_DEFAULTS = TreatmentBenefitSettings()
_DESIGNS = ("randomised", "observational")
_FLAGS = ["event", "treated"]


@dataclass(repr=False, eq=False)
class TreatmentBenefitModel(BaseEstimator):
    """Recommends treatment or none by the lasso of Moon, Nguyen and Lee (2021), or ``learner="coexpression"``.

    ``X`` is samples x columns: those named in ``covariates`` are clinical, and the rest are log2 features. ``y`` has
    the columns ``time`` (or ``time_years``), ``event`` and ``treated``, or is an array of those three; its rows follow
    those of ``X`` by position. The other parameters are those of `TreatmentBenefitSettings`.

    In place of a learner, ``signature`` gives weights by column, or a file of them. A high score means less benefit.

    After `fit`: ``coef_`` (a Series by term, without the features left out), ``selected_features_``, ``threshold_``,
    ``rule_``, and ``lambda_`` and ``cross_validation_``, which are None unless the learner is the lasso.
    """

    variant: Variant = _DEFAULTS.variant
    covariates: Sequence[str] = ()
    design: Literal["randomised", "observational"] = "randomised"
    max_features: int = _DEFAULTS.max_features
    control_prefix: str = _DEFAULTS.control_prefix
    weighting: str = _DEFAULTS.weighting
    propensity_clip: float = _DEFAULTS.propensity_clip
    ties: str = _DEFAULTS.ties
    n_lambdas: int = _DEFAULTS.n_lambdas
    lambda_min_ratio: float = _DEFAULTS.lambda_min_ratio
    folds: Literal["loo"] | int = _DEFAULTS.folds
    threshold: Threshold = _DEFAULTS.threshold
    random_state: int = 0
    learner: LearnerName = _DEFAULTS.learner
    signature: SignatureParameter = None

    def fit(self, X: Any, y: Any, *, executor: Executor | None = None) -> Self:
        table = inputs.sample_table(X)
        training = self._training(table, y, self._settings(), executor)
        rule, path = LEARNERS[training.settings.learner_name].fit_rule(training)
        terms = (*rule.clinical, *rule.features)
        self.rule_ = rule
        self.coef_ = pd.Series(
            [rule.treatment, *(term.coefficient for term in terms)], ["treatment", *(term.name for term in terms)]
        )
        self.selected_features_ = [term.name for term in rule.features]
        self.cross_validation_ = path
        self.lambda_ = path.best_lambda if path else None
        self.threshold_ = rule.cut
        self.n_features_in_ = table.shape[1]
        self.feature_names_in_ = table.columns.to_numpy(dtype=object)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The score, roughly a log hazard ratio of treatment against control: lower favours treatment."""
        table, matrix = inputs.new_samples(self, X)
        return self.rule_.score(matrix, table)

    def predict(self, X: Any) -> np.ndarray:
        """True where treatment is recommended."""
        return self.decision_function(X) < self.threshold_

    def predict_survival(self, X: Any, times: ArrayLike, *, treated: bool) -> np.ndarray:
        """Samples x ``times``: the chance of surviving that long in that arm. The lasso has no such curves."""
        table, matrix = inputs.new_samples(self, X)
        return self.rule_.survival(matrix, table, times, treated=treated)

    def validate(self, X: Any, y: Any) -> Interaction:
        """The verdict's test, with ``.z`` and ``.p``, on patients of this ``design`` whom `fit` never saw."""
        table, matrix = inputs.new_samples(self, X)
        clinical = encode(self.rule_.covariates, table)
        outcome = inputs.survival_outcome(y, table.index, _FLAGS)
        patients = Patients.from_table(outcome, clinical, observational=self.design == "observational")
        return estimate_interaction(self.rule_.feature_score(matrix), patients, self.propensity_clip)

    def score(self, X: Any, y: Any) -> float:
        """The z of `validate`, for scikit-learn's model selection: higher is better."""
        return self.validate(X, y).z

    def cross_validate(
        self, X: Any, y: Any, *, executor: Executor | None = None, **settings: Any
    ) -> tuple[HeldOut, float | None]:
        """The held-out scores and the verdict's p-value on training data. It takes ``fold_draws`` and the like."""
        training = self._training(inputs.sample_table(X), y, self._settings(**settings), executor)
        return LEARNERS[training.settings.learner_name].held_out_test(training)

    def _settings(self, **more: Any) -> TreatmentBenefitSettings:
        known = self.design in _DESIGNS
        found = [] if known else [Problem(f"design is {self.design!r}", suggest(str(self.design), _DESIGNS))]
        return inputs.checked_settings(self, TreatmentBenefitSettings, more, found)

    def _training(
        self, table: pd.DataFrame, y: Any, settings: TreatmentBenefitSettings, executor: Executor | None
    ) -> Training:
        names = list(self.covariates)
        inputs.require_covariates(table, names, ["time_years", *_FLAGS])
        outcome = inputs.survival_outcome(y, table.index, _FLAGS)
        covariates = learn_covariates(table, names)
        clinical = encode(covariates, table)
        require_trainable(outcome.join(table[names].reset_index(drop=True)), names)
        features = inputs.training_features(table, names, self.control_prefix)
        patients = Patients.from_table(outcome, clinical, observational=self.design == "observational")
        signature = matched(settings.signature, features.T)
        return Training(features.T, table, covariates, patients, settings, self.random_state, executor, signature)
