"""How the patients fared by arm and by recommendation, where the outcome is a label."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from oncostrata.analyses.base import Tables
from oncostrata.analyses.regression.verdict import Metric
from oncostrata.analyses.treatment_benefit.endpoint import NAME
from oncostrata.methods.measures.calibration import observed_share
from oncostrata.methods.outcomes import Benefit, Labels
from oncostrata.methods.survival import ratio_interval
from oncostrata.methods.treatment_benefit.balance import effective_size


def fared(patients: Benefit, recommended: np.ndarray, *, training: bool) -> tuple[list[Metric], Tables]:
    """By the held-out or locked recommendations. Shares and odds ratios are those of the favourable outcome."""
    outcome, treated, weights = patients.outcome, patients.treated, patients.arm_weights
    assert isinstance(outcome, Labels)
    good, everyone = Labels(~outcome.label, outcome.design), np.ones(len(patients), bool)
    groups = {"recommended": recommended, "not_recommended": ~recommended, "all": everyone}
    table = pd.DataFrame([{"group": name} | _compared(good.take(rows), treated[rows]) for name, rows in groups.items()])
    if training:  # Cross-validated groups depend on each other's outcomes, so these intervals would be too narrow.
        table.loc[table["group"] != "all", ["lower", "upper"]] = np.nan
    policies = {"rule": treated == recommended, "treat_all": treated, "treat_none": ~treated}
    shares = [
        np.average(good.label[rows], weights=weights[rows]) if rows.any() else np.nan for rows in policies.values()
    ]
    sizes = [int(rows.sum()) for rows in policies.values()]
    overall = table.iloc[-1]
    metrics: list[Metric] = [
        ("favourable", good.label.sum()),
        ("treatment_odds_ratio", overall["odds_ratio"], overall["lower"], overall["upper"]),
        *((f"favourable_share_{policy}", share) for policy, share in zip(policies, shares, strict=True)),
        ("effective_size", effective_size(weights)),
    ]
    return metrics, {
        NAME: table,
        f"{NAME}_shares": pd.DataFrame(_shares(good.label, treated, groups)),
        f"{NAME}_policies": pd.DataFrame({"policy": list(policies), "patients": sizes, "share": shares}),
    }


def _compared(good: Labels, treated: np.ndarray) -> dict[str, Any]:
    ratio = (np.nan,) * 3
    if 0 < treated.sum() < len(treated) and good.comparable:
        fit = good.regress(treated[:, None].astype(float))
        ratio = ratio_interval(fit.coefficients[0], fit.standard_errors[0])
    counts = {"treated": treated, "treated_favourable": treated & good.label}
    counts |= {"control": ~treated, "control_favourable": ~treated & good.label}
    sizes = {name: int(marked.sum()) for name, marked in counts.items()}
    return sizes | dict(zip(("odds_ratio", "lower", "upper"), ratio, strict=True))


def _shares(good: np.ndarray, treated: np.ndarray, groups: Mapping[str, np.ndarray]) -> Iterator[dict[str, Any]]:
    for group, members in groups.items():
        for arm, rows in (("treated", members & treated), ("control", members & ~treated)):
            if rows.any():
                share, lower, upper = observed_share(good[rows])
                yield {
                    "group": group,
                    "arm": arm,
                    "patients": rows.sum(),
                    "share": share,
                    "lower": lower,
                    "upper": upper,
                }
