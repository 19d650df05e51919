"""Digests: SHA-256 for users' files and for records, which anyone can check, and BLAKE3 for stored data.

Stored data is hashed at every write and read, and without SHA instructions SHA-256 would cost more than RMA itself.
"""

import hashlib
import json
import time
from pathlib import Path
from typing import Any

from blake3 import blake3

from oncostrata._support.errors import refuse

CLOCK_TICK_NS = 2_000_000_000
"""Of the coarsest file systems, whose times are whole seconds."""
_FINE_CLOCK_TICK_NS = 20_000_000


def file_digest(path: Path) -> str:
    return _of_file(path, hashlib.sha256())


def file_stamp(path: Path) -> tuple[int, ...]:
    """It differs after any write to a file or to a link at its path. Its last number is the time of the file's last
    change, in nanoseconds. It is empty if there is no file."""
    try:
        link, file = path.lstat(), path.stat()
    except OSError:
        return ()
    return (link.st_ctime_ns, file.st_ino, file.st_size, file.st_mtime_ns, file.st_ctime_ns)


def rest_of_tick(stamp: tuple[int, ...]) -> float:
    """The seconds to wait before a file is read: a write within the same tick of the file system's clock as the last
    one would leave its stamp as it is. It is at most one tick, since a file server's clock may be ahead of ours."""
    tick = _FINE_CLOCK_TICK_NS if stamp[-1] % 1_000_000_000 else CLOCK_TICK_NS
    return min(max(stamp[-1] + tick - time.time_ns(), 0), tick) / 1e9


def stored_digest(path: Path) -> str:
    return _of_file(path, blake3())


def _of_file(path: Path, digest: Any) -> str:
    """In large pieces, since after each a thread has to wait its turn in the interpreter."""
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()


def data_digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


def verified(path: Path, digest: str) -> Path:
    """The path of a stored file, once its bytes are known to be those that were published."""
    if not path.is_file() or stored_digest(path) != digest:
        raise refuse(
            "This stored file is missing, or was altered after it was published",
            "Restore it from a backup, or recompute the cohort with `oncostrata run --force`",
            file=path,
        )
    return path
