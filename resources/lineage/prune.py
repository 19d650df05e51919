"""Remove the versions that are not current and that no model or report came from."""

import shutil
from contextlib import nullcontext
from pathlib import Path

from oncostrata._support.errors import Problems
from oncostrata.resources.lineage.chain import Chain
from oncostrata.resources.store import Store


def prune(store: Store, cohorts_folder: Path, *, dry_run: bool = False) -> dict[Path, int]:
    """Each such version, with its size in bytes. Waits for running steps to end, unless it is a dry run.

    A cohort whose folder is gone has nothing current any more; its models and reports stay, with what they came from.
    """
    # Taking the lock is a write, which read-only storage refuses.
    with nullcontext() if dry_run else store.in_use(alone=True):
        chain = Chain.read(store)
        # An unreadable record may be all that refers to a version.
        Problems(problem for error in chain.unreadable.values() for problem in error.problems).raise_if_any()
        retired = {
            f: each.manifest
            for f, each in chain.current.items()
            if chain.is_retired(cohorts_folder, each.manifest.cohort)
        }
        unused = chain.partitions.keys() - chain.behind([*chain.results(), *chain.current.keys() - retired.keys()])
        sizes = {
            folder: sum(file.size for file in chain.partitions[folder].manifest.files.values()) for folder in unused
        }
        if not dry_run:
            trash = store.work / "drafts" / "pruned"
            shutil.rmtree(trash.parent, ignore_errors=True)
            trash.mkdir(parents=True)
            for manifest in retired.values():
                store.link(manifest.asset, manifest.cohort).rename(trash / f"{manifest.asset}-{manifest.cohort}")
            # A version goes before the versions that it read, each in one rename, so an interruption leaves the chain
            # intact.
            for number, folder in enumerate(sorted(unused, key=lambda each: -len(chain.behind([each])))):
                folder.rename(trash / str(number))
            shutil.rmtree(trash)
    return dict(sorted(sizes.items()))
