"""A new version of a model, whose absolute risks are those of one of its validators."""

import json

from oncostrata._support.digests import data_digest
from oncostrata._support.errors import refuse
from oncostrata._support.scratch import scratch_folder
from oncostrata.analyses.base import Locked, scorer
from oncostrata.analyses.scoring import gives_risks
from oncostrata.assets.engine.freshness import Freshness
from oncostrata.assets.engine.step import Input
from oncostrata.resources.lineage.chain import REPORTS
from oncostrata.resources.registry import Model, ModelRecord, Registry
from oncostrata.resources.store import Store
from oncostrata.study.folder import LoadedStudy


def recalibrate(study: LoadedStudy, store: Store, name: str, *, slope: bool) -> ModelRecord:
    """Of the model that the validator ``name`` has judged. It is registered, and not promoted."""
    cohort = study.cohort(name)
    if not cohort.spec.validates:
        raise refuse(
            f"Cohort {name!r} validates no model", "Name the validation cohort whose risks the model should have"
        )
    if cohort.spec.simulated and not study.cohort(cohort.training).spec.simulated:
        raise refuse(f"Cohort {name!r} is simulated, and the model is of real patients", "Name a real cohort")
    with store.in_use(), scratch_folder(store.work, "recalibrate-") as scratch:
        state, report = Freshness(study, store).state(REPORTS, name), store.current(REPORTS, name)
        if not (state.current and report):
            raise refuse(f"The validation in {name!r} is {state.kind}", f"Run `oncostrata run {name}` first")
        registry = Registry(store, cohort.training)
        parent = registry.model(report.manifest.model_version)
        read = [Input(report), *(Input(store.upstream(report, asset)) for asset in ("predictions", "clinical_table"))]
        analyses = _recalibrated(parent, read, slope=slope)
        record = ModelRecord(
            cohort=registry.cohort,
            version=data_digest([parent.record.version, name, analyses])[:12],
            cohort_file=parent.record.cohort_file,
            analyses=json.loads(json.dumps(analyses, allow_nan=False)),
            inputs=[*parent.record.inputs, *(each.version for each in read)],
            parent=parent.record.version,
            recalibrated_in=name,
        )
        files = {file: path for file in parent.record.files if (path := parent.file(file))}
        registry.register(record, files, scratch / "model")
    return record


def _recalibrated(parent: Model, read: list[Input], *, slope: bool) -> dict[str, Locked]:
    """On the patients of the verdict, in their batches."""
    (report, predicted, clinical), analyses = read, dict(parent.record.analyses)
    if not (with_risks := list(filter(gives_risks, analyses))):
        raise refuse("This model gives no absolute risks", "There is nothing to recalibrate")
    for name in with_risks:
        chosen = report.table("analysis_set").query("analysis == @name and in_verdict")[["sample", "batch"]]
        patients = chosen.astype({"sample": object}).merge(
            clinical.table("patients").drop(columns="batch", errors="ignore")
        )
        scores = patients[["sample"]].merge(predicted.table(name))
        analyses[name] = scorer(name).recalibrated(analyses[name], scores, patients, slope=slope)  # type: ignore[attr-defined]
    return analyses
