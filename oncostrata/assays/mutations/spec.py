"""The declaration of ``kind: mutations``."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from oncostrata._support.fields import Conflict, Names
from oncostrata._support.settings import Affects
from oncostrata.study.specs import AssayKeys, AssaySpec, Discovery


class MutationKeys(AssayKeys):
    sequenced: Annotated[Literal["listed", "all"], Affects("sample_list", "raw_intensities")] = "listed"
    """Who was sequenced: the samples that the MAF names anywhere, or `all` of the sheet's, even without a row."""
    variants: Names = ()
    """The MAF's classes of variant that count. By default those that alter the protein."""


def _conflicts(data: Any) -> Iterator[Conflict]:
    if data.features == "genes":
        yield Conflict("features", "Mutations are by gene already", "Remove `features`")


SPEC = AssaySpec(
    kind="mutations",
    title="mutation calls",
    module="oncostrata.assays.mutations.assay",
    required={"file": "calls.maf"},
    optional=("samples_in", "feature_column", "annotation_columns", "worksheet", "matrix"),
    keys=MutationKeys,
    unit="sample",
    measures="mutations",
    yes_or_no=True,
    covers_the_sheet=lambda data: data.sequenced == "all",
    conflicts=_conflicts,
    discovery=Discovery(module="oncostrata.assays.mutations.discovery"),
)
