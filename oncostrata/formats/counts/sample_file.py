"""One sample's counts, from the file that its quantifier wrote."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from oncostrata._support.errors import Problems, listed, refuse
from oncostrata.formats.counts.features import refuse_biotypes
from oncostrata.formats.counts.names import PLAIN, is_summary
from oncostrata.formats.counts.quantifiers import (
    MAX_CELLS,
    MAX_SAMPLE_BYTES,
    MAX_SAMPLE_LINES,
    Quantification,
    recognise,
)
from oncostrata.formats.counts.scales import require_counts, require_ungrouped
from oncostrata.formats.matrix.values import summary_rows
from oncostrata.formats.tables.containers import excel_rows
from oncostrata.formats.tables.files import decode, text_bytes
from oncostrata.formats.tables.numbers import MOST_LISTED, Decimal, infer_decimal, not_a_number, parse_number
from oncostrata.formats.tables.rows import Row, lines_of, split_rows
from oncostrata.formats.tables.sheet import uneven_row

_LINE_END = re.compile(rb"\r\n|\r|\n")
_SUMMARY_START = r"(?i)^(N_|X?__|no_f|ambig|too_|not_|align)"


@dataclass(frozen=True)
class SampleCounts:
    program: str
    ids: pa.Array
    """Of genes or transcripts, without the summary rows. They stay in Arrow, where a thousand files compare quickly."""
    counts: np.ndarray
    """1 x ids or, from STAR, 3 x ids: unstranded, forward and reverse."""
    transcripts: bool


def require_quantification(path: Path) -> Quantification:
    if found := recognise(path):
        return found
    raise refuse(
        "The file is not one sample's counts from STAR, HTSeq, featureCounts, RSEM, Salmon or kallisto",
        "If it is a table of several samples, name it under `file`, not `files`; otherwise narrow `files`",
        file=path,
    )


def read_sample(path: Path, decimal: Decimal | None = None) -> SampleCounts:
    found = require_quantification(path)
    content = (
        text_bytes(path, limit=MAX_SAMPLE_BYTES, lines=MAX_SAMPLE_LINES, cells=MAX_CELLS) if found.separator else b""
    )
    if not content.isascii() or b"\0" in content[:4]:
        content = decode(content, path).encode()
    start = 0
    for line_end in islice(_LINE_END.finditer(content), found.first_line - 1):
        start = line_end.end()
    body = content[start:]
    regular = _read_regular(body, found) if found.separator and decimal != "," else None
    ids, counts = regular or _read_rows(body.decode(), found, decimal, path)

    candidates = np.flatnonzero(pc.match_substring_regex(ids, _SUMMARY_START).to_numpy(zero_copy_only=False))
    genes = np.ones(len(ids), dtype=bool)
    genes[[row for row in candidates if is_summary(ids[row].as_py())]] = False
    for row, sums_up in summary_rows(lambda at: ids[at].as_py(), counts.T).items():
        genes[row] = not sums_up
    if not genes.any():
        raise refuse("The file counts no gene", "Copy it again, or run the quantifier with an annotation", file=path)
    ids, counts = ids.filter(pa.array(genes)), counts.compress(genes, axis=1)
    refuse_biotypes(ids[:1000].to_pylist(), path)
    if "STAR" in found.program and (fractions := np.flatnonzero((counts != np.rint(counts)).any(axis=0))).size:
        remedy = (
            'If the point groups thousands, write decimal: "," under `data`; otherwise use the file as STAR wrote it'
        )
        place = f"gene {ids[fractions[0]].as_py()!r}"
        raise refuse("STAR counts whole reads, and this is a fraction", remedy, file=path, place=place)
    if found.program in (PLAIN, "featureCounts"):
        require_counts(counts.T, path)
        if not decimal:
            require_ungrouped(counts, path)
    return SampleCounts(found.program, ids, counts, found.transcripts)


def require_distinct(ids: list[str], path: Path) -> None:
    if len(set(ids)) < len(ids):
        repeated = [name for name, count in Counter(ids).items() if count > 1]
        remedy = "A quantifier writes each once: were files joined, or exons counted in place of genes?"
        raise refuse(f"Ids are repeated: {listed(repeated)}", remedy, file=path)


def _read_regular(body: bytes, found: Quantification) -> tuple[pa.Array, np.ndarray] | None:
    """The file, if it is as its program wrote it. Otherwise it is read row by row, which names faults."""
    if b'"' in body:
        return None
    types = {str(found.ids): pa.string()} | {str(column): pa.float64() for column in found.counts}
    # Arrow may let go of its input after the read. If that is Python's memory, and Python is exiting, it aborts.
    buffer = pa.allocate_buffer(len(body))
    pa.FixedSizeBufferWriter(buffer).write(body)
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(buffer),
            pyarrow.csv.ReadOptions(use_threads=False, column_names=list(map(str, range(found.width)))),
            pyarrow.csv.ParseOptions(delimiter=found.separator),
            pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=[]),
        )
    except pa.ArrowInvalid:
        return None
    ids = pc.utf8_trim_whitespace(table.column(0).combine_chunks())
    counts = np.stack([column.to_numpy() for column in table.columns[1:]])
    sound = len(ids) and pc.min(pc.binary_length(ids)).as_py() and counts.min() >= 0 and counts.max() < np.inf
    return (ids, counts) if sound else None


def _read_rows(body: str, found: Quantification, decimal: Decimal | None, path: Path) -> tuple[pa.Array, np.ndarray]:
    if found.separator:
        rows = list(split_rows(lines_of(body), found.separator, path, first_line=found.first_line))
    else:
        rows = [
            Row(row.line, row.cells + [""] * (found.width - len(row.cells)))
            for row in excel_rows(path, None, max_cells=MAX_CELLS)
            if row.line >= found.first_line
        ]
    rows = [row for row in rows if not row.cells[0].startswith("#")]
    # HTSeq's and GDC's summary rows may lack the cells that describe a gene.
    rows = [row for row in rows if not any(map(is_summary, row.cells[found.ids :][:1]))]
    least = max(found.ids, *found.counts) + 1
    uneven = [row for row in rows if len(row.cells) < least or any(row.cells[found.width :])]
    Problems(uneven_row(row, found.width, path) for row in uneven[:MOST_LISTED]).raise_if_any()
    if unnamed := [row.line for row in rows if not row.cells[found.ids]]:
        raise refuse("The row has no id", "Give it one, or delete it", file=path, place=f"line {unnamed[0]}")
    lines = [row.line for row in rows for _ in found.counts]
    texts = pd.Series([row.cells[column] for row in rows for column in found.counts], index=lines, dtype=object)
    mark = decimal or infer_decimal(texts, file=path)
    numbers = {text: parse_number(text, mark) for text in texts.unique()}
    if faulty := {text for text, number in numbers.items() if number is None or number < 0}:
        line, text = next((line, text) for line, text in texts.items() if text in faulty)
        remedy = "A count is never missing or negative: use the file as its quantifier wrote it"
        if numbers[text] is None:
            Problems([not_a_number(text, mark, path, line, "counts", remedy)]).raise_if_any()
        remedy += ". Logarithms belong in a table of `kind: matrix`"
        raise refuse(f"{text!r} is no count", remedy, file=path, place=f"line {line}")
    counts = texts.map(numbers).to_numpy(dtype=float).reshape(len(rows), len(found.counts)).T
    return pa.array([row.cells[found.ids] for row in rows], pa.string()), counts
