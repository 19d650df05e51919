"""Each transcript's gene, from a GTF file or a table such as tximport's ``tx2gene``."""

import re
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata.formats.matrix.ids import without_row_numbers
from oncostrata.formats.tables.files import MAX_TABLE_BYTES, opened, require_text_within
from oncostrata.formats.tables.gaps import NOTHING
from oncostrata.formats.tables.recognition import container_of
from oncostrata.formats.tables.rows import bare
from oncostrata.formats.tables.sheet import read_sheet

MAX_GTF_LINES = 20_000_000

_GTF_LINE = re.compile(rb'(?m)^([^\t\n]*\t){8}[^\t\n]*gene_id "')
_GTF_IDS = (re.compile(rb'\btranscript_id "([^"]+)"'), re.compile(rb'\bgene_id "([^"]+)"'))
_TRANSCRIPT_HEADING = re.compile(r"(ensembl)?(tx|transcript|target|isoform)(stable)?(id|name)?(version)?s?")
_GENE_HEADINGS = (re.compile(r"(ensembl|ens)?gene(stable)?(id)?(version)?s?"), re.compile(r".*(gene|symbol).*"))


def read_transcript_genes(path: Path) -> pd.DataFrame:
    """``transcript`` and ``gene``, with each transcript once."""
    with opened(path) as file:
        is_gtf = container_of(path) == "text" and _GTF_LINE.search(file.read(1 << 16))
    pairs = pd.DataFrame(_from_gtf(path) if is_gtf else _from_table(path), columns=["transcript", "gene"], dtype=object)
    pairs = pairs[(pairs["transcript"] != "") & ~pairs["gene"].isin(NOTHING)].drop_duplicates(ignore_index=True)
    if pairs.empty:
        raise refuse("No transcript has a gene", "Is it the right file?", file=path)
    if several := list(pairs.loc[pairs["transcript"].duplicated(), "transcript"].unique()):
        remedy = "Give each transcript one gene. Without a header, the transcripts are the first column"
        raise refuse(f"These transcripts have several genes: {listed(several)}", remedy, file=path)
    return pairs


def _from_gtf(path: Path) -> list[tuple[str, str]]:
    require_text_within(path, limit=MAX_TABLE_BYTES, lines=MAX_GTF_LINES)
    pairs: dict[tuple[str, str], None] = {}
    with opened(path) as file:
        for line in file:
            transcript, gene = (pattern.search(line) for pattern in _GTF_IDS)
            if transcript and gene:
                pairs[transcript[1].decode(errors="replace"), gene[1].decode(errors="replace")] = None
    return list(pairs)


def _from_table(path: Path) -> list[tuple[str, str]]:
    sheet = without_row_numbers(read_sheet(path))
    if sheet.shape[1] < 2:
        raise refuse("The table has one column", "Give a column of transcripts and one of their genes", file=path)
    names = list(map(bare, sheet.columns))
    transcript = next((at for at, name in enumerate(names) if _TRANSCRIPT_HEADING.fullmatch(name)), None)
    genes = (at for heading in _GENE_HEADINGS for at, name in enumerate(names) if heading.fullmatch(name))
    gene = next((at for at in genes if at != transcript), None)
    if transcript is not None and gene is not None:
        return list(zip(sheet.iloc[:, transcript], sheet.iloc[:, gene], strict=True))
    # Such tables often have no header. If the first row is one after all, it names a transcript that no file has.
    return [(sheet.columns[0], sheet.columns[1]), *zip(sheet.iloc[:, 0], sheet.iloc[:, 1], strict=True)]
