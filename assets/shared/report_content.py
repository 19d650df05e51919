"""Gathers what a cohort's report shows from the partitions before it."""

import os

import pandas as pd

from oncostrata.analyses.scoring import model_features
from oncostrata.assays.base import assay
from oncostrata.assets.engine.declaration import Result
from oncostrata.assets.engine.fingerprints import reference_cohort
from oncostrata.assets.engine.materialize import library_versions
from oncostrata.assets.engine.step import Step
from oncostrata.assets.shared.analysis_inputs import covariates
from oncostrata.assets.shared.gene_matrix import SHARING
from oncostrata.assets.shared.layers import layer_views
from oncostrata.assets.shared.marker_report import markers_by_patient
from oncostrata.assets.shared.rosters import outliers
from oncostrata.assets.shared.verdict_log import standing_of
from oncostrata.formats.genes.annotation import read_annotation
from oncostrata.genes.choice import GENE_CHOICE
from oncostrata.reports.content import AnalysisPart, ReportContent, Role, clinical_codings
from oncostrata.reports.external import Validators
from oncostrata.reports.genes import GeneContent
from oncostrata.resources.registry import Model, Registry

_READ_FROM_FILES = ("clinical_table", "sample_list", "raw_intensities")


def gene_symbols(step: Step) -> dict[str, str]:
    """From the cohort's own annotation file, or else the training cohort's. Genes need none."""
    if step.training.spec.data.features == "genes":
        return {}
    name = step.cohort.spec.data.annotation
    if not name and (name := step.training.spec.data.annotation) and not os.path.isabs(name):  # noqa: PTH117
        name = os.path.relpath(step.training.resolve(name), step.cohort.path.parent)
    return read_annotation(step.source_file(name)).to_dict() if name else {}


def report_content(
    step: Step, result: Result, parts: list[AnalysisPart], patients: pd.DataFrame | None, model: Model | None
) -> ReportContent:
    spec, normalized, predicted = step.cohort.spec, step.input("normalized_matrix"), step.input("predictions")
    owner = reference_cohort(step.study, step.cohort).spec.data
    role: Role = "validation" if step.validates else "training" if model else "normalised only"
    checks = normalized.partition.manifest.checks | predicted.partition.manifest.checks | result.checks
    pooled = next((stored for stored in step.stored(["meta_analysis"]) if stored.has("effects")), None)
    if pooled:
        pooled.has("evidence")  # The page prints that decision, and so depends on it.
    checks |= pooled.partition.manifest.checks if pooled else {}
    layers = layer_views(step)
    for name, view in layers.items():
        of_layer = view.input("normalized_matrix")
        of_layer.names()  # The page prints its checks.
        checks |= {f"{check} in the layer {name}": found for check, found in of_layer.partition.manifest.checks.items()}
    quality_metrics = normalized.table("quality")
    promoted, comparison = _comparison(step, model) if model else (None, None)
    standing = standing_of(step, model) if model and role == "training" else None
    awaited = list(pooled.table("awaited")["cohort"]) if pooled else []
    return ReportContent(
        cohort=step.cohort.name,
        role=role,
        training_cohort=spec.validates,
        simulated=spec.simulated or step.training.spec.simulated,
        description=spec.description,
        kind=spec.data.kind,
        design=spec.design,
        codings={} if spec.pools else clinical_codings(spec.clinical),
        joint=owner.assay.fits_jointly(owner),
        aligned=predicted.has("offsets"),
        genes=_genes(step),
        preprocessing=_preprocessing(step),
        layers=normalized.table("layers") if layers else None,
        members=step.input("raw_intensities").table("members") if spec.pools else None,
        analyses=parts,
        external=Validators(standing.external, awaited) if standing and (standing.external or awaited) else None,
        validators=pooled.table("characteristics") if pooled and pooled.has("characteristics") else None,
        validation=standing.validation if standing else "",
        patients=patients,
        covariates=covariates(step),
        markers=markers_by_patient(step),
        arrays=len(quality_metrics) - len(outliers(step)),
        exclusions=_exclusions(step),
        notes=[
            *_notes(step),
            *(f"In the layer {name}: {note}" for name, view in layers.items() for note in _notes(view)),
        ],
        quality_metrics=quality_metrics,
        flags=normalized.table("flags"),
        duplicates=normalized.table("duplicates"),
        shift=predicted.table("shift") if predicted.has("shift") else None,
        confounding=result.tables.get("confounding"),
        checks=[(name, check.result, check.text) for name, check in checks.items()],
        ma_points=normalized.table("ma_points") if normalized.has("ma_points") else None,
        model_version=model.record.version if model else None,
        comparison=comparison,
        promoted_version=promoted,
        provenance=_provenance(step),
        sources=_sources(step),
    )


def _preprocessing(step: Step) -> str:
    if members := step.cohort.spec.pools:
        return (
            f"It pooled {', '.join(members)}. Each was preprocessed as its own report says, and then standardised on "
            "the features that all measure."
        )
    owner = reference_cohort(step.study, step.cohort).spec.data
    layers = (f"In the layer {name}: {_preprocessing(view)}" for name, view in layer_views(step).items())
    return " ".join([assay(owner.kind).describe(owner), *layers])


def _notes(step: Step) -> list[str]:
    return list(dict.fromkeys(note for table in _stored(step, "notes") for note in table["note"]))


def _genes(step: Step) -> GeneContent:
    normalized, predicted = step.input("normalized_matrix"), step.input("predictions")
    choice, sharing = (normalized.table(name) if normalized.has(name) else None for name in (GENE_CHOICE, SHARING))
    coverage, absent = (predicted.table(name) if predicted.has(name) else None for name in ("coverage", "absent"))
    features = normalized.partition.manifest.tables["matrix"].rows
    own_reference = step.validates and reference_cohort(step.study, step.cohort) == step.cohort
    scaled = step.cohort.spec.data.align == "scale"
    return GeneContent(choice, sharing, features, coverage, absent, scaled, own_reference)


def _stored(step: Step, table: str) -> list[pd.DataFrame]:
    return [stored.table(table) for stored in step.stored(_READ_FROM_FILES) if stored.has(table)]


def _exclusions(step: Step) -> pd.DataFrame:
    flagged = pd.DataFrame(
        {"sample": outliers(step), "reason": f"the {step.cohort.spec.data.assay.unit} failed a quality check"}
    )
    tables = [table.astype(object) for table in (*_stored(step, "exclusions"), flagged)]
    return pd.concat(tables).drop_duplicates("sample").reset_index(drop=True)


def _sources(step: Step) -> pd.DataFrame:
    sources: dict[str, str] = {}
    for view in (step, *layer_views(step).values()):
        view.input("raw_intensities").has("files")  # a report that prints these hashes depends on them
        for stored in view.stored(_READ_FROM_FILES):
            sources |= stored.partition.manifest.sources
    return pd.DataFrame(list((sources | step.sources).items()), columns=["file", "sha256"])


def _provenance(step: Step) -> pd.DataFrame:
    items = {"seed": str(step.study.settings.seed), **library_versions()}
    for stored in step.inputs.values():
        manifest = stored.partition.manifest
        if not manifest.empty:
            items[f"{manifest.asset} of {manifest.cohort}"] = f"{manifest.version}, manifest {manifest.sha256[:16]}"
    return pd.DataFrame(list(items.items()), columns=["item", "value"])


def _comparison(step: Step, model: Model) -> tuple[str | None, pd.DataFrame | None]:
    """The new model beside the one that was in use when the report was written."""
    registry = Registry(step.store, step.cohort.training)
    promotion = registry.promotion()
    if promotion is None or promotion.version == model.record.version:
        return (promotion.version if promotion else None), None
    promoted = registry.model(promotion.version)
    new_features, old_features = (set(model_features(each.record.analyses)) for each in (model, promoted))
    versions = (model.record.version, promoted.record.version)
    rows: list[tuple[object, ...]] = [
        ("Version", *versions),
        ("Trained", model.record.created[:10], promoted.record.created[:10]),
        ("Features", len(new_features), len(old_features)),
        ("Features that the other model lacks", len(new_features - old_features), len(old_features - new_features)),
    ]
    new, old = ({cohort: entry.verdicts for cohort, entry in registry.verdicts(v).items()} for v in versions)
    # A fellow validator may be at work just now, and has its own report.
    shown = {step.cohort.name, step.cohort.training} if step.cohort.spec.validates else {*new, *old}
    for cohort in sorted(shown & {*new, *old}):
        for name in model.record.analyses:
            verdicts = (str(side.get(cohort, {}).get(name, "none yet")) for side in (new, old))
            rows.append((f"Verdict on {name.replace('_', ' ')} in {cohort}", *verdicts))
    return promotion.version, pd.DataFrame(rows, columns=["", "New model", "Promoted model"]).astype(str)
