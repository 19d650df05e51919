"""Tells counts, abundances and logarithms apart, so that a table under the wrong kind is refused with the right one."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from oncostrata._support.errors import refuse
from oncostrata.formats.counts.logged import as_counts, logarithm_of_counts
from oncostrata.formats.counts.names import is_summary

_LARGEST_LOG_COUNT = 30.0
"""No gene has 2 ** 30 reads."""
_MOST_VALUES = 2_000_000
_FEWEST_FOR_DEPTHS, _MOST_SAMPLES = 10, 100
_UNEVEN_DEPTHS = 0.25
"""A standard deviation of the samples' log2 levels. Bild's scaled and rounded intensities have 0.12."""
_SEQUENCED_ID = re.compile(r"ENS[A-Z]*[GT]\d{6,}(\.\d+)?")
_PER_MILLION = "Write `kind: matrix` and `scale: abundance` under `data`, or give the raw counts"


def require_counts(values: np.ndarray, path: Path) -> list[str]:
    """Refuse genes x samples that are logarithms or per million. Returns notes."""
    some = _some(values)
    fractions = 1 - _whole_share(some)
    if (values < 0).any() or (fractions > 0.5 and some[np.isfinite(some)].max() < _LARGEST_LOG_COUNT):
        sign = "some are negative" if (values < 0).any() else f"most are fractions, below {_LARGEST_LOG_COUNT:g}"
        remedy = (
            "If they are logarithms, write `kind: matrix` under `data`; for TPM, FPKM or CPM add `scale: abundance`"
        )
        raise refuse(f"The values are not counts: {sign}", remedy, file=path)
    if fractions > 0.5 and _per_million(values):
        raise refuse(
            "The values are not counts: each sample sums to a million, as TPM and CPM do", _PER_MILLION, file=path
        )
    if fractions > 0.9:
        return [
            f"{fractions:.0%} of the values above zero are fractions, and were taken as estimated counts. "
            "TPM, FPKM and CPM need `kind: matrix` with `scale: abundance`."
        ]
    return []


def require_ungrouped(values: np.ndarray, path: Path) -> None:
    """Refuse counts in which ``1.234`` is likely to mean 1234: none reaches 1,000, and no fraction is below 1."""
    if not values.max() < 1000:
        return
    fractions = values[values != np.rint(values)]
    in_thousandths, in_hundredths = (np.allclose(fractions, fractions.round(places), 0, 1e-9) for places in (3, 2))
    if in_thousandths and not in_hundredths and fractions.min() > 1:
        example = f"{fractions[0]:.3f}"
        remedy = 'Say which mark is the decimal one under `data`, with decimal: "," or decimal: "."'
        raise refuse(f"{example!r} is ambiguous: it may be {example.replace('.', '')} reads", remedy, file=path)


def are_counts(values: np.ndarray, features: Sequence[str], *, estimated: bool = True) -> bool:
    """Whether features x samples are certainly counts of reads; without ``estimated``, only if all are whole.

    Rounded intensities are whole numbers too. But their zeros, which cover half a unit, are rarer than their ones,
    unless negative values were set to zero; and then ones are no more common than the next few numbers.
    """
    some = _some(values)
    if not may_be_counts(some, estimated=estimated) or not (some > 100).any():
        return False
    if any(map(is_summary, [*features[:5], *features[-5:]])):
        return True
    if _per_million(values) or _are_probes(features):
        return False
    zeros, ones, *_ = frequencies = np.bincount(np.rint(some[some < 9.5]).astype(int), minlength=10)
    if (some == 0).any() and 2 * sum(map(bool, map(_SEQUENCED_ID.fullmatch, features))) > len(features):
        return True
    usual = frequencies[5:].mean()
    return bool((some == 0).any() and zeros > ones > 1.2 * usual + 2 * np.sqrt(usual))


def may_be_counts(values: np.ndarray, *, estimated: bool = True) -> bool:
    """Even estimated counts are often whole, since most reads belong to one gene alone. Logged ones count too."""
    if logarithm_of_counts(values):
        return True
    return _whole_share(values) >= (0.3 if estimated else 1) and not (values < 0).any()


def logged_depth(logs: np.ndarray, features: Sequence[str]) -> str | None:
    """The logarithm's name, if features x samples are logged counts and not rounded intensities or abundances."""
    logarithm = logarithm_of_counts(logs)
    if not logarithm or _are_probes(features):
        return None
    counts = as_counts(logs[:, :_MOST_SAMPLES], logarithm)
    if are_counts(counts, features):
        return logarithm
    # Counts without their low genes give themselves away only by their depths, which normalising would have evened.
    complete = np.log2(counts[np.isfinite(counts).all(axis=1)] + 1)
    if counts.shape[1] < _FEWEST_FOR_DEPTHS or not len(complete) or _per_million(counts):
        return None
    depths = np.median(complete - complete.mean(axis=1, keepdims=True), axis=0)
    return logarithm if depths.std() > _UNEVEN_DEPTHS else None


def linear_doubts(logs: np.ndarray) -> list[str]:
    """For a matrix given as ``scale: linear``, after its logarithm was taken: what else it may have been."""
    some = _some(logs)
    linear = np.exp2(some[np.isfinite(some)])
    if np.allclose(linear, np.rint(linear), rtol=1e-12, atol=0):
        return ["Every value is a whole number. If they are counts of reads, write `kind: counts` under `data`."]
    if np.isnan(some).mean() > 0.01:
        return ["If the values are TPM, FPKM or CPM, write `scale: abundance`, which keeps a zero as a measurement."]
    return []


def _are_probes(features: Sequence[str]) -> bool:
    return 2 * sum(name.endswith("_at") or name.startswith(("ILMN_", "A_")) for name in features) > len(features)


def _some(values: np.ndarray) -> np.ndarray:
    """Every gene of some of the samples."""
    return values[:, :: max(1, values.size // _MOST_VALUES)].ravel()


def _whole_share(values: np.ndarray) -> float:
    positive = values[(values > 0) & np.isfinite(values)]
    return float(np.mean(positive == np.rint(positive))) if positive.size else 1.0


def _per_million(values: np.ndarray) -> bool:
    return bool(np.allclose(np.nansum(values, axis=0), 1e6, rtol=0.002))
