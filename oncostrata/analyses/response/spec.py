"""The declaration of ``train.response``."""

from pydantic import Field

from oncostrata.analyses.regression.cost import regression_cost
from oncostrata.analyses.regression.settings import EXAMPLE, IMPUTED_UNREMARKED, REVISIONS, RegressionSettings
from oncostrata.methods.signature_spec import signature_files
from oncostrata.study.durations import Rate
from oncostrata.study.specs import AnalysisSpec


class ResponseSettings(RegressionSettings):
    threshold: float = Field(default=0.5, gt=0, lt=1)
    """A patient is predicted positive above this probability."""


SPEC = AnalysisSpec(
    name="response",
    title="Response",
    summary="Who has the positive label: logistic regression on the features, beside the clinical covariates.",
    settings=ResponseSettings,
    needs=("label",),
    analysis=f"{__package__}.analysis",
    scoring=f"{__package__}.scoring",
    report=f"{__package__}.report",
    uses_covariates=True,
    files=signature_files,
    revisions=REVISIONS,
    imputed_unremarked=IMPUTED_UNREMARKED,
    example=lambda found: EXAMPLE,
    cost=regression_cost(lasso_path=Rate(0.125, 1.2, 0.2)),
)
