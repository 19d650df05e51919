"""What a table holds, by its first rows, its name and cBioPortal's description; and so which of several to take."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from oncostrata._support.errors import InputError
from oncostrata.formats.counts.quantifiers import first_rows
from oncostrata.formats.matrix.reader import MatrixColumns, MatrixShape, find_columns
from oncostrata.formats.tables.files import read_text
from oncostrata.formats.tables.numbers import is_number, parse_either
from oncostrata.formats.tables.recognition import container_of
from oncostrata.formats.tables.rows import bare, find_header
from oncostrata.study import plugins
from oncostrata.study.plugins import default_kind

Holds = Literal["expression", "copy_number", "other", "lengths"]

_PREFERRED: tuple[Holds, ...] = ("expression", "copy_number", "other")
_RNA = re.compile(r"(?<!te)rna|expr|tpm|[fr]pkm")
_EXPRESSION = re.compile(rf"{_RNA.pattern}|count|seq")
_NAMES: dict[Holds, re.Pattern[str]] = {
    "lengths": re.compile(r"(gene|transcript|tx|eff(ective)?).?lengths?\.|^lengths?\."),
    "copy_number": re.compile(r"(?<![a-z])(s?cn[av]s?(?![a-z])|gistic|a?cgh|copy.?num)"),
    "other": re.compile(r"methyl|mutation|rppa|protein(?!.?coding)"),
}
_NOT_GENES = re.compile(r"mi(cro)?.?rna|exon|isoform|transcript(?!om)|junction")
_DERIVED = re.compile(r"scaled|(?<!un)(?<!non)norm")
_ABUNDANCES = re.compile(r"tpm|[fr]pkm|cpm|rsem")
_ALTERATIONS: dict[str, Holds] = {"MRNA_EXPRESSION": "expression", "COPY_NUMBER_ALTERATION": "copy_number"}
_POSITION = re.compile(r"chr(om(osome)?)?|(chr(om)?|gene|tx)?(start|end|stop)(position|bp)?|strand|(gene)?length")
_GENE_ID = re.compile(r"(gene|probe|ensembl|entrez|feature|hgnc)\w*")
_SYMBOL = re.compile(r"\w*symbol|gene|\w*genename")
_LARGEST_LOGARITHM = 100
_LENGTHS_VARIATION = 0.15
_CALLS = (-2, -1, 0, 1, 2)
_FEWEST_VALUES = 30
_MOST_SAMPLES = 1000
_META_BYTES = 1 << 16


@dataclass(frozen=True)
class Content:
    path: Path
    kind: str
    holds: Holds
    of_genes: bool
    """False for microRNAs, and for parts of genes."""
    standardised: bool
    large: bool
    """Whether the values are too large for logarithms, and none is negative."""

    @property
    def named_abundances(self) -> bool:
        return self.large and bool(_ABUNDANCES.search(self.path.name.lower()))

    @property
    def rank(self) -> tuple[int, ...]:
        """The lowest is taken: genes' expression before all else, and values as they were measured."""
        name = self.path.name.lower()
        return (
            _PREFERRED.index(self.holds),
            not self.of_genes,
            self.standardised,
            self.kind == default_kind(),
            not _EXPRESSION.search(name),
            bool(_DERIVED.search(name)) and self.kind != default_kind(),
        )


@dataclass(frozen=True)
class Candidate:
    content: Content
    samples: frozenset[str]
    matched: int
    """How many of the samples a sheet has."""


def table_kind(path: Path) -> str:
    """The kind of the assay that claims a table, or else that of any table."""
    with suppress(InputError):
        for kind, spec in plugins.ASSAYS.items():
            if spec.discovery.ask("claims", path):
                return kind
    return default_kind()


def best_tables(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The table to take, then any of the same samples that only the user can tell from it."""

    def rank(candidate: Candidate) -> tuple[int, ...]:
        return not candidate.matched, *candidate.content.rank, -candidate.matched

    usable = sorted((one for one in candidates if one.content.holds in _PREFERRED), key=rank)
    return [one for one in usable if rank(one) == rank(usable[0]) and one.samples == usable[0].samples]


def content_of(path: Path, kind: str) -> Content:
    columns, name = find_columns(path, MatrixShape()), path.name.lower()
    values, meta = _first_values(columns), _description(path)
    ids = [row.cells[columns.ids] for row in columns.source.head if columns.ids < len(row.cells)]
    present = values[np.isfinite(values)]
    if alteration := meta.get("genetic_alteration_type"):
        holds = _ALTERATIONS.get(alteration, "other")
    elif kind != default_kind():
        holds = "expression"
    else:
        holds = _by_values(values, ids) or _by_name(name)
    return Content(
        path,
        kind,
        holds,
        of_genes=not (_NOT_GENES.search(name) or _most(r"ENS[A-Z]*T\d|hsa-", ids)),
        standardised=meta.get("datatype") == "Z-SCORE" or "zscore" in bare(name) or _standardised(values),
        large=bool(present.min(initial=0) >= 0 and present.max(initial=0) > _LARGEST_LOGARITHM),
    )


def _first_values(columns: MatrixColumns) -> np.ndarray:
    chosen = columns.values[:_MOST_SAMPLES]
    cells = [[row.cells[at] if at < len(row.cells) else "" for at in chosen] for row in columns.source.head]
    return np.array([list(map(parse_either, row)) for row in cells], dtype=float)


def _by_values(values: np.ndarray, ids: list[str]) -> Holds | None:
    present = values[np.isfinite(values)]
    if present.size < _FEWEST_VALUES:
        return None
    if np.isin(present, _CALLS).mean() > 0.9 and present.min() < 0:
        return "copy_number"
    if present.min() >= 0 and present.max() <= 1:
        return "other"  # methylation, or mutations
    # Among sequenced genes some are silent, but each has a length, which is much the same in every sample.
    if _most(r"ENS[A-Z]*[GT]\d", ids) and present.min() >= 1 and np.median(present) > _LARGEST_LOGARITHM:
        return "lengths" if np.median(values.std(axis=1) / values.mean(axis=1)) < _LENGTHS_VARIATION else None
    return None


def _by_name(name: str) -> Holds:
    for holds, pattern in _NAMES.items():
        if pattern.search(name) and (holds == "lengths" or not _RNA.search(name)):
            return holds
    return "expression"


def _most(pattern: str, ids: list[str]) -> bool:
    return 2 * sum(bool(re.match(pattern, name)) for name in ids) > len(ids)


def _standardised(values: np.ndarray) -> bool:
    """Whether a typical row has the mean 0 and the standard deviation 1."""
    complete = values[np.isfinite(values).all(axis=1)]
    if not complete.size:
        return False
    return bool(np.median(np.abs(complete.mean(axis=1))) < 0.02 and abs(np.median(complete.std(axis=1)) - 1) < 0.1)


def _description(table: Path) -> dict[str, str]:
    """The lines ``key: value`` of the file in which cBioPortal describes a table, if there is one."""
    for path in table.parent.glob("meta_*.txt"):
        with suppress(InputError):
            entries = dict(re.findall(r"(?m)^\s*(\w+) *: *(.*?)\s*$", read_text(path, limit=_META_BYTES)))
            if entries.get("data_filename") == table.name:
                return entries
    return {}


def is_gene_table(path: Path) -> bool:
    """Whether a table has genes' symbols, and no numbers but their ids and positions, as NCBI's and Xena's have."""
    rows = []
    with suppress(InputError):
        rows = first_rows(path)[0] if container_of(path) == "text" else []
    if len(rows) < 2:
        return False
    rows = rows[find_header(rows, path) :]
    names = list(map(bare, rows[0].cells))
    numeric = {name for row in rows[1:] for name, cell in zip(names, row.cells, strict=False) if is_number(cell)}
    return (
        any(map(_SYMBOL.fullmatch, names[1:]))
        and bool(_GENE_ID.fullmatch(names[0]) or any(map(_POSITION.fullmatch, names)))
        and all(_POSITION.fullmatch(name) or _GENE_ID.fullmatch(name) or name == names[0] for name in numeric)
    )
