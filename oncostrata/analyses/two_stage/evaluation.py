"""The two-stage classifier's metrics and verdict, from predictions that are already stored."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from oncostrata.analyses.base import CohortData, Evaluation, Locked, metrics_table
from oncostrata.analyses.two_stage.effect import locked_effect, refitted_effect
from oncostrata.analyses.two_stage.locked import unlock
from oncostrata.analyses.two_stage.scoring import weights
from oncostrata.evaluation.verdicts import NO_FEATURE, Question, TestResult, decide, fixed_score_test
from oncostrata.methods.effect import Effect
from oncostrata.methods.measures.discrimination import auc_interval
from oncostrata.methods.outcomes import Labels
from oncostrata.methods.two_stage.factors import score_names
from oncostrata.methods.two_stage.performance import Performance, concordance, fisher_p, performance
from oncostrata.methods.two_stage.settings import TwoStageSettings
from oncostrata.reports.design import tested_in

COMPARATORS = {
    "tree": "the tree alone",
    "cart_scores": "CART on the scores",
    "cart_genes": "CART on the genes",
    "logistic": "logistic regression on the scores alone",
    "lasso": "lasso logistic regression on all genes",
    "larger_class": "always answering the larger class",
}

Metrics = dict[str, tuple[float, ...]]
"""A value, or a value with its limits, by name."""


def evaluate(
    model: Locked, data: CohortData, settings: TwoStageSettings, upstream: Mapping[str, pd.DataFrame], *, training: bool
) -> Evaluation:
    """Tables: ``two_stage_patients`` has what the locked model says of each; ``two_stage_methods`` the comparison."""
    patients = _patients(model, data, upstream)
    labels = patients["label"].to_numpy()
    outcome = Labels(labels, data.grouping)
    locked = performance(labels, patients["probability"].to_numpy(), model["threshold"])
    larger_class = performance(labels, np.full(len(labels), labels.mean()), 0.5)
    metrics: Metrics = {
        "patients": (outcome.design.patient_count,),
        "positives": (labels.sum(),),
        "genes": (len(model["features"]),),
        "scores": (len(model["scores"]),),
        "leaves": (len(model["splits"]) + 1,),
    }
    if training:
        held_out = upstream["cross_validation/two_stage"]
        columns = {"refitted": "probability"} | {
            method: f"probability_{method}" for method in ("fixed", *COMPARATORS) if method != "larger_class"
        }
        methods = {
            method: performance(held_out["label"].to_numpy(bool), held_out[column].to_numpy(), settings.threshold)
            for method, column in columns.items()
        } | {"larger_class": larger_class, "in_sample": locked}
        summary, pairs = (upstream[f"cross_validation/two_stage_{name}"] for name in ("summary", "pairs"))
        metrics |= _headline(methods["refitted"], "_refitted")
        metrics["auc_refitted"] = (concordance(pairs["probability_negative"], pairs["probability_positive"]),)
        metrics["permutation_p"] = (summary["permutation_p"].item(),)
        test = _permutation_test(methods, summary.iloc[0], outcome, refitted_effect(held_out, outcome), settings)
    else:
        methods = {"locked": locked, "larger_class": larger_class}
        probability = patients["probability"].to_numpy()
        metrics |= _headline(locked, "")
        metrics["auc"] = auc_interval(probability, labels, outcome.design)
        if outcome.design.batches is not None:
            metrics["auc_plain"] = auc_interval(probability, labels)
        metrics["fisher_p"] = (fisher_p(labels, patients["predicted"].to_numpy(bool)),)
        effect = locked_effect(model, patients, upstream["gas_factors/scores"], outcome, settings.alpha)
        test = _validation_test(methods, outcome, effect)
    own = methods["refitted" if training else "locked"]
    is_accurate = own.accuracy.value > larger_class.accuracy.value
    whom = "held-out patients" if training else "this cohort's patients"
    what = f"{data.label_name} in" if data.label_name else "the class of"
    question = Question(
        claim=f"the classifier predicts {what} {whom} better than chance",
        ratio=outcome.ratio,
        alpha=settings.alpha,
        smallest_effect=settings.smallest_effect,
        qualification="" if is_accurate else f"but is no more accurate than {COMPARATORS['larger_class']}",
    )
    verdict = decide(test, question, untestable=data.untestable or ("" if weights(model).any() else NO_FEATURE))
    if not training:
        metrics["added_p"] = (np.nan if verdict.p is None else verdict.p,)
    metrics |= {f"accuracy_{method}": result.accuracy for method, result in methods.items() if method != "locked"}
    if data.label_name:
        patients["endpoint"] = data.label_name
    return Evaluation(
        verdict,
        metrics_table((name, *values) for name, values in metrics.items()),
        {"two_stage_patients": patients, "two_stage_methods": _methods_table(methods)},
    )


def _patients(model: Locked, data: CohortData, upstream: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    samples = data.patients["sample"].tolist()
    scores = unlock(model)[0].scores(data.matrix.loc[model["features"], samples].to_numpy(np.float64).T)
    table = pd.DataFrame({"sample": samples, "label": data.patients["label"].to_numpy(bool)})
    predictions = upstream["predictions/two_stage"].set_index("sample")[["index", "probability", "predicted"]]
    return table.join(pd.DataFrame(scores, columns=score_names(scores.shape[1]))).join(predictions, on="sample")


def _headline(result: Performance, suffix: str) -> Metrics:
    return {
        f"accuracy{suffix}": result.accuracy,
        f"sensitivity{suffix}": result.sensitivity,
        f"specificity{suffix}": result.specificity,
        f"brier{suffix}": (result.brier,),
    }


def _methods_table(methods: Mapping[str, Performance]) -> pd.DataFrame:
    return pd.DataFrame(
        {"method": method}
        | {
            measure + suffix: value
            for measure in ("accuracy", "sensitivity", "specificity")
            for suffix, value in zip(("", "_lower", "_upper"), getattr(result, measure), strict=True)
        }
        | {"brier": result.brier}
        for method, result in methods.items()
    )


def _permutation_test(
    methods: Mapping[str, Performance], summary: pd.Series, outcome: Labels, effect: Effect, settings: TwoStageSettings
) -> TestResult:
    folds, repeats, p = int(summary["folds"]), int(summary["permutations"]), float(summary["permutation_p"])
    scheme = "leave-one-out" if folds == outcome.design.patient_count else f"{folds}-fold cross-validation"
    basis = f"{tested_in(outcome.design)} in {scheme} with every step refitted: {_accuracy(methods, 'refitted')}."
    if not repeats:
        return TestResult("permutation test", None, f"{basis} `permutations` is 0.", effect)
    basis += f" Permutation p = {p:.3g} from {repeats} shuffles of the labels."
    if 1 / (settings.permutations + 1) > settings.alpha:
        basis += f" So few shuffles cannot give a p-value of {settings.alpha:g} or less."
    return TestResult("permutation test", p, basis, effect, settings.permutations)


def _validation_test(methods: Mapping[str, Performance], outcome: Labels, effect: Effect) -> TestResult:
    opening = f"The locked classifier in {tested_in(outcome.design)}"
    if not outcome.events:
        return TestResult("Wald test", None, f"{opening}: all patients are in one class.")
    test = fixed_score_test(effect, opening, "its score")
    return replace(test, basis=f"{test.basis} It has an {_accuracy(methods, 'locked')}.")


def _accuracy(methods: Mapping[str, Performance], own: str) -> str:
    value, lower, upper = methods[own].accuracy
    guess = methods["larger_class"].accuracy.value
    return f"accuracy {value:.1%} (95% interval {lower:.1%} to {upper:.1%}), against {guess:.1%} for the larger class"
