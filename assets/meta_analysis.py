"""A model's external evidence: the verdicts of the validators that are up to date, with all earlier ones."""

from dataclasses import replace
from itertools import combinations

import pandas as pd

from oncostrata._support.errors import listed
from oncostrata.assets.engine.declaration import EXTERNAL, Result, not_tested, outcome, validators
from oncostrata.assets.engine.step import Step
from oncostrata.assets.predictions import newest_model
from oncostrata.assets.shared.analysis_inputs import covariates, patients_with_arrays
from oncostrata.assets.shared.judging import judge
from oncostrata.assets.shared.rosters import roster_of
from oncostrata.assets.shared.verdict_log import record_verdicts, standing_of
from oncostrata.evaluation.pooling import effects_table, evidence_table
from oncostrata.reports.external import evidence_plot
from oncostrata.reports.patients import characteristics
from oncostrata.resources.records import CheckOutcome
from oncostrata.samples.overlap import overlap

Shared = dict[tuple[str, str], list[str]]


def meta_analysis(step: Step) -> Result:
    model, names = newest_model(step), validators(step.study, step.cohort)
    # Each of these reads as that validator would, and what it reads is recorded as this step's lineage.
    views = {
        name: replace(step, cohort=step.study.cohort(name)) for name in names if ("predictions", name) in step.upstream
    }
    shared = _shared_samples(views)
    for name, view in views.items():
        others = sorted(other for pair in shared if name in pair for other in pair if other != name)
        record_verdicts(view, model, judge(view, model), shares_with=others)

    external = standing_of(step, model).external
    effects = effects_table(external)
    awaited = sorted({*names, *step.study.broken_validators(step.cohort.name)} - views.keys())
    result = Result(
        {
            "effects": effects,
            "evidence": evidence_table(external),
            "awaited": pd.DataFrame({"cohort": awaited}, dtype=str),
        },
        metadata={"no result yet from": ", ".join(awaited)} if awaited else {},
        checks={"independent_validators": _independence(shared, len(views))},
        model_version=model.record.version,
    )
    if views:
        columns = (
            characteristics(
                name, patients_with_arrays(view, view.input("normalized_matrix").matrix()), covariates(view)
            )
            for name, view in views.items()
        )
        result.tables["characteristics"] = pd.concat(columns, ignore_index=True)
    for analysis, evidence in external.items():
        result.metadata[f"{analysis}{EXTERNAL}"] = evidence.sentence
        result.plot = result.plot or evidence_plot(effects[effects["analysis"] == analysis], evidence)
    return result


def _shared_samples(views: dict[str, Step]) -> Shared:
    shared = {}
    for first, second in combinations(views, 2):
        if found := overlap(roster_of(views[first], hashed=True), roster_of(views[second], hashed=True)):
            shared[first, second] = [sample for each in found for sample in each.samples]
    return shared


def _independence(shared: Shared, cohorts: int) -> CheckOutcome:
    if cohorts < 2:
        return not_tested("Fewer than two validators have a result.")
    pairs = " ".join(
        f"{first!r} and {second!r} share the samples {listed(its)}." for (first, second), its in shared.items()
    )
    problem = f"{pairs} Only the larger cohort of a pair counts: list them under `exclude` in one of the two."
    return outcome(problem if shared else None, "No two validators share a sample.")
