"""Settings under ``train.two_stage``."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from oncostrata._support.settings import REPORT_ONLY, VERDICT_ONLY, Settings, added

LEAVE_ONE_OUT_LIMIT = 400_000_000
"""With ``folds: auto``, the most patients x patients x genes for which each patient is a fold."""
AUTOMATIC_FOLDS = 10


class TwoStageSettings(Settings):
    reproducibility_filter: bool = True
    """Drop the genes of highest within-gene variance first."""
    alteration: float = Field(default=0.3, ge=0)
    """A log2 value further than this from the baseline is a gain or a loss."""
    baseline: Literal["auto", "zero", "median"] = "auto"
    """What an alteration is measured from; ``auto`` is zero for copy number, the training median for expression."""
    cutoff_share: float = Field(default=0.27, gt=0, le=1)
    """The share of a class, rounded up, in which a gene must be altered to count as frequent there."""
    cutoff_counts: tuple[PositiveInt, PositiveInt] | None = None
    """Numbers of patients instead of the share: the negative class, then the positive."""
    significance: float = Field(default=0.05, gt=0, le=1)
    """An informative gene is kept if its Welch p-value is below this."""
    explained_variance: float = Field(default=0.8, gt=0, le=1)
    """The fewest principal components that explain this share become scores."""
    min_eigenvalue: float = Field(default=1.0, gt=0)
    """No component after the first is used whose eigenvalue is under this."""
    varimax_tolerance: float = Field(default=1e-10, ge=1e-14, lt=1)
    """The rotation ends when a sweep raises its criterion by less than this share."""
    min_leaf: int = Field(default=5, ge=1)
    """The fewest patients in a leaf."""
    min_leaves: int = Field(default=2, ge=2)
    """The smallest tree that is considered."""
    max_leaves: int = Field(default=6, ge=2, le=64)
    """The largest tree that is considered."""
    leaf_tolerance: int = Field(default=1, ge=0)
    """The smallest tree is used whose leave-one-out error is within this many patients of the best."""
    entry_p: float = Field(default=0.10, gt=0, le=1)
    """A term enters the regression if its score test is below this."""
    removal_p: float = Field(default=0.15, gt=0, le=1)
    """A term leaves the regression if its Wald test is above this."""
    threshold: float = Field(default=0.5, gt=0, lt=1)
    """A probability above this predicts the positive class."""
    folds: Annotated[Literal["auto", "loo"] | Annotated[int, Field(ge=2)], VERDICT_ONLY] = "auto"
    """Leave-one-out, or a number of stratified folds; ``auto`` is leave-one-out except in very large cohorts."""
    permutations: Annotated[int, VERDICT_ONLY] = Field(default=99, ge=0)
    """The most repeats behind the verdict's p-value."""
    alpha: Annotated[float, REPORT_ONLY] = Field(default=0.05, gt=0, lt=1)
    """The verdict is positive at a p-value up to this."""
    auc_pairs: Annotated[int, VERDICT_ONLY] = Field(default=200, ge=0)
    """The most pairs of patients that are left out for the AUC."""
    sweep_steps: Annotated[int, VERDICT_ONLY] = Field(default=2, ge=0, le=20)
    """How many patients the report moves the cut-off each way."""
    lasso_folds: Annotated[int, VERDICT_ONLY] = Field(default=5, ge=2)
    """Inner folds that tune the lasso comparator."""
    smallest_effect: Annotated[float, REPORT_ONLY] = added(math.log(1.5), gt=0)
    """The smallest effect that matters, as a log odds ratio per standard deviation of the model's log odds."""
    alterations: Literal["auto", "pooled", "by_direction"] = added("auto")
    """Count a gene's gains and losses together, as the paper does, or apart; ``auto`` is apart for expression."""
    control_prefix: str = added("AFFX", min_length=1)
    """Features whose ids start with this are the chip's controls, and are never used."""

    @model_validator(mode="after")
    def _leaves_in_order(self) -> Self:
        if self.min_leaves > self.max_leaves:
            raise ValueError(f"min_leaves ({self.min_leaves}) must not exceed max_leaves ({self.max_leaves})")
        return self

    @property
    def training_test(self) -> str:
        return "permutation test"

    def fold_count(self, patients: int, genes: int) -> int:
        """As many as there are patients is leave-one-out."""
        if self.folds == "auto":
            return patients if patients**2 * genes <= LEAVE_ONE_OUT_LIMIT else min(AUTOMATIC_FOLDS, patients)
        return patients if self.folds == "loo" else min(self.folds, patients)

    def measuring(self, measures: str) -> Self:
        """These settings with each ``auto`` decided, for ``expression`` or ``copy_number``."""
        baseline, alterations = ("median", "by_direction") if measures == "expression" else ("zero", "pooled")
        decided = {"baseline": baseline, "alterations": alterations}
        return self.model_copy(update={key: value for key, value in decided.items() if getattr(self, key) == "auto"})
