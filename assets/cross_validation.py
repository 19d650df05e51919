"""Each analysis's held-out scores, and its test in the training cohort."""

import pandas as pd

from oncostrata.analyses.base import analysis
from oncostrata.assets.engine.declaration import Result
from oncostrata.assets.engine.step import Step
from oncostrata.assets.shared.analysis_inputs import announce, cohort_data, kept_tables, main_figure, main_first
from oncostrata.assets.shared.given_signatures import with_compared, with_signature


def cross_validation(step: Step) -> Result:
    result = Result()
    for name, settings in step.cohort.spec.train.analyses.items():
        data = with_signature(step, name, cohort_data(step, name)[0].with_every_covariate())
        data, notes = with_compared(step, name, data)
        if not (tables := kept_tables(step, name)):
            announce(step, name, data)
            tables = analysis(name).cross_validate(data, settings)
        if notes:
            tables[f"{name}_comparison_notes"] = pd.DataFrame({"note": notes})
        result.tables |= main_first(name, tables)
        result.metadata[f"{name}: patients"] = len(data.patients)
        result.plot = result.plot or main_figure(name, "cross_validation", {}, tables)
    return result
