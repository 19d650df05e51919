"""What a gene's id may look like. Matrices, counts and signatures all follow these rules.

An id stays as its file wrote it, and is taken apart only to meet the ids of another file.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from oncostrata._support.errors import listed
from oncostrata.formats.genes.dates import gene_of_date, looks_like_date
from oncostrata.formats.tables.gaps import NOTHING
from oncostrata.formats.tables.rows import bare
from oncostrata.methods.imputation import PLACEHOLDERS

# StringTie's prepDE sums the reads of transcripts without a gene under Python's name for a type.
_NO_GENE = PLACEHOLDERS | {word.casefold() for word in NOTHING} | {"<class 'str'>", "<type 'str'>", "na|na"}
_ACCESSION = re.compile(
    r"(?:(?:gene|transcript|rna)[:-])?(?P<id>ENS[A-Z]*[GT]R?\d+|[NX][MR]_\d+|uc\d{3}[a-z]{3})"
    # GENCODE's lift to GRCh37 adds a second version, Brainarray `_at`, and RSEM's --append-names the symbol.
    r"(?:[._-]\d+){0,2}(?P<copy>_PAR_Y)?(?:_at|_(?P<symbol>[A-Z][^|]*))?"
)
_ASSEMBLED = re.compile(r"(M?STRG\.|XLOC_)\d+|gene-.+")
_ENTREZ = re.compile(r"([1-9]\d*)(\.0+)?")
_ENTREZ_HEADING = re.compile(r"entrez(gene)?(id)?|ncbigeneid")
_ENTREZ_IN_BRACKETS = re.compile(r"(\S+) \((\d+)\)")


class GeneId(NamedTuple):
    accession: str
    """An Ensembl, RefSeq, UCSC or Entrez id without its version; or empty."""
    symbol: str
    """Whatever else names the gene; or empty."""


def names_no_gene(name: str) -> bool:
    return name.strip().casefold() in _NO_GENE


@lru_cache(maxsize=1 << 17)
def parse_id(name: str) -> GeneId:
    """``ENSG00000141510.18|TP53``, ``TP53|7157`` and ``TP53 (7157)`` have both parts; ``9-Sep`` is SEPT9."""
    bracketed = _ENTREZ_IN_BRACKETS.fullmatch(name)
    parts = list(bracketed.groups()) if bracketed else name.split("|")
    if len(parts) == 2:
        first, second = map(_single, parts)
        if _ASSEMBLED.fullmatch(parts[0]) or parts[0] == parts[1]:
            return second
        if first.accession or second.accession:
            return GeneId(first.accession or second.accession, first.symbol or second.symbol)
    # An index built from GENCODE's FASTA file names a transcript by its whole header line.
    elif (first := _single(parts[0])).accession or len(parts) == 1:
        return first
    return GeneId("", name)


def _single(name: str) -> GeneId:
    if found := _ACCESSION.fullmatch(name):
        # The Y chromosome's copy of a gene has a row of its own.
        return GeneId(found["id"] + (found["copy"] or ""), found["symbol"] or "")
    if found := _ENTREZ.fullmatch(name):
        return GeneId(found[1], "")
    return GeneId("", "" if names_no_gene(name) else gene_of_date(name) or name)


def find_ids(wanted: Sequence[str], among: Sequence[str]) -> np.ndarray:
    """Each wanted id's position among distinct ones, or -1: as written, or else by accession, or else by symbol.

    A part that several ids share decides nothing, and a symbol never joins two different accessions of one kind.
    """
    positions = pd.Index(among, dtype=object).get_indexer(pd.Index(wanted, dtype=object))
    absent, free = np.flatnonzero(positions < 0).tolist(), np.setdiff1d(np.arange(len(among)), positions).tolist()
    if not (absent and free):
        return positions
    ours, theirs = {at: parse_id(wanted[at]) for at in absent}, {at: parse_id(among[at]) for at in free}
    for part in GeneId._fields:
        candidates = _unique(theirs, part)
        for key, at in _unique(ours, part).items():
            if key in candidates and not _contradict(ours[at].accession, theirs[candidates[key]].accession):
                positions[at] = candidates[key]
                del ours[at], theirs[candidates[key]]
    return positions


def _unique(ids: dict[int, GeneId], part: str) -> dict[str, int]:
    counts = Counter(getattr(each, part) for each in ids.values())
    return {key: at for at, each in ids.items() if (key := getattr(each, part)) and counts[key] == 1}


def _contradict(first: str, second: str) -> bool:
    return bool(first and second) and first != second and first.isdigit() == second.isdigit()


def named_like(rows: pd.DataFrame, ids: Collection[str]) -> pd.DataFrame:
    """The rows under the spelling that ``ids`` have for them, such as another Ensembl version."""
    wanted, own = list(dict.fromkeys(ids)), list(rows.index.unique())
    found = zip(wanted, find_ids(wanted, own).tolist(), strict=True)
    spellings = {own[at]: name for name, at in found if at >= 0 and own[at] != name}
    return rows.rename(index=spellings) if spellings else rows


def entrez_column(headings: Sequence[str]) -> int | None:
    return next((at for at, name in enumerate(headings) if _ENTREZ_HEADING.fullmatch(bare(name))), None)


def with_entrez(names: Sequence[str], entrez: Sequence[str], known: Collection[str] = ()) -> list[str]:
    """The Entrez id in place of a symbol that is missing, as cBioPortal's tables have it for withdrawn genes."""
    return [
        found[1] if names_no_gene(name) and name not in known and (found := _ENTREZ.fullmatch(number)) else name
        for name, number in zip(names, entrez, strict=True)
    ]


def rows_without_gene(names: Sequence[str], known: Collection[str] = ()) -> tuple[list[int], list[str]]:
    """The rows to leave out, and notes. An id that a model was trained on is ``known``, and stays whatever it is.

    A repeated date goes too: ``1-Mar`` was MARCH1 in one row and MARC1 in the other, and nothing tells which.
    """
    counts = Counter(names)
    unnamed = [name for name in counts if names_no_gene(name) and name not in known]
    dates = [name for name, count in counts.items() if count > 1 and name not in known and _is_lost(name)]
    notes = [
        f"Rows {which} were left out ({sum(counts[name] for name in ids):,}): {listed(ids)}."
        for which, ids in (("that name no gene", unnamed), ("of different genes under one date", dates))
        if ids
    ]
    left_out = {*unnamed, *dates}
    return [row for row, name in enumerate(names) if name in left_out], notes


def _is_lost(name: str) -> bool:
    return looks_like_date(name) and not gene_of_date(name)
