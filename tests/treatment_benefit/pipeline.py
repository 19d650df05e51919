"""Runs the analysis as the assets do, without a store."""

from dataclasses import dataclass

import pandas as pd

from oncostrata._support.parallel import SERIAL
from oncostrata.analyses.base import CohortData, Evaluation, Locked
from oncostrata.analyses.treatment_benefit import analysis
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings

COVARIATES = ("age", "sex", "stage")
QUICK = {"folds": 5, "n_lambdas": 20, "fold_draws": 1, "outer_folds": 3, "inner_folds": 3, "permutations": 19}


@dataclass(frozen=True)
class Run:
    data: CohortData
    settings: TreatmentBenefitSettings
    model: Locked
    tables: dict[str, pd.DataFrame]
    evaluation: Evaluation

    def metric(self, name):
        return self.evaluation.metrics.set_index("metric").loc[name, "value"]


def cohort(matrix, patients, covariates=COVARIATES, design="randomised", *, training=True, executor=SERIAL):
    usable, _ = analysis.eligible(patients, covariates, TreatmentBenefitSettings(), training=training)
    return CohortData(matrix[usable["sample"]], usable, covariates, design, executor=executor)


def train(data, **choices):
    settings = TreatmentBenefitSettings(**(QUICK | choices))
    tables = _under("filtered_features", analysis.filter_features(data, settings))
    model, fitted = analysis.fit(data, settings, tables)
    tables |= _under("fitted_models", fitted) | _under("cross_validation", analysis.cross_validate(data, settings))
    return _finish(model, data, settings, tables, training=True)


def validate(trained, data):
    tables = {key: table for key, table in trained.tables.items() if key.startswith(("filtered", "fitted"))}
    return _finish(trained.model, data, trained.settings, tables, training=False)


def _finish(model, data, settings, tables, *, training):
    tables["predictions/treatment_benefit"] = analysis.predict(model, data.matrix, data.patients)
    evaluation = analysis.evaluate(model, data, settings, tables, training=training)
    tables |= _under("validation_reports", evaluation.tables | {"metrics": evaluation.metrics})
    return Run(data, settings, model, tables, evaluation)


def _under(asset, tables):
    return {f"{asset}/{name}": table for name, table in tables.items()}
