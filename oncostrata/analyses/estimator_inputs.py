"""The checks of parameters, ``X`` and ``y`` that the library's estimators with clinical covariates share."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from pandas.api.types import is_complex_dtype, is_numeric_dtype
from pydantic import ValidationError
from sklearn.utils.validation import check_array, check_is_fitted

from oncostrata._support.errors import InputError, Problem, Problems, listed, refuse
from oncostrata._support.fields import ConflictError
from oncostrata._support.settings import Settings
from oncostrata.analyses.layers import Layer
from oncostrata.analyses.signatures.parameter import as_setting
from oncostrata.clinical.groupings import names_a_batch, names_a_patient
from oncostrata.study.settings.clinical import CODED_AS, COMPETING, ENTRY

Checked = TypeVar("Checked", bound=Settings)


def checked_settings(model: Any, kind: type[Checked], more: dict[str, Any], found: Iterable[Problem] = ()) -> Checked:
    """The estimator's parameters that are settings, and ``more``. Every problem is raised with those ``found``."""
    problems = Problems(found)
    if not isinstance(model.random_state, Integral) or model.random_state < 0:
        problems.append(Problem(f"random_state is {model.random_state!r}", "Give a whole number of 0 or more"))
    if isinstance(model.covariates, str) or not np.iterable(model.covariates):
        problems.append(Problem(f"covariates is {model.covariates!r}", "Give a list of column names"))
    elif pd.Index(model.covariates).has_duplicates:
        problems.append(Problem(f"covariates is {model.covariates!r}", "Name each column once"))
    own = {name: value for name, value in model.get_params().items() if name in kind.model_fields}
    own["signature"] = as_setting(model.signature)
    try:
        settings = kind(**(own | more))
    except ValidationError as error:
        raise InputError(*problems, *(problem for each in error.errors() for problem in _problems(each))) from None
    problems.raise_if_any()
    return settings


def sample_table(X: Any, *, fewest: int = 2) -> pd.DataFrame:
    if not isinstance(X, pd.DataFrame):
        # Rows that are lists may hold a covariate's text beside numbers, which numpy would turn into text too.
        kind = object if isinstance(X, list | tuple) else None
        try:
            X = check_array(X, dtype=kind, ensure_all_finite=False, ensure_min_samples=fewest)
        except (TypeError, ValueError) as error:
            raise refuse("X is not a table that can be used", str(error)) from None
    table = pd.DataFrame(X).rename(columns=str).infer_objects()
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()].unique()
        raise refuse(f"X repeats the columns {listed(repeated)}", "Average or rename them")
    return table


def named_layers(layers: Any, columns: pd.Index) -> dict[str, Layer]:
    """The parameter ``layers``, checked."""
    if layers is None:
        return {}
    if not isinstance(layers, Mapping) or any(isinstance(own, str) or not np.iterable(own) for own in layers.values()):
        raise refuse(f"layers is {layers!r}", "Give each layer's name with a list of its columns")
    named = {str(name): pd.Index(list(own)).astype(str) for name, own in layers.items()}
    every = pd.Index([]).append(list(named.values()))
    if len(wrong := every[every.duplicated() | ~every.isin(columns)]):
        raise refuse(f"layers names {listed(wrong)} twice, or X lacks them", "Put each column in at most one layer")
    return {name: Layer(own) for name, own in named.items()}


def new_samples(model: Any, X: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """``X`` as a table, and the fitted estimator's selected features x samples."""
    check_is_fitted(model)
    table = sample_table(X, fewest=1)
    if not isinstance(X, pd.DataFrame):
        if table.shape[1] != model.n_features_in_:
            expected = f"{type(model).__name__} is expecting {model.n_features_in_} features as input"
            raise refuse(f"X has {table.shape[1]} features, but {expected}", "Give the columns that `fit` had")
        table.columns = model.feature_names_in_
    return table, numeric_features(table.loc[:, table.columns.isin(model.selected_features_)]).T


def outcome_table(y: Any, rows: pd.Index, names: Sequence[str], used: Sequence[str] = ()) -> pd.DataFrame:
    """The clinical table's columns of these ``names``, and any that go with a time, for the ``rows`` of X.

    ``used`` are the columns that X gives to the model, and that may be in y too.
    """
    spelt = f"{', '.join(names[:-1])} and {names[-1]}".replace("time_years", "time")
    shape = f"Give the columns {spelt}, with a row for each of the {len(rows)} samples of X"
    try:
        table = pd.DataFrame(y).rename(columns={"time": "time_years", "entry": ENTRY, "competing": COMPETING})
        names = [*names, *(name for name in (COMPETING, ENTRY) if name in table and "time_years" in names)]
        columns = table if list(table.columns) == list(range(len(names))) else table[names]
        values = columns.astype(float).to_numpy()
    except (KeyError, TypeError, ValueError):
        raise refuse("y is not a complete numeric outcome", shape) from None
    if values.shape != (len(rows), len(names)):
        raise refuse(f"y has shape {values.shape}", shape)
    problems = misordered(table.index, rows)
    if unused := [str(name) for name, column in table.items() if name not in columns and _matters(column, used)]:
        remedy = f"Give only {spelt}. A covariate, batch or patient belongs in X"
        problems.append(Problem(f"y has the columns {listed(unused)}, which would not be used", remedy))
    outcome, flags = pd.DataFrame(values, columns=names), [name for name in names if name not in ("time_years", ENTRY)]
    if "time_years" in outcome and not (np.isfinite(values[:, 0]) & (values[:, 0] >= 0)).all():
        problems.append(Problem("y has missing or negative times", "Correct them, or leave those patients out"))
    for name in flags:
        if not np.isin(outcome[name], (0, 1)).all():
            problems.append(Problem(f"{name} in y has values other than 0 and 1", "Code it as True or False"))
    if ENTRY in outcome and not ((outcome[ENTRY] < outcome["time_years"]) | (outcome[ENTRY] == 0)).all():
        problems.append(Problem("y has an entry that is missing, or not before its time", "Leave those patients out"))
    if COMPETING in outcome and (outcome[COMPETING] * outcome["event"]).any():
        problems.append(
            Problem("y has patients with both the event and a competing one", "Keep the one that came first")
        )
    problems.raise_if_any()
    return outcome.astype(dict.fromkeys(flags, bool))


def _matters(column: pd.Series, used: Sequence[str]) -> bool:
    """y may be a whole clinical table. But a weight or a centre in it must not be passed over."""
    name = str(column.name)
    if name in (*used, "sample", *CODED_AS.values()):
        return False
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    return not is_category or names_a_batch(name) or names_a_patient(name)


def misordered(of_y: pd.Index, of_X: pd.Index) -> Problems:
    """Rows meet by position, so the same names in another order are a mistake."""
    named = not any(index.equals(pd.RangeIndex(len(of_X))) for index in (of_X, of_y))
    if named and not of_y.equals(of_X) and set(of_y) == set(of_X):
        return Problems([Problem("y has the samples of X in another order", "Give y.loc[X.index]")])
    return Problems()


def _problems(error: Any) -> list[Problem]:
    """One of pydantic's errors, which may be of conflicts between parameters."""
    if isinstance(error.get("ctx", {}).get("error"), ConflictError):
        return [Problem(conflict.cause, conflict.remedy) for conflict in error["ctx"]["error"].conflicts]
    place = ".".join(map(str, error["loc"])) if error["loc"][0] == "signature" else error["loc"][0]
    return [Problem(f"{place} is {error['input']!r}", error["msg"])]


def numeric_features(features: pd.DataFrame) -> pd.DataFrame:
    if text := [name for name, kind in features.dtypes.items() if not is_numeric_dtype(kind) or is_complex_dtype(kind)]:
        raise refuse(
            f"The columns {listed(text)} of X are not numbers",
            "Name them in `covariates`, `batch` or `patient`, or drop them",
        )
    values = features.to_numpy(dtype=float, na_value=np.nan)
    if not (complete := np.isfinite(values).all(axis=0)).all():
        raise refuse(f"X has missing or infinite values in {listed(features.columns[~complete])}", "Impute them")
    return pd.DataFrame(values, columns=features.columns)
