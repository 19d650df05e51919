"""The file itself: a zip whose ``contents.json`` gives the format version and the SHA-256 of every other member."""

import hashlib
import json
import os
import struct
import zlib
from collections.abc import Collection, Mapping
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from oncostrata._support.digests import data_digest
from oncostrata._support.errors import InputError, listed, refuse

FORMAT_VERSION = 2
"""2 added limits, curves and layers, which a reader of 1 would pass over."""
CONTENTS = "contents.json"
MAX_BYTES = 512 << 20
"""Of all members, unpacked."""
MAX_JSON_BYTES = 128 << 20
MAX_LISTING_BYTES = 1 << 20
"""Of the zip's own list of its members, and of ``contents.json``."""


def archive_bytes(members: Mapping[str, bytes]) -> bytes:
    """The same members give the same bytes: no time is written."""
    _require_sizes({name: len(data) for name, data in members.items()}, None)
    contents = {"format_version": FORMAT_VERSION, "files": {name: _digest(data) for name, data in members.items()}}
    listing = json.dumps(contents | {"sha256": data_digest(contents)}, indent=1).encode()
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, data in {CONTENTS: listing, **members}.items():
            entry = ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, data, ZIP_DEFLATED)
    return buffer.getvalue()


def read_archive(path: Path, required: Collection[str]) -> dict[str, bytes]:
    """Every member, once all are known to be as they were packed. Until then none is held in memory."""
    if not path.is_file():
        raise refuse("There is no such file", "Name the file that `oncostrata pack` wrote", file=path)
    try:
        _require_short_listing(path)
        with ZipFile(path) as archive:
            entries = {entry.filename: entry for entry in archive.infolist() if not entry.is_dir()}
            _require_sizes({name: entry.file_size for name, entry in entries.items()}, path)
            # Python unpacks the other methods in one piece, whatever size the member claims.
            if any(entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for entry in entries.values()):
                raise BadZipFile("it is not deflated")
            digests = _listed_digests(_read(archive, entries.pop(CONTENTS)), path)
            if changed := _changed(archive, entries, digests):
                raise _altered(path, f"This model was altered after it was packed, in {listed(changed)}")
            if missing := [name for name in required if name not in entries]:
                raise _altered(path, f"This is no whole model: it lacks {listed(missing)}")
            return {name: _read(archive, entry) for name, entry in entries.items()}
    except InputError:
        raise
    except (BadZipFile, EOFError, KeyError, OSError, RuntimeError, TypeError, ValueError, zlib.error) as error:
        raise _altered(path, "This is no packed model, or it was altered or cut short") from error


def require_within(size: int, limit: int, what: str, path: Path | None) -> None:
    if size > limit:
        remedy = "Is it the right file?" if path else "Score new patients in the study, with `oncostrata predict`"
        raise refuse(f"{what} would take {size:,} bytes, more than the limit of {limit:,}", remedy, file=path)


def _require_sizes(sizes: Mapping[str, int], path: Path | None) -> None:
    require_within(sum(sizes.values()), MAX_BYTES, "Unpacked, the model", path)
    for name, size in sizes.items():
        if name.endswith(".json"):
            require_within(size, MAX_LISTING_BYTES if name == CONTENTS else MAX_JSON_BYTES, f"Unpacked, {name}", path)


def _require_short_listing(path: Path) -> None:
    """`ZipFile` loads the whole list on opening. The record at a zip's end gives its size, in one of two forms."""
    with path.open("rb") as file:
        file.seek(-min(path.stat().st_size, 1 << 17), os.SEEK_END)
        end = file.read()
    for signature, layout in ((b"PK\5\6", "<12xL"), (b"PK\6\6\x2c\0\0\0", "<40xQ")):
        if 0 <= (start := end.rfind(signature)) <= len(end) - struct.calcsize(layout):
            require_within(struct.unpack_from(layout, end, start)[0], MAX_LISTING_BYTES, "The list of members", path)


def _read(archive: ZipFile, entry: ZipInfo) -> bytes:
    """No further than the size that it claims."""
    with archive.open(entry) as member:
        return member.read(entry.file_size)


def _listed_digests(listing: bytes, path: Path) -> dict[str, str]:
    contents = json.loads(listing)
    if contents["format_version"] > FORMAT_VERSION:
        cause = f"This model has format version {contents['format_version']}, which is newer than this release reads"
        raise refuse(f"{cause} (up to {FORMAT_VERSION})", "Upgrade Oncostrata", file=path)
    if contents["sha256"] != data_digest({key: value for key, value in contents.items() if key != "sha256"}):
        raise _altered(path, f"This model was altered after it was packed, in {CONTENTS!r}")
    return dict(contents["files"])


def _changed(archive: ZipFile, entries: Mapping[str, ZipInfo], digests: Mapping[str, str]) -> list[str]:
    changed = entries.keys() ^ digests.keys()
    for name in entries.keys() & digests.keys():
        with archive.open(entries[name]) as member:
            if hashlib.file_digest(member, "sha256").hexdigest() != digests[name]:  # type: ignore[call-overload]
                changed.add(name)
    return sorted(changed)


def _altered(path: Path, cause: str) -> InputError:
    return refuse(cause, "Ask for the file again", file=path)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
