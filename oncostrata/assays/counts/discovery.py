"""How `init` knows RNA-seq counts. See `oncostrata.study.specs.Discovery`."""

import re
from pathlib import Path

import numpy as np

from oncostrata.formats.counts.features import are_biotypes
from oncostrata.formats.counts.logged import logarithm_of_counts
from oncostrata.formats.counts.names import PLAIN, is_summary, sample_name
from oncostrata.formats.counts.quantifiers import FEATURECOUNTS_COLUMNS, first_rows, recognise_if_readable
from oncostrata.formats.counts.scales import are_counts, may_be_counts
from oncostrata.formats.matrix.reader import MatrixShape, find_columns, read_matrix
from oncostrata.formats.tables.numbers import parse_either
from oncostrata.formats.tables.rows import bare

_TRANSCRIPT_GENES = re.compile(r"(.*\.gtf|.*(\bt2g\b|(tx|transcripts?)[._-]?(2|to)[._-]?genes?).*)(\.gz)?")
_SAMPLE_FILE = re.compile(r".*\.(tab|tsv|txt|csv|sf|results|counts?|htseq|out)(\.gz)?")
_NOT_RAW = re.compile(r"(?<!un)(?<!non)norm|tpm|[fr]pkm|cpm|vst|(?<!o)log")


def role_of(path: Path) -> str | None:
    name = path.name.lower()
    if _TRANSCRIPT_GENES.fullmatch(name):
        return "transcripts' genes"
    found = recognise_if_readable(path) if _SAMPLE_FILE.fullmatch(name) else None
    if not found:
        return None
    rows = [row for row in first_rows(path)[0] if row.line >= found.first_line and found.ids < len(row.cells)]
    ids = [row.cells[found.ids] for row in rows]
    if are_biotypes(ids):
        return "biotypes"
    if found.program != PLAIN:
        return f"{found.program} transcripts" if found.transcripts else found.program
    # The GDC used to offer FPKM in files of the same shape as HTSeq's.
    counts = [parse_either(cell) for row in rows[-5:] for cell in row.cells[found.counts[0] :][:1]]
    whole = all(count is not None and count >= 0 and count.is_integer() for count in counts)
    return PLAIN if whole and (not found.heading or _heads_sample(found.heading, ids, path)) else None


def _heads_sample(heading: str, ids: list[str], path: Path) -> bool:
    """Whether a lone column of whole numbers is a sample's, and no sheet's ages or statuses."""
    in_own_name = bare(heading) == bare(sample_name(path)) and any(map(str.isdigit, heading))
    of_genes = any(name.startswith("ENS") or is_summary(name) for name in ids)
    return in_own_name or of_genes or heading.lower().endswith((".bam", ".sam", ".cram"))


def claims(table: Path) -> bool:
    shape = MatrixShape(scale="as written")
    columns = find_columns(table, shape)
    if set(FEATURECOUNTS_COLUMNS) <= set(map(bare, columns.source.names)):
        return True
    cells = (row.cells[at] for row in columns.source.head for at in columns.values[:50] if at < len(row.cells))
    name = f"{table.name} {columns.source.heading.title}".lower()
    first = np.array(list(map(parse_either, cells)), dtype=float)
    # The first rows spare reading all of a matrix of logarithms.
    if not may_be_counts(first):
        return False
    # Logged counts are refused as a matrix, whatever the file is called.
    if _NOT_RAW.search(name) and not logarithm_of_counts(first):
        return False
    if "count" in name or "gene_sums" in name:
        return True
    values = read_matrix(table, shape).values
    return are_counts(values.to_numpy(), list(values.index))
