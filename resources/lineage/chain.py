"""Every stored version and model, and what each came from. Built from the store alone."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from oncostrata._support.errors import InputError
from oncostrata.resources.disk import subfolders
from oncostrata.resources.erasures import Erasure, erasure_files
from oncostrata.resources.records import InputVersion
from oncostrata.resources.registry import Model, Registry
from oncostrata.resources.store import Partition, Store
from oncostrata.study.settings.layers import home_of

REPORTS = "validation_reports"


@dataclass
class Chain:
    store: Store
    partitions: dict[Path, Partition] = field(default_factory=dict)
    models: dict[Path, Model] = field(default_factory=dict)
    current: dict[Path, Partition] = field(default_factory=dict)
    """By version folder."""
    unreadable: dict[Path, InputError] = field(default_factory=dict)
    erasures: dict[Path, Erasure] = field(default_factory=dict)
    erased: dict[Path, InputVersion] = field(default_factory=dict)
    """By the folder that it had."""

    @classmethod
    def read(cls, store: Store) -> "Chain":
        chain = cls(store)
        for folder in store.version_folders():
            try:
                chain.partitions[folder] = Partition.open(folder)
            except InputError as error:
                chain.unreadable[folder] = error
        for link in store.links():
            try:
                if partition := store.current(link.parent.name, link.name.removeprefix("cohort=")):
                    chain.current[chain.folder_of(partition.as_input())] = partition
            except InputError as error:
                chain.unreadable[link] = error
        for registry in Registry.every(store):
            for folder in subfolders(registry.folder):
                try:
                    chain.models[folder] = registry.model(folder.name)
                except InputError as error:
                    chain.unreadable[folder] = error
        for path in erasure_files(store):
            try:
                chain.erasures[path] = Erasure.read(path)
                chain.erased |= {chain.folder_of(version): version for version in chain.erasures[path].versions}
            except InputError as error:
                chain.unreadable[path] = error
        return chain

    def is_retired(self, cohorts_folder: Path, name: str) -> bool:
        """Whether a cohort's folder is gone or, for a layer, its cohort has been run without it."""
        if not (cohorts_folder / home_of(name)).exists():
            return True
        manifests = (each.manifest for each in self.current.values()) if name != home_of(name) else ()
        joined = [each for each in manifests if (each.asset, each.cohort) == ("normalized_matrix", home_of(name))]
        return bool(joined) and all(read.cohort != name for read in joined[0].inputs)

    def folder_of(self, read: InputVersion) -> Path:
        return self.store.version_folder(read.asset, read.cohort, read.version)

    def input_versions(self, folder: Path) -> list[InputVersion]:
        if folder in self.models:
            return self.models[folder].record.inputs
        return self.partitions[folder].manifest.inputs if folder in self.partitions else []

    def model_of(self, folder: Path) -> Path | None:
        """The model that a partition made or used."""
        if folder not in self.partitions or not (manifest := self.partitions[folder].manifest).model_version:
            return None
        return Registry(self.store, manifest.model_cohort).folder / manifest.model_version

    def parents(self, folder: Path) -> list[Path]:
        return [*map(self.folder_of, self.input_versions(folder)), *filter(None, [self.model_of(folder)])]

    def results(self) -> list[Path]:
        """Every model and report, current or not."""
        reports = (
            folder
            for folder, each in self.partitions.items()
            if each.manifest.asset == REPORTS and not each.manifest.empty
        )
        return [*self.models, *reports]

    def behind(self, folders: Iterable[Path], *, stop_at: str = "") -> set[Path]:
        """These, and all that they came from, but for what lies behind the asset ``stop_at``."""
        found, waiting = set(), list(folders)
        while waiting:
            if (folder := waiting.pop()) not in found:
                found.add(folder)
                waiting += self.parents(folder) if folder.parts[-3] != stop_at else []
        return found

    def learnt_from(self, folder: Path) -> set[Path]:
        """All behind it whose patients it used. Which features a cohort measures tells of no patient."""
        return self.behind([folder], stop_at="measured_features")

    def after(self, folders: Iterable[Path], *, through_models: bool = True) -> set[Path]:
        """These, and all that came from them."""
        children = defaultdict(list)
        for child in (*self.partitions, *self.models):
            for parent in self.parents(child):
                if through_models or parent not in self.models:
                    children[parent].append(child)
        found, waiting = set(), list(folders)
        while waiting:
            if (folder := waiting.pop()) not in found:
                found.add(folder)
                waiting += children[folder]
        return found
