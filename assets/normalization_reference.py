"""The assay's reference, fitted on a cohort's samples."""

from typing import Any

from oncostrata.assays.base import assay, prefixed
from oncostrata.assets.engine.declaration import Result, own_and_joint
from oncostrata.assets.engine.step import Step
from oncostrata.assets.shared.gene_matrix import fit_choice
from oncostrata.formats.tables.parquet import matrix_table


def summary_prefix(cohort: str) -> str:
    return f"summaries--{cohort}--"


def reference_names(tables: dict[str, Any]) -> list[str]:
    """The tables that are the reference itself, without the summaries of the arrays that it was fitted on."""
    return [name for name in tables if not name.startswith("summaries--")]


def normalization_reference(step: Step) -> Result:
    spec, cohorts = step.cohort.spec.data, own_and_joint(step.study, step.cohort)
    _require_joint_cohorts(step)
    raws = [step.raw(name) for name in cohorts]
    method = assay(spec.kind)
    reference, results = method.fit(raws, spec, scratch=step.scratch, executor=step.executor)
    if step.validates and hasattr(method, "unfiltered"):
        # Which features are worth modelling was settled in training; a validator must offer all that it measured.
        reference = method.unfiltered(raws[0], reference)
        results = [method.apply(raws[0], reference, spec, executor=step.executor)]
    tables = {**reference, **fit_choice(step, results[0].matrix)}
    for name, result in zip(cohorts, results, strict=True):
        summaries = {"matrix": matrix_table(result.matrix), "figures": result.metrics, **result.tables}
        tables |= prefixed(summary_prefix(name), summaries)
    arrays = sum(result.matrix.shape[1] for result in results)
    mode = "joint" if spec.assay.fits_jointly(spec) else "frozen"
    return Result(tables, metadata={"arrays": arrays, "features": len(results[0].matrix), "mode": mode})


def _require_joint_cohorts(step: Step) -> None:
    """A validator whose cohort file is broken would silently drop out of the joint fit, and change the model."""
    before = step.store.current("normalization_reference", step.cohort.name)
    if before and step.cohort.spec.data.assay.fits_jointly(step.cohort.spec.data):
        for name in sorted(set(before.manifest.settings["cohorts"]) & set(step.study.names)):
            step.study.cohort(name)
