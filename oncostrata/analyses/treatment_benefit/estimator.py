"""The whole method as a scikit-learn estimator, for notebooks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from oncostrata._support.errors import Problem, suggest
from oncostrata.analyses import estimator_inputs as inputs
from oncostrata.analyses.base import CohortData
from oncostrata.analyses.estimator_cohort import Columns
from oncostrata.analyses.regression.endpoint import Endpoint
from oncostrata.analyses.regression.estimator import LinearEstimator
from oncostrata.analyses.regression.training import CrossValidation, Training
from oncostrata.analyses.signatures.parameter import SignatureParameter
from oncostrata.analyses.treatment_benefit import analysis
from oncostrata.analyses.treatment_benefit.endpoint import endpoint_for
from oncostrata.analyses.treatment_benefit.locking import locked_rule
from oncostrata.methods.treatment_benefit.rule import Threshold
from oncostrata.methods.treatment_benefit.settings import LearnerName, TreatmentBenefitSettings, Variant

_DEFAULTS = TreatmentBenefitSettings()
_DESIGNS = ("randomised", "observational")


@dataclass(repr=False, eq=False, kw_only=True)
class TreatmentBenefitModel(LinearEstimator):
    """Recommends treatment or none by the lasso of Moon, Nguyen and Lee (2021), or by the coexpression learner.

    ``X`` is samples x columns, of which those that no parameter names are log2 features. ``y`` has the columns ``time``
    (or ``time_years``), ``event`` and ``treated``, or is an array of those three; its rows follow those of ``X``.
    It may also have ``entry`` and ``competing``. With ``outcome="label"`` it has ``label`` and ``treated``.

    After `fit`: ``coef_`` (a Series by term, without the features left out), ``selected_features_``, ``threshold_``,
    ``rule_``, and ``lambda_`` and ``cross_validation_``, which are None unless the learner is the lasso.

    Parameters
    ----------
    learner, design : str
        "lasso" or "coexpression"; "randomised" or "observational".
    covariates : list of str
        The columns of ``X`` that are clinical covariates. They are never penalised.
    batch, patient : str, optional
        The column with each sample's batch (or a list of several), and the one with its patient.
    max_features, control_prefix : int, str
        How many of the most variable features are candidates, and how the names of control probes start.
    signature : dict or path, optional
        Weights by column, or a file of them, in place of a learner. A high score means less benefit.
    random_state : int
    variant, weighting, propensity_clip, ties, n_lambdas, lambda_min_ratio, folds, threshold, panel, outcome, favourable
        As under ``train.treatment_benefit`` in a cohort file.

    Examples
    --------
    >>> from oncostrata.simulation.trial import simulate_trial
    >>> trial = simulate_trial(patients=100, features=60, seed=1)
    >>> X, y = trial.matrix.T, trial.patients.set_index("sample")
    >>> model = TreatmentBenefitModel(learner="coexpression").fit(X, y[["time_years", "event", "treated"]])
    >>> model.predict(X).dtype
    dtype('bool')
    """

    learner: LearnerName = _DEFAULTS.learner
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
    signature: SignatureParameter = None
    batch: str | Sequence[str] | None = None
    patient: str | None = None
    panel: int | None = None
    outcome: Literal["survival", "label"] = _DEFAULTS.outcome
    favourable: Literal["positive", "negative"] = _DEFAULTS.favourable

    @property
    def _endpoint(self) -> Endpoint:  # type: ignore[override]
        return endpoint_for(self)

    def predict(self, X: Any) -> np.ndarray:
        """True where treatment is recommended."""
        return self.decision_function(X) < self.threshold_

    def predict_survival(self, X: Any, times: ArrayLike, *, treated: bool) -> np.ndarray:
        """Samples x ``times``: the chance of surviving that long in that arm. The lasso has no such curves."""
        table, matrix = inputs.new_samples(self, X)
        return self.rule_.survival(matrix, table, times, treated=treated)

    def score(self, X: Any, y: Any) -> float:
        """The z of `validate`, for scikit-learn's model selection: higher is better."""
        return self.validate(X, y).z

    def _settings(self, **more: Any) -> TreatmentBenefitSettings:
        known = self.design in _DESIGNS
        found = [] if known else [Problem(f"design is {self.design!r}", suggest(str(self.design), _DESIGNS))]
        return inputs.checked_settings(self, TreatmentBenefitSettings, more, found)

    def _outcome(self, y: Any, rows: pd.Index, *, training: bool) -> pd.DataFrame:
        names = ["label", "treated"] if self.outcome == "label" else ["time_years", "event", "treated"]
        return inputs.outcome_table(y, rows, names, Columns.of(self).names)

    def _training(self, data: CohortData, settings: TreatmentBenefitSettings) -> Training:
        return analysis.training_of(data, settings)

    def _cross_validate(self, training: Training) -> CrossValidation:
        return analysis.held_out_test(training)

    def _fit(self, data: CohortData, settings: TreatmentBenefitSettings) -> None:
        training = self._training(data, settings)
        fit = training.fit()
        variant = settings.variant if settings.learner_name == "lasso" else settings.learner_name
        self.predictor_ = self.rule_ = rule = locked_rule(training, fit, variant)
        terms = (*rule.clinical, *rule.features)
        self.coef_ = pd.Series({"treatment": rule.treatment} | {term.name: term.coefficient for term in terms})
        self.cross_validation_ = fit.details.cross_validation if fit.details else None
        self.lambda_ = self.cross_validation_.best_lambda if self.cross_validation_ else None
        self.threshold_ = rule.cut
