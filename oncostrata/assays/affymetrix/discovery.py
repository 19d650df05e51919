"""What `init` can say of CEL files. See `oncostrata.study.specs.Discovery`."""

import zipfile
from contextlib import suppress
from pathlib import Path

from oncostrata.formats.affymetrix import read_cel_header


def role_of(path: Path) -> str | None:
    """A zip archive with a PGF is a layout."""
    if path.suffix.lower() == ".zip":
        with suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(path) as archive:
            return "cdf" if any(name.lower().endswith(".pgf") for name in archive.namelist()) else None
    return None


def layout_name(path: Path) -> str:
    return read_cel_header(path).chip
