"""The tables that describe a cohort's patients: their flow, their characteristics, and what is missing."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from oncostrata.methods.survival import median_follow_up
from oncostrata.reports.content import ReportContent
from oncostrata.reports.kit import NO_VALUE, number, with_code

_GROUPINGS = {"treated": ("arm", "Treated", "Control"), "label": ("class", "Positive", "Negative")}
_OUTCOMES = {"time_years": "Time", "event": "Event", "treated": "Arm", "label": "Class", "batch": "Batch"}

Describe = Callable[[pd.DataFrame], str]
Stage = tuple[str, int, list[tuple[str, int]]]


def flow(content: ReportContent) -> list[Stage]:
    """Each stage's name and size, with the reasons and counts of those left out on the way to it."""
    left_out = _reasons(content.exclusions)
    stages: list[Stage] = []
    if left_out:
        start = f"In the sheet or among the {content.unit}s" if content.markers is None else "In the sheet"
        stages.append((start, content.arrays + sum(n for _, n in left_out), []))
    stages.append((f"{content.unit.capitalize()}s kept", content.arrays, left_out))
    stages += [(f"Analysed: {p.title.lower()}", p.patients_used, _reasons(p.exclusions)) for p in content.analyses]
    return stages


def left_out(content: ReportContent) -> pd.DataFrame:
    """Everyone who was left out, by name."""
    scopes = [("the cohort", content.exclusions), *((part.title.lower(), part.exclusions) for part in content.analyses)]
    rows = [
        (sample, scope, with_code(str(reason)))
        for scope, table in scopes
        if table is not None
        for sample, reason in zip(table["sample"], table["reason"], strict=True)
    ]
    return pd.DataFrame(rows, columns=["Sample", "Left out of", "Reason"], dtype=object)


def summaries(patients: pd.DataFrame, covariates: Sequence[str]) -> dict[str, pd.DataFrame]:
    """By caption: the patients by arm and by class, or all together if the sheet gives neither."""
    groupings = {
        f"Patients by {name}": {
            "All": patients,
            yes: patients[patients[column].fillna(False)],
            no: patients[~patients[column].fillna(True)],
        }
        for column, (name, yes, no) in _GROUPINGS.items()
        if column in patients
    } or {"Patients": {"All": patients}}
    lines = list(_lines(patients, covariates))
    return {
        caption: pd.DataFrame(
            [(name, *map(describe, groups.values())) for name, describe in lines], columns=["", *groups]
        )
        for caption, groups in groupings.items()
    }


def missing_data(patients: pd.DataFrame, covariates: Sequence[str]) -> pd.DataFrame:
    """A row for each variable that some patient lacks."""
    names = {column: name for column, name in _OUTCOMES.items() if column in patients} | {c: c for c in covariates}
    rows = [(name, _share(patients[column].isna())) for column, name in names.items() if patients[column].isna().any()]
    return pd.DataFrame(rows, columns=["Variable", "Missing"])


def _reasons(exclusions: pd.DataFrame | None) -> list[tuple[str, int]]:
    return [] if exclusions is None else list(exclusions.groupby("reason", sort=False, dropna=False).size().items())


def _lines(patients: pd.DataFrame, covariates: Sequence[str]) -> Iterator[tuple[str, Describe]]:
    def share(column: str, level: object) -> Describe:
        return lambda group: _share(group[column].dropna() == level)

    def quartiles(column: str) -> Describe:
        return lambda group: _quartiles(group[column].dropna())

    yield "Patients", lambda group: f"{len(group):,}"
    if "event" in patients:
        yield "Events", share("event", True)
        if "time_years" in patients:
            yield "Median follow-up in years (reverse Kaplan-Meier)", _follow_up
    for name in covariates:
        if isinstance(patients[name].dtype, pd.CategoricalDtype):
            yield from ((f"{name}: {level}", share(name, level)) for level in patients[name].cat.categories)
        else:
            yield f"{name}: median (quartiles)", quartiles(name)


def _share(chosen: pd.Series) -> str:
    count = int(chosen.sum())
    return f"{count:,} ({count / len(chosen):.0%})" if len(chosen) else NO_VALUE


def _quartiles(values: pd.Series) -> str:
    if values.empty:
        return NO_VALUE
    largest = values.abs().max()
    digits = 1 if largest >= 10 or largest == 0 else 2 + max(0, int(-np.log10(largest)))
    median, first, third = (number(value, digits) for value in values.quantile([0.5, 0.25, 0.75]))
    return f"{median} ({first} to {third})"


def _follow_up(patients: pd.DataFrame) -> str:
    """The median of the time to censoring (Schemper and Smith 1996), which deaths do not shorten."""
    known = patients.dropna(subset=["time_years", "event"])
    if known.empty:
        return NO_VALUE
    median = median_follow_up(known["time_years"].to_numpy(dtype=float), known["event"].to_numpy(dtype=bool))
    return number(median, 1) if np.isfinite(median) else "not estimable"
