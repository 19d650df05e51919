"""Each patient once. A copy in the training folds gives away its twin's outcome, and in a validator counts twice.

Every rule here gives a reason by sample for those that it leaves out.
"""

from collections.abc import Iterable, Sequence

import pandas as pd

from oncostrata.methods.matrices import of_samples
from oncostrata.methods.quality.identical_rows import copied_rows
from oncostrata.methods.quality.repeats import repeated_patients
from oncostrata.study.settings.clinical import DESIGN_COLUMNS

Reasons = dict[str, str]


def replicates(patients: pd.DataFrame, groups: Iterable[Iterable[str]]) -> Reasons:
    """All but the first usable sample of each declared group."""
    usable, reasons = set(patients["sample"]), Reasons()
    for group in groups:
        members = [sample for sample in dict.fromkeys(group) if sample in usable]
        if members:
            reasons |= dict.fromkeys(members[1:], f"a technical replicate of {members[0]}")
    return reasons


def further_samples(patients: pd.DataFrame, outcomes: Sequence[str], covariates: Sequence[str]) -> Reasons:
    """Of a patient's samples that share the ``outcomes``, all but the first, or the first with every covariate."""
    if "patient" not in patients:
        return {}
    known = patients.dropna(subset="patient")
    known = known.iloc[known[list(covariates)].isna().any(axis=1).to_numpy().argsort(kind="stable")]
    first = known.groupby(["patient", *outcomes], dropna=False)["sample"].transform("first")
    return dict.fromkeys(
        known["sample"][first != known["sample"]], "a further sample of a patient, with the same outcome"
    )


def copies(patients: pd.DataFrame, pairs: pd.DataFrame) -> Reasons:
    """All but the first of the patients that ``sample`` and ``other_sample`` pair, directly or through a third."""
    groups: dict[str, set[str]] = {}
    for first, second in zip(pairs["sample"], pairs["other_sample"], strict=True):
        joined = groups.get(first, {first}) | groups.get(second, {second})
        groups |= dict.fromkeys(joined, joined)
    kept: dict[str, str] = {}
    reasons = {}
    for sample in patients["sample"]:
        if (first := kept.setdefault(min(groups.get(sample, {sample})), sample)) != sample:
            reasons[sample] = f"seems to be the same sample as {first}"
    return reasons


def entered_twice(patients: pd.DataFrame, matrix: pd.DataFrame) -> Reasons:
    """Those whose follow-up and features together show them to be copies, however noisy."""
    if "time_years" not in patients:
        return {}
    rows = patients.drop(columns=["sample", *DESIGN_COLUMNS], errors="ignore")
    return copies(patients, repeated_patients(of_samples(matrix, patients["sample"]), rows))


def with_copied_rows(patients: pd.DataFrame, markers: pd.DataFrame) -> Reasons:
    """For a few ``markers`` x patients, whose values alone cannot show a copy."""
    names = list(patients["sample"])
    rows = patients.set_index("sample").drop(columns=DESIGN_COLUMNS, errors="ignore")
    pairs = copied_rows(pd.concat([rows, markers[names].T], axis=1))
    return {names[copy]: f"seems to be the same patient as {names[first]}" for first, copy in pairs}
