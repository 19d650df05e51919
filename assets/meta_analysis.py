"""A model's effects in the validation cohorts that are up to date, and their combination."""

from dataclasses import replace
from itertools import combinations

import pandas as pd

from oncostrata._support.errors import listed
from oncostrata.assets.engine.declaration import EXTERNAL, Result, outcome, validators
from oncostrata.assets.engine.step import Step
from oncostrata.assets.normalized_matrix import file_hashes
from oncostrata.assets.predictions import newest_model
from oncostrata.assets.shared.analysis_inputs import patients_with_arrays
from oncostrata.assets.shared.judging import judge
from oncostrata.assets.shared.verdict_log import record_verdicts
from oncostrata.clinical.barcodes import shared_patients
from oncostrata.evaluation.pooling import evidence_rows, evidence_table
from oncostrata.methods.quality import find_duplicates
from oncostrata.reports.external import conclusion, evidence_plot
from oncostrata.samples.same_patients import same_patients
from oncostrata.samples.sheet_patients import shared_sheet_patients


def meta_analysis(step: Step) -> Result:
    model, names = newest_model(step), validators(step.study, step.cohort)
    # Each of these reads as that validator would, and what it reads is recorded as this step's lineage.
    views = {
        name: replace(step, cohort=step.study.cohort(name)) for name in names if ("predictions", name) in step.upstream
    }
    judged = {name: judge(view, model) for name, view in views.items()}
    for name, view in views.items():
        record_verdicts(view, model, judged[name])
    shared = [found for pair in combinations(views.values(), 2) if (found := _shared_samples(*pair))]

    rows = []
    for analysis in model.record.analyses:
        effects = {name: its[analysis].reading.effect for name, its in judged.items()}
        patients = {name: len(its[analysis].data.patients) for name, its in judged.items()}
        ratio = next((its[analysis].reading.ratio for its in judged.values()), "")
        rows += [row | {"measure": ratio} for row in evidence_rows(analysis, effects, patients, combine=not shared)]
    effects_table = evidence_table(rows)
    awaited = sorted({*names, *step.study.broken_validators(step.cohort.name)} - views.keys())
    problem = f"The effects were not combined. {' '.join(shared)} List them under `exclude` in one cohort of each pair."
    result = Result(
        {"effects": effects_table, "awaited": pd.DataFrame({"cohort": awaited}, dtype=str)},
        figures={"no result yet from": ", ".join(awaited)} if awaited else {},
        checks={"independent_validators": outcome(problem if shared else None, "No two validators share a sample.")},
        model_version=model.record.version,
    )
    for analysis, its in effects_table.groupby("analysis", sort=False):
        result.figures[f"{analysis}{EXTERNAL}"] = str(conclusion(its)["sentence"])
        result.plot = result.plot or evidence_plot(its)
    return result


def _shared_samples(first: Step, second: Step) -> str:
    if first.cohort.spec.data.sheet and second.cohort.spec.data.sheet:
        samples = shared_sheet_patients(first.cohort, second.cohort)
    else:
        samples = _measured_in_both(first, second)
    names = listed([first.cohort.name, second.cohort.name]).replace(", ", " and ")
    return f"{names} share the samples {listed(dict.fromkeys(samples))}." if samples else ""


def _measured_in_both(first: Step, second: Step) -> list[str]:
    """By file or values or, since the platforms may differ, by their clinical rows or barcodes."""
    matrices = [view.input("normalized_matrix").matrix() for view in (first, second)]
    pairs = find_duplicates(
        *matrices,
        hashes=file_hashes(first, first.cohort),
        other_hashes=file_hashes(second, second.cohort),
    )
    tables = list(map(patients_with_arrays, (first, second), matrices))
    by_patient = any(view.cohort.spec.clinical and view.cohort.spec.clinical.by_patient for view in (first, second))
    barcoded = shared_patients(*(table["sample"] for table in tables)) if by_patient else []
    return [*pairs["sample"], *same_patients(*tables), *barcoded]
