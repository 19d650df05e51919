"""Enters a cohort's verdicts in the registry's log, with what tells one use of a validator from another."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from blake3 import blake3

from oncostrata._support.digests import data_digest
from oncostrata.assays.base import assay
from oncostrata.assets.engine.step import Step
from oncostrata.assets.shared.judging import Judgement
from oncostrata.assets.shared.rosters import file_hashes
from oncostrata.clinical.endpoints import endpoint_of
from oncostrata.resources.model_log import AnalysisVerdict, LogEntry
from oncostrata.resources.registry import Model, Registry
from oncostrata.resources.standing import Standing
from oncostrata.study import plugins
from oncostrata.study.settings.clinical import CODED_AS, FURTHER_COLUMNS

_DIGITS = 12
_DISTINCTIVE_VALUES = 30
"""With fewer values two patients can have the same ones, so the id is part of a sample's digest."""


def standing_of(step: Step, model: Model) -> Standing:
    registry = Registry(step.store, step.cohort.training)
    return registry.standing(model.record.version, simulated=step.training.spec.simulated)


def record_verdicts(
    step: Step, model: Model, judgements: Mapping[str, Judgement], shares_with: list[str] | None = None
) -> None:
    """Unless the log's latest entry for this model and cohort says the same.

    Only the meta-analysis knows which validators it ``shares_with``, so what that last said stands until it says more.
    """
    digests = _sample_digests(step) if step.validates else {}
    registry = Registry(step.store, step.cohort.training)
    latest = registry.verdicts(model.record.version).get(step.cohort.name)
    entry = LogEntry(
        kind="verdict",
        version=model.record.version,
        cohort=step.cohort.name,
        verdicts={name: _logged(step, name, judged) for name, judged in judgements.items()},
        simulated=step.cohort.spec.simulated,
        samples=" ".join(sorted(set(digests.values()))),
        uses={
            name: _use(step, model, name, each.data.patients, digests) for name, each in judgements.items() if digests
        },
        ids=data_digest(sorted(digests))[:_DIGITS] if digests else "",
        shares_with=latest.shares_with if latest and shares_with is None else shares_with or [],
    )
    said = {"verdicts", "samples", "uses", "simulated", "ids", "shares_with"}
    if latest is None or latest.model_dump(include=said) != entry.model_dump(include=said):
        registry.append(entry)


def _logged(step: Step, name: str, judged: Judgement) -> AnalysisVerdict:
    verdict = judged.verdict
    effect = verdict.effect if verdict.score_is_fixed else None
    return AnalysisVerdict(
        positive=verdict.positive,
        p=verdict.p,
        reading=verdict.reading,
        meaning=verdict.meaning,
        alpha=verdict.alpha,
        effect=effect.coefficient if effect else None,
        standard_error=effect.standard_error if effect else None,
        infinite=bool(effect and effect.infinite),
        ratio=verdict.ratio,
        patients=judged.data.grouping.patient_count,
        remarks=list(_remarks(step, name, judged)) if step.validates else [],
        calibration=judged.evaluation.calibration,
    )


def _remarks(step: Step, name: str, judged: Judgement) -> Iterator[str]:
    if "event" in plugins.ANALYSES[name].needs_of(step.training.spec.train.analyses[name]):
        ours, theirs = (endpoint_of(cohort.spec.clinical) for cohort in (step.cohort, step.training))
        if ours and theirs and ours != theirs:
            yield f"has another endpoint: {ours}, where training had {theirs}"
    stored = (step.input(asset).partition.manifest.checks for asset in ("normalized_matrix", "predictions"))
    failed = [check for checks in stored for check, found in checks.items() if not found.passed]
    if judged.chosen.groupings["confounded"].any():
        failed.append("no_batch_confounding")
    if failed:
        yield f"failed the {'check' if len(failed) == 1 else 'checks'} {', '.join(failed)}"


def _sample_digests(step: Step) -> dict[str, str]:
    """Of each sample's file or values as read, so that they survive new names for the cohort and the samples."""
    if hashes := file_hashes(step, step.cohort):
        return {sample: digest[:_DIGITS] for sample, digest in hashes.items()}
    raw, digests = step.raw(), {}
    table = assay(step.cohort.spec.data.kind).as_frame(raw)
    for sample in raw.table("arrays")["sample"]:
        values = np.sort(table[sample].dropna().to_numpy(dtype=np.float32))
        name = sample if len(values) < _DISTINCTIVE_VALUES or step.cohort.spec.data.assay.yes_or_no else ""
        digests[sample] = blake3(values.tobytes() + name.encode()).hexdigest()[:_DIGITS]
    return digests


def _use(step: Step, model: Model, name: str, patients: pd.DataFrame, digests: Mapping[str, str]) -> str:
    """The same parameters judged on the same patients' data are one use, whatever else has changed."""
    spec = plugins.ANALYSES[name]
    covariates = step.training.spec.model_covariates if spec.uses_covariates else ()
    needs = spec.needs_of(step.training.spec.train.analyses[name])
    further = [column for key, column in FURTHER_COLUMNS.items() if key in needs and column in patients]
    rows = patients[[*(CODED_AS[key] for key in needs), *further, *covariates]].astype(str).to_numpy().tolist()
    by_sample = sorted([digests[sample], *row] for sample, row in zip(patients["sample"], rows, strict=True))
    design = step.cohort.spec.design if spec.needs_design else None
    layers = [(layer, data.align) for layer, data in step.cohort.spec.layers.items()]
    return data_digest([model.record.analyses[name], by_sample, step.cohort.spec.data.align, design, *layers])[:_DIGITS]
