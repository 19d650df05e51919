"""The declaration of ``train.prognosis``."""

from typing import Annotated

from pydantic import Field

from oncostrata._support.settings import REPORT_ONLY
from oncostrata.analyses.regression.cost import regression_cost
from oncostrata.analyses.regression.settings import EXAMPLE, IMPUTED_UNREMARKED, REVISIONS, RegressionSettings
from oncostrata.methods.signature_spec import signature_files
from oncostrata.study.durations import Rate
from oncostrata.study.specs import AnalysisSpec


class PrognosisSettings(RegressionSettings):
    horizon_years: Annotated[float, REPORT_ONLY] = Field(default=5.0, gt=0)
    """The time at which predicted risks are judged, if a tenth of the patients are followed that long."""


SPEC = AnalysisSpec(
    name="prognosis",
    title="Prognosis",
    summary="Who does badly: Cox regression on the features, beside the clinical covariates.",
    settings=PrognosisSettings,
    needs=("time", "event"),
    analysis=f"{__package__}.analysis",
    scoring=f"{__package__}.scoring",
    report=f"{__package__}.report",
    uses_covariates=True,
    files=signature_files,
    revisions=REVISIONS,
    imputed_unremarked=IMPUTED_UNREMARKED,
    example=lambda found: EXAMPLE,
    cost=regression_cost(lasso_path=Rate(0.055, 1.4, 0.8)),
)
