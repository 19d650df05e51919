"""A table of gene names: HGNC's complete set or custom download, NCBI's gene_info, or a table like them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata._support.reading import remembered
from oncostrata.formats.tables.gaps import NOTHING
from oncostrata.formats.tables.rows import bare
from oncostrata.formats.tables.sheet import read_sheet

_APPROVED = ("approvedsymbol", "hgncsymbol", "symbol", "genesymbol")
"""Column names without their punctuation. Beside an approved symbol, a plain `symbol` is a former one."""
_ALIASES = re.compile(r"alias(es|symbols?)?|prev(ious)?symbols?|synonyms?|(gene)?symbol")
_ENTREZ = re.compile(r"(entrez(gene)?(id)?|(ncbi)?geneid)(suppliedbyncbi)?")
_OTHER_IDS = re.compile(r"ensembl(gene)?(id)?(suppliedbyensembl)?|hgncid|dbxrefs")
_EXPECTED = ("symbol", "Approved symbol", "Approved.Symbol")
_ID = re.compile(r"ENS[A-Z]*G\d+|HGNC:\d+")
_SEPARATORS = re.compile(r"[|,;]|///")
_NO_GENE = NOTHING | {"NEWENTRY"}
_HUMAN = "9606"


@dataclass(frozen=True)
class GeneNames:
    """Each mapping gives a name's approved symbols. There are several where the table is ambiguous."""

    approved: Mapping[str, tuple[str, ...]]
    """By the `spelling` of an approved symbol."""
    others: Mapping[str, tuple[str, ...]]
    """By the `spelling` of an alias or a former symbol."""
    ids: Mapping[str, tuple[str, ...]]
    """By Entrez, Ensembl or HGNC id."""

    def genes(self, name: str) -> tuple[str, ...]:
        """An approved symbol or an id names its own gene, even if another gene has it as an alias."""
        key = spelling(name)
        found = self.approved.get(key) or self.ids.get(key) or self.others.get(key, ())
        return (name,) if name in found else found


def spelling(name: str) -> str:
    """What is left of a name after letter case, and the dots or underscores that R and others write for a hyphen."""
    return name.upper().replace(".", "-").replace("_", "-")


@remembered(2)
def read_gene_names(path: Path) -> GeneNames:
    sheet = read_sheet(path, expected=_EXPECTED)
    columns = {bare(name): name for name in reversed(sheet.columns)}
    approved = next((name for name in _APPROVED if name in columns), None)
    aliases, entrez, other_ids = (
        [column for name, column in columns.items() if name != approved and pattern.fullmatch(name)]
        for pattern in (_ALIASES, _ENTREZ, _OTHER_IDS)
    )
    if approved is None or not (aliases or entrez or other_ids):
        lacking = "approved symbols" if approved is None else "aliases, Entrez ids or Ensembl ids"
        remedy = "Give HGNC's hgnc_complete_set.txt or NCBI's Homo_sapiens.gene_info.gz, as downloaded"
        raise refuse(f"No column of {lacking} was found among {listed(sheet.columns, 20)}", remedy, file=path)
    sheet = _current_genes(sheet, columns, columns[approved])
    if sheet.empty:
        raise refuse("The table has no gene with an approved symbol", "Is it the right file?", file=path)
    # HGNC's lists of former symbols write "A /// B" where one gene became two.
    symbols = [_names_in(cell) for cell in sheet[columns[approved]]]

    def pairs(chosen: list[str]) -> Iterator[tuple[str, str]]:
        for column in chosen:
            for genes, cell in zip(symbols, sheet[column], strict=True):
                yield from ((name, gene) for name in _names_in(cell) for gene in genes)

    ids = [(name.removesuffix(".0"), gene) for name, gene in pairs(entrez)]
    ids += [(found[0], gene) for name, gene in pairs(other_ids) if (found := _ID.search(name))]
    return GeneNames(
        _by_name((gene, gene) for genes in symbols for gene in genes), _by_name(pairs(aliases)), _by_name(ids)
    )


def _current_genes(sheet: pd.DataFrame, columns: Mapping[str, str], approved: str) -> pd.DataFrame:
    """Without withdrawn entries, and without other species where there are human genes."""
    kept = ~sheet[approved].isin(_NO_GENE) & ~sheet[approved].str.endswith("~withdrawn")
    if "status" in columns:
        kept &= ~sheet[columns["status"]].str.contains("withdrawn", case=False)
    if "taxid" in columns and (human := sheet[columns["taxid"]] == _HUMAN).any():
        kept &= human
    return sheet[kept]


def _names_in(cell: str) -> list[str]:
    return [name for part in _SEPARATORS.split(cell) if (name := part.strip()) not in _NO_GENE]


def _by_name(pairs: Iterable[tuple[str, str]]) -> dict[str, tuple[str, ...]]:
    genes: dict[str, tuple[str, ...]] = {}
    for name, gene in pairs:
        if gene not in (known := genes.get(key := spelling(name), ())):
            genes[key] = (*known, gene)
    return genes
