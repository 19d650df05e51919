"""Compute one partition and publish it, unless it is current."""

import platform
import secrets
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa

from oncostrata._support.digests import data_digest, stored_digest
from oncostrata._support.errors import InputError, refuse
from oncostrata._support.memory_settings import return_free_memory
from oncostrata._support.reading import forget_large_files, reading_once
from oncostrata.assets.engine.declaration import PLOT, Asset, Result, outcome
from oncostrata.assets.engine.fingerprints import REVISIONS
from oncostrata.assets.engine.freshness import Freshness, files_signature
from oncostrata.assets.engine.plan import Key
from oncostrata.assets.engine.revisions import revisions_for
from oncostrata.assets.engine.step import Step
from oncostrata.assets.graph import ASSETS
from oncostrata.formats.tables.parquet import write_parquet
from oncostrata.reports import kit
from oncostrata.resources.disk import write_atomically
from oncostrata.resources.records import Failure, FileEntry, Manifest, TableEntry
from oncostrata.resources.sources import SourceChangedError
from oncostrata.resources.store import Partition, Store
from oncostrata.study.folder import Cohort, LoadedStudy

NO_RESULT = "The check produced no result, so it counts as failed."
_LIBRARIES = ("oncostrata", "dagster", "numpy", "scipy", "pandas", "pyarrow", "numba", "scikit-learn")


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES} | {"python": platform.python_version()}


def materialize_in_turn(key: Key, study: LoadedStudy, store: Store, *, run_id: str, force: bool) -> Partition:
    """A step that comes too early is refused here, so that the store does not keep it as a failure."""
    asset, freshness = ASSETS[key[0]], Freshness(study, store)
    if force or freshness.needs_run(*key):
        for upstream in freshness.available(asset, study.cohort(key[1])):
            _current(freshness, *upstream)
    return materialize(asset, study, store, key[1], run_id=run_id, force=force)


@reading_once()
def materialize(
    asset: Asset, study: LoadedStudy, store: Store, cohort_name: str, *, run_id: str, force: bool = False
) -> Partition:
    cohort = study.cohort(cohort_name)

    def record(message: str) -> None:
        failure = Failure(message=message, files_signature=files_signature(study, cohort))
        with suppress(OSError):
            store.record_failure(asset.name, cohort.name, failure)

    try:
        with store.drafting(asset.name, cohort.name) as draft, ExitStack() as cleanup:
            # Judged under the lock: another run may have done the work while this one waited.
            freshness = Freshness(study, store)
            previous = freshness.partition(asset.name, cohort.name)
            if previous and not force and freshness.state(asset.name, cohort.name).current:
                return previous
            upstream = {
                key: found for key in freshness.available(asset, cohort) if (found := _current(freshness, *key))
            }
            (draft / "scratch").mkdir()
            step = Step(
                study, store, cohort, upstream, draft / "scratch", cleanup, settings=_settings(asset, study, cohort)
            )
            if previous and not force and previous.complete() and previous.manifest.code_version == asset.code_version:
                step.previous = previous
            cleanup.callback(_give_memory_back)
            manifest = _manifest(asset, step, result := _compute(asset, step), run_id=run_id)
            _write(result, manifest, draft / "content")
            return store.publish(draft / "content", manifest)
    except OSError as error:
        cause = f"{asset.name} could not be stored ({error.strerror or error})"
        remedy = "Make room or mend the permissions, then run again; what was stored before is intact"
        refusal = refuse(cause, remedy, file=error.filename or store.folder)
        record(str(refusal))
        raise refusal from error
    except SourceChangedError:
        raise
    except Exception as error:
        record(str(error) if isinstance(error, InputError) else repr(error))
        raise


def _give_memory_back() -> None:
    forget_large_files()
    pa.default_memory_pool().release_unused()
    return_free_memory()


def _settings(asset: Asset, study: LoadedStudy, cohort: Cohort) -> dict[str, Any]:
    revisions = list(revisions_for(asset, study, cohort))
    return asset.settings(study, cohort) | ({REVISIONS: revisions} if revisions else {})


def _compute(asset: Asset, step: Step) -> Result:
    if exemption := asset.exempt(step.study, step.cohort):
        return Result(empty=exemption)
    try:
        result = asset.compute(step)
    finally:
        # This is checked after a failure too, since its true cause may be a file that was still being written.
        step.watch.require_unchanged()
    if not asset.checks_exempt(step.study, step.cohort):
        for name in asset.checks:
            result.checks.setdefault(name, outcome(NO_RESULT, ""))
    return result


def _current(freshness: Freshness, asset: str, cohort: str) -> Partition | None:
    """Dagster's queue goes on after a failed run, so each step makes sure of what it builds on."""
    state, partition = freshness.state(asset, cohort), freshness.partition(asset, cohort)
    if not state.current:
        raise refuse(f"This needs {asset} of cohort {cohort!r}, which is {state.kind}", "Bring that up to date first")
    return partition


def _manifest(asset: Asset, step: Step, result: Result, *, run_id: str) -> Manifest:
    cohort = step.cohort
    return Manifest(
        asset=asset.name,
        cohort=cohort.name,
        version=f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{secrets.token_hex(3)}",
        run_id=run_id,
        code_version=asset.code_version,
        libraries=library_versions(),
        seed=step.study.settings.seed,
        settings=step.settings,
        sources=step.sources,
        inputs=step.input_versions(),
        tables={},
        files={},
        metadata=result.metadata,
        checks=result.checks,
        empty=result.empty,
        model_cohort=cohort.training if result.model_version else "",
        model_version=result.model_version,
    )


def _write(result: Result, manifest: Manifest, folder: Path) -> None:
    """Write the result's tables and attachments, and enter them in the manifest."""
    folder.mkdir()
    for number, (name, table) in enumerate(result.tables.items()):
        home = folder / "_tables" if number else folder
        home.mkdir(exist_ok=True)
        parts = table if isinstance(table, list) else [write_parquet(table, home / f"{name}.parquet")]
        files = []
        for part in parts:
            path = part.path.replace(home / part.path.name)
            files.append(path.relative_to(folder).as_posix())
            manifest.files[files[-1]] = FileEntry(blake3=part.digest, size=path.stat().st_size)
        content, rows = data_digest([part.content for part in parts]), sum(part.rows for part in parts)
        content = parts[0].content if len(parts) == 1 else content
        manifest.tables[name] = TableEntry(files=files, content=content, rows=rows, columns=parts[0].columns)
    attachments = dict(result.attachments)
    if result.plot is not None:
        attachments[PLOT] = kit.figure_png(result.plot)
    for name, data in attachments.items():
        write_atomically(folder / "_files" / name, data)
        manifest.files[f"_files/{name}"] = FileEntry(blake3=stored_digest(folder / "_files" / name), size=len(data))
