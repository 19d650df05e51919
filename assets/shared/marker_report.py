"""What a cohort's report gains when its features are a few markers in the sheet."""

from dataclasses import replace

import pandas as pd
from markupsafe import Markup

from oncostrata.analyses.base import CohortData, analysis
from oncostrata.assays.base import sheet_assay
from oncostrata.assets.engine.declaration import Result
from oncostrata.assets.engine.step import Step
from oncostrata.evaluation.marker_effects import marker_effects
from oncostrata.reports.markers import marker_columns, marker_section

MARKER_EFFECTS = "marker_effects"


def each_marker(step: Step, name: str, data: CohortData, result: Result) -> Markup:
    """Adds an analysis's rows to the table of effects, and returns its section. Other assays have neither."""
    spec, method = step.cohort.spec.data, analysis(name)
    if not spec.assay.reads_sheet or not hasattr(method, "planning_data"):
        return Markup()
    settings = step.training.spec.train.analyses[name]
    # In the sheet's own units, whatever was done to align them with the training cohort's.
    data = replace(data, matrix=step.input("normalized_matrix").matrix()[list(data.patients["sample"])])
    outcome = method.planning_data(data, settings)[1]
    effects = marker_effects(data.matrix, sheet_assay(spec.kind).markers(spec), outcome, seed=data.seed)
    effects = data.allowing_for_the_pick(effects)
    effects.insert(0, "analysis", name)
    result.tables[MARKER_EFFECTS] = pd.concat([result.tables.get(MARKER_EFFECTS), effects], ignore_index=True)
    return marker_section(effects, adjusted=outcome.clinical.size > 0, observational=data.design == "observational")


def markers_by_patient(step: Step) -> pd.DataFrame | None:
    spec = step.cohort.spec.data
    if not spec.assay.reads_sheet:
        return None
    return marker_columns(step.input("normalized_matrix").matrix(), sheet_assay(spec.kind).markers(spec))
