"""A sequenced series' table, which its series matrix does not hold."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from oncostrata._support.errors import InputError, refuse, suggest
from oncostrata.formats.geo.series_matrix import Series
from oncostrata.importing.geo.server import GeoServer, NotOnServerError

GENERATED = "ncbi"
"""The choice that stands for the counts that NCBI generates from a human series' reads."""

_PLAIN_NAME = re.compile(r"\w[\w.+-]*", re.ASCII)
_COUNT_TABLE = re.compile(r"(?!.*((?<!un)(?<!non)norm|tpm|[fr]pkm|cpm)).*count.*\.(csv|tsv|txt|tab|xlsx)(\.gz)?", re.I)


def chosen_table(server: GeoServer, accession: str, parts: Iterable[Series], choice: str) -> Path:
    """`GENERATED`, or the name of one of the series' supplementary files."""
    if choice.lower() == GENERATED:
        return server.generated_counts(accession)
    names = _supplementary(parts)
    if choice not in names:
        raise refuse(f"The series has no supplementary file {choice!r}", suggest(choice, [GENERATED, *names]))
    return server.supplementary_file(accession, choice)


def likely_table(
    server: GeoServer, accession: str, parts: Iterable[Series], tell: Callable[[str], None]
) -> Path | None:
    """NCBI's counts, whose columns are the samples' accessions; or else the only supplementary table of counts."""
    parts = list(parts)
    tables = list(filter(_COUNT_TABLE.fullmatch, _supplementary(parts)))
    for choice in (GENERATED, *(tables if len(tables) == 1 else ())):
        try:
            return chosen_table(server, accession, parts, choice)
        except InputError as error:
            if choice != GENERATED or not isinstance(error, NotOnServerError):
                tell(f"A table of counts could not be fetched. {error}")
    return None


def _supplementary(parts: Iterable[Series]) -> list[str]:
    """The names become paths here and on the server, so only plain ones are taken."""
    names = dict.fromkeys(name for series in parts for name in series.supplementary_files)
    return list(filter(_PLAIN_NAME.fullmatch, names))
