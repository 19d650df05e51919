"""A cohort scored by the newest model, with the guards of a validation."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from oncostrata._support.errors import Problems, listed, refuse
from oncostrata.analyses import coverage, scoring
from oncostrata.analyses.base import scorer
from oncostrata.analyses.scoring import FEWEST_TO_ALIGN
from oncostrata.assays.base import MARKER_RANGES, assay
from oncostrata.assets.engine.declaration import Result, not_tested, outcome
from oncostrata.assets.engine.step import Step
from oncostrata.assets.shared.analysis_inputs import covariates, main_figure, patients_with_arrays
from oncostrata.assets.shared.layers import lacking_layers, layer_views
from oncostrata.assets.shared.preflight import require_sound_cohort
from oncostrata.assets.shared.rosters import roster_of
from oncostrata.genes.choice import GENE_CHOICE, by_gene
from oncostrata.methods.matrices import of_samples
from oncostrata.methods.quality import feature_shift, shift_warning
from oncostrata.model.comparable import numbers_off_scale
from oncostrata.model.locked import LockedModel, Scores
from oncostrata.model.summaries import COVARIATE_RANGES
from oncostrata.resources.records import CheckOutcome
from oncostrata.resources.registry import Model, Registry
from oncostrata.samples.layer_rows import joined_measured, layer_of_rows
from oncostrata.samples.overlap import seen_in_training
from oncostrata.study.settings.layers import FIRST_LAYER

_NO_FEATURES = "The model has no features."


def predictions(step: Step) -> Result:
    model, matrix = newest_model(step).locked(), step.input("normalized_matrix").matrix()
    patients = patients_with_arrays(step, matrix)
    result = Result(model_version=model.version)
    # The training patients' gaps were filled before the fit, so the model stands on those values.
    scores = (
        _validator_scores(step, model, matrix, patients, result)
        if step.validates
        else model.score_matrix(matrix, patients)
    )
    result.tables = {**scores.tables, **result.tables}
    for name, table in scores.tables.items():
        result.metadata[f"{name}: patients scored"] = len(table)
        if further_tables := getattr(scorer(name), "further_tables", None):
            result.tables |= further_tables(model.analyses[name], table)
        result.plot = result.plot or main_figure(name, "predictions", {}, {name: table})
    return result


def newest_model(step: Step) -> Model:
    version = step.trained("fitted_models").table("models")["model_version"].iloc[0]
    return Registry(step.store, step.cohort.training).model(version)


def _validator_scores(
    step: Step, model: LockedModel, matrix: pd.DataFrame, patients: pd.DataFrame, result: Result
) -> Scores:
    spec, layers, lacking = step.cohort.spec.data, layer_views(step), lacking_layers(step)
    measured = joined_measured(
        matrix, _measured(step), {name: _measured(view) for name, view in layers.items()}, lacking
    )
    matrix, measured = model.in_training_ids(matrix, measured)
    with step.blocking("independent_of_training"):
        ours = roster_of(step, hashed=True)
        for name in step.training.spec.pools or [step.training.name]:
            Problems(seen_in_training(ours, roster_of(step, step.study.cohort(name), hashed=True))).raise_if_any()
    with step.blocking("model_features_present"):
        matrix = model.measured_rows(of_samples(matrix, patients["sample"]), measured, spec)
    profile = step.trained("normalized_matrix").table("profile")
    with step.blocking("no_shift_from_training"):
        if offsets := list(_alignments(step, matrix, measured, profile)):
            result.tables["offsets"] = joined = pd.concat(offsets, ignore_index=True)
            matrix = scoring.aligned(matrix, joined)
        matrix = model.at_training_means(matrix, lacking)
        compared = _require_training_scale(step, model, matrix, measured, patients)
    require_sound_cohort(step)
    scores = model.score_matrix(
        matrix, patients, measured=measured, max_imputed=spec.max_imputed, min_coverage=spec.min_coverage
    )
    with step.blocking("model_features_measured"):
        enough = _measured_enough(step, scores)
    shift = feature_shift(matrix, profile, model.features)
    covered = _coverage(step, model, scores.absent, patients)
    result.tables |= {"shift": shift, "imputed": scores.imputed, "coverage": covered, "absent": scores.absent}
    present = (
        f"{len(shift)} of the model's {len(model.features)} features are present, with at least "
        f"{covered['coverage'].min():.1%} of its weight."
        if len(scores.absent)
        else f"All {len(shift)} features of the model are present."
    )
    matrix = coverage.completed(matrix, scores.absent)
    result.checks = {
        "independent_of_training": outcome(None, f"No sample is also in {step.training.name}."),
        "model_features_present": outcome(None, present) if model.features else not_tested(_NO_FEATURES),
        "model_features_measured": enough if model.features else not_tested(_NO_FEATURES),
        "no_shift_from_training": _shift_check(step, model, shift, matrix, patients, compared),
    }
    return scores


def _alignments(
    step: Step, matrix: pd.DataFrame, measured: pd.DataFrame | None, profile: pd.DataFrame
) -> Iterator[pd.DataFrame]:
    """For each layer that asks for one, from the samples that have it."""
    names, lacking = layer_of_rows(matrix.index, step.cohort.spec.layers), lacking_layers(step)
    for name, view in {FIRST_LAYER: step, **layer_views(step)}.items():
        if view.cohort.spec.data.align != "none":
            without = lacking["sample"][lacking["layer"] == name]
            yield _alignment(view, matrix.loc[names == name, ~matrix.columns.isin(without)], measured, profile)


def _alignment(step: Step, matrix: pd.DataFrame, measured: pd.DataFrame | None, profile: pd.DataFrame) -> pd.DataFrame:
    align = step.cohort.spec.data.align
    if matrix.shape[1] < FEWEST_TO_ALIGN:
        raise refuse(
            f"`align: {align}` needs at least {FEWEST_TO_ALIGN} patients, and the cohort has {matrix.shape[1]}",
            "The means of so few would erase what sets them apart, and give their values away: add patients",
            file=step.cohort.path,
            place=f"{step.cohort.section}.align",
        )
    values = scoring.without_imputed(matrix, measured, FEWEST_TO_ALIGN) if align == "scale" else matrix
    return scoring.alignment(values.mean(axis=1), values.std(axis=1) if align == "scale" else None, profile)


def _require_training_scale(
    step: Step, model: LockedModel, matrix: pd.DataFrame, measured: pd.DataFrame | None, patients: pd.DataFrame
) -> list[str]:
    """Returns the covariates that were compared."""
    ranges, marker_ranges = map(model.training.reference.get, (COVARIATE_RANGES, MARKER_RANGES))
    found = numbers_off_scale(patients, ranges)
    found += model.off_scale(matrix, measured, marker_ranges)
    Problems(replace(problem, file=step.cohort.path) for problem in found.in_a_validator()).raise_if_any()
    return [] if ranges is None else list(ranges["covariate"])


def _shift_check(
    step: Step, model: LockedModel, shift: pd.DataFrame, matrix: pd.DataFrame, patients: pd.DataFrame, others: list[str]
) -> CheckOutcome:
    """What is left to say of a cohort that `_require_training_scale` let pass, having compared the ``others`` too."""
    align = step.cohort.spec.data.align
    also = f" The scale of {listed(others)} is that of training." if others else ""
    if not model.features:
        return not_tested(_NO_FEATURES + also)
    if align == "scale":
        return not_tested(f"`align: scale` gave each feature its training mean and spread.{also}")
    if align == "center":
        return outcome(None, f"The features' spread is as in training; `align: center` set their means.{also}")
    warning = shift_warning(shift, *_comparable_scores(step, model, matrix, patients))
    return outcome(warning, f"The model's features and scores lie as in training.{also}")


def _measured(step: Step) -> pd.DataFrame | None:
    method = assay(step.cohort.spec.data.kind)
    if not hasattr(method, "measured"):
        return None
    normalized = step.input("normalized_matrix")
    measured = method.measured(step.raw(), normalized.table)
    return by_gene(measured, normalized.table(GENE_CHOICE)) if normalized.has(GENE_CHOICE) else measured


def _coverage(step: Step, model: LockedModel, absent: pd.DataFrame, patients: pd.DataFrame) -> pd.DataFrame:
    """With the ``correlation``, in the training cohort, of the score without the absent features and the full one,
    and the ``relative_spread`` of the two."""
    table = coverage.coverage_table(model.analyses, absent).assign(correlation=1.0, relative_spread=1.0)
    for name, lacking in absent.groupby("analysis"):
        full = step.trained("normalized_matrix").matrix()
        reduced = coverage.completed(full.drop(index=lacking["feature"]), lacking)
        scored = [_by_features_alone(step, model, str(name), values, patients) for values in (full, reduced)]
        first, second = (each["score" if "score" in each else "probability"] for each in scored)
        varies = min(first.nunique(), second.nunique()) > 1
        table.loc[table["analysis"] == name, "correlation"] = first.corr(second) if varies else float("nan")
        if varies and "score" in scored[0]:
            table.loc[table["analysis"] == name, "relative_spread"] = second.std() / first.std()
    return table


def _measured_enough(step: Step, scores: Scores) -> CheckOutcome:
    imputed = scores.imputed
    if imputed.empty:
        return outcome(None, "No feature of the model was imputed.")
    withheld, limit = imputed.loc[~imputed["scored"], "sample"].unique(), step.cohort.spec.data.max_imputed
    beyond = f"more than {limit:.0%} of the model's weight lies on features that had to be imputed"
    if len(withheld) and any(table.empty for table in scores.tables.values()):
        remedy = "Check the flags and gaps of those features, or train on the ones that this cohort measures"
        raise refuse(f"No patient can be scored: for each, {beyond}", remedy, file=step.cohort.path)
    how = "imputed or absent" if len(scores.absent) else "imputed"
    some = f"Features of the model were {how} in {imputed['sample'].nunique()} of the samples"
    problem = f"{listed(withheld, 20)} got no score, since {beyond}." if len(withheld) else None
    return outcome(problem, f"{some}, with at most {imputed['share'].max():.0%} of its weight.")


def _comparable_scores(step: Step, model: LockedModel, matrix: pd.DataFrame, patients: pd.DataFrame) -> list[pd.Series]:
    """This cohort's and the training cohort's."""
    for name in model.analyses:
        cohorts = (matrix, step.trained("normalized_matrix").matrix())
        tables = [_by_features_alone(step, model, name, values, patients) for values in cohorts]
        if "score" in tables[0]:
            return [table["score"] for table in tables]
    return []


def _by_features_alone(
    step: Step, model: LockedModel, name: str, values: pd.DataFrame, patients: pd.DataFrame
) -> pd.DataFrame:
    """Every sample is scored with one patient's covariates, so that the features alone differ."""
    alike = scoring.scorable(name, model.analyses[name], patients, covariates(step)).iloc[[0] * values.shape[1]]
    return scoring.score(name, model.analyses[name], "", values, alike.assign(sample=list(values)))
