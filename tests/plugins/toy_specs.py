"""The declarations of toy.py, to which entry points lead. They import nothing that needs the list of plug-ins."""

from typing import Annotated, Literal

from oncostrata.study.specs import NORMALISATION, VERDICT_ONLY, AnalysisSpec, AssayKeys, AssaySpec, Settings


class MeterKeys(AssayKeys):
    centre: Annotated[Literal["mean", "median"], NORMALISATION] = "mean"


class ContrastSettings(Settings):
    permutations: Annotated[int, VERDICT_ONLY] = 19


ASSAY = AssaySpec(
    kind="meter",
    title="a toy meter",
    module="tests.plugins.toy:METER",
    required={"files": "*.json"},
    keys=MeterKeys,
)
ANALYSIS = AnalysisSpec(
    name="contrast",
    title="Toy contrast",
    summary="A difference of means.",
    settings=ContrastSettings,
    needs=("label",),
    **dict.fromkeys(("analysis", "scoring", "report"), "tests.plugins.toy:CONTRAST"),
)
