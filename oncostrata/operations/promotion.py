"""Promotion, for the command and the UI's job alike."""

from oncostrata._support.errors import listed, refuse
from oncostrata.evaluation.calibration import FAILED
from oncostrata.resources.registry import Registry
from oncostrata.resources.store import Store
from oncostrata.study.folder import LoadedStudy


def promote(
    study: LoadedStudy, store: Store, cohort: str, version: str | None, *, reason: str, who: str, unvalidated: bool
) -> str:
    """Returns what to tell the user."""
    if not Registry.exists(store, cohort) and (trainer := study.cohort(cohort).spec.validates):
        raise refuse(f"Cohort {cohort!r} has no trained model: it validates {trainer!r}", f"Promote {trainer!r}")
    registry = Registry(store, cohort)
    entry = registry.promote(version, reason=reason, who=who, unvalidated=unvalidated)
    told = f"Model {entry.version} of {cohort} is now in use" + (", unvalidated." if entry.unvalidated else ".")
    standing = registry.standing(entry.version)
    told += "".join(f"\n{name}: {evidence.sentence}" for name, evidence in standing.external.items())
    if not standing.external and not entry.unvalidated:
        told += f" It is {standing.validation}."
    for name, said in standing.absolute_risks.items():
        told += f"\nWarning: the absolute risks of {name} {said}." if said.startswith(FAILED) else ""
    expected = [*study.validators(cohort), *study.broken_validators(cohort)]
    if awaited := [name for name in expected if name not in registry.verdicts(entry.version)]:
        told += f"\nWarning: it has no verdict from {listed(awaited)}. `oncostrata run` validates the newest model."
    if note := registry.erasure_note(entry.version):
        told += f"\nWarning: {note}"
    return told
