"""Carries out an erasure in two halves, so that a kill leaves either nothing done or a record of all that is to do."""

import getpass
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from oncostrata.operations.erasure.rewriting import rewrite_log, rewrite_model
from oncostrata.operations.erasure.search import Traces
from oncostrata.resources.disk import move_durably
from oncostrata.resources.erasures import Admitted, Erasure, admitted_file, erasure_files
from oncostrata.resources.registry import Registry
from oncostrata.resources.store import Store

_LOCKS = ("store.lock", "locks")


def prepare(traces: Traces, *, who: str) -> None:
    """Write every replacement aside, then the record. From then on the id is not needed. Hold the store alone."""
    chain, store = traces.chain, traces.chain.store
    drafts, dropped, doomed = _drafts(store), [], set(traces.versions)
    remove(drafts.parent)

    def inside(path: Path) -> str:
        return path.relative_to(store.folder).as_posix()

    for folder in traces.models:
        dropped += rewrite_model(traces, chain.models[folder], drafts / inside(folder))
    for registry in Registry.every(store):
        rewrite_log(traces, registry, drafts / inside(registry.folder) / "_log")
    for cohort, ids in traces.admitted.items():
        Admitted(ids=sorted(ids)).write(drafts / inside(admitted_file(store, cohort)))
    current = [partition.manifest for folder, partition in chain.current.items() if folder in doomed]
    erasure = Erasure(
        who=who or getpass.getuser(),
        cohorts=traces.cohorts,
        versions=[chain.partitions[folder].as_input() for folder in traces.versions],
        links=[inside(store.link(manifest.asset, manifest.cohort)) for manifest in current],
        rewritten=sorted(path.relative_to(drafts).as_posix() for path in drafts.rglob("*") if path.is_file()),
        dropped=list(map(inside, dropped)),
        models=list(map(inside, traces.learnt)),
        sheets=traces.sheets,
    )
    os.sync()
    erasure.write(store.pending_erasure)


def finish(store: Store, clear_elsewhere: Callable[[], None]) -> Erasure:
    """Each step can be repeated. ``clear_elsewhere`` clears what the product keeps outside the store."""
    erasure, drafts = Erasure.read(store.pending_erasure), _drafts(store)
    for name in erasure.rewritten:
        if (drafts / name).exists():
            move_durably(drafts / name, store.folder / name)
    for name in (*erasure.dropped, *erasure.links):
        remove(store.folder / name)
    for version in erasure.versions:
        remove(store.version_folder(version.asset, version.cohort, version.version))
    for path in list(store.work.iterdir()):
        if path.name not in _LOCKS:
            remove(path)
    clear_elsewhere()
    number = max((int(path.stem) for path in erasure_files(store)), default=0) + 1
    move_durably(store.pending_erasure, store.erasures / f"{number:06d}.json")
    remove(drafts.parent)
    return erasure


def _drafts(store: Store) -> Path:
    return store.pending_erasure.with_name("files")


def remove(path: Path) -> None:
    """A file, a link or a folder, if it is there. Any other failure is raised: it would leave the patient behind."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
