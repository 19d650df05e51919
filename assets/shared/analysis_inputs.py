"""What the assets of all analyses share: their patients, and the tables before them."""

from collections.abc import Iterable

import pandas as pd
from matplotlib.figure import Figure

from oncostrata._support import progress
from oncostrata._support.errors import InputError, Problem
from oncostrata.analyses.base import CohortData, Tables, analysis, reporter, without_replicates
from oncostrata.analyses.patients import each_once, without_copied_rows
from oncostrata.assets.engine.fingerprints import REVISIONS, changed_settings
from oncostrata.assets.engine.step import Input, Step
from oncostrata.assets.graph import OWN_STEPS
from oncostrata.assets.shared.preflight import with_every_problem
from oncostrata.checks.forecasts import training_forecast
from oncostrata.study import plugins
from oncostrata.study.settings.clinical import UNNAMED_ENDPOINT


def covariates(step: Step) -> tuple[str, ...]:
    clinical = step.training.spec.clinical
    return tuple(clinical.covariates) if clinical else ()


def outliers(step: Step) -> list[str]:
    """The arrays that the cohort file has asked to leave out for their quality."""
    if step.cohort.spec.data.outliers != "exclude":
        return []
    return list(step.input("normalized_matrix").table("flags")["sample"].unique())


def patients_with_arrays(step: Step, matrix: pd.DataFrame) -> pd.DataFrame:
    patients = step.input("clinical_table").table("patients")
    return patients[patients["sample"].isin(matrix.columns.difference(outliers(step)))].reset_index(drop=True)


def cohort_data(step: Step, name: str, matrix: pd.DataFrame | None = None) -> tuple[CohortData, pd.DataFrame]:
    """The patients that an analysis can use, each once, and those that it leaves out."""
    normalized = step.input("normalized_matrix")
    matrix = normalized.matrix() if matrix is None else matrix
    spec, candidates = step.cohort.spec, patients_with_arrays(step, matrix)
    patients, exclusions = without_replicates(*_eligible(step, name, candidates), spec.data.replicates)
    usable = len(patients)
    duplicates = normalized.table("duplicates") if normalized.partition.has_rows("duplicates") else None
    if spec.data.sheet:
        patients, exclusions = without_copied_rows(patients, exclusions, matrix)
    patients, exclusions = each_once(patients, exclusions, matrix, duplicates)
    if len(patients) < usable:
        _eligible(step, name, patients)
    data = CohortData(
        matrix=matrix[list(patients["sample"])],
        patients=patients,
        covariates=covariates(step),
        design=spec.design,
        measures=spec.data.measures,
        seed=step.study.settings.seed,
        executor=step.executor,
        endpoint=spec.clinical.endpoint if spec.clinical else UNNAMED_ENDPOINT,
    )
    return data, exclusions


def _eligible(step: Step, name: str, patients: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    settings = step.training.spec.train.analyses[name]
    with with_every_problem(step):
        try:
            return analysis(name).eligible(patients, covariates(step), settings, training=not step.validates)
        except InputError as error:
            located = (
                Problem(one.cause, one.remedy, one.file or step.cohort.path, one.place) for one in error.problems
            )
            raise InputError(*located) from error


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
        {(read.asset, table): content for read in inputs for table, content in read.tables.items()}
        for inputs in (manifest.inputs, step.input_versions())
    )
    changed = {_owner(*key) for key in before | now if before.get(key) != now.get(key)}
    if (changed | {revision.partition(":")[0] for revision in new}) - others or manifest.sources != step.sources:
        return None
    return {table: step.previous.table(table) for table in manifest.tables if _owner(manifest.asset, table) == name}


def _owner(asset: str, table: str) -> str | None:
    return OWN_STEPS.get(asset) or next((name for name, spec in plugins.ANALYSES.items() if spec.owns(table)), None)


def main_figure(name: str, asset: str, earlier: Tables, tables: Tables) -> Figure | None:
    return reporter(name).main_figure(asset, earlier | {f"{asset}/{table}": frame for table, frame in tables.items()})


def main_first(name: str, tables: Tables) -> Tables:
    return {name: tables[name]} | tables
