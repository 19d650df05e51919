"""Digests of source files, remembered for as long as the file system shows no sign of a change."""

import json
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path

from oncostrata._support.digests import file_digest
from oncostrata.resources.disk import write_atomically
from oncostrata.resources.store import Store

_CLOCK_TICK_NS = 2_000_000_000
_TASKS = 32


class SourceDigests:
    """A cache for one cohort. It only saves time: `audit` never uses it."""

    def __init__(self, store: Store, cohort: str) -> None:
        self._path = store.work / "digests" / f"{cohort}.json"
        self._known: dict[str, list[str]] = {}
        with suppress(OSError, ValueError):
            self._known = json.loads(self._path.read_bytes())

    def of(self, paths: Sequence[Path]) -> list[str | None]:
        """None for a file that cannot be read."""
        before = dict(self._known)
        # A task for each file would cost more than finding that its digest is known.
        size = len(paths) // _TASKS + 1
        shares = [paths[start : start + size] for start in range(0, len(paths), size)]
        with ThreadPoolExecutor() as pool:
            found = (pool.map if len(paths) > 2 else map)(lambda share: list(map(self._digest, share)), shares)
            digests = list(chain.from_iterable(found))
        if self._known != before:
            with suppress(OSError):  # a read-only study can still show its status
                write_atomically(self._path, json.dumps(self._known).encode())
        return digests

    def _digest(self, path: Path) -> str | None:
        try:
            status = path.stat()
            stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            known_stamp, digest = self._known.get(str(path), ["", ""])
            if known_stamp == stamp:
                return digest
            # A file written just now could change again without its times moving on.
            settled = time.time_ns() - status.st_ctime_ns > _CLOCK_TICK_NS
            digest = file_digest(path)
        except OSError:
            return None
        if settled:
            self._known[str(path)] = [stamp, digest]
        return digest
