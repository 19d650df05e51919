"""The settings that every such analysis has."""

import math
from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal, get_args

from pydantic import Field

from oncostrata._support.fields import Conflict, Name, Section
from oncostrata._support.settings import REPORT_ONLY, VERDICT_ONLY, added
from oncostrata.methods.signature_spec import PanelSize, SignatureSpec, compared_signatures, learner_conflicts
from oncostrata.study.specs import Revision

LearnerName = Literal["blocks", "ridge", "lasso", "elastic_net", "coexpression"]
ALONE = "covariates alone"

IMPUTED_UNREMARKED = 0.05
"""The default learner weighs every feature, so nearly every array with gaps has one under the model."""
EXAMPLE = ("{}", "{panel: 15} gives a model of 15 features, and {compare: [ridge, lasso]} tries other learners")
"""For `AnalysisSpec.example`."""
REVISIONS = (
    *(Revision(asset, "wild values", "ridge now clips wild values") for asset in ("fitted_models", "cross_validation")),
    Revision("fitted_models", "one patient", "a model now has intervals, and no risk from a few patients at risk"),
    *(
        Revision(asset, "fewer steps", "the solvers now take fewer steps, which moves the last digits")
        for asset in ("fitted_models", "cross_validation")
    ),
)


class ComparedSignature(Section):
    name: Name
    """What the table calls it."""
    signature: SignatureSpec
    """Its genes and weights."""


class RegressionSettings(Section):
    learner: LearnerName = "blocks"
    """`blocks` and `ridge` weigh every feature, `lasso` and `elastic_net` select some, and `coexpression` groups."""
    panel: PanelSize = added(None)
    """The most features that the model may use: those that best reproduce the learner's full score."""
    compare: Annotated[tuple[LearnerName | ComparedSignature, ...], VERDICT_ONLY] = added(())
    """Learners, and signatures as `{name: ..., signature: ...}`, to compare with this one on the same folds."""
    max_features: int = Field(default=10_000, ge=1)
    """How many features of highest variance are kept."""
    control_prefix: str = Field(default="AFFX", min_length=1)
    """Features whose ids start with this are the chip's controls, and are dropped."""
    folds: int = Field(default=10, ge=2)
    """The folds that choose lambda for ridge, the lasso and the elastic net."""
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

    @property
    def title(self) -> str:
        """What a comparison calls this model."""
        return (
            "signature" if self.signature else f"{self.learner}, panel of {self.panel}" if self.panel else self.learner
        )

    def conflicts(self) -> Iterator[Conflict]:
        # Models that were locked with a signature while ridge was the default have both in their settings.
        yield from learner_conflicts(self, also_allowed="ridge")
        names = [entry if isinstance(entry, str) else entry.name for entry in self.compare]
        taken = {*get_args(LearnerName), self.title, ALONE}
        for name in dict.fromkeys(names):
            if names.count(name) > 1 or (name in taken and name in compared_signatures(self)):
                yield Conflict("compare", f"Two models would be called {name!r}", "Give each its own name, once")
