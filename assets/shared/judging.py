"""A model's verdicts on one cohort, for its own report and for the meta-analysis."""

from dataclasses import dataclass

import pandas as pd

from oncostrata.analyses.base import CohortData, Evaluation, Tables, analysis, leaving_out
from oncostrata.analyses.coverage import completed
from oncostrata.analyses.scoring import aligned, uses_features
from oncostrata.assets.engine.step import Step
from oncostrata.assets.graph import TRAINING_STEPS
from oncostrata.assets.shared import analysis_inputs as inputs
from oncostrata.assets.shared.given_signatures import with_signature
from oncostrata.assets.shared.planning import read_verdict
from oncostrata.evaluation.readings import Reading
from oncostrata.evaluation.verdicts import without_features
from oncostrata.resources.registry import Model

_TOO_MUCH_IMPUTED = "too much of the model's weight lies on imputed features"


@dataclass(frozen=True)
class Judgement:
    data: CohortData
    exclusions: pd.DataFrame
    earlier: Tables
    """The analysis's stored tables, keyed ``<asset>/<table>``."""
    evaluation: Evaluation
    reading: Reading
    """With the verdict that stands."""


def judge(step: Step, model: Model) -> dict[str, Judgement]:
    """By analysis."""
    matrix, predicted = step.input("normalized_matrix").matrix(), step.input("predictions")
    if predicted.has("offsets"):
        matrix = aligned(matrix, predicted.table("offsets"))
    if predicted.has("absent"):
        matrix = completed(matrix, predicted.table("absent"))
    stored = [*step.stored(TRAINING_STEPS, step.cohort.training), *step.stored(["cross_validation"]), predicted]
    judgements = {}
    for name, locked in model.record.analyses.items():
        settings, earlier = step.training.spec.train.analyses[name], inputs.tables_of(name, stored)
        data, exclusions = _scored_patients(step, name, matrix, earlier[f"predictions/{name}"])
        data = with_signature(step, name, data)
        earlier[f"predictions/{name}"] = data.patients[["sample"]].merge(earlier[f"predictions/{name}"])
        evaluation = analysis(name).evaluate(locked, data, settings, earlier, training=not step.validates)
        verdict, effect = evaluation.verdict, evaluation.effect
        if not uses_features(name, locked):
            verdict, effect = without_features(verdict), None
        judgements[name] = Judgement(
            data, exclusions, earlier, evaluation, read_verdict(step, name, data, verdict, effect)
        )
    return judgements


def _scored_patients(
    step: Step, name: str, matrix: pd.DataFrame, scores: pd.DataFrame
) -> tuple[CohortData, pd.DataFrame]:
    data, exclusions = inputs.cohort_data(step, name, matrix)
    unscored = data.patients.loc[~data.patients["sample"].isin(scores["sample"]), "sample"]
    if unscored.empty:
        return data, exclusions
    patients, exclusions = leaving_out(data.patients, exclusions, dict.fromkeys(unscored, _TOO_MUCH_IMPUTED))
    return inputs.cohort_data(step, name, matrix[list(patients["sample"])])[0], exclusions
