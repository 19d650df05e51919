"""Finds the model in use, and the way to read new patients' files for it: to score them, or to pack both."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from oncostrata._support.errors import InputError, refuse
from oncostrata._support.settings import keys_affecting
from oncostrata.assays.base import Raw, assay, prefixed
from oncostrata.assets.engine.fingerprints import LAYERS, scoring_settings
from oncostrata.assets.normalization_reference import reference_names
from oncostrata.assets.shared.sheet_archive import ARCHIVED_SHEET
from oncostrata.formats.tables.sheet import read_sheet
from oncostrata.genes.choice import GENE_CHOICE
from oncostrata.model.card import Evidence, ModelCard, model_card, with_standing
from oncostrata.model.given import as_files
from oncostrata.model.locked import LockedModel
from oncostrata.model.packed import FEWEST_PATIENTS, packed_bytes
from oncostrata.model.pages import write_pages
from oncostrata.model.pipeline import Pipeline, table_prefix
from oncostrata.model.summaries import rounded
from oncostrata.resources.registry import Model, Registry
from oncostrata.resources.store import Partition, Store
from oncostrata.study.folder import Cohort, LoadedStudy
from oncostrata.study.settings.data import DataSpec


def predict(
    study: LoadedStudy,
    store: Store,
    cohort: str,
    data: Any,
    *,
    clinical: Any = None,
    version: str | None = None,
    test_dye: str | None = None,
    sample_sheet: Any = None,
    layers: Mapping[str, Any] | None = None,
    pages: Path | None = None,
) -> pd.DataFrame:
    """A row for each sample. Naming a validation cohort reads the files as that cohort's, with its offsets.

    The data and the sheets are whatever `as_files` takes.
    """
    registry = Registry(store, _trainer(study, store, cohort))
    stored = registry.model(version or _promoted(registry))
    model = stored.locked()
    pipeline = _pipeline(study, registry, cohort, stored, model)
    with as_files(pipeline, data, clinical, sample_sheet, layers) as (files, others):
        scored = model.score_files(files, test_dye=test_dye, pipeline=pipeline, **others)
    if note := registry.erasure_note(model.version):
        scored.table.attrs["notes"].append(note)
    card = _card(registry, stored, model, pipeline)
    if pages:
        store.require_outside(pages)
        write_pages(model, card, scored, pages)
    return with_standing(scored.table, card)


def version_in_use(study: LoadedStudy, store: Store, cohort: str) -> str:
    """The promoted one, or else the newest."""
    registry = Registry(store, _trainer(study, store, cohort))
    return promotion.version if (promotion := registry.promotion()) else registry.newest()


def pack(study: LoadedStudy, store: Store, cohort: str, version: str | None = None) -> tuple[bytes, ModelCard]:
    """The named version, or else the promoted one, or else the newest; it reads files as `predict` would."""
    registry = Registry(store, _trainer(study, store, cohort))
    stored = registry.model(version or version_in_use(study, store, cohort))
    model = stored.locked()
    pipeline = _pipeline(study, registry, cohort, stored, model)
    _require_enough_patients(study, store, stored, cohort)
    card = _card(registry, stored, model, pipeline)
    return packed_bytes(model, pipeline, card), card


def _card(registry: Registry, stored: Model, model: LockedModel, pipeline: Pipeline) -> ModelCard:
    uses, standing = registry.uses(), registry.standing(model.version)
    evidence = [
        Evidence(
            analysis=analysis,
            cohort=name,
            role="training" if name == registry.cohort else "validation",
            verdict=f"{verdict}, on simulated patients" if entry.simulated else str(verdict),
            uses=uses.get(name, {}).get(analysis),
        )
        for name, entry in registry.verdicts(model.version).items()
        for analysis, verdict in entry.verdicts.items()
    ]
    return model_card(
        model,
        pipeline,
        cohort=registry.cohort,
        trained=stored.record.created[:10],
        verdict="negative" if standing.objection else "positive",
        objection=standing.objection,
        validation=standing.validation,
        evidence=evidence,
        erasure=registry.erasure_note(model.version),
        absolute_risks=standing.absolute_risks,
    )


def _require_enough_patients(study: LoadedStudy, store: Store, model: Model, name: str) -> None:
    """The means and medians of a few patients are their own values, or nearly."""
    trainer = model.record.cohort
    # A pool has no sheet, and each of its members is large enough.
    sheet = next((model.file(file) for file in model.record.files if file.startswith(ARCHIVED_SHEET)), None)
    counts = {trainer: len(read_sheet(sheet))} if sheet else {}
    if name != trainer:
        predicted = _validation(study, store, name, model)
        counts[name] = max(predicted.manifest.tables[analysis].rows for analysis in model.record.analyses)
    for cohort, count in counts.items():
        if count < FEWEST_PATIENTS:
            raise refuse(
                f"A pack holds no summary of fewer than {FEWEST_PATIENTS} patients, and cohort {cohort!r} has {count}",
                "Score new patients in the study, with `oncostrata predict`, or pack a larger cohort",
            )


def _pipeline(study: LoadedStudy, registry: Registry, cohort: str, stored: Model, model: LockedModel) -> Pipeline:
    if cohort == registry.cohort:
        return model.training
    predicted = _validation(study, registry.store, cohort, stored)
    return _validator_pipeline(study, registry.store, cohort, model.training, predicted)


def _trainer(study: LoadedStudy, store: Store, cohort: str) -> str:
    try:
        return study.cohort(cohort).training
    except InputError:
        if Registry.exists(store, cohort):  # a model needs no cohort file
            return cohort
        raise


def _promoted(registry: Registry) -> str:
    if promotion := registry.promotion():
        return promotion.version
    raise refuse(f"Cohort {registry.cohort!r} has no promoted model", f"Run `oncostrata promote {registry.cohort}`")


def _validation(study: LoadedStudy, store: Store, name: str, model: Model) -> Partition:
    """A validator's means and reference belong with a model only as they were when the model was validated there."""
    cohort, history = study.cohort(name), store.history("predictions", name)
    version = model.record.parent or model.record.version
    predicted = next((each for each in history if each.manifest.model_version == version), None)
    now = scoring_settings(study, cohort)
    if predicted is None or any(predicted.manifest.settings.get(key) != now.get(key) for key in ("align", LAYERS)):
        cause = f"Model {version} has not been validated on {name!r} with `align: {cohort.spec.data.align}`"
        cause += " and these layers" if cohort.spec.layers else ""
        raise refuse(cause, f"Run `oncostrata run {name}`, which validates the newest model, and promote that")
    return predicted


def _validator_pipeline(
    study: LoadedStudy, store: Store, name: str, trained: Pipeline, predicted: Partition
) -> Pipeline:
    cohort, matrix = study.cohort(name), store.upstream(predicted, "normalized_matrix")
    data, reference = _reading(store, cohort, trained, matrix)
    layers = {}
    for layer in study.layers(name):
        own = store.upstream(matrix, "normalized_matrix", layer.name)
        layers[layer.layer], tables = _reading(store, layer, trained.of_layer(layer.layer), own)
        reference |= prefixed(table_prefix(layer.layer), tables)
    aligned = "offsets" in predicted.manifest.tables
    offsets = predicted.table("offsets").set_index("feature") if aligned else pd.DataFrame()
    return Pipeline(
        cohort.spec.model_copy(update={"data": data, "layers": layers}),
        rounded(reference),
        cohort.resolve(data.layout_file) if data.layout_file else None,
        offsets.get("cohort_mean"),
        offsets.get("cohort_sd"),
    )


def _reading(
    store: Store, cohort: Cohort, trained: Pipeline, matrix: Partition
) -> tuple[DataSpec, dict[str, pd.DataFrame]]:
    """The settings and the reference by which one layer of a validator became this ``matrix``."""
    reference, data, read_raw = trained.own_tables(), cohort.spec.data, matrix
    # The cohort file may have changed since, and its reference is the one that the validation used.
    if ("normalization_reference", cohort.name) not in {(read.asset, read.cohort) for read in matrix.manifest.inputs}:
        fitting = keys_affecting(data.assay.keys, "normalization_reference")
        data = data.model_copy(update=trained.spec.data.model_dump(include=fitting))
    else:
        read_raw = fitted = store.upstream(matrix, "normalization_reference")
        reference = {table: fitted.table(table) for table in reference_names(fitted.manifest.tables)}
    reference |= {
        table: matrix.table(table) for table in ("profile", "limits", GENE_CHOICE) if table in matrix.manifest.tables
    }
    if hasattr(method := assay(data.kind), "scanner_reference"):
        raw = store.upstream(read_raw, "raw_intensities")
        reference |= method.scanner_reference(Raw(raw.table, raw.parts("intensities")))
    return data, reference
