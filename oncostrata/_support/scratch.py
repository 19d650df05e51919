"""Temporary folders that a cluster's workers can use, though they may run under another user."""

import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """A new folder that is open to whoever ``parent`` is open to, and is deleted afterwards.

    Inside a public folder such as ``/tmp``, which its sticky bit marks, it stays private: it holds patients' data.
    """
    parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=prefix, dir=parent.resolve(), ignore_cleanup_errors=True) as folder:
        if not parent.stat().st_mode & stat.S_ISVTX:
            shutil.copymode(parent, folder)
        yield Path(folder)
