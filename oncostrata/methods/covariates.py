"""Clinical covariates as numeric terms: a number as it is, a category as indicators against its first level."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from oncostrata._support.errors import Problem, Problems, listed, refuse

MERGE_LEVELS = "Merge it with another level under `levels`, or leave those patients out with `only` or `exclude`"


@dataclass(frozen=True)
class Covariate:
    name: str
    levels: tuple[str, ...] | None = None
    """The levels that training saw, the reference first; None for a number."""

    @property
    def terms(self) -> list[str]:
        return [self.name] if self.levels is None else [f"{self.name}={level}" for level in self.levels[1:]]

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "levels": None if self.levels is None else list(self.levels)}

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any]) -> Self:
        return cls(plain["name"], None if plain["levels"] is None else tuple(plain["levels"]))


def learn_covariates(table: pd.DataFrame, names: Sequence[str]) -> tuple[Covariate, ...]:
    """A categorical column keeps its order of levels, less those that nobody has; other text is sorted."""
    require_columns(table, names)
    return tuple(Covariate(name, None if _is_number(table[name]) else _levels(table[name])) for name in names)


def clinical_terms(covariates: Sequence[Covariate]) -> list[str]:
    return [term for covariate in covariates for term in covariate.terms]


def encode(covariates: Sequence[Covariate], table: pd.DataFrame) -> np.ndarray:
    """Patients x `clinical_terms`. Levels are matched by name, whatever their order in the table."""
    require_columns(table, [covariate.name for covariate in covariates])
    problems = Problems()
    columns = [np.empty((len(table), 0))]
    for covariate in covariates:
        with problems.gathering():
            columns.append(_encode_one(covariate, table[covariate.name]))
    problems.raise_if_any()
    return np.hstack(columns)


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
    if column.isna().any():
        raise refuse(f"{column.isna().sum()} patients have no value", "Leave them out", place=place)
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
