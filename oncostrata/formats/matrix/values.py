"""Whether a matrix's values and ids are what they are taken for."""

import math
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from oncostrata._support.errors import listed, refuse
from oncostrata.formats.counts.scales import are_counts, logged_depth

LARGEST_LOG2 = 100.0
"""No log2 value comes near this, and only a few z-scores pass it; intensities as scanned do at once."""

SUMMARY_NAME = re.compile(
    r"((?P<total>(grand[\s._])?totals?|sum|lib(rary)?[\s._]?size)|mean|average)([\s._][a-z\s._]*(reads?|counts?))?:?",
    re.IGNORECASE,
)
"""Such as ``Mean``, ``Total mapped reads:`` and edgeR's ``lib.size``."""

_AS_COUNTS = "Write `kind: counts` under `data`"
_WILD_SHARE = 0.02
_NINES = re.compile(r"-?9+\.9+")


def to_log2(
    values: np.ndarray, features: list[str], samples: list[str], *, scale: str, measures: str | None, path: Path
) -> list[str]:
    """Put features x samples on the log2 scale in place, or refuse them. Returns notes on what was changed."""
    notes = []
    infinite = np.isinf(values)
    if infinite.any():
        values[infinite] = np.nan
        notes.append(f"{infinite.sum():,} infinite values were taken as missing.")
    count = values.size - int(np.count_nonzero(np.isnan(values)))
    if not count:
        if values.size:
            raise refuse("The matrix holds no values for these samples", "Is it the right file?", file=path)
        return notes
    if scale in ("linear", "abundance") and are_counts(values, features, estimated=scale == "linear"):
        remedy = f"{_AS_COUNTS}, and remove `scale`; for TPM, FPKM or CPM write `scale: abundance`"
        raise refuse("The values are counts of reads, which depend on each sample's depth", remedy, file=path)
    if scale == "linear":
        return notes + _take_log2(values, count, path)
    if scale == "abundance":
        return notes + _take_log2_of_abundance(values, path)
    low, high = np.nanmin(values), np.nanmax(values)
    if measures != "copy_number" and (logarithm := logged_depth(values, features)):
        cause = f"The values are {logarithm}(count + 1), so they still depend on each sample's depth"
        raise refuse(cause, f"{_AS_COUNTS}, with no `scale`: that turns them back into counts", file=path)
    if max(-low, high) > LARGEST_LOG2 and _are_z_scores(values):
        wild = np.abs(values) > LARGEST_LOG2
        notes.append(
            f"The values were taken as z-scores, of which {wild.sum():,} lie beyond ±{LARGEST_LOG2:g}, in "
            f"{listed(features[row] for row in np.flatnonzero(wild.any(axis=1)))}."
        )
    elif max(-low, high) > LARGEST_LOG2:
        if are_counts(values, features):
            raise refuse("The values are not on a log scale: they are counts of reads", _AS_COUNTS, file=path)
        extreme = high if high > -low else low
        row, column = divmod(int(np.argmax(values == extreme)), len(samples))
        beyond = np.count_nonzero(values > LARGEST_LOG2) + np.count_nonzero(values < -LARGEST_LOG2)
        raise refuse(
            f"The values are not on a log scale: {beyond:,} of {count:,} lie beyond ±{LARGEST_LOG2:g}, "
            f"this one at {extreme:g}",
            "If they are intensities, write `scale: linear` under `data`; if TPM, FPKM or CPM, `scale: abundance`; "
            "if counts of reads, `kind: counts`; if they stand for missing values, write NA; "
            "if the column is annotation, set `annotation_columns`",
            file=path,
            place=f"feature {features[row]!r}, sample {samples[column]!r}",
        )
    if measures == "copy_number" and count >= 100 and low >= 0 and 0.5 < (median := np.nanmedian(values)) < 2.5:
        raise refuse(
            f"The values are not on a log scale: log2 ratios lie around 0, but none is negative and their median is "
            f"{median:.2f}",
            "If they are plain ratios, write `scale: linear` under `data`",
            file=path,
        )
    if scale == "log10":
        values *= math.log2(10)
        notes.append("The values were converted from log10 to log2.")
    return notes


def _are_z_scores(values: np.ndarray) -> bool:
    """Whether the values lie around zero but for a few wild ones, as cBioPortal's do where a silent gene is on.

    A column of positions would be wild throughout, and a code for missing is a whole number or all nines.
    """
    wild = np.abs(values) > LARGEST_LOG2
    codes = [value.is_integer() or bool(_NINES.fullmatch(str(value))) for value in values[wild][:1000].tolist()]
    if wild.sum(axis=0).max() > max(2, _WILD_SHARE * len(values)) or 2 * sum(codes) >= len(codes):
        return False
    return bool((values < 0).sum() > np.isfinite(values).sum() / 4 and np.nanmedian(np.abs(values)) < 2)


def _take_log2(values: np.ndarray, count: int, path: Path) -> list[str]:
    negative = np.count_nonzero(values < 0)
    if negative > count / 4 and np.nanmax(values) <= LARGEST_LOG2:
        cause = f"The cohort file says `scale: linear`, but {negative / count:.0%} of the values are negative"
        raise refuse(cause, "If they are logarithms already, remove that line", file=path)
    notes = ["log2 was taken of the values."]
    if np.nanmax(values) < 20 and np.nanmedian(values) > 3:
        notes.append("No value reached 20 before that: check that they were not logarithms already.")
    without_logarithm = values <= 0
    if without_logarithm.any():
        values[without_logarithm] = np.nan
        notes.append(f"{without_logarithm.sum():,} values of zero or less have no logarithm and were taken as missing.")
    np.log2(values, out=values)
    return notes


def _take_log2_of_abundance(values: np.ndarray, path: Path) -> list[str]:
    if negative := np.count_nonzero(values < 0):
        cause = f"The cohort file says `scale: abundance`, but {negative:,} values are negative"
        raise refuse(cause, "If they are logarithms already, remove that line", file=path)
    notes = ["The values were taken as log2(x + 1)."]
    if np.nanmax(values) < 25:
        notes.append("No value reached 25 before that: check that they were not logarithms already.")
    np.log2(values + 1, out=values)
    return notes


def summary_rows(name_at: Callable[[int], str], values: np.ndarray) -> dict[int, bool]:
    """The rows at either end that are named like a summary, each with whether it is one."""
    start, stop = 0, len(values)
    while stop - start > 1 and SUMMARY_NAME.fullmatch(name_at(stop - 1)):
        stop -= 1
    while stop - start > 1 and SUMMARY_NAME.fullmatch(name_at(start)):
        start += 1
    ends = (*range(start), *range(stop, len(values)))
    return {row: _summarizes(name_at(row), values[row], values[start:stop]) for row in ends}


def _summarizes(name: str, row: np.ndarray, others: np.ndarray) -> bool:
    """Whether a row is the others' sum or mean as rounded, or a total above them all."""
    present = np.isfinite(others)
    known = np.isfinite(row) & present.any(axis=0)
    sums = np.sum(others, axis=0, where=present)[known]
    highest = np.max(others, axis=0, where=present, initial=-np.inf)[known]
    row, means = row[known], sums / present.sum(axis=0)[known]
    rounding = 0.5 if np.array_equal(row, row.round()) else 0.05
    if any(np.allclose(row, summary, rtol=0.005, atol=rounding) for summary in (sums, means)):
        return True
    named = SUMMARY_NAME.fullmatch(name)
    return bool(named and named["total"] and (row > highest).all())
