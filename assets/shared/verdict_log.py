"""Enters a cohort's verdicts in the registry's log, with what tells one use of a validator from another."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from blake3 import blake3

from oncostrata._support.digests import data_digest
from oncostrata.assays.base import assay
from oncostrata.assets.engine.step import Step
from oncostrata.assets.normalized_matrix import file_hashes
from oncostrata.assets.shared.judging import Judgement
from oncostrata.evaluation.readings import Reading
from oncostrata.resources.registry import AnalysisVerdict, LogEntry, Model, Registry
from oncostrata.study import plugins
from oncostrata.study.settings.clinical import CODED_AS

_DIGITS = 12
_DISTINCTIVE_VALUES = 30
"""With fewer values two patients can have the same ones, so the id is part of a sample's digest."""


def record_verdicts(step: Step, model: Model, judgements: Mapping[str, Judgement]) -> None:
    """Unless the log's latest entry for this model and cohort says the same."""
    digests = _sample_digests(step) if step.validates else {}
    entry = LogEntry(
        kind="verdict",
        version=model.record.version,
        cohort=step.cohort.name,
        verdicts={name: _logged(judged.reading) for name, judged in judgements.items()},
        simulated=step.cohort.spec.simulated,
        samples=" ".join(sorted(set(digests.values()))),
        uses={
            name: _use(step, model, name, each.data.patients, digests) for name, each in judgements.items() if digests
        },
    )
    registry, said = Registry(step.store, step.cohort.training), {"verdicts", "samples", "uses", "simulated"}
    latest = registry.verdicts(entry.version).get(entry.cohort)
    if latest is None or latest.model_dump(include=said) != entry.model_dump(include=said):
        registry.append(entry)


def _logged(reading: Reading) -> AnalysisVerdict:
    verdict = reading.verdict
    return AnalysisVerdict(positive=verdict.positive, p=verdict.p, reading=reading.kind, meaning=reading.meaning)


def _sample_digests(step: Step) -> dict[str, str]:
    """Of each sample's file or values as read, so that they survive new names for the cohort and the samples."""
    if hashes := file_hashes(step, step.cohort):
        return {sample: digest[:_DIGITS] for sample, digest in hashes.items()}
    raw, digests = step.raw(), {}
    table = assay(step.cohort.spec.data.kind).as_frame(raw)
    for sample in raw.table("arrays")["sample"]:
        values = np.sort(table[sample].dropna().to_numpy(dtype=np.float32))
        name = sample if len(values) < _DISTINCTIVE_VALUES else ""
        digests[sample] = blake3(values.tobytes() + name.encode()).hexdigest()[:_DIGITS]
    return digests


def _use(step: Step, model: Model, name: str, patients: pd.DataFrame, digests: Mapping[str, str]) -> str:
    """The same parameters judged on the same patients' data are one use, whatever else has changed."""
    spec = plugins.ANALYSES[name]
    covariates = step.training.spec.model_covariates if spec.uses_covariates else ()
    rows = patients[[*(CODED_AS[key] for key in spec.needs), *covariates]].astype(str).to_numpy().tolist()
    by_sample = sorted([digests[sample], *row] for sample, row in zip(patients["sample"], rows, strict=True))
    design = step.cohort.spec.design if spec.needs_design else None
    return data_digest([model.record.analyses[name], by_sample, step.cohort.spec.data.align, design])[:_DIGITS]
