"""Power, from a cohort's stored matrix and its totals: for the reading of a verdict, and for `plan`."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from math import isfinite
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from oncostrata._support.errors import listed, refuse
from oncostrata._support.parallel import SERIAL
from oncostrata.analyses.base import CohortData, analysis
from oncostrata.assets.engine.step import Step
from oncostrata.assets.shared.analysis_inputs import cohort_data
from oncostrata.evaluation.design import Design
from oncostrata.evaluation.planning import Plan, discovery_detectable, plan_study
from oncostrata.evaluation.readings import Reading, Standard, validation_detectable
from oncostrata.evaluation.verdicts import Verdict
from oncostrata.methods.covariates import clinical_terms, learn_covariates
from oncostrata.methods.outcomes import Effect
from oncostrata.resources.store import Store
from oncostrata.study import plugins
from oncostrata.study.folder import Cohort, Study

PLAN_READS = ("clinical_table", "normalized_matrix")


def read_verdict(step: Step, name: str, data: CohortData, verdict: Verdict, effect: Effect | None) -> Reading:
    settings = step.training.spec.train.analyses[name]
    standard = Standard.of(settings, training=not step.validates)
    design = _design(name, data)
    reading = Reading(verdict, standard, design, effect if effect and isfinite(effect.coefficient) else None)
    if reading.kind != "inconclusive":
        return reading
    if standard.score_is_fixed:
        return replace(reading, detectable_effect=validation_detectable(reading.effect, design, standard.alpha))
    if design is None:
        return reading
    detectable = discovery_detectable(_features(name, data, settings), design, alpha=standard.alpha, seed=data.seed)
    return replace(reading, detectable_effect=detectable)


def analyses_to_plan(study: Study, cohort: Cohort, chosen: str | None) -> list[str]:
    names = list(study.cohort(cohort.training).spec.train.analyses)
    if not names:
        remedy = "Name an analysis under `train:`; planning will not train it"
        raise refuse(f"Cohort {cohort.name!r} has no analysis to plan for", remedy, file=cohort.path)
    if chosen and chosen not in names:
        raise refuse(f"Cohort {cohort.name!r} has no analysis {chosen!r}", f"Choose among {listed(names)}")
    return [chosen] if chosen else names


def plan_cohort(
    study: Study, store: Store, cohort: Cohort, name: str, *, effect: float | None, patients: Sequence[int]
) -> Plan:
    """From the cohort's `PLAN_READS`, which must be current. No model is scored and nothing is stored."""
    upstream = {(asset, cohort.name): found for asset in PLAN_READS if (found := store.current(asset, cohort.name))}
    with TemporaryDirectory() as scratch, ExitStack() as cleanup:
        step = Step(study, store, cohort, upstream, Path(scratch), cleanup)
        step.executor = SERIAL
        data, _ = cohort_data(step, name)
    settings = step.training.spec.train.analyses[name]
    if (design := _design(name, data)) is None:
        raise refuse(f"The analysis {name!r} has neither events nor a label", "Choose another with --analysis")
    standard = Standard.of(settings, training=True)
    return plan_study(
        _features(name, data, settings), design, standard, seed=data.seed, effect=effect, patients=patients
    )


def _design(name: str, data: CohortData) -> Design | None:
    declared = plugins.ANALYSES[name]
    covariates = learn_covariates(data.patients, data.covariates if declared.uses_covariates else ())
    return Design.of(data.patients, declared.needs, len(clinical_terms(covariates)))


def _features(name: str, data: CohortData, settings: object) -> np.ndarray:
    """Patients x the features that the analysis searches: all, unless it says otherwise."""
    planning_data = getattr(analysis(name), "planning_data", None)
    return planning_data(data, settings)[0] if planning_data else data.matrix.to_numpy().T
