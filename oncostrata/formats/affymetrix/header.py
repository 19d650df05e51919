"""The facts that every kind of CEL file states about its scan."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from oncostrata._support.errors import refuse


@dataclass(frozen=True)
class CelHeader:
    format: str
    """``text`` (version 3), ``binary`` (version 4) or ``command_console``."""
    chip: str
    """Empty if the file does not say."""
    rows: int
    columns: int
    scan_date: str | None
    """ISO 8601, by the scanner's clock."""

    @property
    def cells(self) -> int:
        return self.rows * self.columns


def chip_name(dat_header: str) -> str:
    found = re.search(r"([^\s\x14]{1,100})\.1sq", dat_header)
    return found[1] if found else ""


def scan_date(dat_header: str) -> str | None:
    """The scanner writes month/day/year, and some wrote the year 2000 as a space and a zero."""
    found = re.search(r"\d\d/[ \d]\d/[ \d]\d [ \d]\d:\d\d:\d\d", dat_header)
    if not found:
        return None
    day, time = found[0][:8].replace(" ", "0"), found[0][9:].strip()
    try:
        return datetime.strptime(f"{day} {time}", "%m/%d/%y %H:%M:%S").isoformat()
    except ValueError:
        return None


def tags(section: str) -> dict[str, str]:
    """The ``Tag=value`` lines of Affymetrix's text formats, by lower-case tag."""
    pairs = (line.partition("=") for line in re.split(r"[\r\n]+", section))
    return {tag.strip().lower(): value.strip() for tag, _, value in pairs}


def whole_number(section: dict[str, str], tag: str, path: Path, place: str = "header") -> int:
    value = section.get(tag.lower())
    if value is None or not re.fullmatch(r"-?[0-9]{1,18}", value):
        found = "missing" if value is None else f"{value[:40]!r}, not a whole number"
        raise refuse(f"{tag} is {found}", "Use the file as Affymetrix's software wrote it", file=path, place=place)
    return int(value)
