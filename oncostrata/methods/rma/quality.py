"""Each array's quality metrics (Brettschneider et al. 2008), measured against the reference and not its batch."""

import numpy as np
import pandas as pd

from oncostrata.methods.rma.density import quartiles
from oncostrata.methods.rma.quantile import Ranked
from oncostrata.methods.rma.reference import RmaReference


def intensity_quartiles(array: Ranked) -> np.ndarray:
    """Of the raw intensities, in log2; those under 1 count as 1."""
    return np.log2(np.maximum(quartiles(array.values, array.counts), 1))


def quality_table(
    intensity: np.ndarray, summaries: np.ndarray, errors: np.ndarray, reference: RmaReference
) -> pd.DataFrame:
    """A row per array, from ``intensity`` (arrays x quartiles), summaries and errors (probe sets x arrays)."""
    metrics = {
        "intensity": intensity.T,
        "rle": _row_quartiles(summaries.T - reference.median_summaries),
        "nuse": _row_quartiles(errors.T / reference.median_errors),
    }
    columns: dict[str, np.ndarray] = {}
    for name, (lower, middle, upper) in metrics.items():
        columns |= {f"{name}_median": middle, f"{name}_iqr": upper - lower}
    return pd.DataFrame(columns)


def _row_quartiles(rows: np.ndarray) -> np.ndarray:
    once = np.ones(rows.shape[1], int)
    return np.transpose([quartiles(np.sort(row), once) for row in rows])
