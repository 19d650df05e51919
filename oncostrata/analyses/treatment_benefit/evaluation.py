"""The verdict on a treatment-benefit rule, with its metrics and tables."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict

import numpy as np
import pandas as pd

from oncostrata.analyses.base import CohortData, Evaluation, Locked, Tables, metrics_table
from oncostrata.analyses.regression.verdict import Metric, effect_metric, feature_test, p_metric, verdict_on
from oncostrata.analyses.signatures.comparison import with_comparison
from oncostrata.analyses.treatment_benefit import lasso
from oncostrata.analyses.treatment_benefit.endpoint import ENDPOINT, NAME
from oncostrata.evaluation.discovery import StoredDiscovery
from oncostrata.evaluation.verdicts import Verdict
from oncostrata.methods import survival
from oncostrata.methods.outcomes import Benefit
from oncostrata.methods.treatment_benefit import evaluation
from oncostrata.methods.treatment_benefit.rule import Rule
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings

Recommendations = dict[str, np.ndarray]


def evaluate(
    model: Locked,
    data: CohortData,
    settings: TreatmentBenefitSettings,
    upstream: Mapping[str, pd.DataFrame],
    *,
    training: bool,
) -> Evaluation:
    rule, data = Rule.from_dict(model), data.with_every_covariate()
    covariates, patients = ENDPOINT.modelled(data, settings)
    assert isinstance(patients, Benefit)
    locked = _recommend(rule.score(data.matrix, data.patients), rule.training_median)
    feature_score, sources = rule.feature_score(data.matrix), {"held_out": locked}
    if training:
        held_out = upstream[ENDPOINT.key("cross_validation")].set_index("sample").loc[data.patients["sample"]]
        feature_score = held_out["feature_score"].to_numpy()
        unseen = _recommend(held_out["score"].to_numpy(), held_out["training_median"].to_numpy())
        sources = {"held_out": unseen, "in_sample": locked}
    by_permutation = training and settings.learner_name == "lasso"
    if by_permutation:
        test = lasso.training_test(data, patients, feature_score, settings, upstream)
    else:
        test = feature_test(ENDPOINT, rule, data, patients, settings, upstream, training=training)
    verdict = verdict_on(ENDPOINT, rule, test, data, patients, settings, training=training)
    metrics, tables = _of_the_test(verdict, upstream)

    weights, straight = patients.arm_weights, patients.with_design(patients.design.straight())
    terms = [term for covariate in covariates for term in covariate.linear_terms]
    tables |= _comparisons(patients, sources, weights, rule, settings) | {
        f"{NAME}_overall": pd.DataFrame([asdict(survival.compare(patients.survival, patients.treated))]),
        f"{NAME}_arms": evaluation.arms(patients, weights),
        f"{NAME}_balance": evaluation.balance(straight, weights, terms),
        f"{NAME}_hazards_test": evaluation.hazards_test(feature_score, straight, terms),
    }
    if patients.observational:
        tables[f"{NAME}_propensity"] = _propensities(patients, data, weights, settings.propensity_clip)
    tables[NAME]["used"] = tables[NAME]["threshold"] == rule.threshold
    if training:
        # Cross-validated groups depend on each other's outcomes, so these errors would be too small.
        tables[NAME].loc[tables[NAME]["source"] == "held_out", ["lower", "upper", "wald_p", "log_rank_p"]] = np.nan
    if by_permutation:
        tables |= lasso.variants_followed(data, patients, upstream)
    if rule.baseline:
        tables[f"{NAME}_predicted_survival"] = _predicted_survival(
            rule, data, rule.baseline.times, locked[rule.threshold]
        )
    for curves in tables.keys() & {f"{NAME}_curves", f"{NAME}_predicted_survival"}:
        tables[curves]["endpoint"] = data.endpoint

    metrics += _metrics(patients, rule, locked[rule.threshold], tables)
    found = Evaluation(verdict, metrics_table(metrics), tables)
    if not data.signature:
        return found
    return with_comparison(NAME, found, data, patients.contributions(), upstream, settings.control_prefix)


def _of_the_test(verdict: Verdict, upstream: Mapping[str, pd.DataFrame]) -> tuple[list[Metric], Tables]:
    metrics = [p_metric("interaction_p", verdict), effect_metric(verdict)]
    if verdict.test == "permutation test":
        test = upstream[ENDPOINT.key("cross_validation", "test")].iloc[0]
        metrics += [("interaction_z", test["z"]), ("permutations", test["repeats"])]
        return [*metrics, ("failed_permutations", lasso.failed_permutations(upstream))], {}
    if verdict.test == "score test":
        found = StoredDiscovery.read(NAME, upstream)
        significant = (found.genes["family_wise_p"] <= verdict.alpha).sum()
        return [*metrics, ("score_test_p", found.score_test_p), ("significant_features", significant)], {}
    effect, z, ratio = verdict.effect, 0.0, np.full(3, np.nan)
    if effect:
        with np.errstate(over="ignore"):
            z, ratio = effect.z, np.exp([effect.estimate, effect.lower, effect.upper])
    table = pd.DataFrame([(*ratio, z, verdict.p)], columns=["ratio", "lower", "upper", "z", "p"], dtype=float)
    return [*metrics, ("interaction_z", z), ("interaction_hazard_ratio", *ratio)], {f"{NAME}_interaction": table}


def _recommend(score: np.ndarray, median: np.ndarray | float) -> Recommendations:
    return {"zero": score < 0, "median": score < median}


def _comparisons(
    patients: Benefit,
    sources: Mapping[str, Recommendations],
    weights: np.ndarray,
    rule: Rule,
    settings: TreatmentBenefitSettings,
) -> Tables:
    horizon = survival.supported_horizon(patients.time, settings.horizon_years, settings.min_at_risk)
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


def _propensities(patients: Benefit, data: CohortData, weights: np.ndarray, clip: float) -> pd.DataFrame:
    chance = patients.propensity
    columns = {"propensity": chance, "clipped": np.minimum(chance, 1 - chance) < clip, "weight": weights}
    return pd.DataFrame({"sample": data.patients["sample"].to_numpy(), "treated": patients.treated, **columns})


def _predicted_survival(rule: Rule, data: CohortData, times: np.ndarray, recommended: np.ndarray) -> pd.DataFrame:
    """The mean curve under either arm, of the patients with each recommendation."""
    curves = {
        arm: pd.DataFrame(rule.survival(data.matrix, data.patients, times, treated=treated), columns=times)
        for arm, treated in (("treated", True), ("control", False))
    }
    means = pd.DataFrame({arm: each.groupby(recommended).mean().stack() for arm, each in curves.items()})
    return means.reset_index(names=["recommended", "time_years"])


def _metrics(patients: Benefit, rule: Rule, recommended: np.ndarray, tables: Tables) -> Iterator[Metric]:
    yield "patients", len(patients)
    yield "events", patients.event.sum()
    yield "signature_features", len(rule.features)
    yield "recommended_share", recommended.mean()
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
