"""A model's verdicts on one cohort, for its own report and for the meta-analysis."""

from dataclasses import dataclass, replace

from oncostrata.analyses.analysis_set import AnalysisSet
from oncostrata.analyses.base import CohortData, Evaluation, Locked, Tables, analysis
from oncostrata.analyses.coverage import completed
from oncostrata.analyses.scoring import aligned, uses_features
from oncostrata.assets.engine.step import Step
from oncostrata.assets.graph import TRAINING_STEPS
from oncostrata.assets.shared import analysis_inputs as inputs
from oncostrata.assets.shared.given_signatures import with_signature
from oncostrata.assets.shared.layers import lacking_layers
from oncostrata.assets.shared.learnt_signatures import learnt_here
from oncostrata.assets.shared.planning import with_detectable_effect
from oncostrata.evaluation.verdicts import NO_FEATURE, Verdict
from oncostrata.resources.registry import Model

_TOO_MUCH_IMPUTED = "too much of the model's weight lies on imputed features"


@dataclass(frozen=True)
class Judgement:
    data: CohortData
    """The patients of the verdict."""
    chosen: AnalysisSet
    upstream: Tables
    """The analysis's stored tables, keyed ``<asset>/<table>``."""
    evaluation: Evaluation
    verdict: Verdict
    """The one that stands."""


def judge(step: Step, model: Model) -> dict[str, Judgement]:
    """By analysis."""
    matrix, predicted = step.input("normalized_matrix").matrix(), step.input("predictions")
    if predicted.has("offsets"):
        matrix = aligned(matrix, predicted.table("offsets"))
    if step.validates and len(lacking := lacking_layers(step)):
        matrix = model.locked().at_training_means(matrix, lacking)
    if predicted.has("absent"):
        matrix = completed(matrix, predicted.table("absent"))
    stored = [*step.stored(TRAINING_STEPS, step.cohort.training), *step.stored(["cross_validation"]), predicted]
    judgements = {}
    for name, locked in model.record.analyses.items():
        settings, upstream = step.training.spec.train.analyses[name], inputs.tables_of(name, stored)
        withheld = (
            predicted.table("imputed").query("analysis == @name and not scored")["sample"] if step.validates else ()
        )
        data, chosen = inputs.cohort_data(step, name, matrix, dict.fromkeys(withheld, _TOO_MUCH_IMPUTED))
        data = with_signature(step, name, data.with_every_covariate())
        if step.validates:
            spreads = predicted.table("coverage").set_index("analysis")["relative_spread"]
            data = replace(data, relative_spread=float(spreads[name]))
        if data.signature and not data.untestable:
            data = replace(data, untestable=learnt_here(step, data.signature, model))
        upstream[f"predictions/{name}"] = data.patients[["sample"]].merge(upstream[f"predictions/{name}"])
        evaluation = analysis(name).evaluate(locked, data, settings, upstream, training=not step.validates)
        verdict = with_detectable_effect(step, name, data, _standing_verdict(step, name, locked, data, evaluation))
        judgements[name] = Judgement(data, chosen, upstream, evaluation, verdict)
    return judgements


def _standing_verdict(step: Step, name: str, locked: Locked, data: CohortData, evaluation: Evaluation) -> Verdict:
    """The rules of `decide` hold too for a plug-in that builds its own verdict."""
    verdict = evaluation.verdict
    if verdict.test != "analysis's own test":
        return verdict
    if reason := data.untestable or ("" if uses_features(name, locked) else NO_FEATURE):
        return verdict.untested(reason)
    settings = step.training.spec.train.analyses[name]
    levels = {key: getattr(settings, key) for key in ("alpha", "smallest_effect") if hasattr(settings, key)}
    effect = evaluation.effect if evaluation.effect and evaluation.effect.known else None
    return replace(verdict, effect=effect, test="Wald test" if step.validates else verdict.test, **levels)
