"""A trial of several arms. Each is tested against the control, and the rule is learnt for the one that leads."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from oncostrata.analyses.base import CohortData, Compared
from oncostrata.analyses.regression.training import Training
from oncostrata.analyses.treatment_benefit.endpoint import ENDPOINT, endpoint_for
from oncostrata.evaluation.discovery import score_test_of
from oncostrata.evaluation.multiplicity import holm
from oncostrata.evaluation.verdicts import TestResult
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings
from oncostrata.reports.kit import p_value
from oncostrata.study.settings.clinical import ARM

BY_ARM = ENDPOINT.key("filtered_features", "by_arm")


def comparisons(patients: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    """Each arm's name, with True for its patients and the controls."""
    for arm in sorted(patients[ARM].dropna().unique()) if ARM in patients else ():
        yield arm, (patients[ARM].fillna(arm) == arm).to_numpy(dtype=bool)


def arm_tests(data: CohortData, settings: TreatmentBenefitSettings) -> pd.DataFrame:
    """``arm``, ``patients`` (without the controls), ``p`` and ``family_wise_p``, with the leading arm first."""
    data, rows = data.with_every_covariate(), []
    for arm, marked in comparisons(data.patients):
        own = Training.of(endpoint_for(settings), data.only(marked), settings)
        rows.append((arm, int(own.data.patients["treated"].sum()), *_test(own)))
    table = pd.DataFrame(rows, columns=["arm", "patients", "p", "statistic"])
    table = table.sort_values(["p", "statistic"], ascending=[True, False], ignore_index=True)
    return table.assign(family_wise_p=holm(table["p"].to_numpy())).drop(columns="statistic")


def _test(training: Training) -> tuple[float, float]:
    data, outcome = training.data, training.outcome
    if not outcome.comparable:
        return 1.0, -np.inf
    if data.signature:
        effect = outcome.effect(data.signature.score(training.values))
        return effect.p, effect.z
    test = score_test_of(training.values, outcome, seed=data.seed, executor=data.executor)
    return test.p, test.statistic


def leading_arm(upstream: Mapping[str, pd.DataFrame]) -> str:
    """Empty in a trial of two arms."""
    return upstream[BY_ARM]["arm"].iloc[0] if BY_ARM in upstream else ""


def compared(patients: pd.DataFrame, filtered: Mapping[str, pd.DataFrame]) -> Compared:
    if not (arm := leading_arm(filtered)):
        return Compared()
    others = patients["sample"][patients[ARM].fillna(arm) != arm]
    untestable = "" if (patients[ARM] == arm).any() else f"No patient here had {arm}, for which the rule is."
    return Compared(dict.fromkeys(others, f"in another arm than {arm}"), len(filtered[BY_ARM]), untestable)


def among_the_arms(test: TestResult, count: int) -> TestResult:
    """The training test of the leading arm, which has to allow for its having been picked."""
    if count < 2 or test.p is None:
        return test
    p = min(1.0, count * test.p)
    return replace(
        test, p=p, basis=f"{test.basis} As this is the best of {count} arms, the verdict's p is {p_value(p)}."
    )
