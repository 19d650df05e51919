"""Simulated RNA-seq counts, and the files that STAR would write of them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from oncostrata.formats.counts.quantifiers import STRANDS

_SHARE_FORWARD = dict(zip(STRANDS, (0.5, 0.98, 0.02), strict=True))


def simulate_counts(matrix: pd.DataFrame, *, seed: int) -> pd.DataFrame:
    """Poisson counts around log2 features x samples, with depths that differ about twofold."""
    rng = np.random.default_rng(seed)
    means = np.exp2(matrix.to_numpy()) * rng.lognormal(0, 0.3, matrix.shape[1])
    return pd.DataFrame(rng.poisson(means), index=matrix.index, columns=matrix.columns)


def write_star_file(path: Path, counts: pd.Series, *, strand: str = "unstranded") -> None:
    """A ReadsPerGene.out.tab whose column for ``strand`` holds ``counts``."""
    own, share = counts.to_numpy(), _SHARE_FORWARD[strand]
    total = own if strand == "unstranded" else own + (own * min(share, 1 - share)).astype(int)
    forward = {"unstranded": own // 2, "forward": own, "reverse": total - own}[strand]
    table = pa.table([pa.array(counts.index), total, forward, total - forward], names=["gene", *STRANDS])
    lost = int(own.sum()) // 20
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        for name, step in (("unmapped", 0), ("multimapping", 0), ("noFeature", 7), ("ambiguous", 3)):
            file.write(f"N_{name}\t{lost}\t{lost + step}\t{lost + 2 * step}\n".encode())
        options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
        pyarrow.csv.write_csv(table, file, options)
