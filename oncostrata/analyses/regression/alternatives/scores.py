"""The alternatives' held-out scores, as tables of ``sample``, ``model`` and ``score``. None uses a validator."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from oncostrata.analyses.base import Tables
from oncostrata.analyses.layers import layer_of
from oncostrata.analyses.regression.endpoint import RiskEndpoint
from oncostrata.analyses.regression.training import Training
from oncostrata.evaluation.panel_sizes import PanelSizes
from oncostrata.evaluation.score_test import score_test
from oncostrata.methods.panel import Panel

FULL = "all"
_SIZES = (1, 2, 3, 5, 10, 15, 20, 30, 50)


def alternative_scores(endpoint: RiskEndpoint, training: Training) -> Tables:
    tables = _without_each_layer(endpoint, training) if training.data.layers and not training.data.signature else {}
    if training.settings.compare:
        tables["comparison_scores"] = _long(training, _compared(endpoint, training))
    if isinstance(training.learner, Panel):
        tables["panel_scores"] = _long(training, _panels(training, training.learner))
    return {f"{endpoint.name}_{name}": table for name, table in tables.items()}


def _refitted(endpoint: RiskEndpoint, training: Training, settings: dict[str, Any], **data: Any) -> Training:
    return Training.of(endpoint, replace(training.data, **data), training.settings.model_copy(update=settings))


def _compared(endpoint: RiskEndpoint, training: Training) -> dict[str, np.ndarray]:
    """Each learner is compared in full, without a panel."""
    scores, settings = {}, training.settings
    for entry in settings.compare:
        if not isinstance(entry, str):
            other = _refitted(endpoint, training, {"panel": None}, signature=training.data.compared[entry.name])
            scores[entry.name] = other.held_out().score[0]
        elif entry != settings.title:
            other = _refitted(endpoint, training, {"learner": entry, "panel": None}, signature=None)
            scores[entry] = other.held_out().score[0]
    return scores


def _panels(training: Training, panel: Panel) -> dict[str, np.ndarray]:
    sizes = sorted(size for size in {*_SIZES, panel.size} if size < len(training.features))
    data, scheme = training.data, PanelSizes(training.scheme(panel.learner), sizes)
    features = panel.prepared(training.values, data.executor)
    scores = scheme.scores(features, training.outcome, seed=data.seed, executor=data.executor)
    return dict(zip([*map(str, sizes), FULL], scores, strict=True))


def _without_each_layer(endpoint: RiskEndpoint, training: Training) -> Tables:
    """With each layer's score test, beside the covariates and the held-out score of the other layers."""
    data, scores, tests = training.data, {}, []
    of_kept, of_all = layer_of(training.features, data.layers), layer_of(data.matrix.index, data.layers)
    for layer in dict.fromkeys(of_kept):
        others = _refitted(endpoint, training, {}, matrix=data.matrix[of_all != layer]).held_out()
        own, contributions = training.values[:, of_kept == layer], training.outcome.contributions(*others.feature_score)
        p = score_test(own, contributions, seed=data.seed, executor=data.executor).p
        scores[layer] = others.score[0]
        tests.append({"layer": layer, "features": own.shape[1], "p": p})
    return {"layers_scores": _long(training, scores), "layers_tests": pd.DataFrame(tests)}


def _long(training: Training, scores: Mapping[str, np.ndarray]) -> pd.DataFrame:
    samples = training.data.patients["sample"].to_numpy()
    columns = {
        "sample": np.tile(samples, len(scores)),
        "model": np.repeat(list(scores), len(samples)),
        "score": np.ravel(list(scores.values())),
    }
    return pd.DataFrame(columns).astype({"model": str})
