"""GEO's series matrix: lines of ``!key<TAB>"value"...`` about the series and its samples, then a data table."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata.formats.geo.series_characteristics import by_key, description_columns
from oncostrata.formats.tables.files import MAX_LINE_BYTES, decode, opened

TABLE_BEGIN = "!series_matrix_table_begin"
TABLE_END = "!series_matrix_table_end"
MAX_DESCRIPTION_BYTES = 512 << 20

_FIELD = re.compile(r'\t(?: *"(.*?)" *(?=\t|\Z)|([^\t]*))', re.DOTALL)
_FACTS = ("title", "source_name_ch1", "source_name_ch2", "label_ch1", "label_ch2", "platform_id")


@dataclass(frozen=True)
class Series:
    title: str
    platform: str
    samples: pd.DataFrame
    """Text, a row per sample: ``geo_accession``, the title, source and label, a column per characteristic, then
    the description."""
    has_table: bool
    has_cel_files: bool
    accession: str
    types: tuple[str, ...] = ()
    """Such as ``Expression profiling by array``; those of the series' other platforms are among them."""
    molecule: str = ""
    """Such as ``total RNA`` or ``genomic DNA``."""
    one_colour: bool = False
    sequenced: bool = False
    processing: tuple[str, ...] = ()
    """For each sample, the submitter's account of how its values were computed."""
    supplementary_files: tuple[str, ...] = ()
    """The names of the files that belong to the series as a whole."""


def is_series_matrix(text: str) -> bool:
    return text[:200].lstrip('\ufeff \t\r\n"').startswith(("!Series_", "!Sample_", TABLE_BEGIN))


def read_series(path: Path) -> Series:
    """What a series matrix says of its samples. The data table is not read."""
    description, table = _split(path)
    entries: dict[str, list[list[str]]] = defaultdict(list)
    # Submitters' text holds line breaks and bare quotes, so an entry ends only where the next begins.
    for entry in re.split(r"[\r\n]+(?=!(?:Series|Sample)_\w+\t)", description.strip()):
        key, tab, rest = entry.rstrip("\r\n").partition("\t")
        entries[key].append([" ".join((quoted or bare).split()) for quoted, bare in _FIELD.findall(tab + rest)])
    accessions = next(iter(entries["!Sample_geo_accession"]), [])
    while accessions and not accessions[-1]:
        accessions.pop()
    if not accessions:
        raise refuse("The series matrix names no samples", "Download it again", file=path)

    def per_sample(key: str) -> list[list[str]]:
        for values in entries[key]:
            if len(values) < len(accessions) or any(values[len(accessions) :]):
                cause = f"{key} has {len(values)} values for {len(accessions)} samples"
                raise refuse(cause, "Download the file again", file=path)
        return [values[: len(accessions)] for values in entries[key]]

    columns = {"geo_accession": accessions}
    columns |= {fact: values for fact in _FACTS for values in per_sample(f"!Sample_{fact}")[:1]}

    def add(name: str, values: list[str], origin: str) -> None:
        while name in columns:
            name += f" ({origin})"
        columns[name] = values

    for channel in ("ch1", "ch2"):
        for key, values in by_key(per_sample(f"!Sample_characteristics_{channel}"), len(accessions)).items():
            add(key if channel == "ch1" else f"{key} ch2", values, "characteristic")
    descriptions = per_sample("!Sample_description")
    for key, values in description_columns(descriptions, len(accessions)).items():
        add(key, values, "description")

    def every(key: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(value for values in entries[key] for value in values if value))

    def first(key: str) -> str:
        return next(iter(every(key)), "")

    types = every("!Series_type")
    accounts = per_sample("!Sample_data_processing") + descriptions
    return Series(
        title=first("!Series_title"),
        platform=first("!Sample_platform_id") or first("!Series_platform_id"),
        samples=pd.DataFrame(columns, dtype=object),
        has_table=len(table) > 1 and not table[1].startswith(TABLE_END),
        has_cel_files=any(".cel" in name.lower() for names in entries["!Sample_supplementary_file"] for name in names),
        accession=first("!Series_geo_accession"),
        types=types,
        molecule=first("!Sample_molecule_ch1") or first("!Sample_type"),
        one_colour=every("!Sample_channel_count") == ("1",),
        sequenced=first("!Sample_type") == "SRA" or (bool(types) and all("sequencing" in kind for kind in types)),
        processing=tuple(map(" ".join, zip(*accounts, strict=True))),
        supplementary_files=tuple(url.rpartition("/")[2] for url in every("!Series_supplementary_file")),
    )


def _split(path: Path) -> tuple[str, list[str]]:
    """The text above the table, and the table's first lines."""
    size = _description_bytes(path)
    with opened(path) as file:
        text = decode(file.read(size) + b"".join(file.readline(MAX_LINE_BYTES) for _ in range(4)), path)
    if not is_series_matrix(text):
        raise refuse("The file is not a GEO series matrix", "Give the GSE..._series_matrix.txt.gz file", file=path)
    description, marker, table = text.partition(TABLE_BEGIN)
    if not marker:
        raise refuse(f"The series matrix ends before its line {TABLE_BEGIN}", "Download it again", file=path)
    return description, [line for line in table.splitlines() if line.strip()]


def _description_bytes(path: Path) -> int:
    """Where the table begins, or else the file's size. Nothing is kept, so a file past the limit takes no memory."""
    marker, size, previous = TABLE_BEGIN.encode(), 0, b""
    with opened(path) as file:
        while chunk := file.read(1 << 18):
            if (start := (previous + chunk).find(marker)) >= 0:
                return size - len(previous) + start
            size, previous = size + len(chunk), chunk[-len(marker) :]
            if size > MAX_DESCRIPTION_BYTES:
                cause = f"The samples' description is longer than the limit of {MAX_DESCRIPTION_BYTES:,} bytes"
                raise refuse(cause, "Is it the right file?", file=path)
    return size
