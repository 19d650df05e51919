"""The declaration of ``kind: affymetrix``."""

from typing import Annotated, Literal

from oncostrata._support.settings import NORMALISATION
from oncostrata.study.specs import AssayKeys, AssaySpec, Discovery


class AffymetrixKeys(AssayKeys):
    normalization: Annotated[Literal["frozen", "joint"], NORMALISATION] = "frozen"
    """Whether RMA is fitted on the training cohort alone, or together with the cohorts that validate it."""


SPEC = AssaySpec(
    kind="affymetrix",
    title="Affymetrix arrays",
    module="oncostrata.assays.affymetrix.assay",
    required={"files": "cel/*.CEL.gz", "layout": "HG-U133A.CDF.gz"},
    keys=AffymetrixKeys,
    recorded_by_all=True,
    fits_jointly=lambda data: data.normalization == "joint",
    discovery=Discovery(
        roles={"cel": "cdf"},
        needed={"layout": "the CDF, probe table, cdf package or zip of PGF and CLF"},
        module="oncostrata.assays.affymetrix.discovery",
    ),
)
