"""The declaration of ``train.treatment_benefit``."""

from collections.abc import Iterator
from typing import Any

from oncostrata.analyses.treatment_benefit.cost import COST, FOLDS_OF_A_LARGE_COHORT, LARGE_COHORT
from oncostrata.methods.signature_spec import signature_files
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings
from oncostrata.study.specs import AnalysisSpec, Revision


def _warnings(cohort_file: Any) -> Iterator[str]:
    settings = cohort_file.train.analyses["treatment_benefit"]
    for name in settings.unused:
        yield f"`{name}` has no effect here: it is the lasso's, and the learner is {settings.learner_name}."


def _example(found: Any) -> Iterator[str]:
    folds = f", folds: {FOLDS_OF_A_LARGE_COHORT}" if found.patients > LARGE_COHORT else ""
    yield "{learner: coexpression}"
    yield f"or {{learner: lasso{folds}}}, the paper's, which finds less and is slower"


SPEC = AnalysisSpec(
    name="treatment_benefit",
    title="Treatment benefit",
    summary="Who benefits from the treatment (Moon, Nguyen and Lee 2021).",
    settings=TreatmentBenefitSettings,
    needs=("time", "event", "treatment"),
    analysis=f"{__package__}.analysis",
    scoring=f"{__package__}.scoring",
    report=f"{__package__}.report",
    needs_design=True,
    uses_covariates=True,
    prefixes_columns=False,
    example=_example,
    cost=COST,
    warnings=_warnings,
    files=signature_files,
    revisions=(
        Revision(
            "cross_validation",
            "failed permutations",
            "a permutation that cannot be estimated now counts against the verdict",
        ),
    ),
)
