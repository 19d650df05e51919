"""Clinical covariates as numeric terms: a number as a line or a spline, a category as indicators of its levels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from oncostrata._support.errors import Problem, Problems, listed, refuse
from oncostrata.methods.design import Design
from oncostrata.methods.splines import spline_terms

MERGE_LEVELS = "Merge it with another level under `levels`, or leave those patients out with `only` or `exclude`"
_FEWEST_IN_A_LEVEL = 10


@dataclass(frozen=True)
class Covariate:
    name: str
    levels: tuple[str, ...] | None = None
    """The levels that training saw, the reference first; None for a number."""
    knots: tuple[float, ...] = ()
    """Of a number that is a restricted cubic spline."""
    means: tuple[float, ...] = ()
    """With ``slopes``, the frozen imputation of a missing value: the training means of its linear terms."""
    slopes: tuple[tuple[float, ...], ...] = ()
    """For each of its linear terms, the regression on all covariates' linear terms; 0 for its own."""

    @property
    def linear_terms(self) -> list[str]:
        return [self.name] if self.levels is None else [f"{self.name}={level}" for level in self.levels[1:]]

    @property
    def terms(self) -> list[str]:
        return [*self.linear_terms, *(f"{self.name} (curve {number})" for number in range(1, len(self.knots) - 1))]

    def to_dict(self) -> dict[str, Any]:
        optional = {"knots": list(self.knots), "means": list(self.means), "slopes": list(map(list, self.slopes))}
        plain = {"name": self.name, "levels": None if self.levels is None else list(self.levels)}
        return plain | {key: value for key, value in optional.items() if value}

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any]) -> Self:
        knots, means = tuple(plain.get("knots", ())), tuple(plain.get("means", ()))
        levels = None if plain["levels"] is None else tuple(plain["levels"])
        return cls(plain["name"], levels, knots, means, tuple(map(tuple, plain.get("slopes", ()))))


def learn_covariates(table: pd.DataFrame, names: Sequence[str]) -> tuple[Covariate, ...]:
    """A categorical column keeps its order of levels, less those that nobody has; other text is sorted."""
    require_columns(table, names)
    return tuple(Covariate(name, None if _is_number(table[name]) else _levels(table[name])) for name in names)


def clinical_terms(covariates: Sequence[Covariate]) -> list[str]:
    return [term for covariate in covariates for term in covariate.terms]


def with_imputation(covariates: Sequence[Covariate], table: pd.DataFrame) -> tuple[Covariate, ...]:
    """Each with its least-squares fit on the others, in the complete cases. Neither outcome nor feature has a part."""
    blocks = _linear_blocks(covariates, table)
    values = np.hstack([np.empty((len(table), 0)), *blocks])
    values = values[~np.isnan(values).any(axis=1)]
    means, owners = values.mean(axis=0), np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    # The slopes give each level's mean of the other covariates, which in a rare level would be a few patients' values.
    rare = np.zeros(len(values), bool)
    for number in range(len(blocks)):
        _, levels, sizes = np.unique(values[:, owners == number], axis=0, return_inverse=True, return_counts=True)
        if covariates[number].levels or len(sizes) == 2:
            rare |= sizes[levels.ravel()] < _FEWEST_IN_A_LEVEL
    common, fitted = values[~rare], []
    centred = common - common.sum(axis=0) / max(len(common), 1)
    for number, covariate in enumerate(covariates):
        own = owners == number
        slopes = np.linalg.lstsq(centred * ~own, centred[:, own], rcond=None)[0].T * ~own
        fitted.append(replace(covariate, means=tuple(means[own].tolist()), slopes=tuple(map(tuple, slopes.tolist()))))
    return tuple(fitted)


def can_impute(covariates: Sequence[Covariate]) -> bool:
    return all(len(covariate.means) == len(covariate.linear_terms) for covariate in covariates)


def encode(covariates: Sequence[Covariate], table: pd.DataFrame) -> np.ndarray:
    """Patients x `clinical_terms`. Levels are matched by name, whatever their order in the table."""
    blocks = _linear_blocks(covariates, table)
    if any(np.isnan(block).any() for block in blocks):
        blocks = _imputed(covariates, blocks)
    columns = [np.empty((len(table), 0))]
    for covariate, block in zip(covariates, blocks, strict=True):
        columns += [block, spline_terms(block[:, 0], covariate.knots)] if covariate.knots else [block]
    return np.hstack(columns)


def with_covariates(design: Design, covariates: Sequence[Covariate], table: pd.DataFrame) -> Design:
    curved = [term not in covariate.linear_terms for covariate in covariates for term in covariate.terms]
    return replace(design, clinical=encode(covariates, table), curved=np.array(curved, bool))


def _linear_blocks(covariates: Sequence[Covariate], table: pd.DataFrame) -> list[np.ndarray]:
    """For each covariate, patients x its linear terms, with NaN where it is missing."""
    require_columns(table, [covariate.name for covariate in covariates])
    problems, blocks = Problems(), []
    for covariate in covariates:
        with problems.gathering():
            known = table[covariate.name].notna().to_numpy()
            blocks.append(np.full((len(table), len(covariate.linear_terms)), np.nan))
            if known.any():
                blocks[-1][known] = _encode_one(covariate, table[covariate.name][known].infer_objects())
    problems.raise_if_any()
    return blocks


def _imputed(covariates: Sequence[Covariate], blocks: list[np.ndarray]) -> list[np.ndarray]:
    for covariate, block in zip(covariates, blocks, strict=True):
        if (missing := np.isnan(block).any(axis=1).sum()) and not can_impute(covariates):
            place = f"clinical.covariates.{covariate.name}"
            raise refuse(f"{missing} patients have no value", "Leave them out", place=place)
    deviations = np.nan_to_num(np.hstack(blocks) - np.concatenate([covariate.means for covariate in covariates]))
    completed = []
    for covariate, block in zip(covariates, blocks, strict=True):
        slopes = np.reshape(covariate.slopes, (-1, deviations.shape[1]))
        # A running sum, not a matrix product, whose last bit would depend on who else is scored.
        expected = covariate.means + (deviations[:, None] * slopes).cumsum(axis=2)[:, :, -1]
        completed.append(np.where(np.isnan(block), expected.clip(0, 1) if covariate.levels else expected, block))
    return completed


def require_columns(table: pd.DataFrame, names: Sequence[str]) -> None:
    if absent := [name for name in names if name not in table]:
        raise refuse(
            f"The model uses the covariates {listed(absent)}, which these patients lack",
            "Give them under the same names as in training",
            place="clinical.covariates",
        )


def require_distinct_terms(covariates: Sequence[Covariate], table: pd.DataFrame) -> None:
    """Refuse a term that is constant or collinear, and so would have no estimate."""
    problems = Problems()
    clinical = encode(covariates, table)
    known = np.ones((len(table), 1))
    for term, column in zip(clinical_terms(covariates), clinical.T, strict=True):
        widened = np.column_stack([known, (column - column.mean()) / (column.std() or 1)])
        if np.linalg.matrix_rank(widened, tol=1e-7) == widened.shape[1]:
            known = widened
        else:
            cause = f"{term!r} is the same for everyone, or follows from the covariates before it"
            problems.append(Problem(cause, "Remove that covariate", place="clinical.covariates"))
    problems.raise_if_any()


def _is_number(column: pd.Series) -> bool:
    return bool(pd.api.types.is_numeric_dtype(column))


def _levels(column: pd.Series) -> tuple[str, ...]:
    return tuple(map(str, column.astype("category").cat.remove_unused_categories().cat.categories))


def _encode_one(covariate: Covariate, column: pd.Series) -> np.ndarray:
    place = f"clinical.covariates.{covariate.name}"
    if covariate.levels is None:
        if not _is_number(column):
            raise refuse("This was a number in training, and is a category here", "Remove its `levels`", place=place)
        numbers = column.to_numpy(dtype=float)
        if not np.isfinite(numbers).all():
            raise refuse("A value is infinite", "Correct it", place=place)
        return numbers[:, None]
    if _is_number(column):
        remedy = f"Declare its `levels` as {listed(covariate.levels)}"
        raise refuse("This was a category in training, and is a number here", remedy, place=place)
    values = column.astype(str).to_numpy()
    if unseen := sorted(set(values) - set(covariate.levels)):
        cause = f"Training never saw the level {listed(unseen)} of {covariate.name!r}, only {listed(covariate.levels)}"
        raise refuse(cause, MERGE_LEVELS, place=place)
    return (values[:, None] == np.array(covariate.levels[1:], dtype=object)).astype(float)
