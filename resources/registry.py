"""Locked models, and the log of verdicts and promotions beside them.

store/models/<cohort>/<version>/       model.json, reference/*.parquet, archive/
store/models/<cohort>/_log/            numbered entries, each with the digest of the one before
"""

from __future__ import annotations

import getpass
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from oncostrata._support.digests import stored_digest, verified
from oncostrata._support.errors import InputError, refuse, suggest
from oncostrata.resources.disk import locked, move_durably, subfolders, write_atomically
from oncostrata.resources.erasures import erasures
from oncostrata.resources.model_log import LogEntry, upgraded
from oncostrata.resources.records import FileEntry, InputVersion, Record
from oncostrata.resources.store import Store
from oncostrata.resources.uses import count_uses
from oncostrata.study.settings.cohort import CohortFile

if TYPE_CHECKING:
    import pandas as pd

    from oncostrata.model.locked import LockedModel
    from oncostrata.resources.standing import Standing

MODEL, LAYOUT = "model.json", "archive/layout.gal"


class ModelRecord(Record):
    cohort: str
    version: str
    cohort_file: dict[str, Any]
    """The settings and codings in force at training."""
    analyses: dict[str, dict[str, Any]]
    inputs: list[InputVersion]
    files: dict[str, FileEntry] = Field(default_factory=dict)
    parent: str = ""
    """The version whose scores this one has, if it was made by recalibration; the next names the validator."""
    recalibrated_in: str = ""


@dataclass(frozen=True)
class Model:
    folder: Path
    record: ModelRecord

    def file(self, name: str) -> Path | None:
        entry = self.record.files.get(name)
        return verified(self.folder / name, entry.blake3) if entry else None

    def verify(self) -> None:
        for name in self.record.files:
            self.file(name)

    def reference(self) -> dict[str, pd.DataFrame]:
        from oncostrata.formats.tables.parquet import ParquetFile

        return {
            Path(name).stem: ParquetFile(self.folder / name, entry.blake3).read().to_pandas()
            for name, entry in self.record.files.items()
            if name.startswith("reference/")
        }

    def locked(self) -> LockedModel:
        from oncostrata.model.locked import LockedModel
        from oncostrata.model.pipeline import Pipeline
        from oncostrata.model.summaries import rounded

        spec = CohortFile.model_validate(self.record.cohort_file)
        return LockedModel(
            self.record.version, self.record.analyses, Pipeline(spec, rounded(self.reference()), self.file(LAYOUT))
        )


class Registry:
    """The models of one training cohort."""

    def __init__(self, store: Store, cohort: str) -> None:
        self.store, self.cohort = store, cohort
        self.folder = store.folder / "models" / cohort

    @classmethod
    def every(cls, store: Store) -> list[Registry]:
        return [cls(store, folder.name) for folder in subfolders(store.folder / "models")]

    @classmethod
    def exists(cls, store: Store, cohort: str) -> bool:
        return any(registry.cohort == cohort for registry in cls.every(store))

    def register(self, record: ModelRecord, files: Mapping[str, Path], draft: Path) -> None:
        """Versions are named by content, so training again on the same data and settings adds nothing,
        unless the stored copy is damaged."""
        folder = self.folder / record.version
        with suppress(InputError):
            self.model(record.version).verify()
            return
        for name, source in files.items():
            write_atomically(draft / name, source.read_bytes())
            record.files[name] = FileEntry(blake3=stored_digest(draft / name), size=(draft / name).stat().st_size)
        record.write(draft / MODEL)
        if folder.exists():
            folder.rename(draft.with_name("damaged"))
        move_durably(draft, folder)

    def models(self) -> list[Model]:
        """Oldest first."""
        models = [self.model(folder.name) for folder in subfolders(self.folder)]
        return sorted(models, key=lambda model: model.record.created)

    def model(self, version: str) -> Model:
        versions = [folder.name for folder in subfolders(self.folder)]
        if version not in versions:
            raise refuse(f"Cohort {self.cohort!r} has no model {version!r}", suggest(version, versions))
        return Model(self.folder / version, ModelRecord.read(self.folder / version / MODEL))

    def newest(self) -> str:
        fitted = self.store.current("fitted_models", self.cohort)
        if fitted and fitted.manifest.model_version:
            return fitted.manifest.model_version
        # Of a cohort that was retired, or trains no more.
        if models := [model for model in self.models() if not model.record.parent]:
            return models[-1].record.version
        raise refuse(f"Cohort {self.cohort!r} has no trained model", "Give it `train:` and run it")

    def log_files(self) -> list[Path]:
        return sorted(self.folder.glob("_log/[0-9]*.json"))

    def log(self) -> list[LogEntry]:
        return [LogEntry.read(path) for path in self.log_files()]

    def append(self, entry: LogEntry) -> None:
        with self.store.in_use(), locked(self.store.work / "locks" / "models" / self.cohort):
            files = self.log_files()
            entry.previous = LogEntry.read(files[-1]).sha256 if files else ""
            number = int(files[-1].stem) + 1 if files else 1
            entry.write(self.folder / "_log" / f"{number:06d}.json")

    def verdicts(self, version: str) -> dict[str, LogEntry]:
        """The latest verdict on a model from each cohort, its own included. A recalibrated one has its parent's."""
        found = {entry.cohort: entry for entry in self.log() if entry.kind == "verdict" and entry.version == version}
        with suppress(InputError):
            if not found and (parent := self.model(version).record.parent):
                return self.verdicts(parent)
        return found

    def uses(self) -> dict[str, dict[str, int]]:
        """For each of its validation cohorts and each analysis, how often those samples have judged any model."""
        validations = {registry.cohort: registry.validations() for registry in Registry.every(self.store)}
        latest = {entry.cohort: entry for entry in validations.get(self.cohort, ())}
        everywhere = [entry for entries in validations.values() for entry in entries]
        return {cohort: count_uses(latest[cohort], everywhere) for cohort in sorted(latest)}

    def validations(self) -> list[LogEntry]:
        """The verdicts of other cohorts, oldest first and in today's form."""
        return upgraded([entry for entry in self.log() if entry.kind == "verdict" and entry.cohort != self.cohort])

    def promotion(self) -> LogEntry | None:
        return next((entry for entry in reversed(self.log()) if entry.kind == "promotion"), None)

    def erasure_note(self, version: str) -> str:
        """Empty unless the model learnt from a patient who has since been erased."""
        name = f"models/{self.cohort}/{version}"
        dates = [erasure.created[:10] for erasure in erasures(self.store) if name in erasure.models]
        who = "a patient who was" if len(dates) == 1 else f"{len(dates)} patients who were"
        return f"Model {version} learnt from {who} erased on {', '.join(dict.fromkeys(dates))}." if dates else ""

    def in_use(self, beside: str) -> str:
        """Which version scores new patients and since when, in a sentence for a reader of the model ``beside``."""
        if (entry := self.promotion()) is None:
            return "No model has been promoted, so none scores new patients."
        which = f"This model, {beside}," if entry.version == beside else f"Not this model, but {entry.version},"
        since = f"{entry.created[:10]} {entry.created[11:16]} UTC"
        how = ", unvalidated" if entry.unvalidated else ""
        return f"{which} has been in use since {since}: {entry.who} promoted it{how}."

    def standing(self, version: str, *, simulated: bool | None = None) -> Standing:
        """Every validator counts that ever judged an analysis's parameters, under this version or another.

        Simulated patients say nothing of a model of real ones. The log says whether this one is ``simulated``.
        """
        from oncostrata.analyses.scoring import gives_risks, uses_features
        from oncostrata.evaluation.calibration import absolute_risks
        from oncostrata.resources.standing import Standing, external_evidence

        own, parameters = self.verdicts(version).get(self.cohort), cache(self._parameters)
        if simulated is None:
            simulated = own is None or own.simulated is not False
        entries = [entry for entry in self.validations() if simulated or not entry.simulated]
        record, external, risks = self.model(version).record, {}, {}
        analyses = self.model(record.parent).record.analyses if record.parent else record.analyses
        empty = [name for name, model in analyses.items() if not uses_features(name, model)]
        for name, model in analyses.items():
            its = [each for each in entries if name in each.verdicts and parameters(each.version).get(name) == model]
            if evidence := external_evidence(name, its, has_features=name not in empty):
                external[name] = evidence
            if gives_risks(name):
                findings = {each.cohort: each.verdicts[name].calibration for each in its}
                risks[name] = absolute_risks(findings, record.recalibrated_in)
        return Standing({name: own.verdicts.get(name) if own else None for name in analyses}, external, empty, risks)

    def objection(self, version: str) -> str | None:
        """What stands against using this model, if anything."""
        return self.standing(version).objection

    def _parameters(self, version: str) -> dict[str, dict[str, Any]]:
        try:
            return self.model(version).record.analyses
        except InputError:  # an old model that is gone or damaged is the audit's business
            return {}

    def promote(self, version: str | None, *, reason: str = "", who: str = "", unvalidated: bool = False) -> LogEntry:
        model = self.model(version or self.newest())
        model.verify()
        version = model.record.version
        objection = self.objection(version)
        if objection and not unvalidated:
            raise refuse(f"Model {version} is not validated: {objection}", "To use it all the same, add --unvalidated")
        entry = LogEntry(
            kind="promotion", version=version, who=who or getpass.getuser(), reason=reason, unvalidated=bool(objection)
        )
        self.append(entry)
        return entry
