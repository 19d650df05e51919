"""The declaration of ``kind: sheet``."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from oncostrata._support.fields import Conflict, Name, fold
from oncostrata.study.settings.clinical import RESERVED_NAMES, CovariateSpec
from oncostrata.study.specs import AssayKeys, AssaySpec, Discovery, Revision

_EXAMPLE = "{age: {column: Age}, kras: {column: KRAS, levels: {wild: [WT], mutant: [Mut]}}}"
_FOR_GENES = ("annotation", "features", "gene_names", "shared_with", "outliers")
_FOR_PAIRING = ("file_column", "match", "samples")


class SheetKeys(AssayKeys):
    markers: dict[Name, CovariateSpec] = Field(default_factory=dict)
    """The columns of the clinical sheet that are the features, declared as covariates are."""


def _changed(section: Any, keys: tuple[str, ...]) -> list[str]:
    return [key for key in section.model_dump(exclude_defaults=True) if key in keys]


def _conflicts(data: Any) -> Iterator[Conflict]:
    for key in _changed(data, _FOR_GENES):
        yield Conflict(key, f"{key!r} does not apply to markers in the sheet", "Remove it")
    owners: dict[str, str] = {}
    for name, marker in data.markers.items():
        key = f"markers.{name}"
        if name in RESERVED_NAMES or "=" in name:
            remedy = f"Choose a name without '=', and none of {', '.join(RESERVED_NAMES)}"
            yield Conflict(key, f"A marker cannot be named {name!r}", remedy)
        if marker.levels and len(marker.levels) < 2:
            yield Conflict(f"{key}.levels", f"The marker {name!r} has only one level", "List every level")
        if (owner := owners.setdefault(fold(marker.column), name)) != name:
            yield Conflict(key, f"The markers {owner!r} and {name!r} are the same column", "Keep one of them")


def _cohort_conflicts(cohort: Any) -> Iterator[Conflict]:
    clinical = cohort.clinical
    if clinical is None:
        yield Conflict("clinical", "Kind sheet needs the clinical sheet", "Add `clinical` with `file` and `sample`")
        return
    for key in _changed(clinical, _FOR_PAIRING):
        yield Conflict(f"clinical.{key}", f"{key!r} pairs rows with samples, and kind sheet has none", "Remove it")
    coded = {"event": clinical.event, "treatment": clinical.treatment, "label": clinical.label}
    roles = {clinical.sample: "the patients' ids"}
    roles |= dict.fromkeys(clinical.time.columns if clinical.time else (), "the follow-up time")
    roles |= {section.column: f"the {key}" for key, section in coded.items() if section}
    outcomes = {fold(column): role for column, role in roles.items()}
    covariates = {fold(covariate.column): name for name, covariate in clinical.covariates.items()}
    for name, marker in cohort.data.markers.items():
        key, column = f"data.markers.{name}", fold(marker.column)
        if column in outcomes:
            cause = f"The marker {name!r} is the column {marker.column!r}, which holds {outcomes[column]}"
            yield Conflict(key, cause, "Remove the marker: a model must not read what it is to predict")
        elif column in covariates or name in clinical.covariates:
            cause = f"The marker {name!r} is also the covariate {covariates.get(column, name)!r}"
            yield Conflict(key, cause, "Keep it as a marker to test it, or as a covariate to adjust for it")


def _validator_conflicts(data: Any, training: Any) -> Iterator[Conflict]:
    for name, theirs in training.markers.items():
        ours = data.markers.get(name)
        if ours is None or list(ours.levels or ()) != list(theirs.levels or ()):
            kind = f"with the levels {', '.join(theirs.levels)}, in that order" if theirs.levels else "as a number"
            cause = f"The training cohort has the marker {name!r} {kind}"
            yield Conflict(f"data.markers.{name}", cause, "Declare it here in the same way, under that name")


SPEC = AssaySpec(
    kind="sheet",
    title="markers in the clinical sheet",
    module="oncostrata.assays.sheet.assay",
    required={"markers": _EXAMPLE},
    keys=SheetKeys,
    unit="patient",
    reads_sheet=True,
    conflicts=_conflicts,
    cohort_conflicts=_cohort_conflicts,
    validator_conflicts=_validator_conflicts,
    discovery=Discovery(
        needed={"markers": f"the columns to test, as in {_EXAMPLE}"}, module=f"{__package__}.discovery"
    ),
    revisions=(
        Revision("normalization_reference", "typical sizes", "new patients' markers are now checked for their unit"),
    ),
)
