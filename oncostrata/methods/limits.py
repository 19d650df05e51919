"""Limits that keep one wild value from deciding a fit or a score. Each is 2 x features: the lower, then the upper."""

import numpy as np

NO_LIMITS = np.array([[-np.inf], [np.inf]])
_TAIL = 0.025
_WILD = 6.0


def within(values: np.ndarray, limits: np.ndarray | None) -> np.ndarray:
    """For patients x features."""
    return values if limits is None else values.clip(limits[0], limits[1])


def around_mean(values: np.ndarray, deviations: float) -> np.ndarray:
    """A feature that is constant has no limits."""
    spreads = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), np.inf)
    return values.mean(axis=0) + deviations * np.array([-spreads, spreads])


def widened(limits: np.ndarray, fitted: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """From limits for values ``fitted`` within batches, to limits that leave room for the batches' own levels too."""
    narrow, wide = (np.ptp(wild_limits(values), axis=0) for values in (fitted, measured))
    known = np.isfinite(limits).all(axis=0) & np.isfinite(narrow) & np.isfinite(wide)
    room = np.zeros(len(known))
    room[known] = np.ptp(limits[:, known], axis=0) * (wide[known] / narrow[known] - 1).clip(0) / 2
    return limits + np.array([-room, room])


def wild_limits(values: np.ndarray) -> np.ndarray:
    """Six standard deviations, as estimated with the most extreme patients at either end drawn in."""
    tail, ordered = int(np.ceil(_TAIL * len(values))), np.sort(values, axis=0)
    return around_mean(values.clip(ordered[tail], ordered[-1 - tail]), _WILD)
