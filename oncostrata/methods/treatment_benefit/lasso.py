"""Steps 4 and 5: the lasso Cox fit of the design, at the lambda that cross-validation chooses."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from oncostrata.methods.cox_lasso import CoxCrossValidation, cox_lasso_cv
from oncostrata.methods.filtering import most_variable
from oncostrata.methods.learners import Learner
from oncostrata.methods.linear_fit import GeneWeights, LinearFit
from oncostrata.methods.outcomes import Benefit, Outcome
from oncostrata.methods.outcomes.base import CovariateFit
from oncostrata.methods.treatment_benefit.modified_covariates import modified_covariates
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings


@dataclass(frozen=True)
class LassoFit:
    """One variant's fit. Features are known by their position among the columns that it was given."""

    cross_validation: CoxCrossValidation
    blocks: dict[str, slice]
    kept: np.ndarray
    """The positions of the features that passed the filter."""
    clinical_means: np.ndarray
    feature_means: np.ndarray

    def coefficients(self, block: str) -> np.ndarray:
        return self.cross_validation.path.coefficients[self.cross_validation.best_index, self.blocks[block]]

    def selected(self, block: str = "feature") -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The positions, training means and coefficients of the features that the lasso kept."""
        coefficients = self.coefficients(block)
        chosen = np.flatnonzero(coefficients)
        return self.kept[chosen], self.feature_means[chosen], coefficients[chosen]

    def linear(self, features: np.ndarray) -> LinearFit:
        """The score alone, for the patients x ``features`` that were fitted."""
        positions, means, coefficients = self.selected()
        spread = ((features[:, positions] - means) * coefficients).sum(axis=1).std()
        others = CovariateFit(float(self.coefficients("treatment")[0]), self.coefficients("clinical"))
        return LinearFit(GeneWeights(positions, means, coefficients, float(spread)), others, self.clinical_means, self)


@dataclass(frozen=True)
class ModifiedLasso(Learner):
    """Steps 1 to 5, on features from which the controls are already gone. The fit's ``details`` are a `LassoFit`."""

    settings: TreatmentBenefitSettings
    folds: Literal["loo"] | int
    label: str = ""
    """Of the progress bar."""

    bends: ClassVar[bool] = False  # The paper's covariates are lines.

    def learn(self, features: Any, outcome: Outcome, *, seed: int, executor: Executor | None) -> LinearFit:
        assert isinstance(outcome, Benefit)
        settings, design = self.settings, outcome.design
        kept = most_variable(features, settings.max_features)
        filtered = features if len(kept) == features.shape[1] else features[:, kept]
        modified = modified_covariates(filtered, outcome, settings.variant)
        if self.folds == "loo":
            folds = design.patient_numbers
        else:
            folds = design.folds(outcome.strata, self.folds, np.random.default_rng(seed))
        cross_validation = cox_lasso_cv(
            modified.columns,
            outcome.time,
            outcome.event,
            folds=folds,
            penalty_factor=modified.penalty_factor,
            weights=None if settings.weighting == "none" else outcome.arm_weights,
            ties=settings.ties,
            n_lambdas=settings.n_lambdas,
            lambda_min_ratio=settings.lambda_min_ratio,
            batches=design.batches,
            executor=executor,
            label=self.label,
        )
        fit = LassoFit(cross_validation, modified.blocks, kept, modified.clinical_means, modified.feature_means)
        return fit.linear(features)
