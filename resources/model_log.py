"""The entries of a registry's log: verdicts and promotions."""

from typing import Literal

from pydantic import BaseModel, Field

from oncostrata.resources.records import Record


class AnalysisVerdict(BaseModel):
    positive: bool
    p: float | None
    reading: str = ""
    """``found``, ``ruled_out``, ``inconclusive`` or ``not_tested``. Older entries have none."""
    meaning: str = ""
    """What a negative verdict ruled out, or could have found."""
    alpha: float | None = None
    """Older entries have none, nor any field below, and their ``p`` is one-sided."""
    effect: float | None = None
    """With the next two, an `oncostrata.methods.effect.Effect` that has a valid interval."""
    standard_error: float | None = None
    infinite: bool = False
    ratio: str = "ratio"
    patients: int = 0
    remarks: list[str] = Field(default_factory=list)
    """What a reader of a validator's effect should know. Each ends a sentence that begins with the cohort's name."""
    calibration: str = ""
    """Whether a validator found the absolute risks to hold. See `oncostrata.evaluation.calibration`."""

    @property
    def tested(self) -> bool:
        return self.positive or self.p is not None

    def __str__(self) -> str:
        if not self.tested:
            return "not tested"
        verdict = ("positive" if self.positive else "negative") + ("" if self.p is None else f" (p = {self.p:.2g})")
        return f"{verdict}, {self.reading.replace('_', ' ')}" if self.reading else verdict


class LogEntry(Record):
    kind: Literal["verdict", "promotion"]
    version: str
    previous: str = ""
    cohort: str = ""
    """Whose patients a verdict rests on."""
    look: str = ""
    """In older entries, in place of the next two: one digest of the data and settings behind the verdicts."""
    samples: str = ""
    """A validation cohort's samples: a digest of each, with spaces between."""
    uses: dict[str, str] = Field(default_factory=dict)
    """By analysis, a digest of the parameters and the patients' data. The same validation, repeated, is one use."""
    ids: str = ""
    """One digest of all its samples' ids, which stays when their values are corrected."""
    shares_with: list[str] = Field(default_factory=list)
    """The other validators that have some of its patients."""
    generation: int = 0
    """Set by an erasure, which removes ``samples``. Entries of one name that differ in it have other patients."""
    verdicts: dict[str, AnalysisVerdict] = Field(default_factory=dict)
    simulated: bool | None = None
    """Simulated patients confirm no model of real ones. An earlier release did not log it."""
    who: str = ""
    reason: str = ""
    unvalidated: bool = False


def upgraded(validations: list[LogEntry]) -> list[LogEntry]:
    """Validators' verdicts as they would be logged today. The copies are for reading, and are never written.

    An old entry has one ``look`` in place of ``uses``. The first report after an upgrade repeats the last old
    validation of a model, so that old one counts as no use. An old verdict has a one-sided ``p``, and no ``alpha``.
    """
    last_look = {(entry.cohort, entry.version): entry.look for entry in validations if not entry.uses}
    repeated = {last_look.get((entry.cohort, entry.version)) for entry in validations if entry.uses}
    entries = [entry.model_copy(deep=True) for entry in validations]
    for entry in entries:
        if not entry.uses and entry.look not in repeated:
            entry.uses = dict.fromkeys(entry.verdicts, entry.look)
        for verdict in entry.verdicts.values():
            if verdict.alpha is None and verdict.p is not None:
                verdict.p *= 2
    return entries
