"""How far a model is validated: the one decision that reports, commands, the web UI and model cards all print."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import NormalDist

from oncostrata.evaluation.evidence import NOT_VALIDATED, ExternalEvidence, Validation
from oncostrata.methods.effect import Effect
from oncostrata.resources.model_log import AnalysisVerdict, LogEntry

INTERNALLY = "validated internally only"
_LEAST_P = 1e-15


@dataclass(frozen=True)
class Standing:
    training: Mapping[str, AnalysisVerdict | None]
    """For each of the model's analyses, the training cohort's verdict."""
    external: Mapping[str, ExternalEvidence]
    """For each that any validator has judged. It outranks the training verdict, in both directions."""
    without_features: Sequence[str]
    absolute_risks: Mapping[str, str] = field(default_factory=dict)
    """For each analysis that gives any, the end of a sentence that begins "The absolute risks"."""

    def decision(self, analysis: str) -> str:
        if analysis in self.external:
            return self.external[analysis].decision
        return NOT_VALIDATED if self._objection(analysis) else INTERNALLY

    @property
    def validation(self) -> str:
        """In a few words; by analysis if they differ."""
        decisions = {analysis: self.decision(analysis) for analysis in self.training}
        if len(set(decisions.values())) == 1:
            return next(iter(decisions.values()))
        return "; ".join(f"{analysis}: {decision}" for analysis, decision in decisions.items())

    @property
    def objection(self) -> str | None:
        """What stands against using the model, if anything."""
        found = {analysis: objection for analysis in self.training if (objection := self._objection(analysis))}
        if len(self.training) > 1:
            found = {analysis: f"for {analysis}, {objection}" for analysis, objection in found.items()}
        return "; ".join(found.values()) or None

    def _objection(self, analysis: str) -> str:
        if analysis in self.without_features:
            return "it uses no feature"
        if evidence := self.external.get(analysis):
            return "" if evidence.validated else evidence.finding
        if (verdict := self.training[analysis]) is None:
            return "it has no training verdict"
        if not verdict.tested:
            return "it was not tested in training"
        return "" if verdict.positive else "its training verdict is negative"


def external_evidence(analysis: str, entries: Sequence[LogEntry], *, has_features: bool) -> ExternalEvidence | None:
    """From every verdict of a validator on these parameters, oldest first, whether or not the cohort is still there."""
    latest = {
        f"{cohort} (as it was on {entry.created[:10]}, {generation})" if generation else cohort: entry
        for (cohort, generation), entry in _latest(entries).items()
    }
    if not latest:
        return None
    # Of two that share patients the larger counts, so that leaving some out under a new name hides no verdict.
    counted: dict[str, LogEntry] = {}
    for name, entry in sorted(latest.items(), key=lambda item: -_size(item[1], analysis)):
        if not any(_share_patients(entry, other) for other in counted.values()):
            counted[name] = entry
    validations = [_validation(name, counted[name], analysis) for name in sorted(counted)]
    if not has_features:  # An earlier release could log a positive verdict for such a model.
        validations = [replace(each, z=None, effect=None) for each in validations]
    newest = entries[-1].verdicts[analysis]
    return ExternalEvidence(validations, newest.ratio, newest.alpha or 0.05, sorted(latest.keys() - counted.keys()))


def without_samples(entry: LogEntry, log: Sequence[LogEntry]) -> LogEntry:
    """For an erasure. It keeps what the samples' digests said about the ``log``'s other validations."""
    if not entry.samples and not entry.ids:
        return entry
    latest = _latest([each for each in log if each.kind == "verdict"])
    sharing = {other.cohort for other in latest.values() if _share_patients(entry, other)} - {entry.cohort}
    kept = {"generation": _generation(entry, latest), "shares_with": sorted({*entry.shares_with, *sharing})}
    return entry.model_copy(update=kept | {"samples": ""})


def _latest(entries: Sequence[LogEntry]) -> dict[tuple[str, int], LogEntry]:
    """The last entry of each set of patients, by its cohort's name and how many sets have had that name since."""
    latest: dict[tuple[str, int], LogEntry] = {}
    for entry in reversed(entries):
        latest.setdefault((entry.cohort, _generation(entry, latest)), entry)
    return latest


def _generation(entry: LogEntry, latest: Mapping[tuple[str, int], LogEntry]) -> int:
    number = 0
    while (namesake := latest.get((entry.cohort, number))) and _are_other_patients(entry, namesake):
        number += 1
    return number


def _are_other_patients(entry: LogEntry, namesake: LogEntry) -> bool:
    """Otherwise the later entry is a correction of the earlier one."""
    if entry.samples and namesake.samples and entry.ids and namesake.ids:
        return entry.ids != namesake.ids and not _share_patients(entry, namesake)
    return entry.generation != namesake.generation


def _share_patients(entry: LogEntry, other: LogEntry) -> bool:
    # One entry's word is enough: the other may have been logged again after the first cohort was deleted.
    found = entry.cohort in other.shares_with or other.cohort in entry.shares_with
    ours, theirs = set(entry.samples.split()), set(other.samples.split())
    # A few markers and an id can agree by chance in two cohorts, but not for most of their patients.
    return found or 2 * len(ours & theirs) > min(len(ours), len(theirs))


def _size(entry: LogEntry, analysis: str) -> int:
    return entry.verdicts[analysis].patients or len(entry.samples.split())


def _validation(name: str, entry: LogEntry, analysis: str) -> Validation:
    verdict, effect, z = entry.verdicts[analysis], None, None
    if verdict.effect is not None and verdict.standard_error:
        effect = Effect(verdict.effect, verdict.standard_error, verdict.alpha or 0.05, verdict.infinite)
        z = effect.z
    elif verdict.p is not None:
        z = -NormalDist().inv_cdf(min(max(verdict.p / 2, _LEAST_P), 1 - _LEAST_P))
    return Validation(name, _size(entry, analysis), z, effect, verdict.reading == "ruled_out", tuple(verdict.remarks))
