"""Print-tip loess normalisation of one two-colour array (Yang et al. 2002), with Cleveland's (1979) robust lowess.

Nothing is fitted across arrays, so a later array is normalised exactly as a training array was.
"""

import numpy as np
import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata.methods.loess_kernels import local_lines

_SIGN_OF_DYE = {"cy5": 1.0, "cy3": -1.0}
_SMALLEST_WINDOW = 4
"""The farthest point of a window has no weight, so with fewer points the line passes through the spot itself."""
_STEP = 0.01
"""Lines are fitted this share of the range of x apart, and the curve is interpolated between them, as in R."""
_MAD_TO_SD = 1.4826


def normalize_array(
    spots: pd.DataFrame, *, test_dye: str = "Cy5", span: float = 0.3, iterations: int = 4
) -> pd.DataFrame:
    """Per spot: `a` (mean log2 intensity), `m_raw` (log2 test / reference) and `m` (the same, less its block's curve).

    ``spots`` has `block`, `red`, `green` and `flagged`. A flagged spot, or one with a channel that is not positive,
    is NaN throughout. ``iterations`` counts all the fits, the first included, as limma does.
    """
    if test_dye.casefold() not in _SIGN_OF_DYE:
        raise refuse(f"The test dye is {test_dye!r}", "Use Cy5 or Cy3")
    if not 0 < span <= 1 or iterations < 1:
        raise refuse("Loess needs a span above 0 and at most 1, and at least 1 iteration", "Correct the setting")
    channels = spots[["red", "green"]].to_numpy(np.float64)
    usable = ~spots["flagged"].to_numpy(bool) & (np.isfinite(channels) & (channels > 0)).all(axis=1)
    red, green = np.log2(channels[usable]).T
    a, m_raw = (red + green) / 2, _SIGN_OF_DYE[test_dye.casefold()] * (red - green)

    curve = np.full(len(a), np.nan)
    for members in pd.Series(a).groupby(spots["block"].to_numpy()[usable]).indices.values():
        if _window(len(members), span) >= _SMALLEST_WINDOW:
            curve[members] = lowess(a[members], m_raw[members], span=span, iterations=iterations)
    # A block too thin for a curve of its own would have all its ratios set to zero: it borrows the whole array's.
    if (thin := np.isnan(curve)).any():
        enough = _window(len(a), span) >= _SMALLEST_WINDOW
        curve[thin] = lowess(a, m_raw, span=span, iterations=iterations)[thin] if enough else np.median(m_raw)

    result = np.full((len(spots), 3), np.nan)
    result[usable] = np.column_stack([a, m_raw, m_raw - curve])
    return pd.DataFrame(result, index=spots.index, columns=["a", "m_raw", "m"])


def array_quality(spots: pd.DataFrame, normalized: pd.DataFrame) -> dict[str, float]:
    """`flagged_share`: spots lost to a flag or a dark channel. `spread`: the robust standard deviation of `m`."""
    m = normalized["m"].dropna().to_numpy()
    spread = _MAD_TO_SD * np.median(np.abs(m - np.median(m))) if m.size else np.nan
    return {"flagged_share": 1 - m.size / len(spots), "spread": float(spread)}


def lowess(x: np.ndarray, y: np.ndarray, *, span: float, iterations: int) -> np.ndarray:
    """The smooth at each of at least two finite points, in their own order. Agrees with R's `lowess`."""
    order = np.argsort(x, kind="stable")
    x, y = np.asarray(x[order], dtype=np.float64), np.asarray(y[order], dtype=np.float64)
    window = max(2, _window(len(x), span))
    anchors = _anchors(x)
    robustness = np.ones(len(x))
    for _ in range(iterations):
        fitted = np.interp(x, x[anchors], local_lines(x, y, robustness, anchors, window))
        misfit = np.abs(y - fitted)
        cutoff = 6 * np.median(misfit)
        if cutoff <= 1e-7 * misfit.mean():
            break
        robustness = _taper(misfit / cutoff)
    smooth = np.empty(len(x))
    smooth[order] = fitted
    return smooth


def _window(points: int, span: float) -> int:
    return int(span * points + 1e-7)


def _anchors(x: np.ndarray) -> np.ndarray:
    """Where in sorted ``x`` a line is fitted: the farthest point within a step of the last, or else the next one."""
    step = _STEP * (x[-1] - x[0])
    anchors = [0]
    while (last := x[anchors[-1]]) < x[-1]:
        after_ties, after_step = np.searchsorted(x, [last, last + step], side="right")
        anchors.append(max(after_ties, after_step - 1))
    return np.array(anchors, dtype=np.int64)


def _taper(scaled: np.ndarray) -> np.ndarray:
    """Tukey's biweight, with Cleveland's flat ends."""
    return np.select([scaled <= 0.001, scaled <= 0.999], [1.0, (1 - scaled**2) ** 2], 0.0)
