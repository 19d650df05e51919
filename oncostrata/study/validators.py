"""What a validator's cohort file must have, and what it takes from its training cohort's."""

from collections.abc import Iterator, Mapping

from oncostrata._support.errors import suggest
from oncostrata._support.fields import Conflict
from oncostrata.study.settings.cohort import CohortFile


def validation_conflicts(
    own_name: str, spec: CohortFile, cohorts: Mapping[str, CohortFile | None]
) -> Iterator[Conflict]:
    """Why a cohort cannot validate the one that it names. ``cohorts`` has None for one whose file is broken."""
    if not (name := spec.validates):
        return
    trained = [other for other, entry in cohorts.items() if entry and entry.train]
    if name not in cohorts:
        yield Conflict("validates", f"There is no training cohort {name!r}", suggest(name, trained))
    elif (training := cohorts[name]) is None:
        yield Conflict("validates", f"The cohort file of {name!r} has problems", "Mend those first")
    elif name not in trained:
        yield Conflict("validates", f"The cohort {name!r} trains nothing", "Name a cohort that has `train`")
    elif own_name in training.pools:
        remedy = "Take it out of `pools` there. The pool's report already shows each member left out in turn"
        yield Conflict("validates", f"This cohort is a member of the pool {name!r}, so it cannot validate it", remedy)
    else:
        yield from spec.lacks(training.train.analyses)
        yield from _data_conflicts(spec, name, training)
        yield from _outcome_conflicts(spec, name, training)
        if training.model_covariates:
            yield from _covariate_conflicts(spec, name, training)


def _data_conflicts(spec: CohortFile, name: str, training: CohortFile) -> Iterator[Conflict]:
    if training.pools and spec.data.align != "scale" and "align" in spec.data.model_fields_set:
        cause = f"The members of the pool {name!r} were standardised, so its validators must be too"
        yield Conflict("data.align", cause, "Write `align: scale`, or leave the key out")
    for section, data in {"data": spec.data, **{f"layers.{key}": each for key, each in spec.layers.items()}}.items():
        if data.assay.yes_or_no and data.align != "none" and not training.pools:
            yield Conflict(f"{section}.align", "Calls have no level or spread to align", "Remove `align`")
    if spec.data.kind == training.data.kind:
        yield from spec.data.assay.validator_conflicts(spec.data, training.data)
    for layer in spec.layers:
        if layer not in training.layers:
            cause = f"The training cohort {name!r} has no layer {layer!r}"
            yield Conflict(f"layers.{layer}", cause, suggest(layer, training.layers))


def _outcome_conflicts(spec: CohortFile, name: str, training: CohortFile) -> Iterator[Conflict]:
    ours, theirs = spec.clinical, training.clinical
    if not (ours and theirs):
        return
    if ours.event and theirs.event and theirs.event.competing and not ours.event.competing:
        cause = f"The model of {name!r} allows for competing events, so its risks would seem too low without them"
        yield Conflict("clinical.event", cause, "List their codes under `competing`, even if nobody here has one")
    if ours.event and theirs.event and ours.event.competing and not theirs.event.competing:
        cause = f"The model of {name!r} knows no competing events, so its risks would seem too high beside them"
        yield Conflict("clinical.event.competing", cause, "Declare them there too, or list them here under `censored`")
    if ours.treatment and theirs.treatment:
        known = theirs.treatment.arms
        if known and not ours.treatment.arms:
            yield Conflict("clinical.treatment", f"{name!r} has several arms", "Name this one's under `arms`, as there")
        for arm in (arm for arm in ours.treatment.arms if arm not in known):
            remedy = suggest(arm, known) if known else "Give the one that it was trained on as `treated`"
            yield Conflict(f"clinical.treatment.arms.{arm}", f"The training cohort {name!r} has no arm {arm!r}", remedy)


def _covariate_conflicts(spec: CohortFile, trainer: str, training: CohortFile) -> Iterator[Conflict]:
    if not (spec.clinical and training.clinical):
        return
    for name, theirs in training.clinical.covariates.items():
        ours = spec.clinical.covariates.get(name)
        kind = f"with the levels {', '.join(theirs.levels)}" if theirs.levels else "as a number"
        if ours is None or bool(ours.levels) != bool(theirs.levels):
            cause = f"The model of {trainer!r} uses the covariate {name!r} {kind}"
            yield Conflict(f"clinical.covariates.{name}", cause, "Declare it here in the same way, under that name")
