"""Where Dagster's run history is kept, and what the user is told when its database fails. No Dagster is imported."""

import hashlib
import os
import sqlite3
from pathlib import Path

import psutil

from oncostrata._support.errors import refuse
from oncostrata.study.folder import LoadedStudy

_NETWORK_FILE_SYSTEMS = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "sshfs"),
    *("lustre", "gpfs", "beegfs", "ceph", "ceph-fuse", "glusterfs", "panfs", "wekafs"),
}
LASTING_TEMPORARY_FOLDER = Path("/var/tmp")


def dagster_home(study: LoadedStudy) -> Path:
    """The study's ``.dagster`` folder, unless that would put SQLite on network storage.

    Dagster turns on SQLite's write-ahead log, which relies on shared memory and can corrupt a database there.
    """
    home = study.folder / ".dagster"
    if study.settings.database or not _on_network(home):
        return home
    name = hashlib.sha256(os.fsencode(study.folder.resolve())).hexdigest()[:16]
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    for folder in (state / "oncostrata", LASTING_TEMPORARY_FOLDER / f"oncostrata-{os.getuid()}"):
        if not _on_network(folder) and _is_own(folder):
            return folder / name
    raise refuse(
        "The study is on network storage, where SQLite cannot keep the run history safely, and no local folder is free",
        "Set XDG_STATE_HOME to a folder on a local disk, or name a PostgreSQL `database` in study.yaml",
        file=study.folder,
    )


def history_lock(study: LoadedStudy) -> Path:
    """Shared by whatever has the history open, so that `forget` does not clear it under them."""
    return study.folder / "store" / "_work" / "locks" / "history.lock"


def _on_network(path: Path) -> bool:
    path = path.resolve()
    # A later mount hides an earlier one at the same place.
    kinds = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    kind = next((kinds[folder] for folder in (path, *path.parents) if folder in kinds), "")
    return kind.removeprefix("fuse.") in _NETWORK_FILE_SYSTEMS


def _is_own(folder: Path) -> bool:
    """Make the folder if need be. Dagster runs what its home names, so one that another user made will not do."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder.lstat().st_uid == os.getuid()
    except OSError:
        return False


def database_fault(error: BaseException | None) -> str | None:
    """What to say, if the history's database lies behind this error. Dagster and SQLAlchemy each wrap the driver's."""
    while error:
        reason = str(error).strip().partition("\n")[0]
        if isinstance(error, sqlite3.OperationalError):
            remedy = "Make room on the disk or mend the permissions, then run again"
        elif type(error) is sqlite3.DatabaseError:
            remedy = "Delete the study's .dagster folder, or the one that `check` names in its place, then run again"
        elif any(f"{kind.__module__}.{kind.__name__}" == "psycopg2.OperationalError" for kind in type(error).__mro__):
            remedy = "See that the PostgreSQL server is running and has room, then run again"
        else:
            error = error.__cause__ or error.__context__
            continue
        return f"The run history's database failed ({reason}). {remedy}; the results stored so far are intact."
    return None
