"""How the patients fared by arm and by recommendation, where the outcome is survival."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict

import numpy as np
import pandas as pd

from oncostrata.analyses.base import CohortData, Tables
from oncostrata.analyses.regression.verdict import Metric
from oncostrata.analyses.treatment_benefit.endpoint import NAME
from oncostrata.methods import survival
from oncostrata.methods.outcomes import Benefit
from oncostrata.methods.treatment_benefit import evaluation
from oncostrata.methods.treatment_benefit.rule import Rule
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings
from oncostrata.reports.plots import with_endpoint

Recommendations = dict[str, np.ndarray]
"""By threshold."""


def fared(
    patients: Benefit,
    sources: Mapping[str, Recommendations],
    rule: Rule,
    data: CohortData,
    settings: TreatmentBenefitSettings,
) -> tuple[list[Metric], Tables]:
    """``sources`` has ``held_out`` and, in training, ``in_sample``."""
    weights = patients.arm_weights
    tables = _comparisons(patients, sources, weights, rule, settings) | {
        f"{NAME}_overall": pd.DataFrame([asdict(survival.compare(patients.survival, patients.treated))]),
        f"{NAME}_arms": evaluation.arms(patients, weights),
    }
    tables[NAME]["used"] = tables[NAME]["threshold"] == rule.threshold
    if "in_sample" in sources:
        # Cross-validated groups depend on each other's outcomes, so these errors would be too small.
        tables[NAME].loc[tables[NAME]["source"] == "held_out", ["lower", "upper", "wald_p", "log_rank_p"]] = np.nan
    if rule.baseline:
        locked = sources.get("in_sample", sources["held_out"])[rule.threshold]
        predicted = _predicted_survival(rule, data, rule.baseline.times, locked)
        tables[f"{NAME}_predicted_survival"] = predicted.assign(endpoint=data.endpoint)
    tables[f"{NAME}_curves"] = with_endpoint(tables[f"{NAME}_curves"], data.endpoint, patients.design)
    return list(_metrics(patients, tables)), tables


def _comparisons(
    patients: Benefit,
    sources: Mapping[str, Recommendations],
    weights: np.ndarray,
    rule: Rule,
    settings: TreatmentBenefitSettings,
) -> Tables:
    horizon = survival.supported_horizon(patients.survival, settings.horizon_years, settings.min_at_risk)
    parts = {
        NAME: {source: evaluation.comparisons(patients, each) for source, each in sources.items()},
        f"{NAME}_curves": {source: evaluation.curves(patients, each) for source, each in sources.items()},
        f"{NAME}_restricted_means": {
            source: evaluation.restricted_means(patients, each[rule.threshold], weights, horizon)
            for source, each in sources.items()
        },
    }
    return {
        name: pd.concat(frames, names=["source"]).reset_index("source").reset_index(drop=True)
        for name, frames in parts.items()
    }


def _predicted_survival(rule: Rule, data: CohortData, times: np.ndarray, recommended: np.ndarray) -> pd.DataFrame:
    """The mean curve under either arm, of the patients with each recommendation."""
    curves = {
        arm: pd.DataFrame(rule.survival(data.matrix, data.patients, times, treated=treated), columns=times)
        for arm, treated in (("treated", True), ("control", False))
    }
    means = pd.DataFrame({arm: each.groupby(recommended).mean().stack() for arm, each in curves.items()})
    return means.reset_index(names=["recommended", "time_years"])


def _metrics(patients: Benefit, tables: Tables) -> Iterator[Metric]:
    yield "events", patients.event.sum()
    overall = tables[f"{NAME}_overall"].iloc[0]
    yield "treatment_hazard_ratio", overall.hazard_ratio, overall.lower, overall.upper
    yield "treatment_wald_p", overall.wald_p
    yield "treatment_log_rank_p", overall.log_rank_p
    comparisons = tables[NAME]
    for row in comparisons[comparisons["used"]].itertuples():
        yield f"{row.source}_{row.comparison}_hazard_ratio", row.hazard_ratio, row.lower, row.upper
        if not np.isnan(row.log_rank_p):
            yield f"{row.source}_{row.comparison}_log_rank_p", row.log_rank_p
    means = tables[f"{NAME}_restricted_means"].query("source == 'held_out'")
    yield "restricted_mean_horizon_years", means["horizon_years"].iloc[0]
    for row in means.itertuples():
        yield f"restricted_mean_{row.policy}_years", row.mean_years
    yield "effective_size", tables[f"{NAME}_arms"]["effective_size"].iloc[-1]
