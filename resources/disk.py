"""Writes that a crash cannot tear, and locks that die with their process."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from oncostrata.resources.privacy import make_folder, restrict

_TEMPORARY = "." + "[0-9a-f]" * 32 + ".tmp"


def write_atomically(path: Path, content: bytes, *, as_private_as: Path | None = None) -> None:
    """Also removes the temporary files that killed writers left in the same folder."""
    make_folder(path.parent)
    _remove_abandoned(path.parent)
    with _temporary_file(path.parent, 0o600 if as_private_as else 0o666) as file:
        if as_private_as:
            restrict(Path(file.name), like=as_private_as)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
        move_durably(Path(file.name), path)


def _remove_abandoned(folder: Path) -> None:
    """A living writer holds the lock of its temporary file."""
    for temporary in folder.glob(_TEMPORARY):
        with suppress(OSError), temporary.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            temporary.unlink()


@contextmanager
def _temporary_file(folder: Path, mode: int) -> Iterator[BinaryIO]:
    while True:
        temporary = folder / f".{uuid4().hex}.tmp"
        try:
            with open(temporary, "wb", opener=partial(os.open, mode=mode)) as file:
                # An output folder may be on storage without locks, where nothing is taken for abandoned either.
                with suppress(OSError):
                    fcntl.flock(file, fcntl.LOCK_EX)
                # Another writer may have removed it just before the lock was taken.
                if temporary.exists():
                    yield file
                    return
        finally:
            temporary.unlink(missing_ok=True)


def move_durably(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)
    folder = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


@contextmanager
def locked(path: Path, *, shared: bool = False) -> Iterator[None]:
    make_folder(path.parent)
    with path.open("a+") as file:
        fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield


def subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.is_dir() and not path.name.startswith(("_", ".")))
