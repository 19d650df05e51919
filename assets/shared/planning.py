"""Power, from a cohort's stored matrix and its totals: for the reading of a verdict, and for `plan`."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from oncostrata._support.errors import listed, refuse
from oncostrata._support.parallel import SERIAL
from oncostrata.analyses.base import CohortData, analysis
from oncostrata.assets.engine.step import Step
from oncostrata.assets.shared.analysis_inputs import cohort_data
from oncostrata.evaluation.planning import Plan, discovery_detectable, plan_study
from oncostrata.evaluation.totals import Totals, wald_detectable
from oncostrata.evaluation.verdicts import Verdict
from oncostrata.methods.covariates import clinical_terms, learn_covariates
from oncostrata.resources.store import Store
from oncostrata.study import plugins
from oncostrata.study.folder import Cohort, LoadedStudy
from oncostrata.study.settings.clinical import ARM

PLAN_READS = ("clinical_table", "sample_list", "raw_intensities", "normalized_matrix")


def with_detectable_effect(step: Step, name: str, data: CohortData, verdict: Verdict) -> Verdict:
    """An inconclusive verdict says what the cohort would have found."""
    settings = step.training.spec.train.analyses[name]
    if (totals := _totals(name, data, settings)) is None:
        return verdict
    verdict = replace(verdict, ratio=totals.ratio)
    if verdict.reading != "inconclusive":
        return verdict
    alpha = verdict.alpha / data.picked_among
    if verdict.score_is_fixed:
        error = verdict.effect.standard_error if verdict.effect else totals.standard_error(totals.patients)
        return replace(verdict, detectable_effect=wald_detectable(error, alpha))
    features = _features(name, data, settings)
    return replace(verdict, detectable_effect=discovery_detectable(features, totals, alpha=alpha, seed=data.seed))


def analyses_to_plan(study: LoadedStudy, cohort: Cohort, chosen: str | None) -> list[str]:
    names = list(study.cohort(cohort.training).spec.train.analyses)
    if not names:
        remedy = "Name an analysis under `train:`; planning will not train it"
        raise refuse(f"Cohort {cohort.name!r} has no analysis to plan for", remedy, file=cohort.path)
    if chosen and chosen not in names:
        raise refuse(f"Cohort {cohort.name!r} has no analysis {chosen!r}", f"Choose among {listed(names)}")
    return [chosen] if chosen else names


def plan_cohort(
    study: LoadedStudy, store: Store, cohort: Cohort, name: str, *, effect: float | None, patients: Sequence[int]
) -> Plan:
    """From the cohort's `PLAN_READS`, which must be current. No model is scored and nothing is stored."""
    upstream = {(asset, cohort.name): found for asset in PLAN_READS if (found := store.current(asset, cohort.name))}
    with TemporaryDirectory() as scratch, ExitStack() as cleanup:
        step = Step(study, store, cohort, upstream, Path(scratch), cleanup)
        step.executor = SERIAL
        data = cohort_data(step, name)[0].with_every_covariate()
    settings = step.training.spec.train.analyses[name]
    if hasattr(analysis(name), "compared") and ARM in data.patients and (arms := data.patients[ARM].nunique()) > 1:
        remedy = f"Keep one arm and the controls with `only`. For a trial of them all, also divide `alpha` by {arms}"
        raise refuse(
            f"Cohort {cohort.name!r} has {arms} arms, and a plan is for one comparison", remedy, file=cohort.path
        )
    if (totals := _totals(name, data, settings)) is None:
        raise refuse(f"The analysis {name!r} has neither events nor a label", "Choose another with --analysis")
    return plan_study(
        _features(name, data, settings),
        totals,
        seed=data.seed,
        effect=effect or getattr(settings, "smallest_effect", Verdict.smallest_effect),
        alpha=getattr(settings, "alpha", Verdict.alpha),
        test=getattr(settings, "training_test", Verdict.test),
        patients=patients,
    )


def _totals(name: str, data: CohortData, settings: object) -> Totals | None:
    terms = clinical_terms(learn_covariates(data.patients, data.covariates))
    return Totals.of(data.patients, plugins.ANALYSES[name].needs_of(settings), len(terms))


def _features(name: str, data: CohortData, settings: object) -> np.ndarray:
    """Patients x the features that the analysis searches: all, unless it says otherwise."""
    planning_data = getattr(analysis(name), "planning_data", None)
    return planning_data(data, settings)[0] if planning_data else data.matrix.to_numpy().T
