"""Recompute every hash in the chain, and name what was changed, removed or superseded."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from oncostrata._support.digests import file_digest, stored_digest
from oncostrata._support.errors import InputError
from oncostrata._support.parallel import stream
from oncostrata.resources.erasures import admitted
from oncostrata.resources.lineage.chain import REPORTS, Chain
from oncostrata.resources.lineage.findings import BROKEN, Finding, Hashes, State
from oncostrata.resources.lineage.samples import sample_names
from oncostrata.resources.model_log import LogEntry
from oncostrata.resources.records import FileEntry, InputVersion, Record, now
from oncostrata.resources.registry import MODEL, Registry
from oncostrata.resources.store import MANIFEST, Store
from oncostrata.study.folder import cohort_path
from oncostrata.study.settings.layers import home_of


def _digests(paths: Iterable[Path], digest: Callable[[Path], str], label: str) -> dict[Path, str | None]:
    """None for a file that is missing."""
    ordered = sorted(set(paths))
    found = stream(lambda path: digest(path) if path.is_file() else None, ordered, label=label)
    return dict(zip(ordered, found, strict=True))


class Audit:
    def __init__(self, study_folder: Path, store: Store) -> None:
        self.study_folder, self.chain = study_folder, Chain.read(store)
        self.findings: list[Finding] = []
        self._states: dict[Path, State] = {}
        self._sources: dict[tuple[Path, str], State] = {}
        stored = self._stored_files()
        paths = (folder / name for folder, files in stored.items() for name in files)
        sources = (path for folder in self.chain.partitions for path, _ in self._sources_of(folder))
        self._digests = _digests(paths, stored_digest, "Hashing the store") | _digests(
            sources, file_digest, "Hashing sources"
        )

        for folder, error in self.chain.unreadable.items():
            path = Path(error.problems[0].file or folder)
            self._find("changed" if path.exists() else "removed", path, error.problems[0].cause, folder)
        for folder, files in stored.items():
            self._check_files(folder, files)
        for folder in (*self.chain.partitions, *self.chain.models):
            self._check_parents(folder)
        for registry in Registry.every(store):
            self._check_log(registry)
        self._check_sources()
        self._check_erasures()
        self.affected = self._affected()
        for folder in (
            self.chain.behind(self.chain.results()) & self.chain.partitions.keys() - self.chain.current.keys()
        ):
            self._find(
                "superseded", folder, "A model or report came from this version, which is no longer current", folder
            )
        self.findings = sorted(set(self.findings), key=lambda finding: (not finding.fails, finding.path))

    @property
    def passed(self) -> bool:
        return not any(finding.fails for finding in self.findings)

    def _name(self, path: Path) -> str:
        path = Path(os.path.normpath(path))
        return str(path.relative_to(self.study_folder) if path.is_relative_to(self.study_folder) else path)

    def _find(
        self, state: State, path: Path, detail: str, owner: Path | None = None, hashes: Hashes | None = None
    ) -> None:
        self.findings.append(Finding(state, self._name(path), detail, state in BROKEN, hashes))
        if owner:
            self._states.setdefault(owner, state)

    def _record(self, folder: Path) -> Record | None:
        if model := self.chain.models.get(folder):
            return model.record
        partitions = (
            self.chain.partitions.get(folder),
            *(p for p in self.chain.current.values() if p.folder == folder),
        )
        return next((partition.manifest for partition in partitions if partition), None)

    def _stored_files(self) -> dict[Path, Mapping[str, FileEntry]]:
        partitions = (*self.chain.partitions.values(), *self.chain.current.values())
        models = {folder: model.record.files for folder, model in self.chain.models.items()}
        return {**{partition.folder: partition.manifest.files for partition in partitions}, **models}

    def _sources_of(self, folder: Path) -> list[tuple[Path, str]]:
        manifest = self.chain.partitions[folder].manifest
        home = self.study_folder / "cohorts" / home_of(manifest.cohort)
        return [(Path(os.path.normpath(cohort_path(home, name))), was) for name, was in manifest.sources.items()]

    def _check_files(self, folder: Path, files: Mapping[str, FileEntry]) -> None:
        for name, entry in files.items():
            path = folder / name
            if (digest := self._digests[path]) == entry.blake3:
                continue
            record = self._record(folder)
            hashes = Hashes.of(path, "BLAKE3", entry.blake3, record.created if record else "", digest)
            if digest is None:
                self._find("removed", path, "This stored file is missing", folder, hashes)
            else:
                self._find("changed", path, "This stored file was altered after it was published", folder, hashes)
        for path in folder.rglob("*.parquet"):
            if path.relative_to(folder).as_posix() not in files:
                self._find("changed", path, "This file was added after publication; readers would take it in", folder)

    def _check_parents(self, folder: Path) -> None:
        chain = self.chain
        for parent in chain.parents(folder):
            if not parent.exists() and parent not in chain.erased:
                self._find("removed", parent, f"{self._name(folder)} came from this, and it is missing", parent)
        for read in chain.input_versions(folder):
            parent = chain.folder_of(read)
            link = chain.store.link(read.asset, read.cohort)
            expected = not chain.is_retired(self.study_folder / "cohorts", read.cohort)
            if expected and not os.path.lexists(link) and not self._erased_link(link, read):
                self._find("removed", link, "The link to the current version is missing; `oncostrata run` makes one")
            known = chain.partitions[parent].as_input() if parent in chain.partitions else chain.erased.get(parent)
            if known and known.manifest_sha256 != read.manifest_sha256:
                self._find("changed", parent / MANIFEST, f"It is not what {self._name(folder)} came from", parent)

    def _erased_link(self, link: Path, read: InputVersion) -> bool:
        """Whether an erasure took the link, and no run has stored that partition since."""
        chain, key = self.chain, (read.asset, read.cohort)
        own = (each.manifest for each in chain.partitions.values())
        newest = max((manifest.created for manifest in own if (manifest.asset, manifest.cohort) == key), default="")
        name = link.relative_to(chain.store.folder).as_posix()
        return any(name in erasure.links and erasure.created > newest for erasure in chain.erasures.values())

    def _check_erasures(self) -> None:
        store = self.chain.store
        if store.pending_erasure.exists():
            self._find("changed", store.pending_erasure, "An erasure was interrupted; `oncostrata forget` finishes it")
        for number, (path, erasure) in enumerate(self.chain.erasures.items(), 1):
            done = f"{len(erasure.versions)} versions were removed and {len(erasure.models)} models marked"
            self._find("erased", path, f"On {erasure.created[:10]} {erasure.who} erased a patient: {done}")
            if int(path.stem) != number:
                self._find("removed", path, "The record of an earlier erasure is missing or unreadable")
        for folder in self.chain.erased:
            if folder.exists():
                self._find("changed", folder, "This version was erased, and is back; erase the patient again", folder)
            self._states.setdefault(folder, "erased")
        try:
            admitted(store)
        except InputError as error:
            path = Path(error.problems[0].file or store.erasures)
            self._find("changed" if path.exists() else "removed", path, error.problems[0].cause)

    def _affected(self) -> set[Path]:
        """The versions and models that are as they were stored, but came from something changed or removed."""
        broken = {folder for folder, state in self._states.items() if state in BROKEN}
        readers = [
            folder
            for folder in self.chain.partitions
            if any(self._sources[source] in BROKEN for source in self._sources_of(folder))
        ]
        return self.chain.after([*broken, *readers]) - broken

    def _check_log(self, registry: Registry) -> None:
        previous: str | None = ""
        logged = set()
        for path in registry.log_files():
            try:
                entry = LogEntry.read(path)
            except InputError as error:
                self._find("changed", path, error.problems[0].cause)
                previous = None
                continue
            if previous is not None and entry.previous != previous:
                self._find("removed", path, "The log entry before this one was removed or replaced")
            if not (registry.folder / entry.version).exists():
                self._find("removed", registry.folder / entry.version / MODEL, "The log names this missing model")
            previous = entry.sha256
            logged.add((entry.version, entry.cohort))
        for folder, partition in self.chain.current.items():
            own = partition.manifest
            if (own.asset, own.model_cohort) == (REPORTS, registry.cohort) and (
                own.model_version,
                own.cohort,
            ) not in logged:
                self._find(
                    "removed", registry.folder / "_log", f"The verdict of {self._name(folder)} is not in the log"
                )

    def _check_sources(self) -> None:
        """A source may differ from what an old version recorded, but not from what a current one did."""
        first_read: dict[tuple[Path, str], str] = {}
        for folder, partition in sorted(self.chain.partitions.items(), key=lambda item: item[1].manifest.created):
            for path, recorded in self._sources_of(folder):
                read_on = first_read.setdefault((path, recorded), partition.manifest.created)
                digest, state = self._digests[path], self._sources.get((path, recorded), "ok")
                if digest != recorded and folder in self.chain.current:
                    state = "changed" if digest else "removed"
                    cohort = partition.manifest.cohort
                    detail = "This source file is not the one that the current results came from"
                    if self.chain.is_retired(self.study_folder / "cohorts", cohort):
                        detail = f"The folder of cohort {cohort!r} is gone; restore it, or retire it with `prune`"
                    self._find(state, path, detail, hashes=Hashes.of(path, "SHA-256", recorded, read_on, digest))
                elif digest != recorded and state == "ok":
                    state = "superseded"
                self._sources[path, recorded] = state

    def as_json(self) -> dict[str, Any]:
        chain = self.chain
        shown = chain.behind([*chain.results(), *chain.current])
        nodes: dict[str, dict[str, Any]] = {}
        edges = []
        for folder in sorted(shown):
            node = self._node(folder)
            nodes[node["id"]] = node
            edges += [(self._name(parent), node["id"]) for parent in chain.parents(folder)]
            for path, digest in self._sources_of(folder) if folder in chain.partitions else ():
                source = {"id": f"{self._name(path)}@{digest[:12]}", "kind": "source", "label": self._name(path)}
                facts = {"cohort": node["cohort"], "asset": "", "version": "", "sha256": digest, "created": ""}
                nodes.setdefault(source["id"], source | facts | {"state": self._sources[path, digest]})
                edges.append((source["id"], node["id"]))
        return {
            "study": self.study_folder.name,
            "audited": now(),
            "passed": self.passed,
            "nodes": list(nodes.values()),
            "edges": [{"from": start, "to": end} for start, end in edges],
            "findings": [asdict(finding) for finding in self.findings],
        }

    def _samples(self, folder: Path) -> list[str]:
        try:
            return sorted(sample_names(self.chain, folder))
        except InputError:  # a damaged table is among the findings
            return []

    def _node(self, folder: Path) -> dict[str, Any]:
        asset, cohort, version = folder.parts[-3:]
        record, erased = self._record(folder), self.chain.erased.get(folder)
        return {
            "id": self._name(folder),
            "kind": "model" if asset == "models" else "partition",
            "label": f"model {version}" if asset == "models" else asset,
            "cohort": cohort,
            "asset": asset,
            "version": version,
            "sha256": record.sha256 if record else erased.manifest_sha256 if erased else "",
            "state": "affected" if folder in self.affected else self._states.get(folder, "ok"),
            "created": record.created if record else "",
            "samples": self._samples(folder),
        }
