"""Several tests at one level."""

import numpy as np


def holm(p: np.ndarray) -> np.ndarray:
    """P-values that hold the chance of any false finding among them at the level with which they are compared."""
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return adjusted
