"""The declaration of ``train.treatment_benefit``."""

from collections.abc import Iterator
from typing import Any

from oncostrata._support.fields import Conflict
from oncostrata.analyses.treatment_benefit.cost import COST, FOLDS_OF_A_LARGE_COHORT, LARGE_COHORT
from oncostrata.methods.signature_spec import signature_files
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings
from oncostrata.study.specs import AnalysisSpec, Revision


def _warnings(cohort_file: Any) -> Iterator[str]:
    settings = cohort_file.train.analyses["treatment_benefit"]
    for name in settings.unused:
        yield f"`{name}` has no effect here: it is the lasso's, and the learner is {settings.learner_name}."


def _conflicts(cohort_file: Any) -> Iterator[Conflict]:
    time = cohort_file.clinical and cohort_file.clinical.time
    if time and time.entry and cohort_file.train.analyses["treatment_benefit"].learner_name == "lasso":
        yield Conflict(
            "train.treatment_benefit", "The paper's lasso has no late entry", "Write `learner: coexpression`"
        )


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
    needs_instead=lambda settings: ("label", "treatment") if settings.outcome == "label" else None,
    implied=lambda clinical: {"outcome": "label"} if clinical.get("label") and not clinical.get("event") else {},
    conflicts=_conflicts,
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
        Revision("fitted_models", "one patient", "a model now gives no survival from a few patients at risk"),
        Revision("predictions", "feature score", "the predictions now have the feature score"),
        *(
            Revision(asset, "fewer steps", "the lasso now takes fewer steps, which moves the last digits")
            for asset in ("fitted_models", "cross_validation")
        ),
    ),
)
