"""Patients who are in the sheet twice, under different ids."""

import numpy as np
import pandas as pd
from scipy.special import gammainc

from oncostrata.methods.quality.duplicates import standardised_arrays
from oncostrata.methods.quality.neighbours import BLOCK_ARRAYS

_LARGEST_GROUP = 10
_FEWEST_PATIENTS = 10
_CHANCE = 1e-5
_ROUNDING = 1e-9


def repeated_patients(matrix: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """``sample`` and ``other_sample`` for the patients who were entered twice, however noisy the copies are.

    ``rows`` has the follow-up and other clinical values of the matrix's samples, in order. Two patients can have the
    same row, but those who do are rarely also each other's nearest arrays; it counts only if far too many are.
    """
    kinds = rows.groupby(list(rows), dropna=False, observed=True, sort=False).ngroup().to_numpy()
    alike = np.bincount(kinds)[kinds] - 1
    # A large group, such as all who were censored at the study's end, can be alike in its features for a true reason.
    alike[alike >= _LARGEST_GROUP] = 0
    pairs = pd.DataFrame(columns=["sample", "other_sample"])
    if not alike.any() or len(kinds) < _FEWEST_PATIENTS:
        return pairs
    # Halved, because two samples that are each other's nearest would count twice.
    hits = _nearest_is_alike(standardised_arrays(matrix), kinds, np.flatnonzero(alike)) / 2
    expected = alike.sum() / (len(kinds) - 1)
    if not hits or gammainc(hits, expected) > _CHANCE or expected > hits / 4:
        return pairs
    first = pd.Series(matrix.columns).groupby(kinds).transform("first")
    pairs = pd.DataFrame({"sample": first, "other_sample": matrix.columns})
    return pairs[(alike > 0) & (pairs["sample"] != pairs["other_sample"])].reset_index(drop=True)


def _nearest_is_alike(arrays: np.ndarray, kinds: np.ndarray, rows: np.ndarray) -> int:
    """For how many of the ``rows`` the nearest array is of their own kind.

    Nearly all meet a nearer stranger among the first few hundred, so few are compared with everyone.
    """
    rows = rows[np.argsort(kinds[rows], kind="stable")]
    to_own = np.full(len(rows), np.inf)
    for shift in range(1, _LARGEST_GROUP):
        same = np.flatnonzero(kinds[rows[shift:]] == kinds[rows[:-shift]])
        squared = ((arrays[rows[same]] - arrays[rows[same + shift]]) ** 2).sum(axis=1)
        for ends in (same, same + shift):
            to_own[ends] = np.minimum(to_own[ends], squared)
    lengths = np.einsum("ij,ij->i", arrays, arrays)
    for start in range(0, len(arrays), BLOCK_ARRAYS):
        some = slice(start, start + BLOCK_ARRAYS)
        between = lengths[rows, None] + lengths[some] - 2 * (arrays[rows] @ arrays[some].T)
        between[kinds[rows, None] == kinds[some]] = np.inf
        still = between.min(axis=1) > to_own + _ROUNDING
        rows, to_own = rows[still], to_own[still]
    return len(rows)
