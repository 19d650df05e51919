"""What the assets of all analyses share: their patients, and the tables before them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import pandas as pd
from matplotlib.figure import Figure

from oncostrata._support import progress
from oncostrata._support.errors import in_file
from oncostrata.analyses.analysis_set import AnalysisSet, analysis_set
from oncostrata.analyses.base import CohortData, Compared, Tables, analysis, reporter
from oncostrata.analyses.candidates import candidates_of
from oncostrata.assets.engine.fingerprints import REVISIONS, changed_settings
from oncostrata.assets.engine.step import Input, Step
from oncostrata.assets.graph import OWN_STEPS
from oncostrata.assets.shared.layers import layers_of
from oncostrata.assets.shared.preflight import with_every_problem
from oncostrata.assets.shared.rosters import outliers, roster_from, with_layers_groupings
from oncostrata.checks.forecasts import training_forecast
from oncostrata.methods.matrices import of_samples
from oncostrata.study import plugins
from oncostrata.study.settings.clinical import ARM, UNNAMED_ENDPOINT


def covariates(step: Step) -> tuple[str, ...]:
    clinical = step.training.spec.clinical
    return tuple(clinical.covariates) if clinical else ()


def patients_with_arrays(step: Step, matrix: pd.DataFrame) -> pd.DataFrame:
    patients = step.input("clinical_table").table("patients")
    return patients[patients["sample"].isin(matrix.columns.difference(outliers(step)))].reset_index(drop=True)


def cohort_data(
    step: Step, name: str, matrix: pd.DataFrame | None = None, left_out: Mapping[str, str] | None = None
) -> tuple[CohortData, AnalysisSet]:
    """An analysis's patients, each once and in their batches. ``matrix`` stands in for the stored one."""
    spec, normalized = step.cohort.spec, step.input("normalized_matrix")
    matrix = normalized.matrix() if matrix is None else matrix
    roster = roster_from(step.cohort, step.input("clinical_table"), step.input("sample_list"), matrix)
    compared = _compared(step, name, roster.patients)
    subgroups = (each.spec.clinical.subgroups for each in (step.cohort, step.training) if each.spec.clinical)
    candidates = candidates_of(
        replace(roster, patients=patients_with_arrays(step, matrix)),
        step.training,
        seed=step.study.settings.seed,
        duplicates=normalized.table("duplicates"),
        processing=with_layers_groupings(step),
        left_out={**(left_out or {}), **compared.left_out},
    )
    with with_every_problem(step), in_file(step.cohort.path):
        chosen = analysis_set(name, step.training.spec.train.analyses[name], candidates)
        chosen.unexplained.raise_if_any()
    data = CohortData(
        matrix=of_samples(matrix, chosen.patients["sample"]),
        patients=chosen.patients,
        covariates=covariates(step) if plugins.ANALYSES[name].uses_covariates else (),
        design=spec.design,
        measures=spec.data.measures,
        seed=step.study.settings.seed,
        executor=step.executor,
        endpoint=spec.clinical.endpoint if spec.clinical else UNNAMED_ENDPOINT,
        label_name=spec.clinical.label.name if spec.clinical and spec.clinical.label else "",
        subgroups=next((each for each in subgroups if each is not None), None),
        layers=layers_of(step, matrix),
        pooled_variances=step.input("raw_intensities").table("variances").set_index("feature")["variance"]
        if spec.pools
        else None,
        picked_among=1 if step.validates else compared.picked_among,
        untestable=compared.untestable or chosen.untestable,
    )
    return data, chosen


def _compared(step: Step, name: str, patients: pd.DataFrame) -> Compared:
    compared = getattr(analysis(name), "compared", None)
    if compared and ARM in patients and ("filtered_features", step.cohort.training) in step.upstream:
        return compared(patients, tables_of(name, [step.trained("filtered_features")]))
    return Compared()


def announce(step: Step, name: str, data: CohortData) -> None:
    """Say how long an analysis's training takes, if that is long."""
    features, patients = data.matrix.shape
    if text := training_forecast(step.study, step.cohort, name, patients=patients, features=features):
        progress.tell(f"In {step.cohort.name}, {text}")


def tables_of(name: str, inputs: Iterable[Input]) -> Tables:
    """An analysis's tables in these partitions, keyed ``<asset>/<table>``."""
    return {
        f"{stored.partition.manifest.asset}/{table}": stored.table(table)
        for stored in inputs
        for table in stored.partition.manifest.tables
        if _owner(stored.partition.manifest.asset, table) == name
    }


def kept_tables(step: Step, name: str) -> Tables | None:
    """An analysis's tables in the previous version, if only another analysis has changed since.

    Call it after reading all that the analysis reads.
    """
    if step.previous is None:
        return None
    manifest, others = step.previous.manifest, plugins.ANALYSES.keys() - {name}
    if set(changed_settings(manifest.asset, manifest.settings, step.settings)) - others:
        return None
    new = set(step.settings.get(REVISIONS, ())) - set(manifest.settings.get(REVISIONS, ()))
    before, now = (
        {(read.asset, table, read.cohort): content for read in inputs for table, content in read.tables.items()}
        for inputs in (manifest.inputs, step.input_versions())
    )
    changed = {_owner(*key[:2]) for key in before | now if before.get(key) != now.get(key)}
    if (changed | {revision.partition(":")[0] for revision in new}) - others or manifest.sources != step.sources:
        return None
    return {table: step.previous.table(table) for table in manifest.tables if _owner(manifest.asset, table) == name}


def _owner(asset: str, table: str) -> str | None:
    return OWN_STEPS.get(asset) or next((name for name, spec in plugins.ANALYSES.items() if spec.owns(table)), None)


def main_figure(name: str, asset: str, upstream: Tables, tables: Tables) -> Figure | None:
    return reporter(name).main_figure(asset, upstream | {f"{asset}/{table}": frame for table, frame in tables.items()})


def main_first(name: str, tables: Tables) -> Tables:
    return {name: tables[name]} | tables
