"""Each analysis fitted to all patients, and locked in the registry as one version."""

import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from oncostrata._support.digests import data_digest
from oncostrata._support.errors import InputError
from oncostrata.analyses.base import Locked, analysis
from oncostrata.analyses.cautions import covariate_ranges
from oncostrata.assets.engine.declaration import SHEET, Result
from oncostrata.assets.engine.fingerprints import changed_settings, model_settings
from oncostrata.assets.engine.step import Step
from oncostrata.assets.graph import TRAINING_STEPS
from oncostrata.assets.normalization_reference import reference_names
from oncostrata.assets.shared import analysis_inputs as inputs
from oncostrata.assets.shared.given_signatures import with_signature
from oncostrata.assets.shared.layers import layer_views
from oncostrata.assets.shared.sheet_archive import ARCHIVED_SHEET, write_rows
from oncostrata.model.pipeline import table_prefix
from oncostrata.model.summaries import COVARIATE_RANGES
from oncostrata.resources.records import InputVersion
from oncostrata.resources.registry import LAYOUT, ModelRecord, Registry
from oncostrata.study import plugins
from oncostrata.study.settings.layers import home_of


def fitted_models(step: Step) -> Result:
    result, locked, files, before = Result(), {}, _model_files(step), _previous_model(step)
    used: set[str] = set()
    for name, settings in step.cohort.spec.train.analyses.items():
        data = with_signature(step, name, inputs.cohort_data(step, name)[0])
        used.update(data.patients["sample"])
        upstream = inputs.tables_of(name, step.stored(TRAINING_STEPS[:-1]))
        if before and (tables := inputs.kept_tables(step, name)):
            locked[name] = before.analyses[name]
        else:
            inputs.announce(step, name, data)
            locked[name], tables = analysis(name).fit(data, settings, upstream)
        if plugins.ANALYSES[name].uses_covariates:
            files[f"reference/{COVARIATE_RANGES}.parquet"] = ranges = step.scratch / "ranges.parquet"
            covariate_ranges(data.patients, data.covariates).to_parquet(ranges)
        result.tables |= inputs.main_first(name, tables)
        result.metadata[f"{name}: features in the model"] = len(analysis(name).features(locked[name]))
        result.plot = result.plot or inputs.main_figure(name, "fitted_models", upstream, tables)
    if not step.cohort.spec.pools:
        files |= _archived_sheet(step, used)
    record = ModelRecord(
        cohort=step.cohort.name,
        version=_version(step, locked, before),
        cohort_file=step.cohort.spec.model_dump(mode="json"),
        analyses=json.loads(json.dumps(locked, allow_nan=False)),
        inputs=step.input_versions(),
    )
    Registry(step.store, step.cohort.name).register(record, files, step.scratch / "model")
    result.model_version = record.version
    result.tables["models"] = pd.DataFrame({"analysis": list(locked), "model_version": record.version})
    return result


def _previous_model(step: Step) -> ModelRecord | None:
    with suppress(InputError):
        if partition := step.store.current("fitted_models", step.cohort.name):
            return Registry(step.store, step.cohort.name).model(partition.manifest.model_version).record
    return None


def _version(step: Step, locked: dict[str, Locked], before: ModelRecord | None) -> str:
    """A digest of the parameters, settings and data. A setting that changes no fit makes no new version either."""
    settings, partition = model_settings(step.study, step.cohort), step.store.current("fitted_models", step.cohort.name)
    if (
        before
        and partition
        and not changed_settings("fitted_models", partition.manifest.settings, settings)
        and data_digest([before.analyses, _contents(before.inputs)])
        == data_digest([locked, _contents(step.input_versions())])
    ):
        return before.version
    return model_version(locked, settings, step.input_versions())


def model_version(locked: dict[str, Locked], settings: dict[str, Any], inputs: list[InputVersion]) -> str:
    return data_digest([locked, settings, [[read.asset, read.tables] for read in inputs]])[:12]


def _contents(inputs: list[InputVersion]) -> dict[str, dict[str, str | None]]:
    """By asset, and by layer. A cohort's own name is left out, so that renaming it makes no new version."""
    return {read.asset + read.cohort.removeprefix(home_of(read.cohort)): read.tables for read in inputs if read.tables}


def _model_files(step: Step) -> dict[str, Path]:
    """Everything else that scoring a raw file needs, and the files that a person would want to see again."""
    files: dict[str, Path] = {}
    for prefix, view in {"": step, **{table_prefix(name): own for name, own in layer_views(step).items()}}.items():
        reference, matrix = view.input("normalization_reference"), view.input("normalized_matrix")
        tables = [(reference, name) for name in reference_names(reference.partition.manifest.tables)]
        tables += [(matrix, "profile"), (matrix, "limits")]
        files |= {f"reference/{prefix}{name}.parquet": stored.parts(name)[0].verified() for stored, name in tables}
    spec = step.cohort.spec
    # Copied now, since it may be edited during the fit.
    files["archive/cohort.yaml"] = shutil.copyfile(step.cohort.path, step.scratch / "cohort.yaml")
    # A layout that an assay requires is in its reference; an optional one only helps to read the files.
    if spec.data.layout and "layout" in spec.data.assay.optional:
        files[LAYOUT] = step.source_copy(spec.data.layout)
    return files


def _archived_sheet(step: Step, used: set[str]) -> dict[str, Path]:
    spec, sheet = step.cohort.spec.clinical, step.input("clinical_table").partition.attachment(SHEET)
    assert spec is not None
    assert sheet is not None
    path = write_rows(sheet, spec, step.scratch, used.__contains__)
    return {ARCHIVED_SHEET + path.name: path}
