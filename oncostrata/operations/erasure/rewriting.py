"""A model's files and a registry's log without a patient. The models keep their versions, and give the same scores."""

from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from oncostrata._support.digests import stored_digest
from oncostrata.analyses.scoring import model_features
from oncostrata.assets.shared.sheet_archive import ARCHIVED_SHEET, write_rows
from oncostrata.formats.tables.files import read_text
from oncostrata.formats.tables.parquet import write_parquet
from oncostrata.model.pipeline import anonymous_reference
from oncostrata.model.summaries import rounded
from oncostrata.operations.erasure.patient import ERASED, Patient
from oncostrata.operations.erasure.search import Traces
from oncostrata.resources.disk import write_atomically
from oncostrata.resources.lineage.samples import MODEL_SAMPLES, sample_table
from oncostrata.resources.model_log import LogEntry
from oncostrata.resources.records import FileEntry
from oncostrata.resources.registry import MODEL, Model, Registry
from oncostrata.resources.standing import without_samples
from oncostrata.study.settings.cohort import CohortFile

_COHORT_FILE = "archive/cohort.yaml"


def rewrite_model(traces: Traces, model: Model, draft: Path) -> list[Path]:
    """Write the files that change into ``draft``. Returns the stored files that they replace under another name."""
    model.verify()  # or an altered file would come out as sound
    patient, record = traces.patient, model.record.model_copy(deep=True)
    spec = CohortFile.model_validate(record.cohort_file)
    assert spec.clinical is not None
    sheets = [name for name in record.files if name.startswith(ARCHIVED_SHEET)]  # one, or none for a pool
    # In another cohort, the same id may be someone else's.
    own = patient if record.cohort in traces.cohorts else Patient()
    for sheet in sheets:
        write_rows(model.folder / sheet, spec.clinical, draft, lambda name: not own.has_id(name), own.removed_from)
        del record.files[sheet]

    record.cohort_file = _settings_without(own, record.cohort_file)
    if record.cohort_file != model.record.cohort_file or own.is_in(read_text(model.folder / _COHORT_FILE)):
        write_atomically(draft / _COHORT_FILE, yaml.safe_dump(record.cohort_file, sort_keys=False).encode())

    # The stored sample lists are about to be removed, but a later erasure must still know whom the model learnt from.
    lists = [sample_table(traces.chain, folder) for folder in sorted(traces.chain.learnt_from(model.folder))]
    samples = pd.concat([table for table in lists if table is not None]).drop_duplicates()
    theirs = samples["cohort"].isin(traces.cohorts) & samples["sample"].map(patient.has_id).astype(bool)
    write_parquet(samples[~theirs], draft / MODEL_SAMPLES)

    if model.folder in traces.learnt:
        before = model.reference()
        after = rounded(anonymous_reference(spec, before, model_features(record.analyses)))
        for name, table in after.items():
            if not table.equals(before[name]):
                write_parquet(table, draft / "reference" / f"{name}.parquet")

    for path in filter(Path.is_file, sorted(draft.rglob("*"))):
        entry = FileEntry(blake3=stored_digest(path), size=path.stat().st_size)
        record.files[path.relative_to(draft).as_posix()] = entry
    record.write(draft / MODEL)
    return [model.folder / sheet for sheet in sheets if sheet not in record.files]


def _settings_without(patient: Patient, settings: dict[str, Any]) -> dict[str, Any]:
    """Only the keys that can name samples are touched: scoring reads none of them."""

    def named(names: list[str]) -> list[str]:
        return [ERASED if patient.has_name(name) else name for name in names]

    def subset(sheet: dict[str, Any]) -> dict[str, Any]:
        only = {
            column: named(codes)
            if column in (sheet["sample"], sheet.get("patient"))
            else [*map(patient.removed_from, codes)]
            for column, codes in sheet["only"].items()
        }
        return sheet | {"only": only} | ({"samples": subset(sheet["samples"])} if sheet.get("samples") else {})

    def files(data: dict[str, Any]) -> dict[str, Any]:
        return data | {"files": named(data["files"]), "replicates": list(map(named, data["replicates"]))}

    excluded, layers = settings["exclude"].items(), settings.get("layers", {})
    return settings | {
        **({"layers": {name: files(data) for name, data in layers.items()}} if layers else {}),
        "description": patient.removed_from(settings["description"]),
        "exclude": {name: patient.removed_from(reason) for name, reason in excluded if not patient.has_name(name)},
        "data": files(settings["data"]),
        "clinical": subset(settings["clinical"]),
    }


def rewrite_log(traces: Traces, registry: Registry, draft: Path) -> None:
    """Write the entries that change into ``draft``. A break in the chain of entries stays a break."""
    renamed: dict[str, str] = {}
    log = {path: LogEntry.read(path) for path in registry.log_files()}
    for path, entry in log.items():
        # One of the samples' digests is the patient's, and which one cannot always be told any more.
        changed = without_samples(entry, list(log.values())) if entry.cohort in traces.cohorts else entry
        previous, reason = renamed.get(entry.previous, entry.previous), traces.patient.removed_from(entry.reason)
        changed = changed.model_copy(update={"previous": previous, "reason": reason})
        if changed != entry:
            changed.write(draft / path.name)
            renamed[entry.sha256] = changed.sha256
