"""The verdict on a treatment-benefit rule, with its metrics and tables."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from oncostrata.analyses.base import CohortData, Evaluation, Locked, Tables, metrics_table
from oncostrata.analyses.regression.endpoint import Endpoint
from oncostrata.analyses.regression.verdict import Metric, effect_metric, feature_test, p_metric, verdict_on
from oncostrata.analyses.signatures.comparison import with_comparison
from oncostrata.analyses.treatment_benefit import arms, lasso, on_a_label, on_survival
from oncostrata.analyses.treatment_benefit.endpoint import ENDPOINT, NAME, endpoint_for
from oncostrata.evaluation.discovery import StoredDiscovery
from oncostrata.evaluation.regression_tables import subgroup_table
from oncostrata.evaluation.verdicts import Verdict
from oncostrata.methods.outcomes import Benefit
from oncostrata.methods.treatment_benefit import evaluation
from oncostrata.methods.treatment_benefit.rule import Rule
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings


def evaluate(
    model: Locked,
    data: CohortData,
    settings: TreatmentBenefitSettings,
    upstream: Mapping[str, pd.DataFrame],
    *,
    training: bool,
) -> Evaluation:
    rule, data = Rule.from_dict(model), data.with_every_covariate()
    endpoint = _named(settings, model.get("arm", ""), data.label_name)
    covariates, patients = endpoint.modelled(data, settings)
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
        test = feature_test(endpoint, rule, data, patients, settings, upstream, training=training)
    test = arms.among_the_arms(test, data.picked_among)
    verdict = verdict_on(endpoint, rule, test, data, patients, settings, training=training)
    metrics, tables = _of_the_test(verdict, upstream)

    weights, straight = patients.arm_weights, patients.with_design(patients.design.straight())
    terms = [term for covariate in covariates for term in covariate.linear_terms]
    if settings.outcome == "label":
        own_metrics, own = on_a_label.fared(patients, sources["held_out"][rule.threshold], training=training)
        own[f"{NAME}_shares"]["endpoint"] = _favourable(data.label_name, settings)
    else:
        own_metrics, own = on_survival.fared(patients, sources, rule, data, settings)
        own[f"{NAME}_hazards_test"] = evaluation.hazards_test(feature_score, straight, terms)
    # A held-out score's interaction has no valid interval, in a subgroup no more than in everyone.
    subgroups = data.subgroup_columns if data.signature or not training else pd.DataFrame()
    tables |= own | {
        f"{NAME}_balance": evaluation.balance(straight, weights, terms),
        f"{NAME}_subgroups": subgroup_table(feature_score / data.relative_spread, patients, subgroups),
    }
    if patients.observational:
        tables[f"{NAME}_propensity"] = _propensities(patients, data, weights, settings.propensity_clip)
    if by_permutation:
        tables |= lasso.variants_followed(data, patients, upstream)
    if training and arms.BY_ARM in upstream:
        tables[f"{NAME}_by_arm"] = upstream[arms.BY_ARM]
    metrics += [
        ("patients", len(patients)),
        ("signature_features", len(rule.features)),
        ("recommended_share", locked[rule.threshold].mean()),
        *own_metrics,
    ]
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
    return [*metrics, ("interaction_z", z), (verdict.ratio.replace(" ", "_"), *ratio)], {f"{NAME}_interaction": table}


def _recommend(score: np.ndarray, median: np.ndarray | float) -> on_survival.Recommendations:
    return {"zero": score < 0, "median": score < median}


def _propensities(patients: Benefit, data: CohortData, weights: np.ndarray, clip: float) -> pd.DataFrame:
    chance = patients.propensity
    columns = {"propensity": chance, "clipped": np.minimum(chance, 1 - chance) < clip, "weight": weights}
    return pd.DataFrame({"sample": data.patients["sample"].to_numpy(), "treated": patients.treated, **columns})


def _favourable(name: str, settings: TreatmentBenefitSettings) -> str:
    """What the report calls the favourable outcome."""
    if settings.favourable == "positive":
        return name or "a positive label"
    return f"no {name}" if name else "a negative label"


def _named(settings: TreatmentBenefitSettings, arm: str, label_name: str) -> Endpoint:
    endpoint = endpoint_for(settings)
    words = replace(endpoint.words, predicted=f"who benefits from {arm}") if arm else endpoint.words
    if label_name and settings.outcome == "label":
        words = replace(words, marked=f"who had {label_name}")
    return replace(endpoint, words=words)
