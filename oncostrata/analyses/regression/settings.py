"""The settings that every such analysis has."""

import math
from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from oncostrata._support.fields import Conflict, Section
from oncostrata._support.settings import REPORT_ONLY, VERDICT_ONLY, added
from oncostrata.methods.signature_spec import SignatureSpec, learner_conflicts

LearnerName = Literal["ridge", "lasso", "coexpression"]

IMPUTED_UNREMARKED = 0.05
"""Ridge weighs every feature, so nearly every array with gaps has one under the model."""
EXAMPLE = ("{}", "the learner is ridge; {learner: lasso} or {learner: coexpression} gives a model of fewer features")
"""For `AnalysisSpec.example`."""


class RegressionSettings(Section):
    learner: LearnerName = "ridge"
    """`ridge` weighs every feature, `lasso` selects single ones, and `coexpression` groups that vary together."""
    max_features: int = Field(default=10_000, ge=1)
    """How many features of highest variance are kept."""
    control_prefix: str = Field(default="AFFX", min_length=1)
    """Features whose ids start with this are the chip's controls, and are dropped."""
    folds: int = Field(default=10, ge=2)
    """The folds that choose lambda for ridge and the lasso."""
    outer_folds: Annotated[int, VERDICT_ONLY] = Field(default=10, ge=2)
    """The folds that give each training patient a held-out score."""
    alpha: Annotated[float, REPORT_ONLY] = Field(default=0.05, gt=0, le=0.5)
    """The verdict is positive at a p-value of this or less."""
    smallest_effect: Annotated[float, REPORT_ONLY] = added(math.log(1.5), gt=0)
    """The smallest effect that would matter, as a log ratio per standard deviation of the feature score."""
    signature: SignatureSpec | None = added(None)
    """In place of a learner: given weights, whose high score means a higher hazard, or the positive class."""

    fold_draws: ClassVar[int] = 1

    @property
    def training_test(self) -> str:
        return "Wald test" if self.signature else "score test"

    def conflicts(self) -> Iterator[Conflict]:
        return learner_conflicts(self)
