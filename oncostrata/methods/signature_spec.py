"""``signature``: a published signature, which an analysis takes in place of a learner."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field

from oncostrata._support.fields import Conflict, Name, Section

PanelSize = Annotated[int, Field(ge=1)] | None
_FILE_KEYS = ("feature", "weight", "module", "worksheet", "decimal")


class SignatureSpec(Section):
    file: Name | None = None
    """A table with a row for each gene or feature, and its weight."""
    feature: Name | None = None
    """The file's column of genes or feature ids. By default its column of gene symbols."""
    weight: Name | None = None
    """The file's column of weights. By default the one that is called weight, coefficient or the like."""
    module: Name | None = None
    """Which signature to take, from a file that holds several."""
    worksheet: Name | None = None
    """The worksheet that holds the table, in an Excel file."""
    decimal: Literal[".", ","] | None = None
    """The file's decimal mark; needed only when its weights leave that open."""
    weights: dict[Name, float] | None = None
    """Instead of `file`: each gene or feature with its weight."""
    reverse: bool = False
    """Changes every weight's sign. A high score must mean a higher hazard, the positive class, or less benefit."""

    def conflicts(self) -> Iterator[Conflict]:
        if self.file is None and self.weights is None:
            yield Conflict("file", "The signature has no genes", "Give `file`, or `weights` such as {AURKA: 1}")
        if self.weights is None:
            return
        if self.file:
            yield Conflict("weights", "A signature cannot have both `file` and `weights`", "Remove one of the two")
            return
        if not any(self.weights.values()):
            yield Conflict("weights", "No gene has a weight other than zero", "Give weights such as {AURKA: 1}")
        for key in _FILE_KEYS:
            if getattr(self, key):
                yield Conflict(key, f"`{key}` describes a file, and the signature has `weights`", "Remove it")


def signature_of(settings: object) -> SignatureSpec | None:
    """From the settings of any analysis."""
    return getattr(settings, "signature", None)


def compared_signatures(settings: object) -> dict[str, SignatureSpec]:
    """Those under ``compare``, by name."""
    return {entry.name: entry.signature for entry in getattr(settings, "compare", ()) if not isinstance(entry, str)}


def signature_files(settings: object) -> list[str]:
    """For `AnalysisSpec.files`."""
    signatures = (signature_of(settings), *compared_signatures(settings).values())
    return [signature.file for signature in signatures if signature and signature.file]


def learner_conflicts(settings: Any, also_allowed: str = "") -> Iterator[Conflict]:
    """The default learner may stand beside a signature, since stored settings always name one."""
    if settings.signature and settings.learner not in (type(settings).model_fields["learner"].default, also_allowed):
        yield Conflict("learner", "A signature takes the place of a learner", "Remove `learner` or `signature`")
    if settings.signature and settings.panel:
        yield Conflict("panel", "A given signature is not cut to a panel", "Remove `panel` or `signature`")
