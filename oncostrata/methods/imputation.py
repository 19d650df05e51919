"""From rows with gaps, replicates and placeholders to one complete row per feature.

Rows missing too often in training are dropped, the remaining gaps are filled from the nearest rows (Troyanskaya et
al. 2001), and the rows of one id are averaged. Nearness is measured on training samples alone, so a later sample's
result depends on no other sample of its batch.

Finding every row's neighbours is quadratic in the rows, and most matrices have no gap at all. The fit therefore
searches only for rows that have a gap in training, and freezes the profiles that decide the search for all the others.
"""

from collections.abc import Collection, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata._support.parallel import stream

PLACEHOLDERS = frozenset(
    {"", "-", "--", "---", "na", "n/a", "null", "none", "empty", "blank", "unknown", "control"}
    | {"buffer", "water", "h2o", "dmso", "ssc", "3xssc"}
)
"""Ids, in lower case, that name no feature."""
PROFILE_SAMPLES = 128
"""The most training samples on which distances are measured. It bounds the search and the size of a fit."""

_ROWS_PER_SEARCH = 256
_VALUES_PER_BLOCK = 1 << 21


@dataclass(frozen=True, eq=False)
class Imputation:
    """What is frozen about the training rows that were kept."""

    rows: pd.MultiIndex
    """Each row's id, and which occurrence of that id it is."""
    means: np.ndarray
    """(rows,): the mean over all training samples."""
    profiles: np.ndarray
    """(profile samples, rows), float32: deviations from the means, NaN where missing."""
    neighbours: np.ndarray
    """(rows, k), int32: the nearest rows, nearest first; -1 where there is none, or none was needed yet."""
    counts: dict[str, int]

    def without_profiles(self, used: Collection[str]) -> Self:
        """Without the training samples' values, and so with the neighbours of the ``used`` ids found now.

        Another row that had no gap in training will stand at its mean where it has one.
        """
        wanted = np.flatnonzero(self.rows.get_level_values("id").isin(used))
        neighbours = _with_neighbours(self.neighbours, wanted, self.profiles, None)
        return replace(self, neighbours=neighbours, profiles=np.full((1, len(self.means)), np.nan, np.float32))

    def to_tables(self) -> dict[str, pd.DataFrame]:
        return {
            "imputation_rows": self.rows.to_frame(index=False).assign(mean=self.means),
            "imputation_profiles": pd.DataFrame(self.profiles.T).add_prefix("profile_"),
            "imputation_neighbours": pd.DataFrame(self.neighbours).add_prefix("neighbour_"),
            "imputation_counts": pd.DataFrame(list(self.counts.items()), columns=["name", "count"]),
        }

    @classmethod
    def from_tables(cls, tables: Mapping[str, pd.DataFrame]) -> Self:
        rows, counts = tables["imputation_rows"], tables["imputation_counts"]
        return cls(
            rows=pd.MultiIndex.from_frame(rows[["id", "occurrence"]]),
            means=rows["mean"].to_numpy(np.float64),
            profiles=np.array(tables["imputation_profiles"].to_numpy(np.float32).T, order="C"),
            neighbours=tables["imputation_neighbours"].to_numpy(np.int32),
            counts=dict(zip(counts["name"], counts["count"].tolist(), strict=True)),
        )


def is_placeholder(ids: pd.Index) -> np.ndarray:
    return np.array([pd.isna(name) or str(name).strip().casefold() in PLACEHOLDERS for name in ids], dtype=bool)


def fit_imputation(
    values: pd.DataFrame, *, max_missing: float = 0.2, neighbours: int = 10, executor: Executor | None = None
) -> Imputation:
    """Fit on ``values``, rows x training samples, indexed by id. A value that is not finite is missing."""
    if neighbours < 1 or not 0 <= max_missing <= 1:
        raise refuse("Imputation needs at least 1 neighbour, and a max_missing from 0 to 1", "Correct the setting")
    if values.empty:
        raise refuse("There are no values: the data has no rows or no samples", "Check the data and the exclusions")
    data = values.to_numpy(np.float64)
    samples = data.shape[1]
    present, means = _row_summaries(data)
    placeholder = is_placeholder(values.index)
    sparse = ~placeholder & ((present == 0) | ((samples - present) / samples > max_missing))
    kept = np.flatnonzero(~placeholder & ~sparse)
    if not kept.size:
        raise refuse(
            f"No feature is left: of {len(data):,} rows, {placeholder.sum():,} have a placeholder for an id and "
            f"{sparse.sum():,} are missing in more than {max_missing:.0%} of the {samples:,} samples",
            "Check the ids, exclude failed arrays, or raise data.max_missing",
        )

    rows = _row_keys(values.index)[kept]
    spaced = np.linspace(0, samples - 1, min(samples, PROFILE_SAMPLES)).round().astype(int)
    profiles = np.empty((len(spaced), kept.size), np.float32)
    for profile, sample in zip(profiles, spaced, strict=True):
        profile[:] = data[kept, sample] - means[kept]
    profiles[~np.isfinite(profiles)] = np.nan
    unsearched = np.full((kept.size, neighbours), -1, dtype=np.int32)
    counts = {
        "rows": len(data),
        "placeholder_rows": int(placeholder.sum()),
        "sparse_rows": int(sparse.sum()),
        "kept_rows": kept.size,
        "imputed_values": int((samples - present[kept]).sum()),
        "features": rows.get_level_values("id").nunique(),
    }
    nearest = _with_neighbours(unsearched, np.flatnonzero(present[kept] < samples), profiles, executor)
    return Imputation(rows, means[kept], profiles, nearest, counts)


def apply_imputation(imputation: Imputation, values: pd.DataFrame, *, executor: Executor | None = None) -> pd.DataFrame:
    """The complete matrix, features x samples, in the training order. If nothing changes it shares ``values``' memory.

    A gap becomes its row's training mean plus the mean deviation of those neighbours that the sample has. A feature
    with no row in ``values`` is left out.
    """
    data = values.to_numpy(np.float64)
    rows, sources = _match(imputation, values)
    feature_of_row, ids = pd.factorize(imputation.rows.get_level_values("id")[rows])
    features = pd.Index(ids, name="feature")
    with_gaps = rows[_row_summaries(data)[0][sources] < data.shape[1]]
    if not with_gaps.size and len(features) == len(data) and np.array_equal(sources, np.arange(len(data))):
        return pd.DataFrame(data, index=features, columns=values.columns, copy=False)

    neighbours = _with_neighbours(imputation.neighbours, with_gaps, imputation.profiles, executor)
    replicates = np.bincount(feature_of_row)
    is_repeat = pd.Index(feature_of_row).duplicated()
    firsts, repeats = np.flatnonzero(~is_repeat), np.flatnonzero(is_repeat)
    matrix = np.empty((len(features), data.shape[1]), order="F")
    # The extra last place stays NaN: it is where a neighbour of -1 points.
    deviations = np.full(len(imputation.means) + 1, np.nan)
    means = imputation.means[rows]
    for block in _blocks(data.shape[1], len(data)):
        for position, sample in enumerate(np.ascontiguousarray(data[sources, block].T), block.start):
            gaps = np.flatnonzero(~np.isfinite(sample))
            if gaps.size:
                deviations[rows] = sample - means
                sample[gaps] = means[gaps] + _row_summaries(deviations[neighbours[rows[gaps]]])[1]
            # Sums start from the first replicate, not from zero, so a lone value keeps its bits, even a negative zero.
            sums = sample[firsts]
            np.add.at(sums, feature_of_row[repeats], sample[repeats])
            matrix[:, position] = sums / replicates
    return pd.DataFrame(matrix, index=features, columns=values.columns, copy=False)


def imputed_share(imputation: Imputation, values: pd.DataFrame) -> pd.Series:
    """For each sample, the share of the rows in use that ``apply_imputation`` has to fill."""
    data = values.to_numpy(np.float64)
    _, sources = _match(imputation, values)
    gaps = np.zeros(data.shape[1])
    for block in _blocks(data.shape[1], len(data)):
        gaps[block] = (~np.isfinite(data[:, block]))[sources].sum(axis=0)
    return pd.Series(gaps / max(len(sources), 1), index=values.columns, name="imputed_share")


def _row_keys(ids: pd.Index) -> pd.MultiIndex:
    names = pd.Series(ids.astype(str))
    occurrences = names.groupby(names, sort=False, dropna=False).cumcount()
    return pd.MultiIndex.from_arrays([names, occurrences], names=["id", "occurrence"])


def _match(imputation: Imputation, values: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The frozen rows that ``values`` has, and where it has them."""
    sources = _row_keys(values.index).get_indexer(imputation.rows)
    rows = np.flatnonzero(sources >= 0)
    return rows, sources[rows]


def _blocks(length: int, width: int) -> list[slice]:
    step = max(1, _VALUES_PER_BLOCK // max(width, 1))
    return [slice(start, start + step) for start in range(0, length, step)]


def _row_summaries(data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's number of finite values and their mean (0 without any), with no copy of the whole."""
    with np.errstate(invalid="ignore"):
        sums = data.sum(axis=1)
    present = np.full(len(data), data.shape[1])
    incomplete = np.flatnonzero(~np.isfinite(sums))
    for block in _blocks(len(incomplete), data.shape[1]):
        rows = incomplete[block]
        part = data[rows]
        finite = np.isfinite(part)
        present[rows] = finite.sum(axis=1)
        sums[rows] = np.where(finite, part, 0).sum(axis=1)
    return present, sums / np.maximum(present, 1)


def _with_neighbours(
    known: np.ndarray, wanted: np.ndarray, profiles: np.ndarray, executor: Executor | None
) -> np.ndarray:
    """``known``, with the neighbours of the ``wanted`` rows found where they are not yet."""
    pending = wanted[known[wanted, 0] < 0]
    if not pending.size or (len(profiles) == 1 and np.isnan(profiles).all()):
        return known
    parts = [pending[start : start + _ROWS_PER_SEARCH] for start in range(0, pending.size, _ROWS_PER_SEARCH)]
    found = stream(_search, parts, profiles, known.shape[1], executor=executor, label="Finding neighbours")
    completed = known.copy()
    completed[pending] = np.concatenate(list(found))
    return completed


def _search(rows: np.ndarray, profiles: np.ndarray, count: int) -> np.ndarray:
    # A matrix without gaps never pays for loading the compiler.
    from oncostrata.methods.imputation_kernels import nearest_rows

    return nearest_rows(rows, profiles, count)
