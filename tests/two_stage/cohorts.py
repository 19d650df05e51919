"""Simulated cohorts, and the analysis run on them as the assets run it."""

import io
import json
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd

from oncostrata._support.parallel import SERIAL
from oncostrata.analyses.base import CohortData
from oncostrata.analyses.two_stage import analysis as two_stage
from oncostrata.methods.two_stage.settings import TwoStageSettings

FIXTURES = Path(__file__).parents[1] / "fixtures"
PLANTED = 12
QUICK = TwoStageSettings(permutations=19, auc_pairs=20)
UNTESTED = TwoStageSettings(folds=5, permutations=0, auc_pairs=0, sweep_steps=0, reproducibility_filter=False)


def simulate(seed, *, patients=30, genes=300, effect=0.7):
    """Noise, plus three regions of four genes, each gained in most positive patients; 40% are negative."""
    random = np.random.default_rng(seed)
    labels = np.arange(patients) >= 0.4 * patients
    values = random.normal(0, 0.1, genes) + random.normal(0, 0.15, (patients, genes))
    values[:, :PLANTED] = random.normal(0, 0.1, (patients, PLANTED))
    values[:, :PLANTED] += effect * np.repeat(labels[:, None] & (random.random((patients, 3)) < 0.75), 4, axis=1)
    return values, labels


def cohort(values, labels, *, prefix="", executor=SERIAL, measures="copy_number"):
    samples = [f"{prefix}P{number}" for number in range(len(labels))]
    genes = pd.Index([f"{prefix}G{number}" for number in range(values.shape[1])], name="feature")
    patients = pd.DataFrame({"sample": samples, "label": pd.array(labels, dtype="boolean")})
    return CohortData(pd.DataFrame(values.T, genes, samples), patients, measures=measures, executor=executor)


def stored(asset, tables):
    """The tables as a later step meets them: read back from Parquet."""
    return {f"{asset}/{name}": pd.read_parquet(io.BytesIO(table.to_parquet())) for name, table in tables.items()}


def train(data, settings):
    tables = stored("filtered_features", two_stage.filter_features(data, settings))
    tables |= stored("gas_factors", two_stage.gas_factors(data, settings, tables))
    tables |= stored("decision_tree_index", two_stage.decision_tree_index(data, settings, tables))
    model, fitted = two_stage.fit(data, settings, tables)
    return json.loads(json.dumps(model, allow_nan=False)), tables | stored("fitted_models", fitted)


def assess(model, tables, data, settings, *, training):
    tables = tables | stored("predictions", {"two_stage": two_stage.predict(model, data.matrix, None)})
    if training:
        tables |= stored("cross_validation", two_stage.cross_validate(data, settings))
    evaluation = two_stage.evaluate(model, data, settings, tables, training=training)
    return evaluation, tables | stored("validation_reports", {"metrics": evaluation.metrics, **evaluation.tables})


@cache
def outcome(name):
    """One of a few cohorts, trained and evaluated once for all tests."""
    values, labels = simulate(0)
    settings, prefix = QUICK, ""
    if name == "noise":
        values, prefix = np.random.default_rng(0).normal(0, 0.25, (30, 600)), "<script>"
        settings = TwoStageSettings(folds=5, permutations=19, auc_pairs=5)
    elif name == "no gene":
        values, settings = np.zeros((30, 5)), TwoStageSettings(permutations=3, auc_pairs=5, sweep_steps=0)
    elif name == "one gene":
        values, settings = values[:, -5:] / 10, UNTESTED
        values[:, 0] += labels
    elif name == "no split":
        values, settings = np.zeros((30, 5)), UNTESTED.model_copy(update={"min_leaf": 12})
        values[-10:, 0] = 1
    data = cohort(values, labels, prefix=prefix)
    model, trained = train(data, settings)
    evaluation, tables = assess(model, trained, data, settings, training=True)
    return SimpleNamespace(
        data=data, settings=settings, model=model, trained=trained, tables=tables, evaluation=evaluation
    )
