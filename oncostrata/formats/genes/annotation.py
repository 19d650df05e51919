"""Gene symbols for features, from a GEO platform file, Affymetrix's annotation or a plain table."""

import re
from itertools import takewhile
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import Problems, listed, refuse
from oncostrata._support.reading import remembered
from oncostrata.formats.matrix.ids import without_row_numbers
from oncostrata.formats.objects.reader import read_bundle
from oncostrata.formats.tables.containers import cell_text
from oncostrata.formats.tables.gaps import NOTHING
from oncostrata.formats.tables.recognition import OBJECT_FILES, container_of
from oncostrata.formats.tables.rows import bare, lines_of
from oncostrata.formats.tables.sheet import read_sheet, sheet_from_text, sheet_text

_ID_NAMES = ("id", "idref", "probesetid", "probeset", "probeid", "probe", "feature", "featureid", "clone", "cloneid")
_NOT_OTHER_NAMES = "(?!.*(alias|alt|other|prev|old|synonym))"
_SYMBOL_NAMES = (
    "genesymbol", "symbol", "hgncsymbol", "genesymbols", "ilmngene", "geneassignment",
    "(hugo|hgnc|approved|official)(gene)?(symbol|name)s?|hugo", rf"{_NOT_OTHER_NAMES}\w*genesymbols?",
    "gene", "genename", "externalgenename", rf"{_NOT_OTHER_NAMES}\w*symbols?",
)  # fmt: skip
"""Patterns of a column's name without its punctuation, the most telling first."""
_ID_ENDING = re.compile(r"\w*id(version)?|(ensembl|entrez|probe|affy)\w*")
_TABLE_BEGIN, _TABLE_END = "!platform_table_begin", "!platform_table_end"


@remembered(4)
def read_annotation(path: Path) -> pd.Series:
    """Feature -> gene symbol, for the features that have one. Several symbols are joined by `` /// ``, as in GEO."""
    path = Path(path)
    if (container := container_of(path)) in OBJECT_FILES and (bundle := read_bundle(path)).sample_tables:
        pairs = symbols_in(bundle.feature_tables, path)
    elif container != "text":
        pairs = _from_sheet(read_sheet(path), path)
    elif _TABLE_BEGIN in (text := sheet_text(path)):
        pairs = _from_platform(text, path)
    else:
        # Comments are emptied, not removed, so that messages give the file's own line numbers.
        pairs = _from_sheet(sheet_from_text(re.sub(r"(?m)^#[^\r\n]*", "", text), path), path)
    symbols: dict[str, dict[str, None]] = {}
    for feature, entry in pairs:
        for part in entry.split("///"):
            # Affymetrix's gene_assignment is "accession // symbol // title // ...".
            symbol = part.split("//")["//" in part].strip()
            if feature and symbol not in NOTHING:
                symbols.setdefault(feature, {})[symbol] = None
    if not symbols:
        raise refuse("No feature has a gene symbol", "Is it the right file?", file=path)
    index = pd.Index(list(symbols), name="feature", dtype=object)
    return pd.Series([" /// ".join(names) for names in symbols.values()], index=index, name="symbol", dtype=object)


def symbols_in(tables: dict[str, pd.DataFrame], path: Path | None) -> list[tuple[str, str]]:
    """From a container's tables of features. The ids are the rows' names, which its matrices have too."""
    pairs, problems = [], Problems()
    for table in (table for table in tables.values() if table.shape[1]):
        with problems.gathering():
            symbol = _choose_columns(["id", *map(str, table.columns)], path, by_name=True)[1] - 1
            pairs += [(cell_text(name), cell_text(cell)) for name, cell in table.iloc[:, symbol].items()]
    if not pairs:
        problems.raise_if_any()
    return pairs


def _from_sheet(sheet: pd.DataFrame, path: Path) -> list[tuple[str, str]]:
    # Without another column of ids, the row numbers are the features' only names.
    if _ID_ENDING.fullmatch(bare((unnumbered := without_row_numbers(sheet)).columns[0])):
        sheet = unnumbered
    feature, symbol = _choose_columns(list(sheet.columns), path)
    # A first column that mostly repeats itself is no column of ids, if another is called one and does not.
    if (
        feature == 0
        and 2 * sheet.iloc[:, 0].nunique() < len(sheet)
        and not _ID_ENDING.fullmatch(bare(sheet.columns[0]))
    ):
        named = [at for at, name in enumerate(sheet) if _ID_ENDING.fullmatch(bare(name)) and sheet[name].is_unique]
        if len(named) > 1:
            cause = f"It is not clear which column has the ids: {listed(sheet.columns[named])}"
            raise refuse(cause, "Put that column first", file=path)
        feature = named[0] if named else feature
    return list(zip(sheet.iloc[:, feature], sheet.iloc[:, symbol], strict=True))


def _from_platform(text: str, path: Path) -> list[tuple[str, str]]:
    """GEO's tables are split on tabs alone: their descriptions hold quotes that are not closed."""
    if _TABLE_END not in text:
        raise refuse(f"The platform file ends before its line {_TABLE_END}", "Download it again", file=path)
    lines = takewhile(lambda line: not line.startswith(_TABLE_END), lines_of(text.partition(_TABLE_BEGIN)[2]))
    rows = (line.split("\t") for line in lines if line.strip())
    feature, symbol = _choose_columns([name.strip() for name in next(rows, [])], path, by_name=True)
    return [(row[feature].strip(' "'), row[symbol].strip(' "\r\n')) for row in rows if len(row) > max(feature, symbol)]


def _choose_columns(names: list[str], path: Path | None, *, by_name: bool = False) -> tuple[int, int]:
    plain = list(map(bare, names))
    feature = next((plain.index(name) for name in _ID_NAMES if name in plain), 0)
    for pattern in _SYMBOL_NAMES:
        for position, name in enumerate(plain):
            if position != feature and re.fullmatch(pattern, name):
                return feature, position
    if len(names) == 2 and not by_name:
        return feature, 1 - feature
    remedy = "Name that column 'Gene Symbol', or give a table of two columns: feature and symbol"
    raise refuse(f"No column of gene symbols was found among {listed(names, 20)}", remedy, file=path)
