"""What the file system says about a cohort's files, without reading them."""

import time
from contextlib import suppress
from pathlib import Path

from oncostrata._support.digests import data_digest
from oncostrata._support.errors import InputError
from oncostrata.study.folder import LoadedStudy
from oncostrata.study.gdc_files import follow_up_name
from oncostrata.study.settings.layers import home_of


def _stamps(study: LoadedStudy, name: str) -> dict[str, tuple[int, int]]:
    """Size and time of last change, for all in the cohort's folder and the files that it names elsewhere.

    Its layers' files count too, and a pool's members'.
    """
    paths: list[Path] = list((study.folder / "cohorts" / home_of(name)).rglob("*"))
    stamps: dict[str, tuple[int, int]] = {}
    with suppress(InputError):
        cohort = study.cohort(name)
        paths += map(cohort.resolve, cohort.spec.supporting_files)
        if follow_ups := follow_up_name(cohort):
            paths.append(cohort.resolve(follow_ups))
        for part in (*cohort.spec.pools, *(layer.name for layer in cohort.layers())):
            stamps |= _stamps(study, part)
        paths += cohort.data_files()
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            # Not the modification time: copying tools set that back to the original's.
            stamps[str(path)] = (status.st_size, status.st_ctime_ns)
    return stamps


def signature(study: LoadedStudy, name: str) -> str:
    """A digest that changes with any of the cohort's files."""
    return data_digest(_stamps(study, name))


def settled(study: LoadedStudy, name: str) -> bool:
    """Whether the files have been still for long enough to count as copied."""
    newest = max((changed for _, changed in _stamps(study, name).values()), default=0) / 1e9
    return time.time() - newest >= study.settings.settle_seconds
