"""Keeps values that are not on the training cohort's scale from getting a score, in a validator or a new patient."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import pandas as pd

from oncostrata._support.errors import Problem, listed
from oncostrata.analyses.base import Locked
from oncostrata.analyses.scoring import model_features, weight_shares, without_imputed
from oncostrata.methods.quality import shift, units
from oncostrata.study.settings.data import DataSpec

_CONVERT = "Convert it to the unit of the training cohort"
_ALIGN = (
    "Check `scale` and the kind of values. If they come from another pipeline, they need `align: {how}` under `data` "
    "in a validation cohort; name that cohort to `predict` or `pack` for its new patients"
)
_FEWEST_FOR_CONSTANTS = 5
_FEWEST_CONTINUOUS, _FEWEST_DISCRETE = 10, 30
"""So many patients do not have one and the same value by chance."""
_IMPLAUSIBLE = 3.0
_NOTICEABLE_WEIGHT = 0.1
_MOSTLY_MEASURED = 0.8


@dataclass
class OffScale:
    problems: list[Problem] = field(default_factory=list)
    """With the patients as a whole. Nobody can be scored."""
    patients: list[tuple[str, str]] = field(default_factory=list)
    """Single patients who cannot be scored, with the reason."""

    def __add__(self, other: "OffScale") -> "OffScale":
        return OffScale(self.problems + other.problems, self.patients + other.patients)

    def in_a_validator(self) -> list[Problem]:
        """One such patient would outweigh all the others, so a validation waits for the single ones too."""
        if self.problems or not self.patients:
            return self.problems
        named = listed((f"{sample}: {reason}" for sample, reason in self.patients), 5)
        remedy = "Correct the values or their unit, or list those patients under `exclude`"
        return [Problem(f"Some values are not on the training cohort's scale: {named}", remedy)]


def numbers_off_scale(patients: pd.DataFrame, ranges: pd.DataFrame | None) -> OffScale:
    """Covariates or markers, each in a unit of its own. The first column of ``ranges`` names them."""
    found = OffScale()
    for row in [] if ranges is None else ranges.to_dict("records"):
        name, low, high = next(iter(row.values())), row["low"], row["high"]
        if name not in patients or not pd.api.types.is_numeric_dtype(patients[name]):
            continue
        values = patients.set_index("sample")[name].dropna().astype(float)
        trained, far = f"was within {low:g} to {high:g} in training", values[units.in_another_unit(values, low, high)]
        typical = row.get("typical", float("nan"))  # Models that earlier releases locked have only the range.
        if len(far) > max(len(values) / 2, 1) or units.all_in_another_unit(values, typical):
            cause = f"The {name} is on another scale: it lies within {values.min():g} to {values.max():g} here"
            usually = "" if pd.isna(typical) else f" (typically {units.typical_size(values):g} against {typical:g})"
            found.problems.append(Problem(f"{cause}, and {trained}{usually}", _CONVERT))
        found.patients += [(str(sample), f"{name} is {value:g}, and {trained}") for sample, value in far.items()]
    return found


def features_off_scale(
    models: Mapping[str, Locked],
    matrix: pd.DataFrame,
    measured: pd.DataFrame | None,
    profile: pd.DataFrame,
    marker_ranges: pd.DataFrame | None,
) -> OffScale:
    """For features x samples after any alignment. ``marker_ranges`` is given if the features are a sheet's markers."""
    used = [feature for feature in model_features(models) if feature in matrix.index]
    if not used:
        return OffScale()
    if marker_ranges is not None:
        # A category has no scale, and a marker's level may well differ between hospitals.
        numeric = marker_ranges[marker_ranges["marker"].isin(used)]
        found = numbers_off_scale(matrix.T.reset_index(names="sample"), numeric)
        spread = shift.spread_finding(shift.standardised(matrix.loc[numeric["marker"]], profile))
        if spread and not found.problems:
            found.problems.append(Problem(f"The markers are on another scale: {spread}", _ALIGN.format(how="scale")))
        return found
    if measured is not None:
        # Imputed values lie close to the training mean, and would pass for a narrow spread.
        shares = measured.groupby(level=0).any().mean(axis=1)
        matrix = matrix[~matrix.index.isin(shares.index[shares < _MOSTLY_MEASURED])]
    values = shift.standardised(matrix, profile)
    of_model = values[values.index.isin(used)]
    found = OffScale(list(_cohort_problems(values, of_model)))
    known = without_imputed(values, measured, fewest=0)
    for sample, distance in shift.distant_samples(known, known[known.index.isin(used)]).items():
        found.patients.append((str(sample), f"its values lie {distance:.1f} standard deviations from training's"))
    return found


def _cohort_problems(values: pd.DataFrame, of_model: pd.DataFrame) -> Iterator[Problem]:
    # The spread comes first, because centring would hide the level and leave the spread wrong.
    if spread := shift.spread_finding(values) or shift.spread_finding(of_model):
        yield Problem(f"The values are on another scale: {spread}", _ALIGN.format(how="scale"))
    elif level := shift.level_finding(values):
        yield Problem(f"The values are on another scale: {level}", _ALIGN.format(how="center"))


def constant_features(
    models: Mapping[str, Locked],
    matrix: pd.DataFrame,
    measured: pd.DataFrame | None,
    profile: pd.DataFrame,
    data: DataSpec,
) -> list[str]:
    """The model's features that were filled in and not measured, to judge by their having one value in every sample.

    A few silent genes are ordinary. So a constant counts if training makes its value implausible, or if so many
    patients share it that it cannot be chance, and the constants together carry a noticeable share of the weight.
    """
    values = shift.standardised(without_imputed(matrix[matrix.index.isin(model_features(models))], measured), profile)
    if data.sheet:
        values = values[~values.index.str.contains("=", regex=False)]  # A cohort may have one level of a category.
    constant = values[shift.is_constant(values) & (values.count(axis=1) >= _FEWEST_FOR_CONSTANTS)].mean(axis=1)
    weight = max(weight_shares(name, model, profile).reindex(constant.index).sum() for name, model in models.items())
    fewest = _FEWEST_DISCRETE if data.sheet or data.measures != "expression" else _FEWEST_CONTINUOUS
    if matrix.shape[1] >= fewest and weight > _NOTICEABLE_WEIGHT:
        return list(constant.index)
    return list(constant.index[constant.abs() > _IMPLAUSIBLE])
