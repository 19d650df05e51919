"""The Parquet store: immutable versions of each partition, and a link to the current one.

store/<asset>/cohort=<name>                    a link to the current version
store/_versions/<asset>/<name>/<version>/      <main table>.parquet, _tables/, _files/, _manifest.json
store/_erasures/                               see `oncostrata.resources.erasures`
store/_work/                                   drafts, locks, failures and caches; nothing in it is a result

Parquet readers skip names that start with an underscore, so a partition's folder reads as its main table.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from oncostrata._support.digests import verified
from oncostrata._support.errors import refuse, suggest
from oncostrata.resources.disk import locked, move_durably, subfolders
from oncostrata.resources.privacy import close_study
from oncostrata.resources.records import Failure, InputVersion, Manifest, Record

if TYPE_CHECKING:
    import pandas as pd

    from oncostrata.formats.tables.parquet import ParquetFile

MANIFEST = "_manifest.json"


@dataclass(frozen=True)
class Partition:
    """One published version. Whatever is loaded from it is first checked against its manifest."""

    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path) -> Partition:
        return cls(folder, Manifest.read(folder / MANIFEST))

    def parts(self, table: str) -> list[ParquetFile]:
        from oncostrata.formats.tables.parquet import ParquetFile

        manifest = self.manifest
        if table not in manifest.tables:
            cause = f"{manifest.asset} of cohort {manifest.cohort!r} has no table {table!r}"
            raise refuse(cause, suggest(table, manifest.tables))
        return [ParquetFile(self.folder / name, manifest.files[name].blake3) for name in manifest.tables[table].files]

    def table(self, name: str) -> pd.DataFrame:
        import pyarrow as pa

        return pa.concat_tables(part.read() for part in self.parts(name)).to_pandas()

    def has_rows(self, table: str) -> bool:
        return table in self.manifest.tables and self.manifest.tables[table].rows > 0

    def attachment(self, name: str) -> Path | None:
        entry = self.manifest.files.get(f"_files/{name}")
        return verified(self.folder / "_files" / name, entry.blake3) if entry else None

    def complete(self) -> bool:
        """A quick test, by size alone."""
        files = ((self.folder / name, entry.size) for name, entry in self.manifest.files.items())
        return all(path.is_file() and path.stat().st_size == size for path, size in files)

    def as_input(self) -> InputVersion:
        own = self.manifest
        return InputVersion(asset=own.asset, cohort=own.cohort, version=own.version, manifest_sha256=own.sha256)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.work = self.folder / "_work"
        self.erasures = self.folder / "_erasures"
        self.pending_erasure = self.erasures / "pending" / "erasure.json"
        self._format = self.folder / "_format.json"
        close_study(self.folder)
        if self.folder.is_dir() and not os.access(self.folder, os.R_OK | os.X_OK):
            remedy = "Ask its owner to share it with your group, as docs/reference/store.md describes"
            raise refuse("The store holds patients' data, and is not open to you", remedy, file=self.folder)
        if self._format.exists():
            Record.read(self._format)

    def link(self, asset: str, cohort: str) -> Path:
        return self.folder / asset / f"cohort={cohort}"

    def version_folder(self, asset: str, cohort: str, version: str) -> Path:
        return self.folder / "_versions" / asset / cohort / version

    def version_folders(self) -> list[Path]:
        assets = subfolders(self.folder / "_versions")
        return [version for asset in assets for cohort in subfolders(asset) for version in subfolders(cohort)]

    def history(self, asset: str, cohort: str) -> list[Partition]:
        """Every version of a partition, newest first."""
        partitions = map(Partition.open, subfolders(self.folder / "_versions" / asset / cohort))
        return sorted(partitions, key=lambda partition: partition.manifest.created, reverse=True)

    def upstream(self, partition: Partition, asset: str, cohort: str = "") -> Partition:
        """The version of an asset that a partition came from; by default the one of its own cohort."""
        manifest = partition.manifest
        read = next(read for read in manifest.inputs if (read.asset, read.cohort) == (asset, cohort or manifest.cohort))
        return Partition.open(self.version_folder(read.asset, read.cohort, read.version))

    def links(self) -> list[Path]:
        return sorted(self.folder.glob("[!_]*/cohort=*"))

    def current(self, asset: str, cohort: str) -> Partition | None:
        link = self.link(asset, cohort)
        if link.is_symlink():
            return Partition.open(self.version_folder(asset, cohort, link.readlink().name))
        # A copy made by a tool that follows links has a folder here.
        return Partition.open(link) if link.exists() else None

    def require_outside(self, output: Path) -> None:
        if output.resolve().is_relative_to(self.folder.resolve()):
            raise refuse("Only runs write into the store", "Choose a place outside it", file=output)

    @contextmanager
    def in_use(self, *, alone: bool = False) -> Iterator[None]:
        """Held by every writer; pruning and erasing hold it alone."""
        with locked(self.work / "store.lock", shared=not alone):
            if not alone and self.pending_erasure.exists():
                raise refuse("The erasure of a patient was interrupted", "Finish it with `oncostrata forget`")
            yield

    @contextmanager
    def drafting(self, asset: str, cohort: str) -> Iterator[Path]:
        """The sole right to write a partition, and an empty folder to write it in."""
        draft = self.work / "drafts" / asset / cohort
        with self.in_use(), locked(self.work / "locks" / asset / cohort):
            if not self._format.exists():
                Record().write(self._format)
            shutil.rmtree(draft, ignore_errors=True)  # left by a run that was killed
            draft.mkdir(parents=True)
            try:
                yield draft
            finally:
                shutil.rmtree(draft, ignore_errors=True)

    def publish(self, content: Path, manifest: Manifest) -> Partition:
        """Make ``content``, a folder in the draft, the current version. The last rename is the one switch."""
        manifest.write(content / MANIFEST)
        folder = self.version_folder(manifest.asset, manifest.cohort, manifest.version)
        move_durably(content, folder)
        link, new_link = self.link(manifest.asset, manifest.cohort), content.with_name("link")
        new_link.symlink_to(os.path.relpath(folder, link.parent))
        if link.exists() and not link.is_symlink():
            link.rename(content.with_name("copied"))
        move_durably(new_link, link)
        self._failure(manifest.asset, manifest.cohort).unlink(missing_ok=True)
        return Partition(folder, manifest)

    def _failure(self, asset: str, cohort: str) -> Path:
        return self.work / "failures" / asset / f"{cohort}.json"

    def record_failure(self, asset: str, cohort: str, failure: Failure) -> None:
        failure.write(self._failure(asset, cohort))

    def failure(self, asset: str, cohort: str) -> Failure | None:
        path = self._failure(asset, cohort)
        return Failure.read(path) if path.exists() else None
