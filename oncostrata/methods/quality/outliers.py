"""Limits for each quality metric, learned from a cohort, and the arrays that fall outside them.

A limit lies six robust standard deviations from the cohort's median, but never nearer than a difference of practical
size: in a very uniform cohort a harmless difference is many standard deviations.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

_DEVIATIONS = 6.0
_NORMAL_QUARTILE = 0.6745
_FEWEST_ARRAYS = 4
_FEWEST_FOR_QUARTILES = 12


@dataclass(frozen=True)
class QualityMetric:
    title: str
    high: str
    """What a value above the upper limit means."""
    low: str | None = None
    """The same for the lower limit; None if low values are good."""
    floor: float = 0.0
    """A limit is at least this far from the median..."""
    relative_floor: float = 0.0
    """...and at least this share of the median."""
    ceiling: float = np.nan
    """Too high in any cohort."""
    in_sample: bool = False
    """Measured against a reference that the training arrays helped to fit, which flatters them."""


QUALITY_METRICS = {
    "distance": QualityMetric(
        "Distance from the median sample", "far from the other {unit}s", floor=0.1, relative_floor=0.35, in_sample=True
    ),
    "intensity_median": QualityMetric("Median raw intensity", "unusually bright", "unusually dim", floor=1.0),
    "intensity_iqr": QualityMetric(
        "IQR of raw intensity", "unusually wide range of intensities", "unusually narrow range of intensities", 0.5
    ),
    "rle_median": QualityMetric("RLE median", "expression shifted up", "expression shifted down", floor=0.15),
    "rle_iqr": QualityMetric("RLE IQR", "noisy expression values", floor=0.15, relative_floor=0.5, in_sample=True),
    "nuse_median": QualityMetric("NUSE median", "probes fit the model poorly", floor=0.1),
    "nuse_iqr": QualityMetric(
        "NUSE IQR", "probes fit the model unevenly", floor=0.05, relative_floor=0.5, in_sample=True
    ),
    "flagged_share": QualityMetric("Share of spots flagged", "many flagged spots", floor=0.1, ceiling=0.5),
    "spread": QualityMetric("Spread of log ratios", "noisy log ratios", floor=0.05, relative_floor=0.5),
    "missing_share": QualityMetric("Share of values missing", "many missing values", floor=0.1, ceiling=0.5),
    "log10_depth": QualityMetric("Counted reads (log10)", "unusually many reads", "unusually few reads", floor=0.6),
    "genes_detected": QualityMetric(
        "Genes detected", "unusually many genes detected", "unusually few genes detected", relative_floor=0.2
    ),
}


def fit_limits(metrics: pd.DataFrame) -> pd.DataFrame:
    """``figure``, ``lower`` and ``upper`` for each of `QUALITY_METRICS` that is a column; NaN where there is no limit.

    Fewer than four arrays cannot say what is usual, so they get only the limits that hold in any cohort.
    """
    rows = [
        (name, *_limits(_values(metrics, name), metric)) for name, metric in QUALITY_METRICS.items() if name in metrics
    ]
    return pd.DataFrame(rows, columns=["figure", "lower", "upper"]).astype({"lower": float, "upper": float})


def flag_arrays(metrics: pd.DataFrame, limits: pd.DataFrame, *, unit: str = "array") -> pd.DataFrame:
    """``sample``, ``figure``, ``value``, ``limit`` and ``reason`` for each value beyond a limit, array by array."""
    found = []
    for name, lower, upper in zip(limits["figure"], limits["lower"], limits["upper"], strict=True):
        if name not in metrics:
            continue
        values, metric = _values(metrics, name), QUALITY_METRICS[name]
        for beyond, limit, meaning, side in (
            (values < lower, lower, metric.low, "below"),
            (values > upper, upper, metric.high, "above"),
        ):
            for row in np.flatnonzero(beyond):
                reason = f"{str(meaning).format(unit=unit)} ({name} {_shown(values[row])}, {side} {_shown(limit)})"
                found.append((row, metrics["sample"].iloc[row], name, values[row], limit, reason))
    found.sort(key=lambda flag: flag[0])
    flags = pd.DataFrame([flag[1:] for flag in found], columns=["sample", "figure", "value", "limit", "reason"])
    return flags.astype({"value": float, "limit": float})


def _shown(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= value < np.inf else f"{value:.3g}"


def _values(metrics: pd.DataFrame, name: str) -> np.ndarray:
    return metrics[name].to_numpy(dtype=np.float64, na_value=np.nan)


def _limits(values: np.ndarray, metric: QualityMetric) -> tuple[float, float]:
    values = values[np.isfinite(values)]
    if len(values) < _FEWEST_ARRAYS:
        return np.nan, metric.ceiling
    first, median, third = np.quantile(values, [0.25, 0.5, 0.75])
    deviation = np.median(np.abs(values - median))
    if len(values) >= _FEWEST_FOR_QUARTILES:
        # These metrics are skewed, and the long side is the one that raises alarms.
        deviation = max(deviation, third - median, median - first)
    reach = max(_DEVIATIONS * deviation / _NORMAL_QUARTILE, metric.floor, metric.relative_floor * median)
    if metric.in_sample:
        # With normal noise a new array lies about 1 + 1.5 / (n - 1) times as far from the median of n as they do.
        reach += (median + reach) * 1.5 / (len(values) - 1)
    return median - reach if metric.low else np.nan, np.fmin(median + reach, metric.ceiling)
