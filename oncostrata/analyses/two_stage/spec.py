"""The declaration of ``train.two_stage``."""

from collections.abc import Iterator
from typing import Any

from oncostrata.analyses.two_stage.cost import COST
from oncostrata.methods.two_stage.settings import TwoStageSettings
from oncostrata.study.specs import AnalysisSpec, OwnStep, Revision


def _warnings(cohort_file: Any) -> Iterator[str]:
    data = cohort_file.data
    if data.assay.takes("scale") and "measures" not in data.model_fields_set:
        yield "The matrix is taken as expression. If it is CGH, add `measures: copy_number`."


SPEC = AnalysisSpec(
    name="two_stage",
    title="Two-stage classifier",
    summary="The two-stage classifier of a label (Kim 2011).",
    settings=TwoStageSettings,
    needs=("label",),
    analysis=f"{__package__}.analysis",
    scoring=f"{__package__}.scoring",
    report=f"{__package__}.report",
    steps=(
        OwnStep(
            "gas_factors",
            "Genetic alteration scores: rotated principal components of the significant genes (Kim 2011).",
            lambda tables: {"genes": len(tables["loadings"]), "scores": tables["scores"].shape[1] - 1},
        ),
        OwnStep(
            "decision_tree_index",
            "The chi-square tree on the scores: its splits, its leaves, and each patient's risk index (Kim 2011).",
            lambda tables: {"leaves": len(tables["leaves"])},
        ),
    ),
    prefixes_columns=False,
    # A factor score averages many genes.
    imputed_unremarked=0.2,
    cost=COST,
    warnings=_warnings,
    revisions=tuple(
        Revision(
            asset,
            "control probes",
            "the classifier no longer uses the chip's controls",
        )
        for asset in ("filtered_features", "cross_validation")
    ),
)
