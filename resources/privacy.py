"""Keeps patients' data from a machine's other users.

The folders that hold it are closed at the top. That covers all that is written inside, by any process and with any
umask. A folder stays open to its group only if it is set up for a team: setgid, and writable by the group.
"""

import stat
from contextlib import suppress
from pathlib import Path

STORE, HISTORY, AUDIT = "store", ".dagster", "audit"
AUDIT_PAGE, AUDIT_DATA = "lineage.html", "lineage.json"

_FOR_A_TEAM = stat.S_ISGID | stat.S_IWGRP


def make_folder(folder: Path) -> None:
    """Like ``mkdir -p``, but a store or a history on the way is private from its first moment."""
    for each in (*reversed(folder.parents), folder):
        if each.name in (STORE, HISTORY) and not each.exists():
            each.mkdir(0o770, parents=True, exist_ok=True)
            _close(each)
    folder.mkdir(parents=True, exist_ok=True)


def close_study(store: Path) -> None:
    """Close what is open to everybody, as an earlier release or a copy leaves it. Narrower access is the owner's
    choice."""
    study = store.parent
    for folder in (store, study / HISTORY):
        with suppress(OSError):
            if folder.stat().st_mode & stat.S_IRWXO:
                _close(folder)
    # The audit's folder may hold the user's own files too.
    for file in (study / AUDIT / AUDIT_PAGE, study / AUDIT / AUDIT_DATA):
        with suppress(OSError):
            if file.stat().st_mode & stat.S_IRWXO:
                restrict(file, like=store)


def restrict(file: Path, *, like: Path) -> None:
    """Let a file outside the store be read by those alone who can read the folder ``like``."""
    own, model = file.stat(), like.stat()
    group = model.st_mode & (stat.S_IRGRP | stat.S_IWGRP) if own.st_gid == model.st_gid else 0
    _set_mode(file, own.st_mode & stat.S_IRWXU | group)


def _close(folder: Path) -> None:
    mode = stat.S_IMODE(folder.stat().st_mode)
    outsiders = stat.S_IRWXO if mode & _FOR_A_TEAM == _FOR_A_TEAM else stat.S_IRWXO | stat.S_IRWXG
    _set_mode(folder, mode & ~outsiders)


def _set_mode(path: Path, mode: int) -> None:
    # Only the owner can change a mode, and some storage has no modes. There, the storage's own access rules apply.
    with suppress(OSError):
        path.chmod(mode)
