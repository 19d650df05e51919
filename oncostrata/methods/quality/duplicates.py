"""The same sample twice, within a cohort or across two.

Any two arrays of one chip correlate highly, because features differ in their mean; and two patients of one subtype
still do after the means are removed. What marks the same sample is that two arrays are far closer to each other than
either is to its next neighbours, and than neighbours usually are in that cohort. Within a cohort,
`isolated_groups` also finds the copies that are too noisy, or too many, for those fixed limits.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from oncostrata.methods.quality.neighbours import BLOCK_ARRAYS, isolated_groups, nearest

SAME_FILE = "same file"
SAME_VALUES = "same values"
TECHNICAL_REPLICATE = "technical replicate"

_MOST_FEATURES = 1_000
_FEWEST_FEATURES = 30
"""With fewer, two patients can be that close by chance, so the fixed limits do not hold."""
_FEWEST_FOR_GROUPS = 6
FEWEST_ARRAYS = 10
"""With fewer, a cohort cannot say how close two different patients are."""
_FEWEST_TO_CENTRE = 5
_NEIGHBOUR = 5
"""The neighbour that stands for other patients; the nearer ones may be replicates."""
_MOST_PARTNERS = 10
_CLOSER = 0.25
"""The same sample's squared distance is under this share of that neighbour's."""
_RAW_COPY, _RAW_REPLICATE = 0.9998, 0.99
_EQUAL = 1e-9

Pairs = dict[tuple[int, int], tuple[float, str]]


class _Thresholds(NamedTuple):
    copy: float
    """One less the similarity of a copy: rounding within a cohort, and another normalisation too across two."""
    least_similarity: float
    farthest: float
    """The same sample's largest squared distance, in the features' variances; unrelated patients are at 2."""


_WITHIN = _Thresholds(copy=0.01, least_similarity=0.9, farthest=0.25)
# Stricter, since a pair across cohorts stops a validation.
_ACROSS = _Thresholds(copy=0.03, least_similarity=0.93, farthest=0.2)


def find_duplicates(
    matrix: pd.DataFrame,
    other: pd.DataFrame | None = None,
    *,
    hashes: Mapping[str, str] | None = None,
    other_hashes: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """``sample``, ``other_sample``, ``similarity`` and ``evidence`` for each pair that seems to be one sample.

    Pairs are within ``matrix``, or of ``matrix`` and ``other`` (features x samples, complete). ``hashes`` give each
    sample's own scanner file; samples that share one matrix file have none. ``similarity`` is the correlation of the
    standardised features, or of the plain values if no cohort has ten arrays.
    """
    second = matrix if other is None else other
    features = matrix.index.intersection(second.index, sort=False)
    if len(features) == 0:
        pairs: Pairs = {}
    elif len(features) < _FEWEST_FEATURES:
        pairs = _equal_pairs(matrix, other, features)
    elif max(matrix.shape[1], second.shape[1]) < FEWEST_ARRAYS:
        pairs = _correlated_pairs(matrix, other, features)
    elif other is not None and matrix.shape[1] > other.shape[1]:
        pairs = {(i, j): found for (j, i), found in _close_pairs(other, matrix, features).items()}
    else:
        pairs = _close_pairs(matrix, other, features)
    if other is None and len(features) >= _FEWEST_FOR_GROUPS and matrix.shape[1] >= FEWEST_ARRAYS:
        pairs = _grouped_pairs(matrix) | pairs
    # Tumours that gained and lost the same few chromosomes have nearly the same calls.
    pairs = {at: found for at, found in pairs.items() if found[1] != TECHNICAL_REPLICATE or not _coarse(matrix, at[0])}
    file_keys = _keys(matrix, hashes), None if other is None else _keys(other, other_hashes)
    pairs.update(dict.fromkeys(_matches(*file_keys), (1.0, SAME_FILE)))
    rows = [(matrix.columns[i], second.columns[j], *found) for (i, j), found in sorted(pairs.items())]
    table = pd.DataFrame(rows, columns=["sample", "other_sample", "similarity", "evidence"])
    # Rounded, so that the last bits of a matrix product do not reach a stored table.
    return table.astype({"similarity": float}).round({"similarity": 6})


def _coarse(matrix: pd.DataFrame, position: int) -> bool:
    """Whether a sample has so few different values that another can share them by chance."""
    return len(np.unique(matrix.iloc[:, position])) < _NEIGHBOUR


def _keys(matrix: pd.DataFrame, hashes: Mapping[str, str] | None) -> list[object]:
    return [(hashes or {}).get(sample) for sample in matrix.columns]


def _matches(keys: list[object], other_keys: list[object] | None) -> Iterator[tuple[int, int]]:
    """The positions of equal keys, within one list or across two."""
    groups: dict[object, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, side_keys in enumerate((keys, other_keys or [])):
        for position, key in enumerate(side_keys):
            if key:
                groups[key][side].append(position)
    for first, second in groups.values():
        yield from combinations(first, 2) if other_keys is None else product(first, second[:_MOST_PARTNERS])


def _equal_pairs(matrix: pd.DataFrame, other: pd.DataFrame | None, features: pd.Index) -> Pairs:
    def keys(cohort: pd.DataFrame) -> list[object]:
        # A few coarse values can be equal by chance.
        arrays = cohort.loc[features].to_numpy(dtype=np.float32).T
        return [array.tobytes() if len(np.unique(array)) >= _NEIGHBOUR else None for array in arrays]

    return dict.fromkeys(_matches(keys(matrix), None if other is None else keys(other)), (1.0, SAME_VALUES))


def _grouped_pairs(matrix: pd.DataFrame) -> Pairs:
    """Each later member of an isolated group, with the first."""
    arrays, pairs = standardised_arrays(matrix), {}
    for first, *others in isolated_groups(arrays):
        if _coarse(matrix, first):
            continue
        for other in others:
            similarity = _similarity(arrays[first], arrays[other])
            pairs[first, other] = similarity, SAME_VALUES if similarity >= 1 - _WITHIN.copy else TECHNICAL_REPLICATE
    return pairs


def standardised_arrays(matrix: pd.DataFrame) -> np.ndarray:
    """Samples x the most variable features, each centred and scaled."""
    values = _arrays(matrix, _most_variable(matrix, matrix.index))
    return (values - values.mean(axis=0)) / _scale(values)


def _similarity(first: np.ndarray, second: np.ndarray) -> float:
    return float(first @ second / max(float(np.linalg.norm(first) * np.linalg.norm(second)), _EQUAL))


def _correlated_pairs(matrix: pd.DataFrame, other: pd.DataFrame | None, features: pd.Index) -> Pairs:
    """For a handful of arrays, which may all be replicates of one another: fixed limits on the plain correlation."""
    first, second = (_arrays(cohort, features).T for cohort in (matrix, matrix if other is None else other))
    first, second = ((values - values.mean(axis=0)) / _scale(values) for values in (first, second))
    correlations = first.T @ second / len(features)
    if other is None:
        found = np.triu(correlations >= (_RAW_REPLICATE if len(features) >= _MOST_FEATURES else _RAW_COPY), k=1)
    else:
        found = correlations >= _RAW_COPY
    return {
        (i, j): (correlations[i, j], SAME_VALUES if correlations[i, j] >= _RAW_COPY else TECHNICAL_REPLICATE)
        for i, j in np.argwhere(found).tolist()
    }


def _close_pairs(matrix: pd.DataFrame, larger: pd.DataFrame | None, features: pd.Index) -> Pairs:
    reference = matrix if larger is None else larger
    features = _most_variable(reference, features)
    known = _arrays(reference, features)
    centre, scale = known.mean(axis=0), _scale(known)
    # Adding to an array, or multiplying it, moves it along these two directions, so they are left out.
    shifts = np.linalg.qr(np.column_stack([1 / scale, centre / scale]))[0]

    def standardised(arrays: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
        arrays = (arrays - centre) / scale
        arrays -= (arrays @ shifts) @ shifts.T
        return arrays

    known = standardised(known, centre, scale)
    usual = float(np.median(nearest(known[_spread_out(len(known))], known, _MOST_PARTNERS)[1][:, _NEIGHBOUR]))
    if larger is None:
        pairs = _closest(known, known, usual, _WITHIN)
        return {(min(pair), max(pair)): found for pair, found in pairs.items() if pair[0] != pair[1]}
    arrays = _arrays(matrix, features)
    views = [(standardised(arrays, centre, scale), 0.0)]
    if len(arrays) >= _FEWEST_TO_CENTRE:
        # Another pipeline moves and stretches each feature. A cohort's own mean undoes that, but adds its own error.
        centred = [standardised(arrays, arrays.mean(axis=0), own_scale) for own_scale in (scale, _scale(arrays))]
        views += [(view, 1 / len(arrays) + 1 / len(known)) for view in centred]
        if (offsets := _shared_offsets(centred[0], known, usual)) is not None:
            views.append((centred[0] - offsets, 0.0))
    pairs = {}
    for view, error in views:
        for pair, found in _closest(view, known, usual, _ACROSS, error).items():
            pairs[pair] = max(found, pairs.get(pair, found), key=lambda x: (x[1] == SAME_VALUES, x[0]))
    return pairs


def _shared_offsets(arrays: np.ndarray, known: np.ndarray, usual: float) -> np.ndarray | None:
    """What separates copies from their originals, if two of the nearest pairs differ in the same way.

    Centring removes a real difference between the cohorts along with the pipeline's, and so moves all copies alike.
    """
    partners, squared = nearest(arrays, known, _MOST_PARTNERS)
    closest = np.argsort(squared[:, 0] / np.maximum(squared[:, _NEIGHBOUR], _EQUAL), kind="stable")[:_MOST_PARTNERS]
    originals = known[partners[closest, 0]]
    differences = arrays[closest] - originals
    for i, j in combinations(range(len(closest)), 2):
        alike = np.mean((differences[i] - differences[j]) ** 2) < _CLOSER * squared[closest[[i, j]], 0].min()
        # Replicates within each cohort would also differ alike.
        if alike and np.mean((originals[i] - originals[j]) ** 2) > usual / 2:
            return (differences[i] + differences[j]) / 2
    return None


def _closest(arrays: np.ndarray, known: np.ndarray, usual: float, rule: _Thresholds, error: float = 0.0) -> Pairs:
    partners, squared = nearest(arrays, known, _MOST_PARTNERS)
    yardstick = np.minimum(squared[:, [_NEIGHBOUR]], usual)
    # If one array has many copies, its neighbours are copies too and the yardstick shrinks to nothing. So a pair that
    # is close enough to be a copy counts whatever the yardstick.
    limit = np.maximum(np.minimum(_CLOSER * yardstick, rule.farthest + error), max(_WITHIN.copy * usual, _EQUAL))
    pairs = {}
    for i, rank in np.argwhere(squared <= limit).tolist():
        similarity = 1.0 if squared[i, rank] <= _EQUAL else _similarity(arrays[i], known[partners[i, rank]])
        if similarity >= rule.least_similarity - error:
            copied = similarity >= 1 - rule.copy - error / 2
            pairs[i, int(partners[i, rank])] = similarity, SAME_VALUES if copied else TECHNICAL_REPLICATE
    return pairs


def _most_variable(matrix: pd.DataFrame, features: pd.Index) -> pd.Index:
    """The features in which patients differ most, and so in which the noise of the assay matters least."""
    if len(features) <= _MOST_FEATURES:
        return features
    some = matrix.iloc[:, _spread_out(matrix.shape[1])].to_numpy(dtype=np.float32)
    variances = some.var(axis=1)[matrix.index.get_indexer(features)]
    return features[np.sort(np.argsort(-variances, kind="stable")[:_MOST_FEATURES])]


def _spread_out(count: int) -> slice:
    return slice(None, None, -(-count // BLOCK_ARRAYS))


def _arrays(matrix: pd.DataFrame, features: pd.Index) -> np.ndarray:
    return np.ascontiguousarray(matrix.loc[features].to_numpy(dtype=np.float64).T)


def _scale(values: np.ndarray) -> np.ndarray:
    deviations = values.std(axis=0)
    return np.where(deviations > _EQUAL, deviations, 1.0)
