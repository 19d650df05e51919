"""Source files: their digests, and whether they stayed as they were while a step read them."""

import json
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path

from oncostrata._support.digests import CLOCK_TICK_NS, file_digest, file_stamp, rest_of_tick
from oncostrata._support.errors import InputError, Problem
from oncostrata.resources.disk import write_atomically
from oncostrata.resources.store import Store

_TASKS = 32


class SourceChangedError(InputError):
    """It says nothing against the files as they now are."""


class SourceWatch:
    """Notices any write to a file, also one that was undone: no program can set a file's time of change back."""

    def __init__(self) -> None:
        self._stamps: dict[Path, tuple[int, ...]] = {}

    def add(self, paths: Iterable[Path]) -> None:
        """Call it before the files are hashed or read."""
        new = {path: file_stamp(path) for path in paths if path not in self._stamps}
        self._stamps |= new
        time.sleep(max((rest_of_tick(stamp) for stamp in new.values() if stamp), default=0))

    def require_unchanged(self) -> None:
        if changed := [path for path, stamp in self._stamps.items() if file_stamp(path) != stamp]:
            cause = "The file was saved, moved or replaced during the step that read it, so nothing was stored"
            raise SourceChangedError(*(Problem(cause, "Run again", path) for path in changed))


class SourceDigests:
    """One cohort's, remembered while the file system shows no change. That only saves time: `audit` never uses it."""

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
        if not (stamp := file_stamp(path)):
            return None
        known_stamp, digest = self._known.get(str(path), ["", ""])
        if known_stamp == str(stamp):
            return digest
        # A file written just now could change again without its times moving on.
        settled = time.time_ns() - stamp[-1] > CLOCK_TICK_NS
        try:
            digest = file_digest(path)
        except OSError:
            return None
        if settled:
            self._known[str(path)] = [str(stamp), digest]
        return digest
