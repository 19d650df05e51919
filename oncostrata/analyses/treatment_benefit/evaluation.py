"""The verdict on a treatment-benefit rule, with its metrics and tables."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict

import numpy as np
import pandas as pd

from oncostrata.analyses.base import CohortData, Evaluation, Tables, metrics_table
from oncostrata.analyses.signatures.comparison import with_comparison
from oncostrata.analyses.treatment_benefit.learners import LEARNERS
from oncostrata.analyses.treatment_benefit.learners.base import (
    UNSEEN,
    Metric,
    TrainingTest,
    describe,
    effect_metric,
    wald_basis,
)
from oncostrata.analyses.treatment_benefit.tables import NAME, interaction_table, patient_arrays
from oncostrata.evaluation.verdicts import Verdict, validation_p
from oncostrata.methods import survival
from oncostrata.methods.covariates import clinical_terms
from oncostrata.methods.treatment_benefit import evaluation
from oncostrata.methods.treatment_benefit.arrays import Patients
from oncostrata.methods.treatment_benefit.contributions import contributions_beside
from oncostrata.methods.treatment_benefit.interaction import Interaction, estimate_interaction
from oncostrata.methods.treatment_benefit.rule import Rule
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings
from oncostrata.methods.treatment_benefit.weights import arm_weights, propensity

Recommendations = dict[str, np.ndarray]


def evaluate_rule(
    rule: Rule,
    data: CohortData,
    settings: TreatmentBenefitSettings,
    earlier: Mapping[str, pd.DataFrame],
    *,
    training: bool,
) -> Evaluation:
    patients = patient_arrays(data, rule.covariates)
    locked = _recommend(rule.score(data.matrix, data.patients), rule.training_median)
    metrics: list[Metric]
    tables: Tables = {}
    if training:
        held_out = earlier[f"cross_validation/{NAME}"].set_index("sample").loc[data.patients["sample"]]
        test = LEARNERS[settings.learner_name].training_test(rule, data, patients, settings, earlier)
        feature_score = held_out["feature_score"].to_numpy()
        unseen = _recommend(held_out["score"].to_numpy(), held_out["training_median"].to_numpy())
        sources = {"held_out": unseen, "in_sample": locked}
        verdict = _training_verdict(rule, test, patients, settings)
        effect, metrics, last = test.effect, list(test.metrics), test.last_metrics
    else:
        feature_score = rule.feature_score(data.matrix)
        effect = interaction = estimate_interaction(feature_score, patients, settings.propensity_clip)
        sources = {"held_out": locked}
        verdict = _validation_verdict(rule, interaction, patients, settings)
        ratio = survival.ratio_interval(interaction.coefficient, interaction.standard_error)
        metrics = [("interaction_z", interaction.z), ("interaction_hazard_ratio", *ratio)]
        last = [effect_metric(effect)]
        tables |= interaction_table(interaction, verdict.p)

    weights = arm_weights(patients, settings.propensity_clip)
    terms = clinical_terms(rule.covariates)
    tables |= _comparisons(patients, sources, weights, rule, settings) | {
        f"{NAME}_overall": pd.DataFrame([asdict(survival.compare(patients.time, patients.event, patients.treated))]),
        f"{NAME}_arms": evaluation.arms(patients, weights),
        f"{NAME}_balance": evaluation.balance(patients, weights, terms),
        f"{NAME}_hazards_test": evaluation.hazards_test(feature_score, patients, terms),
    }
    if patients.observational:
        tables[f"{NAME}_propensity"] = _propensities(patients, data, weights, settings.propensity_clip)
    tables[NAME]["used"] = tables[NAME]["threshold"] == rule.threshold
    if training:
        # Cross-validated groups depend on each other's outcomes, so these errors would be too small.
        tables[NAME].loc[tables[NAME]["source"] == "held_out", ["lower", "upper", "wald_p", "log_rank_p"]] = np.nan
        tables |= test.tables
    if rule.main_effects:
        times = rule.main_effects.baseline.times
        tables[f"{NAME}_predicted_survival"] = _predicted_survival(rule, data, times, locked[rule.threshold])
    for curves in tables.keys() & {f"{NAME}_curves", f"{NAME}_predicted_survival"}:
        tables[curves]["endpoint"] = data.endpoint

    metrics.insert(0, ("interaction_p", np.nan if verdict.p is None else verdict.p))
    metrics += _metrics(patients, rule, locked[rule.threshold], tables)
    found = Evaluation(verdict, metrics_table([*metrics, *last]), tables, effect)
    if not data.signature:
        return found
    return with_comparison(NAME, found, data, contributions_beside(patients), earlier, settings.control_prefix)


def _recommend(score: np.ndarray, median: np.ndarray | float) -> Recommendations:
    return {"zero": score < 0, "median": score < median}


def _comparisons(
    patients: Patients,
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


def _propensities(patients: Patients, data: CohortData, weights: np.ndarray, clip: float) -> pd.DataFrame:
    chance = propensity(patients)
    figures = {"propensity": chance, "clipped": np.minimum(chance, 1 - chance) < clip, "weight": weights}
    return pd.DataFrame({"sample": data.patients["sample"].to_numpy(), "treated": patients.treated, **figures})


def _predicted_survival(rule: Rule, data: CohortData, times: np.ndarray, recommended: np.ndarray) -> pd.DataFrame:
    """The mean curve under either arm, of the patients with each recommendation."""
    curves = {
        arm: pd.DataFrame(rule.survival(data.matrix, data.patients, times, treated=treated), columns=times)
        for arm, treated in (("treated", True), ("control", False))
    }
    means = pd.DataFrame({arm: each.groupby(recommended).mean().stack() for arm, each in curves.items()})
    return means.reset_index(names=["recommended", "time_years"])


def _metrics(patients: Patients, rule: Rule, recommended: np.ndarray, tables: Tables) -> Iterator[Metric]:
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


def _claim(rule: Rule) -> str:
    return "who benefits from treatment" + " beyond the clinical covariates" * bool(rule.clinical)


def _decide(
    rule: Rule, p: float, basis: str, patients: Patients, settings: TreatmentBenefitSettings, finding: str = UNSEEN
) -> Verdict:
    if p > settings.alpha:
        return Verdict(False, p, f"There is no evidence that the features predict {_claim(rule)}.", basis)
    if patients.observational:
        basis += " Treatment was not randomised: this holds only if the declared covariates explain who was treated."
    return Verdict(True, p, finding.format(_claim(rule)), basis)


def _training_verdict(
    rule: Rule, test: TrainingTest, patients: Patients, settings: TreatmentBenefitSettings
) -> Verdict:
    if test.p is None:
        return Verdict(False, None, f"It was not tested whether the features predict {_claim(rule)}.", test.basis)
    return _decide(rule, test.p, test.basis, patients, settings, test.finding)


def _validation_verdict(
    rule: Rule, interaction: Interaction, patients: Patients, settings: TreatmentBenefitSettings
) -> Verdict:
    p = validation_p(interaction, has_features=bool(rule.features))
    basis = wald_basis("The locked model", interaction, patients)
    if p is None:
        return Verdict(False, None, f"This cohort cannot tell whether the features predict {_claim(rule)}.", basis)
    if not rule.features:
        basis = f"The locked model in {describe(patients)}: its signature is empty, so p = 1."
    return _decide(rule, p, basis, patients, settings)
