"""Whether each partition is current, judged from the store's own hashes; and what to run so that it is."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import Literal

from oncostrata._support.errors import InputError, listed
from oncostrata.assets.engine.declaration import Asset
from oncostrata.assets.engine.fingerprints import changed_settings
from oncostrata.assets.engine.plan import Key, PlannedRun, in_runs, with_upstream
from oncostrata.assets.engine.revisions import missed_revision
from oncostrata.assets.graph import ASSETS, find_asset
from oncostrata.resources.records import InputVersion, Manifest
from oncostrata.resources.registry import MODEL, Registry
from oncostrata.resources.sources import SourceDigests
from oncostrata.resources.store import Partition, Store
from oncostrata.study.folder import Cohort, LoadedStudy
from oncostrata.study.watching import signature


@dataclass(frozen=True)
class State:
    kind: Literal["current", "stale", "failed", "missing"]
    reason: str = ""

    @property
    def current(self) -> bool:
        return self.kind == "current"

    def __str__(self) -> str:
        return f"{self.kind}: {self.reason}" if self.reason else self.kind


def files_signature(study: LoadedStudy, cohort: Cohort) -> str:
    """It changes with any file of the cohort, of the one that it validates, or of those under its ``shared_with``."""
    return "".join(signature(study, name) for name in (cohort.name, cohort.training, *cohort.spec.data.shared_with))


class Freshness:
    """A view of one moment: answers are remembered, so make a new one after anything was written.

    Without ``revisions``, a partition is judged as the release that made it would.
    """

    def __init__(self, study: LoadedStudy, store: Store, *, revisions: bool = True) -> None:
        self.study, self.store, self._revisions = study, store, revisions
        self.partition = cache(store.current)
        self.state = cache(self._state)
        self._contents = cache(self._expected_contents)

    def _state(self, name: str, cohort_name: str) -> State:
        try:
            cohort = self.study.cohort(cohort_name)
            partition = self.partition(name, cohort_name)
            if exemption := ASSETS[name].exempt(self.study, cohort):
                if partition is None or partition.manifest.empty == exemption:
                    return State("current")
                reason = "it no longer applies to the cohort"
            elif partition and not (reason := self._staleness(ASSETS[name], cohort, partition)):
                return State("current")
            failure = self.store.failure(name, cohort_name)
            if failure and failure.files_signature == files_signature(self.study, cohort):
                return State("failed", failure.message)
        except InputError as error:
            return State("failed", str(error))
        return State("stale", reason) if partition else State("missing")

    def _staleness(self, asset: Asset, cohort: Cohort, partition: Partition) -> str:
        manifest = partition.manifest
        if manifest.code_version != asset.code_version:
            return "its code changed"
        if changed := changed_settings(asset.name, manifest.settings, asset.settings(self.study, cohort)):
            return f"the setting {listed(changed)} changed"
        if manifest.empty:
            return "it now applies to the cohort"
        digests = SourceDigests(self.store, cohort.name).of([cohort.resolve(name) for name in manifest.sources])
        if changed := [name for (name, was), now in zip(manifest.sources.items(), digests, strict=True) if was != now]:
            return f"the file {listed(changed, 3)} changed"
        if not partition.complete():
            return "a stored file is missing or cut short"
        if manifest.model_version and not self._registered(manifest):
            return "its model or verdict is missing from the registry"
        read = {each.cohort for each in manifest.inputs}
        if ready := [name for name in self._ready(asset, cohort) if name not in read]:
            return f"there is now a result from {listed(ready)}"
        if change := next(filter(None, (self._input_change(each, cohort) for each in manifest.inputs)), ""):
            return change
        if self._revisions and (revision := missed_revision(asset, self.study, manifest)):
            return f"its code changed: {revision.change}"
        return self._unread_rows(asset, manifest) if self._revisions else ""

    def available(self, asset: Asset, cohort: Cohort) -> list[Key]:
        """What an asset would read now: its upstream, less the optional cohorts that are not up to date."""
        absent = set(asset.optional(self.study, cohort)).difference(self._ready(asset, cohort))
        return [key for key in asset.upstream(self.study, cohort) if key[1] not in absent]

    def _ready(self, asset: Asset, cohort: Cohort) -> list[str]:
        return [
            name
            for name in asset.optional(self.study, cohort)
            if all(self.state(*key).current for key in asset.upstream(self.study, cohort) if key[1] == name)
        ]

    def _unread_rows(self, asset: Asset, manifest: Manifest) -> str:
        for name, table in asset.reads_if_filled:
            upstream = self.partition(name, manifest.cohort)
            seen = any(read.asset == name and table in read.tables for read in manifest.inputs)
            if upstream and upstream.has_rows(table) and not seen:
                return f"it did not take account of the {table} in {name}"
        return ""

    def _registered(self, manifest: Manifest) -> bool:
        registry = Registry(self.store, manifest.model_cohort)
        if manifest.asset == "validation_reports":
            return manifest.cohort in registry.verdicts(manifest.model_version)
        return (registry.folder / manifest.model_version / MODEL).exists()

    def _input_change(self, read: InputVersion, cohort: Cohort) -> str:
        upstream = read.asset if read.cohort == cohort.name else f"{read.asset} of {read.cohort}"
        contents = self._contents(read.asset, read.cohort)
        if contents is None:
            return f"{upstream} is {self.state(read.asset, read.cohort).kind}"
        names = {*read.tables, *(contents if read.whole else ())}
        return f"{upstream} changed" if any(contents.get(name) != read.tables.get(name) for name in names) else ""

    def _expected_contents(self, name: str, cohort: str) -> dict[str, str] | None:
        """The digest of each table as it is, or will be after a run; None if only the run can tell."""
        partition, preview = self.partition(name, cohort), ASSETS[name].preview
        if self.state(name, cohort).current:
            return {table: entry.content for table, entry in partition.manifest.tables.items()} if partition else {}
        if not preview:
            return None
        # Only here does `status` need pandas.
        content_digest = resolve_name("oncostrata.formats.tables.parquet:content_digest")
        try:
            if self.study.cohort(cohort).spec.pools:
                return None
            return {table: content_digest(frame) for table, frame in preview(self.study.cohort(cohort)).items()}
        except InputError:
            return None

    def needs_run(self, asset: str, cohort: str) -> bool:
        """An asset that does not apply is current when absent, but a run of its cohort stores it, to say why."""
        return not self.state(asset, cohort).current or self.partition(asset, cohort) is None

    def still_due(self, run: PlannedRun, *, force: bool) -> list[str]:
        """What was due only because its upstream might change can have turned out current."""
        return [name for name in run.assets if force or self.needs_run(name, run.cohort)]

    def plan(self, cohorts: Iterable[str], *, until: str | None = None, force: bool = False) -> list[PlannedRun]:
        """Runs in which every partition comes after those that it reads.

        What the named cohorts need of others is included, and ``force`` applies to the named ones alone.
        """
        cohorts = list(cohorts)
        targets = [find_asset(until).name] if until else list(ASSETS)
        wanted = [(asset, cohort) for cohort in cohorts for asset in targets]
        wanted += [] if until else [key for cohort in cohorts for key in self._followers(cohort)]
        needed = with_upstream(
            wanted, lambda key: [each for each in self._upstream(key) if self._starts(key, each, cohorts)]
        )
        due = {key for key in needed if (force and key[1] in cohorts) or not self.state(*key).current}
        # The meta-analysis leaves a stale validator out, and so looks current. It will be stale once that validator has
        # run, so it and its readers are planned now.
        waiting = {
            key for key in needed if self._optional(key) and (key in due or due.intersection(self._upstream(key)))
        }
        due |= waiting | {key for key in needed if waiting.intersection(self._upstream(key))}
        running = {cohort for _, cohort in due}
        due |= {key for key in needed if key[1] in running and self.needs_run(*key)}
        return in_runs({key: due.intersection(self._upstream(key)) for key in due}, list(ASSETS))

    def _followers(self, name: str) -> list[Key]:
        """Of a training cohort that has been run: what takes this validator's results in, and the assets after it."""
        trainer, assets = self.study.cohort(name).training, list(ASSETS)
        first = next((asset for asset in assets if name in self._optional((asset, trainer))), None)
        if first is None or self.partition(assets[-1], trainer) is None:
            return []
        return [(asset, trainer) for asset in assets[assets.index(first) :]]

    def _starts(self, reader: Key, upstream: Key, named: list[str]) -> bool:
        return upstream[1] in named or upstream[1] not in self._optional(reader)

    def _optional(self, key: Key) -> list[str]:
        return ASSETS[key[0]].optional(self.study, self.study.cohort(key[1]))

    def _upstream(self, key: Key) -> list[Key]:
        return ASSETS[key[0]].upstream(self.study, self.study.cohort(key[1]))
