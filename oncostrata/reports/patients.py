"""The tables that describe a cohort's patients: who was left out, their characteristics, and what is missing."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from oncostrata.clinical.rows import OUTSIDE_ONLY
from oncostrata.clinical.survival import survival_of
from oncostrata.methods.survival import median_follow_up
from oncostrata.reports.content import ReportContent
from oncostrata.reports.kit import NO_VALUE, number, with_code
from oncostrata.study.settings.clinical import ARM, COMPETING

_GROUPINGS = {"treated": ("arm", "Treated", "Control"), "label": ("class", "Positive", "Negative")}
_OUTCOMES = {"time_years": "Time", "event": "Event", "treated": "Arm", "label": "Class", "batch": "Batch"}

Describe = Callable[[pd.DataFrame], str]


def left_out(content: ReportContent) -> pd.DataFrame:
    """Everyone who was left out, by name. Those of another subset were never this cohort's, and are only counted."""
    scopes = [("the cohort", content.exclusions), *((part.title.lower(), part.exclusions) for part in content.analyses)]
    rows = [
        (sample, scope, with_code(str(reason)))
        for scope, table in scopes
        if table is not None
        for sample, reason in zip(table["sample"], table["reason"], strict=True)
        if reason != OUTSIDE_ONLY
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
    if ARM in patients:
        by_arm = {f"Arm {arm}": group for arm, group in patients.groupby(ARM)}
        groupings["Patients by arm"] = {"All": patients, **by_arm, "Control": groupings["Patients by arm"]["Control"]}
    lines = list(_lines(patients, covariates))
    return {
        caption: pd.DataFrame(
            [(name, *map(describe, groups.values())) for name, describe in lines], columns=["", *groups]
        )
        for caption, groups in groupings.items()
    }


def characteristics(cohort: str, patients: pd.DataFrame, covariates: Sequence[str]) -> pd.DataFrame:
    """``cohort``, ``line`` and ``text``: its column of the table that sets cohorts side by side."""
    rows = [(name, describe(patients)) for name, describe in _lines(patients, [c for c in covariates if c in patients])]
    shares = {"treated": "Treated", "label": "Positive class"}
    rows += [(name, _share(patients[column].dropna())) for column, name in shares.items() if column in patients]
    return pd.DataFrame([(cohort, *row) for row in rows], columns=["cohort", "line", "text"], dtype=str)


def side_by_side(columns: pd.DataFrame) -> pd.DataFrame:
    """From several cohorts' `characteristics`, in their order."""
    table = columns.drop_duplicates(["cohort", "line"]).pivot(index="line", columns="cohort", values="text")
    table = table.reindex(index=columns["line"].unique(), columns=columns["cohort"].unique())
    return table.fillna(NO_VALUE).rename_axis("").reset_index()


def missing_data(patients: pd.DataFrame, covariates: Sequence[str]) -> pd.DataFrame:
    """A row for each variable that some patient lacks."""
    names = {column: name for column, name in _OUTCOMES.items() if column in patients} | {c: c for c in covariates}
    rows = [(name, _share(patients[column].isna())) for column, name in names.items() if patients[column].isna().any()]
    return pd.DataFrame(rows, columns=["Variable", "Missing"])


def _lines(patients: pd.DataFrame, covariates: Sequence[str]) -> Iterator[tuple[str, Describe]]:
    def share(column: str, level: object) -> Describe:
        return lambda group: _share(group[column].dropna() == level)

    def quartiles(column: str) -> Describe:
        return lambda group: _quartiles(group[column].dropna())

    yield "Patients", lambda group: f"{len(group):,}"
    if "event" in patients:
        yield "Events", share("event", True)
        if COMPETING in patients:
            yield "Competing events", share(COMPETING, True)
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
    median = median_follow_up(survival_of(known))
    return number(median, 1) if np.isfinite(median) else "not estimable"
