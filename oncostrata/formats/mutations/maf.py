"""The Mutation Annotation Format: a row for each variant. Only its sample, gene and class are read."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd

from oncostrata._support.errors import InputError, listed, refuse
from oncostrata._support.reading import remembered
from oncostrata.formats.counts.quantifiers import first_rows
from oncostrata.formats.genes.ids import rows_without_gene
from oncostrata.formats.tables.containers import excel_rows, require_cells
from oncostrata.formats.tables.files import read_text
from oncostrata.formats.tables.recognition import container_of
from oncostrata.formats.tables.rows import Row, bare, find_separator, lines_of, split_rows
from oncostrata.formats.tables.sheet import MAX_SHEET_BYTES, MAX_SHEET_CELLS, MAX_SHEET_LINES, uneven_row

MAX_CALLS = 200_000_000
"""Genes x samples."""
ALTER_THE_PROTEIN = (
    *("Missense_Mutation", "Nonsense_Mutation", "Nonstop_Mutation", "Splice_Site", "Translation_Start_Site"),
    *("Frame_Shift_Del", "Frame_Shift_Ins", "In_Frame_Del", "In_Frame_Ins"),
)
_LEAVE_THE_PROTEIN = (
    *("Silent", "Intron", "IGR", "3'UTR", "5'UTR", "3'Flank", "5'Flank", "RNA", "lincRNA", "Splice_Region"),
    *("Targeted_Region", "De_novo_Start_InFrame", "De_novo_Start_OutOfFrame"),
)
_COLUMNS = _SAMPLE, _GENE, _CLASS = "tumorsamplebarcode", "hugosymbol", "variantclassification"
_SEQUENCED = re.compile(r"#\s*sequenced_samples:(.*)", re.IGNORECASE)


@dataclass(frozen=True)
class Maf:
    path: Path
    variants: pd.DataFrame
    """``sample``, ``gene`` and ``kind``, by line."""
    samples: list[str]
    """Those with a row of any kind, and those in cBioPortal's line ``#sequenced_samples:``."""

    def calls(self, samples: Sequence[str], counted: Collection[str] = ()) -> tuple[pd.DataFrame, list[str]]:
        """Genes x samples, with 1 for any variant of the ``counted`` classes, or else any that alters the protein."""
        rows = self.variants[self.variants["sample"].isin(samples) & (self.variants["gene"] != "")]
        kinds = rows["kind"].map(bare)
        known = {*map(bare, (*ALTER_THE_PROTEIN, *_LEAVE_THE_PROTEIN))}
        if not counted and len(unknown := rows["kind"][~kinds.isin(known)]):
            cause = f"It is not known whether the Variant_Classification {listed(unknown.unique())} alters the protein"
            remedy = "List the classes that count under `variants`"
            raise refuse(cause, remedy, file=self.path, place=f"line {unknown.index[0]}")
        # A few patients may well lack a class, so only one that is nearly another's name counts as a mistake.
        present = {*kinds}.difference(map(bare, counted))
        absent = [kind for kind in counted if bare(kind) not in {*known, *kinds}]
        if misspelt := [kind for kind in absent if _resembles(bare(kind), present)]:
            raise refuse(f"No variant has the class {listed(misspelt)}", "Check `variants`", file=self.path)
        # A MAF calls the space between genes Unknown.
        kept = rows[kinds.isin(map(bare, counted or ALTER_THE_PROTEIN)) & (rows["gene"].str.casefold() != "unknown")]
        genes = pd.Index(sorted(set(kept["gene"])), name="feature", dtype=object)
        left_out, notes = rows_without_gene(list(genes))
        genes = genes.delete(left_out)
        kept = kept[kept["gene"].isin(genes)]
        require_cells(len(genes) * len(samples), MAX_CALLS, self.path)
        values, columns = np.zeros((len(genes), len(samples))), pd.Index(samples, dtype=object)
        values[genes.get_indexer(kept["gene"]), columns.get_indexer(kept["sample"])] = 1
        return pd.DataFrame(values, genes, columns), notes


def _resembles(name: str, others: Collection[str]) -> bool:
    """With or without the word that most of the standard's classes end in."""
    return bool(get_close_matches(name, [*others, *(each.removesuffix("mutation") for each in others)], cutoff=0.85))


def is_maf(path: Path) -> bool:
    with suppress(InputError):
        return any(map(_is_header, first_rows(path)[0]))
    return False


@remembered(2)
def read_maf(path: Path) -> Maf:
    sequenced: list[str] = []
    rows = _rows(path, sequenced)
    if (header := next(filter(_is_header, rows), None)) is None:
        raise refuse("There is no header with Hugo_Symbol and Tumor_Sample_Barcode", "Is it a MAF?", file=path)
    names = list(map(bare, header.cells))
    if _CLASS not in names:
        remedy = "Add it: silent variants cannot be told from the others without it"
        raise refuse("There is no column Variant_Classification", remedy, file=path)
    positions, records = [names.index(name) for name in _COLUMNS], {}
    for row in rows:
        if len(row.cells) <= max(positions) or any(row.cells[len(names) :]):
            raise InputError(uneven_row(row, len(names), path))
        if not row.cells[positions[0]]:
            raise refuse("A variant has no Tumor_Sample_Barcode", "Add it", file=path, place=f"line {row.line}")
        if bare(row.cells[positions[0]]) != _SAMPLE:  # Joining several files repeats the header.
            records[row.line] = [row.cells[position] for position in positions]
    variants = pd.DataFrame(list(records.values()), list(records), ["sample", "gene", "kind"], dtype=object)
    return Maf(path, variants, list(dict.fromkeys([*variants["sample"], *sequenced])))


def _is_header(row: Row) -> bool:
    return {_SAMPLE, _GENE} <= set(map(bare, row.cells))


def _rows(path: Path, sequenced: list[str]) -> Iterator[Row]:
    """Without the comments, whose lists of samples are added to ``sequenced``."""
    if container_of(path) == "excel":
        rows: Iterator[Row] = excel_rows(path, None, max_cells=MAX_SHEET_CELLS)
    else:
        text = read_text(path, limit=MAX_SHEET_BYTES, lines=MAX_SHEET_LINES)
        rows = split_rows(lines_of(text), find_separator(text, path), path)
    for row in rows:
        if listing := _SEQUENCED.match(row.cells[0]):
            sequenced += " ".join([listing[1], *row.cells[1:]]).split()
        elif not row.cells[0].startswith("#"):
            yield row
