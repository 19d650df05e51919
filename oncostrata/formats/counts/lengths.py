"""The effective lengths that RSEM, Salmon and kallisto write beside their counts."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oncostrata._support.errors import refuse
from oncostrata.formats.counts.sample_file import SampleCounts
from oncostrata.formats.matrix.reader import find_decimal
from oncostrata.formats.matrix.sources import open_source
from oncostrata.formats.tables.numbers import Decimal
from oncostrata.formats.tables.rows import bare

_COLUMNS = {
    "RSEM": (("transcriptid", "geneid"), "effectivelength"),
    "Salmon": (("name",), "effectivelength"),
    "kallisto": (("targetid",), "efflength"),
}
"""By program, the columns that may hold the ids, and that of the lengths."""


def read_lengths(path: Path, sample: SampleCounts, decimal: Decimal | None) -> np.ndarray | None:
    """One for each of the sample's ids; None if its program writes none, or the column was deleted."""
    if sample.program not in _COLUMNS:
        return None
    id_names, length_name = _COLUMNS[sample.program]
    source = open_source(path, None, [])
    names = list(map(bare, source.names))
    if length_name not in names:
        return None
    id_column, column = next(names.index(name) for name in id_names if name in names), names.index(length_name)
    numbers = [at for at in range(len(names)) if at != id_column and "id" not in names[at]]
    ids, values = source.load(id_column, [column], decimal or find_decimal(source, numbers, path), None)
    lengths = values[pc.index_in(sample.ids, pa.array(ids, pa.string())).to_numpy(), 0]
    if (faulty := np.flatnonzero((sample.counts[0] > 0) & ~(np.isfinite(lengths) & (lengths >= 0)))).size:
        place = f"id {sample.ids[faulty[0]].as_py()!r}"
        raise refuse("The row has reads but no length", "Use the file as its program wrote it", file=path, place=place)
    # RSEM rounds the length of a transcript that is shorter than the fragments to zero; tximport takes 1 too.
    return np.fmax(lengths, 1.0)
