"""Patients who are in the sheet twice, under different ids."""

import numpy as np
import pandas as pd
from scipy.special import gammainc

from oncostrata.methods.quality.duplicates import standardised_arrays
from oncostrata.methods.quality.neighbours import nearest

_LARGEST_GROUP = 10
_FEWEST_PATIENTS = 10
_CHANCE = 1e-5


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
    arrays = standardised_arrays(matrix)
    partners = nearest(arrays, arrays, 2)[0]
    closest = np.where(partners[:, 0] == np.arange(len(kinds)), partners[:, 1], partners[:, 0])
    # Halved, because two samples that are each other's nearest would count twice.
    hits, expected = np.sum((alike > 0) & (kinds[closest] == kinds)) / 2, alike.sum() / (len(kinds) - 1)
    if not hits or gammainc(hits, expected) > _CHANCE or expected > hits / 4:
        return pairs
    first = pd.Series(matrix.columns).groupby(kinds).transform("first")
    pairs = pd.DataFrame({"sample": first, "other_sample": matrix.columns})
    return pairs[(alike > 0) & (pairs["sample"] != pairs["other_sample"])].reset_index(drop=True)
