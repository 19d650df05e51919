"""The declaration of ``kind: two_colour``."""

from typing import Annotated

from pydantic import Field

from oncostrata._support.settings import NORMALISATION
from oncostrata.study.specs import AssayKeys, AssaySpec, Discovery, Revision


class TwoColourKeys(AssayKeys):
    loess_span: Annotated[float, NORMALISATION] = Field(default=0.3, gt=0, le=1)
    """The share of a block's spots in each local fit."""
    loess_iterations: Annotated[int, NORMALISATION] = Field(default=4, ge=1, le=100)
    """Iterations of the robust loess fit."""


SPEC = AssaySpec(
    kind="two_colour",
    title="two-colour arrays",
    module="oncostrata.assays.two_colour.assay",
    required={"files": "scans/*.gpr", "test_dye": "Cy5"},
    optional=("layout", "max_missing", "neighbours"),
    keys=TwoColourKeys,
    recorded_by_all=True,
    measures="copy_number",
    discovery=Discovery(
        roles={"genepix": None, "spot": "gal", "agilent": None},
        needed={"layout": "the GAL file of this print", "test_dye": "Cy5 or Cy3, or {column: COLUMN} for dye swaps"},
    ),
    revisions=(
        Revision(
            "raw_intensities",
            "stray quotes",
            "stray quotation marks no longer shift a spot's columns",
        ),
    ),
)
