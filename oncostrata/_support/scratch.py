"""Temporary folders that a cluster's workers can use, though they may run under another user."""

import errno
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from oncostrata._support.errors import refuse


def is_read_only(error: OSError) -> bool:
    """Whether a write failed because the storage, or this user's access to it, allows none."""
    return error.errno in (errno.EROFS, errno.EACCES, errno.EPERM)


@contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """A new folder that is open to whoever ``parent`` is open to, and is deleted afterwards.

    Inside a public folder such as ``/tmp``, which its sticky bit marks, it stays private: it holds patients' data.
    If ``parent`` is read-only, it is a private one in the machine's temporary folder.
    """
    try:
        parent.mkdir(parents=True, exist_ok=True)
        temporary = TemporaryDirectory(prefix=prefix, dir=parent.resolve(), ignore_cleanup_errors=True)
        is_shared = not parent.stat().st_mode & stat.S_ISVTX
    except OSError as error:
        if not is_read_only(error):
            raise
        temporary, is_shared = TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True), False
    with temporary as folder:
        if is_shared:
            shutil.copymode(parent, folder)
        yield Path(folder)


def require_empty_folder(folder: Path, option: str) -> None:
    """Another run's files have the same names, and any left over would pass for this one's."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise refuse("This is not an empty folder", f"Name a new folder with {option}", file=folder)
