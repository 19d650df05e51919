"""Settings under ``train.treatment_benefit``."""

import math
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from oncostrata._support.fields import Conflict, Section
from oncostrata._support.settings import REPORT_ONLY, VERDICT_ONLY, added
from oncostrata.methods.signature_spec import PanelSize, SignatureSpec, learner_conflicts

Variant = Literal["clinical_kept", "lasso", "clinical_only", "full_interaction"]
LearnerName = Literal["lasso", "coexpression"]

_LASSO_MODEL = ("variant", "weighting", "ties")
_LASSO_TUNING = ("n_lambdas", "lambda_min_ratio", "folds", "inner_folds", "permutations")


class TreatmentBenefitSettings(Section):
    variant: Variant = "clinical_kept"
    """The lasso's variant that makes the recommendations."""
    max_features: int = Field(default=10_000, ge=1)
    """How many features of highest variance are kept."""
    control_prefix: str = Field(default="AFFX", min_length=1)
    """Features whose ids start with this are the chip's controls, and are dropped."""
    weighting: Literal["inverse_probability", "none"] = "inverse_probability"
    """Weight each patient by 1 / P(own arm) in the lasso's fit; `none` gives the paper's fit."""
    propensity_clip: float = Field(default=0.05, gt=0, lt=0.5)
    """An observational cohort's propensities are kept this far from 0 and 1."""
    ties: Literal["breslow", "efron"] = "breslow"
    """How the lasso's partial likelihood treats tied event times."""
    n_lambdas: int = Field(default=100, ge=2, le=10_000)
    """The number of log-spaced penalties on the path."""
    lambda_min_ratio: float = Field(default=0.01, gt=0, lt=1)
    """The smallest penalty, as a share of the largest."""
    folds: Literal["loo"] | Annotated[int, Field(ge=2)] = "loo"
    """Cross-validation that chooses lambda: leave-one-out, or a number of folds."""
    threshold: Literal["zero", "median"] = "zero"
    """Treatment is recommended below this score: zero, or the training median."""
    outer_folds: Annotated[int, VERDICT_ONLY] = Field(default=5, ge=2)
    """The folds that give each training patient a held-out score."""
    inner_folds: Annotated[int, VERDICT_ONLY] = Field(default=5, ge=2)
    """The folds that choose lambda within each outer fold."""
    fold_draws: Annotated[int, VERDICT_ONLY] = Field(default=5, ge=1, le=1_000)
    """The draws of the outer folds over which the verdict's statistic is averaged."""
    permutations: Annotated[int, VERDICT_ONLY] = Field(default=99, ge=0, le=100_000)
    """The most repeats behind the lasso's p-value."""
    alpha: Annotated[float, REPORT_ONLY] = Field(default=0.05, gt=0, le=0.5)
    """The verdict is positive at a p-value of this or less."""
    horizon_years: Annotated[float, REPORT_ONLY] = Field(default=5.0, gt=0)
    """Restricted mean survival runs to this time at most."""
    min_at_risk: Annotated[float, REPORT_ONLY] = Field(default=0.1, gt=0, lt=1)
    """Restricted mean survival ends earlier if less than this share of the patients is at risk."""
    smallest_effect: Annotated[float, REPORT_ONLY] = added(math.log(1.5), gt=0)
    """The smallest interaction that matters, as a log ratio of hazard ratios per standard deviation of the score."""
    learner: LearnerName = added("lasso")
    """The paper's lasso, or `coexpression`, which borrows strength within groups of co-expressed genes."""
    panel: PanelSize = added(None)
    """With `coexpression`, the most features that the rule may use: those that best reproduce its full score."""
    signature: SignatureSpec | None = added(None)
    """In place of a learner: given weights, whose high score means less benefit from treatment."""
    outcome: Literal["survival", "label"] = added("survival")
    """What treatment acts on. It is `label` by itself in a cohort that has no `event`."""
    favourable: Literal["positive", "negative"] = added("positive")
    """For a label, the class that a good treatment brings about."""

    @model_validator(mode="before")
    @classmethod
    def _learner_for_a_label(cls, given: Any) -> Any:
        on_a_label = isinstance(given, dict) and given.get("outcome") == "label" and not given.get("signature")
        return {"learner": "coexpression"} | given if on_a_label else given

    @property
    def learner_name(self) -> str:
        return "signature" if self.signature else self.learner

    @property
    def training_test(self) -> str:
        return {"signature": "Wald test", "lasso": "permutation test", "coexpression": "score test"}[self.learner_name]

    def conflicts(self) -> Iterator[Conflict]:
        yield from learner_conflicts(self)
        if self.outcome == "label" and self.learner_name == "lasso":
            yield Conflict("learner", "The paper's lasso is for survival", "Write `learner: coexpression`")
        if self.outcome != "label" and self.favourable != "positive":
            yield Conflict("favourable", "`favourable` is for a label", "Add `outcome: label`, or remove it")
        if self.panel and self.learner_name == "lasso":
            yield Conflict("panel", "The paper's lasso chooses its own size", "Add `learner: coexpression`")
        for name in self._set_for_the_lasso(_LASSO_MODEL):
            yield Conflict(
                name, f"`{name}` is the lasso's, and the learner is {self.learner_name}", "Remove one of the two"
            )

    @property
    def unused(self) -> list[str]:
        """The settings that tune the lasso's search and test, if they were changed for another learner."""
        return self._set_for_the_lasso(_LASSO_TUNING)

    def _set_for_the_lasso(self, names: tuple[str, ...]) -> list[str]:
        fields = type(self).model_fields
        return [name for name in names if self.learner_name != "lasso" and getattr(self, name) != fields[name].default]
