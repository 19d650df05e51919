"""Step 7, the paper's comparisons, and the estimates that stand beside the verdict."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from oncostrata.methods import survival
from oncostrata.methods.hazards_test import proportional_hazards
from oncostrata.methods.outcomes import Benefit
from oncostrata.methods.treatment_benefit.balance import effective_size, standardised_differences

CURVE_COLUMNS = ["threshold", "comparison", "group", "time_years", "survival", "at_risk", "censored", "lower", "upper"]


def _contrasts(patients: Benefit, recommended: np.ndarray) -> Iterator[tuple[str, np.ndarray, np.ndarray, list[str]]]:
    """Each comparison's name, its patients, which of all patients form its first group, and the groups' names."""
    yield "recommended", recommended, patients.treated, ["treated", "control"]
    yield "not_recommended", ~recommended, patients.treated, ["treated", "control"]
    yield "followed", np.ones(len(patients), dtype=bool), patients.treated == recommended, ["followed", "not followed"]


def comparisons(patients: Benefit, recommendations: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """For each threshold's recommendations: treated against control in each risk group, and followed against not."""
    return pd.DataFrame(
        {"threshold": threshold, "comparison": name}
        | asdict(survival.compare(patients.survival.take(members), first[members]))
        for threshold, recommended in recommendations.items()
        for name, members, first, _ in _contrasts(patients, recommended)
    )


def curves(patients: Benefit, recommendations: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """The curve of each group of `comparisons` that has a patient."""
    parts = []
    for threshold, recommended in recommendations.items():
        for name, members, first, groups in _contrasts(patients, recommended):
            for group, rows in zip(groups, (members & first, members & ~first), strict=True):
                if rows.any():
                    curve = survival.survival_curve(patients.survival.take(rows))
                    parts.append(curve.assign(threshold=threshold, comparison=name, group=group))
    return pd.concat(parts, ignore_index=True)[CURVE_COLUMNS]


def restricted_means(patients: Benefit, recommended: np.ndarray, weights: np.ndarray, horizon: float) -> pd.DataFrame:
    """Mean years alive up to ``horizon`` under each policy, from the weighted patients whose arm agreed with it."""
    policies = {"rule": patients.treated == recommended, "treat_all": patients.treated, "treat_none": ~patients.treated}
    return pd.DataFrame(
        {
            "policy": policy,
            "patients": int(rows.sum()),
            "horizon_years": horizon,
            "mean_years": survival.restricted_mean(patients.survival.take(rows), horizon, weights[rows]),
        }
        for policy, rows in policies.items()
    )


def arms(patients: Benefit, weights: np.ndarray) -> pd.DataFrame:
    groups = {"treated": patients.treated, "control": ~patients.treated, "all": np.ones(len(patients), dtype=bool)}
    return pd.DataFrame(
        {
            "arm": arm,
            "patients": int(rows.sum()),
            "events": int(patients.event[rows].sum()),
            "median_follow_up_years": survival.median_follow_up(patients.survival.take(rows)),
            "effective_size": effective_size(weights[rows]),
        }
        for arm, rows in groups.items()
    )


def balance(patients: Benefit, weights: np.ndarray, terms: Sequence[str]) -> pd.DataFrame:
    """Each clinical term's mean by arm, and its standardised difference before and after weighting."""
    names = ["treated_mean", "control_mean", "difference", "weighted_difference"]
    values = np.full((len(names), len(terms)), np.nan)
    if terms and 0 < patients.treated.sum() < len(patients):
        values[:2] = [patients.clinical[arm].mean(axis=0) for arm in (patients.treated, ~patients.treated)]
        values[2:] = [standardised_differences(patients, each) for each in (np.ones(len(patients)), weights)]
    return pd.DataFrame({"term": pd.Series(terms, dtype="string"), **dict(zip(names, values, strict=True))})


def hazards_test(feature_score: np.ndarray, patients: Benefit, terms: Sequence[str]) -> pd.DataFrame:
    """Whether each term of the verdict's Cox model, fitted unweighted, keeps one hazard ratio over time."""
    names = ["treatment x feature score", "feature score", "treatment", *terms, *(f"treatment x {t}" for t in terms)]
    columns = patients.columns(feature_score, patients.clinical)
    return pd.DataFrame({"term": names, "p": proportional_hazards(columns, patients.survival)})
