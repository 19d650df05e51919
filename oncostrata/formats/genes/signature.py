"""A signature's genes and weights, from a table as a paper's supplement gives it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from oncostrata._support.errors import Problems, listed, refuse, suggest
from oncostrata._support.fields import fold
from oncostrata.formats.genes.dates import date_notes, dates_among, gene_of_date
from oncostrata.formats.genes.ids import entrez_column, names_no_gene, with_entrez
from oncostrata.formats.matrix.values import SUMMARY_NAME
from oncostrata.formats.tables.gaps import NOTHING
from oncostrata.formats.tables.headings import name_words
from oncostrata.formats.tables.numbers import MOST_LISTED, infer_decimal, is_number, not_a_number, parse_number
from oncostrata.formats.tables.rows import bare
from oncostrata.formats.tables.sheet import find_column, read_sheet
from oncostrata.methods.signature_spec import SignatureSpec

# Patterns for a column's name without case and punctuation. The first that fits any column decides. A symbol comes
# before a probe because it holds on every platform. A correlation is no weight unless the user says so: it is as often
# with a good outcome as with a bad one.
_FEATURE_COLUMNS = (
    r"(hugo|hgnc|approved|official)(gene)?(symbol|name)?",
    r"(ncbi)?(gene)?symbols?|genes?",
    r"genenames?",
    r"features?(id)?|probe(set)?s?(id)?|id|(entrez|ensembl)(gene)?(id)?|geneid",
)
_WEIGHT_COLUMNS = (r"(gene)?weights?", r"(std|standardi[sz]ed)?(cox|lasso|regression)?(coef+(icients?)?|beta)")
# These three are for the words of a column's name, in lower case.
_RATIO = re.compile(r"^a? ?(hr|or|rr)s?\b|\b(hr|or|rr)s?$|(hazard|odds|risk) ?ratio|relative ?risk|\bexp ?(coef|b)")
_LOGGED = re.compile(r"\b(log|ln)|^(coef|beta|weight)")
_UNSIGNED = re.compile(r"(adj(usted)? ?)?[pq]( ?(val(ue)?|adj))?|fdr|se( coef)?|st(andar)?d err(or)?")
_MODULE_COLUMN = r"(module|signature|geneset)(name)?"
_REPEAT_NUMBER = re.compile(r"( \(\d+\)|\.+\d+)$")
"""What we, R and pandas add to a name that several columns have."""
_USUAL_NAMES = ("weight", "coefficient", "symbol", "gene symbol", "gene")
_INTERCEPT = r"(?i)\(?(intercept|constant)\)?|const|_cons"


@dataclass(frozen=True)
class SignatureWeights:
    weights: pd.Series
    """By name, in the signature's order; none is zero. A name may be repeated, or be "" where a row has none."""
    notes: tuple[str, ...] = ()
    """Sentences on how the file was read."""


def read_signature(path: Path, spec: SignatureSpec) -> SignatureWeights:
    named = [name for name in (spec.feature, spec.weight) if name]
    sheet = read_sheet(path, expected=named or _USUAL_NAMES, worksheet=spec.worksheet)
    problems = Problems()
    with problems.gathering():
        feature = find_column(sheet, spec.feature, path) if spec.feature else _feature_column(sheet, path)
    with problems.gathering():
        weight = find_column(sheet, spec.weight, path) if spec.weight else _weight_column(sheet, path)
    with problems.gathering():
        sheet = _one_module(sheet, spec.module, path)
    problems.raise_if_any()

    weights, converted = _as_weights(_numbers(sheet, weight, spec, path), weight, path)
    names, dates = _names(sheet, feature, weights != 0, path)
    no_genes = _not_genes(names)
    left_out, names, weights = names[no_genes], names[~no_genes], weights[~no_genes]
    if not weights.any():
        raise refuse(f"No row has a weight other than zero in the column {weight!r}", "Is it the right one?", file=path)
    notes = [f"The signature's genes are from the column {feature!r} of {path.name}, and its weights from {weight!r}."]
    notes += converted + dates
    if len(left_out):
        notes.append(f"These rows are no genes, and were left out: {listed(left_out)}.")
    if len(unweighted := names[(weights == 0) & (names != "")]):
        notes.append(f"These have no weight, and were left out: {listed(unweighted)}.")
    return SignatureWeights(weights.set_axis(list(names)).loc[lambda each: each != 0], tuple(notes))


def _names(sheet: pd.DataFrame, column: str, weighted: pd.Series, path: Path) -> tuple[pd.Series, list[str]]:
    """With "" where a row names no gene, and notes."""
    names = sheet[column]
    written = list(names[weighted])
    if lost := [date for date in dates_among(written) if not gene_of_date(date)]:
        raise refuse(
            f"A spreadsheet seems to have turned gene names into dates that do not tell which: {listed(lost)}",
            "Write the genes' symbols again, in cells that are formatted as text",
            file=path,
            place=f"line {names.index[names == lost[0]][0]}",
        )
    if (entrez := entrez_column(list(sheet.columns))) is not None:
        names = pd.Series(with_entrez(list(names), list(sheet.iloc[:, entrez])), names.index, dtype=object)
    return names.mask(names.map(names_no_gene).astype(bool), ""), date_notes(written)


def _as_weights(numbers: pd.Series, column: str, path: Path) -> tuple[pd.Series, list[str]]:
    """Zero where a row has none, as a test's reference genes do. A ratio adds up only as its logarithm."""
    words = " ".join(name_words(column))
    if _UNSIGNED.fullmatch(words):
        cause = f"The column {column!r} says how certain a gene's effect is, and not which way it goes"
        raise refuse(cause, "Name the coefficients or hazard ratios with `weight`", file=path)
    if not _RATIO.search(words) or _LOGGED.search(words):
        return numbers.fillna(0), []
    if (numbers <= 0).any():
        raise refuse(
            f"The column {column!r} is named like a ratio, but has the value {numbers.min():g}",
            "If it holds the ratios' logarithms, call it `weight`",
            file=path,
            place=f"line {numbers.idxmin()}",
        )
    return numbers.map(np.log).fillna(0), [f"The column {column!r} holds ratios, so their logarithms are the weights."]


def _not_genes(names: pd.Series) -> pd.Series:
    """A regression's intercept, and a total in the last row."""
    is_last = names.index == names.index.max()
    return names.str.fullmatch(_INTERCEPT) | (is_last & names.map(SUMMARY_NAME.fullmatch).notna())


def _require_one_table(sheet: pd.DataFrame, path: Path) -> None:
    """A header that is repeated under a title starts another signature, unless the title says that it goes on."""
    for line in sheet.attrs["repeated_headers"]:
        above = [cell for cell in sheet[sheet.index < line].tail(1).to_numpy().ravel() if cell]
        if len(above) == 1 and not re.search(r"(?i)\bcont(inued|'?d|\.)", above[0]):
            remedy = "Give each signature a file of its own or, if this one goes on, delete the title"
            raise refuse(f"Another table starts under {above[0]!r}", remedy, file=path, place=f"line {line}")


def _feature_column(sheet: pd.DataFrame, path: Path) -> str:
    if column := _column_like(sheet, _FEATURE_COLUMNS, "feature", path):
        return column
    # R and pandas save the names of a table's rows in a first column that has no name itself.
    if "column 1" in sheet and not all(map(is_number, sheet["column 1"])):
        return "column 1"
    cause = f"The file has no column that is called gene, symbol or probe. Its columns are {listed(sheet.columns, 12)}"
    raise refuse(cause, "Name the column of genes with `feature`, or give the file a header", file=path)


def _weight_column(sheet: pd.DataFrame, path: Path) -> str:
    if column := _column_like(sheet, _WEIGHT_COLUMNS, "weight", path):
        return column
    numeric = [name for name in sheet if sheet[name].map(is_number).mean() > 0.5]
    others = f"If one of {listed(numeric)} holds weights, name it with `weight`. Otherwise add" if numeric else "Add"
    raise refuse(
        "The file has no column that is called weight or coefficient",
        f"{others} a column `weight`, with 1 for a gene that raises the score and -1 for one that lowers it",
        file=path,
    )


def _column_like(sheet: pd.DataFrame, patterns: Sequence[str], key: str, path: Path) -> str | None:
    for pattern in patterns:
        found = [name for name in sheet if re.fullmatch(pattern, bare(_REPEAT_NUMBER.sub("", name)))]
        if len(found) > 1:
            raise refuse(f"Each of {listed(found)} could be the column of {key}s", f"Name one with `{key}`", file=path)
        if found:
            return str(found[0])
    return None


def _one_module(sheet: pd.DataFrame, wanted: str | None, path: Path) -> pd.DataFrame:
    """Supplements often list several signatures under one another, with each one's name on its first row alone."""
    column = next((name for name in sheet if re.fullmatch(_MODULE_COLUMN, bare(name))), None)
    if column is None:
        if wanted:
            raise refuse("The file has no column that is called module or signature", "Remove `module`", file=path)
        _require_one_table(sheet, path)
        return sheet
    modules = sheet[column].mask(sheet[column].isin(NOTHING)).astype("string").ffill().fillna("")
    names = [name for name in modules.unique() if name]
    if not wanted:
        if len(names) > 1:
            cause = f"The column {column!r} divides the file into {len(names)} signatures: {listed(names)}"
            raise refuse(cause, "Choose one with `module`, or delete that column to take all as one", file=path)
        return sheet
    if not (rows := modules.map(fold) == fold(wanted)).any():
        raise refuse(f"The column {column!r} has no signature {wanted!r}", suggest(wanted, names), file=path)
    return sheet[rows]


def _numbers(sheet: pd.DataFrame, column: str, spec: SignatureSpec, path: Path) -> pd.Series:
    """NaN where a row has none."""
    # Typeset tables have a dash for a minus sign.
    texts = sheet[column].mask(sheet[column].isin(NOTHING), "0").str.replace("\N{EN DASH}", "-")
    mark = spec.decimal or ("," if sheet.attrs.get("decimal_comma") else infer_decimal(texts, file=path, column=column))
    numbers = pd.Series([parse_number(text, mark) for text in texts], texts.index, dtype=float)
    faulty = texts[numbers.isna()].head(MOST_LISTED)
    remedy = "Write a number, or empty the cell to leave the gene out"
    Problems(not_a_number(text, mark, path, line, column, remedy) for line, text in faulty.items()).raise_if_any()
    return numbers.mask(sheet[column].isin(NOTHING))
