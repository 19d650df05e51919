"""The scanner files in a series' raw archive."""

import math
import os
import re
import shutil
import tarfile
import zlib
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, cast

from oncostrata._support import progress
from oncostrata._support.errors import InputError, refuse
from oncostrata.clinical.matching import without_gz
from oncostrata.formats.tables.files import MAX_SCANNER_BYTES
from oncostrata.importing.discovery import LAYOUT_ROLES, SCANNER_KINDS, role_of
from oncostrata.importing.geo.server import require_room

MAX_MEMBERS = 200_000
MAX_UNPACKED_BYTES = 1 << 40


@dataclass
class Unpacked:
    role: str = ""
    """The kind of scanner file that was taken."""
    arrays: list[Path] = field(default_factory=list)
    layout: Path | None = None
    samples: set[str] = field(default_factory=set)
    """The samples that have a file."""
    skipped: Counter[str] = field(default_factory=Counter)
    """These samples' other files (CHP, EXP), counted by extension."""


def unpack(
    archive: Path, folder: Path, samples: Collection[str], platform: str, *, one_colour: bool = False
) -> Unpacked:
    """Copy these samples' scanner files, and the platform's layout if it is there, straight into ``folder``.

    Agilent's and GenePix's files of ``one_colour`` arrays stay in the archive, since only their ratios are read.
    """
    roles = [role for role, kind in SCANNER_KINDS.items() if not (one_colour and kind == "two_colour")]
    try:
        tar = tarfile.open(archive, "r:")  # noqa: SIM115 (only faults of opening are worded here)
    except (OSError, tarfile.TarError, MemoryError, OverflowError) as error:
        cause = f"The file cannot be read as a tar archive ({getattr(error, 'strerror', None) or error})"
        raise refuse(cause, "Give the GSE..._RAW.tar file as GEO has it", file=archive) from error
    try:
        with tar:
            return _unpack(tar, archive, folder, {*samples, platform}, roles)
    except (tarfile.TarError, MemoryError, OverflowError) as error:
        cause = f"The archive is truncated or damaged ({error})"
        raise refuse(cause, "Delete it and download it again", file=archive) from error


def _unpack(tar: tarfile.TarFile, archive: Path, folder: Path, accessions: set[str], roles: list[str]) -> Unpacked:
    members: dict[str, tuple[tarfile.TarInfo, str | None]] = {}
    for name, member in _checked_members(tar, archive).items():
        if _accession(name) in accessions:
            members[name] = (member, role_of(name, _start(_content(tar, member))))
    counts = Counter(role for _, role in members.values() if role in roles)
    unpacked = Unpacked(role=str(counts.most_common(1)[0][0]) if counts else "")
    wanted = {}
    for name, (member, role) in members.items():
        if role == unpacked.role:
            unpacked.arrays.append(folder / name)
            unpacked.samples.add(_accession(name))
        elif role and role == LAYOUT_ROLES.get(unpacked.role) and unpacked.layout is None:
            unpacked.layout = folder / name
        else:
            unpacked.skipped[PurePosixPath(without_gz(name)).suffix[1:].upper() or "other"] += 1
            continue
        if member.size > MAX_SCANNER_BYTES:
            raise refuse(f"The file is larger than the limit of {MAX_SCANNER_BYTES:,} bytes", file=archive, place=name)
        if not (folder / name).exists():
            wanted[name] = member
    size = sum(member.size for member in wanted.values())
    if size > MAX_UNPACKED_BYTES:
        raise refuse(f"The archive unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes", file=archive)
    if wanted:
        folder.mkdir(parents=True, exist_ok=True)
        require_room(size, folder)
    with progress.task("Unpacking", len(wanted)) as advance:
        for name, member in wanted.items():
            # Only the bytes are copied, so no link, device or permission of the archive's takes effect.
            part = folder / ".unpacking"
            with part.open("wb") as file:
                shutil.copyfileobj(_content(tar, member), file)
            part.replace(folder / name)
            advance(1)
    return unpacked


def _checked_members(tar: tarfile.TarFile, archive: Path) -> dict[str, tarfile.TarInfo]:
    """Every file by its bare name, all checked before any is written."""
    members = {}
    remedy = "GEO's archives hold plain files only; download it again"
    _require_few_members(archive)
    for count, member in enumerate(tar, start=1):
        if count > MAX_MEMBERS:
            raise _too_many(archive)
        path = PurePosixPath(member.name.replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:", member.name):
            raise refuse(f"The member {member.name!r} points outside the archive's folder", remedy, file=archive)
        if member.isdir():
            continue
        if not member.isfile():
            raise refuse(f"The member {member.name!r} is a link or a device", remedy, file=archive)
        name = "".join(letter if letter.isprintable() and letter not in ':*?"<>|' else "_" for letter in path.name)
        if name in members and _accession(name):
            raise refuse(f"The archive holds two files named {name!r}", remedy, file=archive)
        members[name] = member
    return members


def _require_few_members(archive: Path) -> None:
    """Step from header to header, as far as their sizes are plain: tarfile takes many seconds to reach the limit."""
    with archive.open("rb") as file:
        for _ in range(MAX_MEMBERS + 1):
            size = re.match(rb" *[0-7]+", file.read(tarfile.BLOCKSIZE)[124:136])
            if not size:
                return
            file.seek(math.ceil(int(size[0], 8) / tarfile.BLOCKSIZE) * tarfile.BLOCKSIZE, os.SEEK_CUR)
    raise _too_many(archive)


def _too_many(archive: Path) -> InputError:
    return refuse(f"The archive holds more than the limit of {MAX_MEMBERS:,} files", file=archive)


def _accession(name: str) -> str:
    match = re.match(r"(GSM|GPL)\d+", name, re.IGNORECASE)
    return match[0].upper() if match else ""


def _content(tar: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
    return cast(IO[bytes], tar.extractfile(member))


def _start(file: IO[bytes]) -> bytes:
    start = file.read(4096)
    try:
        return zlib.decompressobj(wbits=31).decompress(start, 500)
    except zlib.error:
        return start
