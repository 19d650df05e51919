"""Copies among patients' rows. Some rows are identical by chance, so copies show only as an excess."""

import numpy as np
import pandas as pd
from scipy.special import bdtrc, gammainc

_CHANCE = 1e-5
_TIMES_CHANCE = 4
_FINE = 0.1
"""A column is fine if no more than this share of all pairs of patients agree in it."""
_RESTATES = 0.7


def copied_rows(table: pd.DataFrame) -> list[tuple[int, int]]:
    """The positions of each row and its later copy; none if different patients could well give as many equal rows."""
    kinds, sizes = _kinds(_codes(table))
    groups = [np.flatnonzero(kinds == kind).tolist() for kind in np.flatnonzero(sizes > 1)]
    if groups and _agree_in_fine_columns(_codes(_without_gaps(table))):
        return sorted((rows[0], copy) for rows in groups for copy in rows[1:])
    # By chance, a row that occurs at all is likelier to occur an odd number of times, however the columns depend on
    # each other. So if most rows occur an even number of times, patients were entered twice.
    if _over_half(sizes % 2 == 0):
        # Such rows may be so coarse that several patients have each, so only every second one is a copy.
        return sorted(pair for rows in groups for pair in zip(rows, rows[(len(rows) + 1) // 2 :], strict=False))
    return []


def shared_rows(ours: pd.DataFrame, theirs: pd.DataFrame) -> np.ndarray:
    """Whether each of our rows is one of theirs, with the same columns; all False if chance could well explain it."""
    both = _without_gaps(pd.concat([ours, theirs], ignore_index=True))
    found, is_ours = np.zeros(len(ours), dtype=bool), both.index < len(ours)
    if both.empty:
        return found
    codes = _codes(both)
    kinds, sizes = _kinds(codes)
    among_ours = np.bincount(kinds[is_ours], minlength=len(sizes))
    # Rows that repeat within one table are no evidence across the two.
    distinct = np.vstack([np.unique(codes[side], axis=0) for side in (is_ours, ~is_ours)])
    # By chance, a row that occurs twice is no likelier to occur once in each table than twice in one of them, whatever
    # the two populations. So if most such rows occur once in each, the tables share patients.
    if _over_half(among_ours[sizes == 2] == 1) or _agree_in_fine_columns(codes, len(distinct) - len(sizes)):
        found[both.index[is_ours]] = (sizes > among_ours)[kinds[is_ours]]
    return found


def _without_gaps(table: pd.DataFrame) -> pd.DataFrame:
    """Patients who lack one value often lack others, and would seem to agree in them."""
    return table.loc[:, table.notna().mean() > 0.5].dropna()


def _codes(table: pd.DataFrame) -> np.ndarray:
    """Patients x columns: each value's place among its column's."""
    return np.array([pd.factorize(column, sort=True)[0] for _, column in table.items()]).T


def _kinds(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of the different rows each is, and how often each of those occurs."""
    return np.unique(codes, axis=0, return_inverse=True, return_counts=True)[1:]


def _over_half(signs: np.ndarray) -> bool:
    return bool(signs.any() and bdtrc(signs.sum() - 1, len(signs), 0.5) < _CHANCE)


def _agree_in_fine_columns(codes: np.ndarray, repeats: int | None = None) -> bool:
    """Different patients who agree in all else seldom agree in a fine column too, whereas copies always do."""
    if len(codes) < 2:
        return False
    repeats = len(codes) - len(_kinds(codes)[1]) if repeats is None else repeats
    pairs = len(codes) * (len(codes) - 1) // 2
    chances = np.array([_agreeing_pairs(column[:, None]) for column in codes.T]) / pairs
    fine, coarse = _unrelated(codes, np.flatnonzero(chances <= _FINE)), np.flatnonzero(chances > _FINE)
    if len(fine) < 2 or not repeats:
        return False
    expected = [chances[one] * _agreeing_pairs(codes[:, [*fine[fine != one], *coarse]]) for one in fine]
    # The other columns may go far to determine one of them, so the excess must be large in every one.
    large = repeats > _TIMES_CHANCE * max(expected)
    return bool(large and gammainc(repeats, min(expected)) * len(fine) < _CHANCE)


def _unrelated(codes: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """``columns``, less each that nearly restates one before it, as a logarithm does: that adds no evidence."""
    correlations = pd.DataFrame(codes[:, columns]).corr("spearman").abs().to_numpy()
    return columns[~(np.tril(correlations, k=-1) > _RESTATES).any(axis=1)]


def _agreeing_pairs(codes: np.ndarray) -> int:
    sizes = _kinds(codes)[1]
    return int(np.sum(sizes * (sizes - 1) // 2))
