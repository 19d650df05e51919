"""What an asset sees while it computes. Whatever it reads through here is recorded as its lineage."""

import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import pandas as pd

from oncostrata._support.errors import InputError, Problem
from oncostrata.assays.base import Raw
from oncostrata.assets.engine.declaration import BlockedError
from oncostrata.formats.tables.parquet import ParquetFile
from oncostrata.resources.compute import open_executor
from oncostrata.resources.records import InputVersion
from oncostrata.resources.sources import SourceDigests, SourceWatch
from oncostrata.resources.store import Partition, Store
from oncostrata.study.folder import Cohort, LoadedStudy


@dataclass
class Input:
    """One upstream partition."""

    partition: Partition

    @cached_property
    def version(self) -> InputVersion:
        """With the tables that have been read so far."""
        return self.partition.as_input()

    def has(self, table: str) -> bool:
        entry = self.partition.manifest.tables.get(table)
        self.version.tables[table] = entry.content if entry else None
        return entry is not None

    def names(self) -> list[str]:
        """Every table; from then on, a new one counts as a change too."""
        self.version.whole = True
        return [name for name in self.partition.manifest.tables if self.has(name)]

    def parts(self, table: str) -> list[ParquetFile]:
        self.has(table)
        return self.partition.parts(table)

    def table(self, name: str) -> pd.DataFrame:
        self.has(name)
        return self.partition.table(name)

    def matrix(self, name: str = "matrix") -> pd.DataFrame:
        return self.parts(name)[0].read_matrix()


@dataclass
class Step:
    study: LoadedStudy
    store: Store
    cohort: Cohort
    upstream: dict[tuple[str, str], Partition]
    scratch: Path
    """An empty folder on the store's file system, which a cluster's workers can reach."""
    cleanup: ExitStack
    inputs: dict[tuple[str, str], Input] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    watch: SourceWatch = field(default_factory=SourceWatch)
    """If one of these files changes before the step ends, its digest may not be that of the bytes that were read."""
    settings: dict[str, Any] = field(default_factory=dict)
    """What the manifest will record."""
    previous: Partition | None = None
    """The version that this one replaces, if parts of it may be kept."""

    @property
    def training(self) -> Cohort:
        return self.study.cohort(self.cohort.training)

    @property
    def validates(self) -> bool:
        return bool(self.cohort.spec.validates)

    @cached_property
    def executor(self) -> Executor:
        compute = self.study.settings.compute
        return self.cleanup.enter_context(open_executor(compute.threads, compute.scheduler))

    def input(self, asset: str, cohort: str | None = None) -> Input:
        key = (asset, cohort or self.cohort.name)
        return self.inputs.setdefault(key, Input(self.upstream[key]))

    def stored(self, assets: Sequence[str], cohort: str | None = None) -> list[Input]:
        """Those of these upstream assets that have a partition: one that does not apply may have none."""
        return [self.input(asset, cohort) for asset in assets if (asset, cohort or self.cohort.name) in self.upstream]

    def trained(self, asset: str) -> Input:
        return self.input(asset, self.cohort.training)

    def raw(self, cohort: str | None = None) -> Raw:
        stored = self.input("raw_intensities", cohort)
        return Raw(stored.table, stored.parts("intensities"))

    def source_files(self, names: Sequence[str]) -> list[Path]:
        """Record files, named as the cohort file names them, before they are read."""
        paths = [self.cohort.resolve(name) for name in names]
        self.watch.add(paths)
        digests = dict(zip(names, SourceDigests(self.store, self.cohort.name).of(paths), strict=True))
        if unreadable := [self.cohort.resolve(name) for name, digest in digests.items() if not digest]:
            remedy = f"Check its path in {self.cohort.path}"
            raise InputError(*(Problem("The file is missing or cannot be read", remedy, path) for path in unreadable))
        self.sources.update({name: digest for name, digest in digests.items() if digest})
        return paths

    def source_file(self, name: str) -> Path:
        return self.source_files([name])[0]

    def source_copy(self, name: str) -> Path:
        """For a file that is stored before the step ends, and so before the step's own test of its sources."""
        copy = Path(mkdtemp(dir=self.scratch), "copy")
        shutil.copyfile(self.source_file(name), copy)
        self.watch.require_unchanged()
        return copy

    @contextmanager
    def blocking(self, check: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            blocked = BlockedError(*error.problems)
            blocked.check = check
            raise blocked from error

    def input_versions(self) -> list[InputVersion]:
        return [entry.version for entry in self.inputs.values()]
