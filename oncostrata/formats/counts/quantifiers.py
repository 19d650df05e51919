"""Which program wrote a file of one sample's counts, and so where its ids and counts stand, from its first rows."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from oncostrata._support.errors import InputError
from oncostrata.formats.counts.names import PLAIN, is_summary
from oncostrata.formats.matrix.ids import counts_rows
from oncostrata.formats.tables.containers import excel_rows
from oncostrata.formats.tables.files import decode, opened, read_text
from oncostrata.formats.tables.gaps import MISSING
from oncostrata.formats.tables.numbers import is_number, parse_either
from oncostrata.formats.tables.recognition import container_of
from oncostrata.formats.tables.rows import Row, bare, find_separator, lines_of, split_rows

STRANDS = ("unstranded", "forward", "reverse")
"""STAR's three columns of counts, in its order."""
MAX_CELLS = 50_000_000
MAX_SAMPLE_BYTES = 256 << 20
MAX_SAMPLE_LINES = 5_000_000
FEATURECOUNTS_COLUMNS = ("geneid", "chr", "start", "end", "strand", "length")
"""Those besides the samples'."""

_HEAD_BYTES = 1 << 16
_HEAD_ROWS = 20
_ID_HEADING = re.compile(
    r"|x|v1|ensg|.*(ids?|names?|symbols?|genes?)|(feature|probe|transcript|mirna|ensembl|entrez|sample|patient|unnamed).*"
)
_COUNT_HEADING = re.compile(r"(raw|read|gene|expected|num|htseq)?(counts?|reads)")
_CHROMOSOME = re.compile(r"X|Y|MT?")
_HEADERS = (
    ("GDC STAR", "geneid", ("unstranded", "strandedfirst", "strandedsecond"), False),
    ("GDC STAR", "gene", ("unstranded", "strandedfirst", "strandedsecond"), False),
    ("STAR", "geneid", STRANDS, False),
    ("STAR", "gene", STRANDS, False),
    ("RSEM", "transcriptid", ("expectedcount",), True),
    ("RSEM", "geneid", ("expectedcount",), False),
    ("Salmon", "name", ("numreads",), True),
    ("kallisto", "targetid", ("estcounts",), True),
    ("GDC microRNA", "mirnaid", ("readcount",), False),
    ("Firehose RSEM", "geneid", ("rawcount", "scaledestimate"), False),
)
"""The program, its column of ids, its columns of counts, and whether the ids are transcripts."""


@dataclass(frozen=True)
class Quantification:
    """Where things stand in a file of one sample."""

    program: str
    ids: int
    counts: tuple[int, ...]
    """One column, or one for each of `STRANDS`."""
    width: int
    first_line: int
    separator: str
    """Empty for a workbook."""
    transcripts: bool = False
    heading: str = ""
    """What stands over the counts, where that may be the sample's name."""


def recognise(path: Path) -> Quantification | None:
    """None for any other file, such as a table of several samples."""
    rows, separator = first_rows(path)
    for position, row in enumerate(rows[:-1]):
        names, line = [bare(cell) for cell in row.cells[:50]], rows[position + 1].line
        # R's write.table leaves the row names' column out of the header.
        if rows[position + 1].extent == len(row.cells) + 1:
            names.insert(0, "")
        for program, ids, counts, transcripts in _HEADERS:
            if {ids, *counts} <= set(names):
                columns = tuple(map(names.index, counts if len(counts) == len(STRANDS) else counts[:1]))
                # Salmon writes its sums for genes under the same header.
                transcripts = transcripts and ".genes." not in path.name
                return Quantification(program, names.index(ids), columns, len(names), line, separator, transcripts)
        if set(FEATURECOUNTS_COLUMNS) <= set(names):
            samples = [
                at
                for at, name in enumerate(names)
                if name not in ("", *FEATURECOUNTS_COLUMNS)
                and any(is_number(_cell(below, at)) for below in rows[position + 1 :])
            ]
            if len(samples) != 1:
                return None
            return Quantification("featureCounts", names.index("geneid"), (samples[0],), len(names), line, separator)
    return _by_shape(rows, separator, path)


def recognise_if_readable(path: Path) -> Quantification | None:
    """For a file that is otherwise taken for a table, whose own reader judges its first rows and names any fault."""
    with suppress(InputError):
        return recognise(path)
    return None


def _by_shape(rows: list[Row], separator: str, path: Path) -> Quantification | None:
    """STAR and HTSeq write no header, and people may have added one."""
    body = [row for row in rows if _holds_counts(row)]
    if not body or not (filled := [at for at, cell in enumerate(body[-1].cells) if cell]):
        return None
    ids, *others = filled[1:] if _are_numbered(body) else filled
    numeric = tuple(at for at in others if 2 * sum(is_number(_cell(row, at)) for row in body) > len(body))
    above = [row for row in rows if row.line < body[0].line and row.cells[0][:1] != "#"]
    # A first row whose count is faulty must be read and named, not taken for a header or a title.
    faulty = [row for row in above if _is_like(row, body[0], ids)]
    header = next((row for row in reversed(above) if row.extent > 1 and row not in faulty), None)
    if header is None and is_header(body[0]) and len(body) > 1:
        header, body = body[0], body[1:]
    first_line = header.line + 1 if header else (faulty + body)[0].line
    width = len(body[-1].cells)
    # A read that was not mapped, or mapped twice, is so on either strand; three samples would differ there.
    unmapped = [row for row in body if bare(_cell(row, ids)) in ("nunmapped", "nmultimapping")]
    alike = bool(unmapped) and all(len({parse_either(_cell(row, at)) for at in numeric}) == 1 for row in unmapped)
    if len(numeric) == len(STRANDS) and (alike or (not header and "readspergene" in path.name.lower())):
        return Quantification("STAR", ids, numeric, width, first_line, separator)
    if len(numeric) > 1 and _describe_genes(numeric[:-1], header, body, path):
        numeric = numeric[-1:]
    if len(numeric) == 1:
        heading = header.cells[header.extent - 1] if header else ""
        heading = "" if _COUNT_HEADING.fullmatch(bare(heading)) else heading
        return Quantification(PLAIN, ids, numeric, width, first_line, separator, heading=heading)
    return None


def _describe_genes(columns: tuple[int, ...], header: Row | None, body: list[Row], path: Path) -> bool:
    """Whether columns of numbers are HTSeq's further attributes, such as the chromosome, and not other samples."""
    names = [bare(_cell(header, at)) for at in columns] if header else []
    if any(names):
        return all(name in ("chr", "chrom", "chromosome") for name in names)
    if all(any(_CHROMOSOME.fullmatch(_cell(row, at)) for row in body) for at in columns):
        return True
    # Its summary rows, at the end, have a count and no attributes.
    return any(is_summary(row.cells[0]) and row.filled == 2 for row in _last_rows(path))


def _last_rows(path: Path) -> Iterable[Row]:
    if container_of(path) == "excel":
        return deque(excel_rows(path, None, max_cells=MAX_CELLS), _HEAD_ROWS)
    text = read_text(path, limit=MAX_SAMPLE_BYTES, lines=MAX_SAMPLE_LINES)
    return split_rows(list(lines_of(text[-_HEAD_BYTES:]))[-_HEAD_ROWS:], first_rows(path)[1], path)


def _are_numbered(body: list[Row]) -> bool:
    """Whether R or pandas wrote row numbers before the ids. The first row may be a header that ends in a number."""
    rows = body[is_header(body[0]) :]
    before_ids = all(row.filled > 2 and not is_number(row.cells[1]) for row in rows)
    return bool(rows) and before_ids and counts_rows([row.cells[0] for row in rows])


def is_header(row: Row) -> bool:
    """For a row that ends in a number: whether that is a sample's name, as it is beside ``gene_id``."""
    by_pandas = row.cells == list(map(str, range(len(row.cells))))
    return by_pandas or (not is_summary(row.cells[0]) and heads_ids(row.cells[0]))


def heads_ids(name: str) -> bool:
    return bool(_ID_HEADING.fullmatch(bare(name)))


def lacks_header(path: Path) -> bool:
    """Whether the first row of a table holds counts and not names."""
    rows = []
    with suppress(InputError):  # The table's reader names the fault, if it is one.
        rows = [row for row in first_rows(path)[0] if row.extent > 1 and row.cells[0][:1] != "#"]
    if not rows or not all(map(is_number, rows[0].cells[1 : rows[0].extent])) or is_header(rows[0]):
        return False
    # R's header has no cell over the ids.
    return len(rows) == 1 or len(rows[0].cells) == len(rows[1].cells)


def _is_like(row: Row, counted: Row, ids: int) -> bool:
    """Whether a row above the first with a count is a gene's too: by the pattern of its id, or by what it holds."""
    own, other = (re.sub(r"\d+", "0", _cell(each, ids)) for each in (row, counted))
    no_name = row.filled > 1 and (row.cells[row.extent - 1] in MISSING or any(map(str.isdigit, row.cells[1:])))
    return not is_header(row) and ((own == other and "0" in own) or no_name)


def _holds_counts(row: Row) -> bool:
    return row.filled > 1 and row.cells[0][:1] != "#" and is_number(row.cells[row.extent - 1])


def _cell(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def first_rows(path: Path) -> tuple[list[Row], str]:
    """With the separator. The other containers hold only tables, and give none."""
    container = container_of(path)
    if container == "excel":
        with closing(excel_rows(path, None, max_cells=MAX_CELLS)) as cells:
            return list(islice(cells, _HEAD_ROWS)), ""
    if container != "text":
        return [], ""
    with opened(path) as file:
        content = file.read(_HEAD_BYTES)
    if len(content) == _HEAD_BYTES:
        end = max(content.rfind(b"\n"), content.rfind(b"\r")) + 1
        content = content[: end + (content[end : end + 1] == b"\0" and end % 2)]  # UTF-16's line end has two bytes.
    text = "".join(islice(_without_comments(decode(content, path)), 2 * _HEAD_ROWS))
    separator = find_separator(text, path)
    return list(islice(split_rows(lines_of(text), separator, path), _HEAD_ROWS)), separator


def _without_comments(text: str) -> Iterator[str]:
    """featureCounts' first line quotes its command, which is no table's row."""
    return ("\n" if line.startswith("# ") else line for line in lines_of(text))
