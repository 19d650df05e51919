"""The file itself: a zip whose ``contents.json`` gives the format version and the SHA-256 of every other member."""

import hashlib
import json
import zlib
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from oncostrata._support.digests import data_digest
from oncostrata._support.errors import InputError, listed, refuse

FORMAT_VERSION = 1
CONTENTS = "contents.json"
_LARGEST_BYTES = 2 << 30


def archive_bytes(members: Mapping[str, bytes]) -> bytes:
    """The same members give the same bytes: no time is written."""
    contents = {"format_version": FORMAT_VERSION, "files": {name: _digest(data) for name, data in members.items()}}
    listing = json.dumps(contents | {"sha256": data_digest(contents)}, indent=1).encode()
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, data in {CONTENTS: listing, **members}.items():
            entry = ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, data, ZIP_DEFLATED)
    return buffer.getvalue()


def read_archive(path: Path) -> dict[str, bytes]:
    """Every member, once all are known to be as they were packed."""
    if not path.is_file():
        raise refuse("There is no such file", "Name the file that `oncostrata pack` wrote", file=path)
    try:
        with ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _LARGEST_BYTES:
                raise BadZipFile("it is too large")
            members = {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}
        contents = json.loads(members.pop(CONTENTS))
        newer, digests, own = contents["format_version"] > FORMAT_VERSION, dict(contents["files"]), contents["sha256"]
    except (BadZipFile, EOFError, KeyError, OSError, RuntimeError, TypeError, ValueError, zlib.error) as error:
        raise _altered(path, "This is no packed model, or it was altered or cut short") from error
    if newer:
        cause = f"This model has format version {contents['format_version']}, which is newer than this release reads"
        raise refuse(f"{cause} (up to {FORMAT_VERSION})", "Upgrade Oncostrata", file=path)
    found = {name: _digest(data) for name, data in members.items()}
    changed = [name for name in sorted({*digests, *found}) if digests.get(name) != found.get(name)]
    if own != data_digest({key: value for key, value in contents.items() if key != "sha256"}):
        changed.append(CONTENTS)
    if changed:
        raise _altered(path, f"This model was altered after it was packed, in {listed(changed)}")
    return members


def _altered(path: Path, cause: str) -> InputError:
    return refuse(cause, "Ask for the file again", file=path)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
