"""Which gene each feature measures: by the platform's annotation or by its own id, then by a table of gene names."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata.formats.genes.annotation import read_annotation
from oncostrata.formats.genes.gene_names import GeneNames, read_gene_names
from oncostrata.formats.genes.ids import names_no_gene, parse_id
from oncostrata.study.settings.data import DataSpec

__all__ = ["Naming"]

NO_GENE = "it names no gene"
SEVERAL_GENES = "it names several genes"
AMBIGUOUS = "its name is an alias of several genes"
UNKNOWN = "its name is not in the table of gene names"

_PLAIN_SYMBOL = re.compile(r"(?!ENS)[A-Z][A-Z0-9]*")
"""Most names are such, and are neither an accession nor a date."""
_SEPARATORS = re.compile(r"///|[;,]")


@dataclass(frozen=True)
class Naming:
    """Says which gene each feature measures.

    Parameters
    ----------
    annotation : dict, optional
        Each feature's symbols. Without it, the ids are the names of genes.
    table : GeneNames, optional
        Aliases and accessions. `Naming.of` reads both from the files that a cohort names.

    Examples
    --------
    >>> Naming({"205225_at": "ESR1"}).genes_of(["205225_at"])["gene"].tolist()
    ['ESR1']
    """

    annotation: Mapping[str, str] | None = None
    table: GeneNames | None = None

    @classmethod
    def of(cls, data: DataSpec, path_of: Callable[[str], Path]) -> Self:
        """From a cohort's ``annotation`` and ``gene_names``; ``path_of`` finds a file that its cohort file names."""
        annotation = read_annotation(path_of(data.annotation)).to_dict() if data.annotation else None
        return cls(annotation, read_gene_names(path_of(data.gene_names)) if data.gene_names else None)

    def gene(self, name: str) -> tuple[str, str]:
        """The gene that a name stands for, or else "" and the reason."""
        if self.table is None and _PLAIN_SYMBOL.fullmatch(name) and not names_no_gene(name):
            return name, ""
        parts = [part for part in map(str.strip, _SEPARATORS.split(name)) if not names_no_gene(part)]
        found = [self._candidates(part) for part in parts]
        if len({genes or part for genes, part in zip(found, parts, strict=True)}) > 1:
            return "", SEVERAL_GENES
        if not found or not found[0]:
            return "", UNKNOWN if found and self.table else NO_GENE
        return (found[0][0], "") if len(found[0]) == 1 else ("", AMBIGUOUS)

    def genes_of(self, features: Iterable[str]) -> pd.DataFrame:
        """``feature``, ``gene`` and ``loss``, which is the reason where a feature has no gene."""
        features = list(dict.fromkeys(features))
        annotation = self.annotation or {}
        symbols = {plain_id(feature): name for feature, name in annotation.items()}
        names = [annotation.get(feature) or symbols.get(plain_id(feature), "") for feature in features if annotation]
        # If the annotation names none of the features, they are genes already, as when transcripts were summed.
        names = names if any(names) else features
        rows = [(feature, *self.gene(name)) for feature, name in zip(features, names, strict=True)]
        return pd.DataFrame(rows, columns=["feature", "gene", "loss"], dtype=object)

    def _candidates(self, name: str) -> tuple[str, ...]:
        accession, symbol = parse_id(name)
        accession = accession.removesuffix("_PAR_Y")
        if self.table is None:
            return (symbol or accession,) if symbol or accession else ()
        return self.table.genes(accession) or self.table.genes(symbol)


def require_genes(named: pd.DataFrame, cohort_file: Path) -> None:
    if len(named) and (named["gene"] == "").all():
        reason = named["loss"].mode()[0]
        raise refuse(
            f"No feature could be given a gene. The ids are {listed(named['feature'], 3)}, and mostly {reason}",
            "Give the platform's `annotation`, or a table under `gene_names` that has ids of this kind",
            file=cohort_file,
            place="data.features",
        )


def plain_id(name: str) -> str:
    """What an annotation would call a feature: its accession without a version, if it has one."""
    return parse_id(name).accession.removesuffix("_PAR_Y") or name
