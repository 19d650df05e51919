"""Each analysis's verdict on a cohort, recorded in the registry, and the cohort's report."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from oncostrata.analyses.base import CohortData, reporter
from oncostrata.analyses.batches import COLUMNS
from oncostrata.analyses.outcomes import has_outcome, modelled
from oncostrata.assets.engine.declaration import READING, REPORT, Result, not_tested, outcome
from oncostrata.assets.engine.step import Step
from oncostrata.assets.predictions import newest_model
from oncostrata.assets.shared import analysis_inputs as inputs
from oncostrata.assets.shared.gene_set_report import each_gene_set
from oncostrata.assets.shared.judging import Judgement, judge
from oncostrata.assets.shared.marker_report import each_marker
from oncostrata.assets.shared.report_content import gene_symbols, report_content
from oncostrata.assets.shared.verdict_log import record_verdicts, standing_of
from oncostrata.evaluation.calibration import FAILED, absolute_risks
from oncostrata.reports.cohort import cohort_report
from oncostrata.reports.content import AnalysisPart
from oncostrata.reports.design import adjustments, design_methods
from oncostrata.resources.records import CheckOutcome
from oncostrata.resources.registry import Model
from oncostrata.study import plugins

METRICS = {"analysis": "string", "metric": "string", "value": float, "lower": float, "upper": float}
_VERDICTS = {"verdict": "string"} | dict.fromkeys(("p", "effect", "lower", "upper", "detectable_effect"), float)


def validation_reports(step: Step) -> Result:
    return compile_report(step, record=True)


def compile_report(step: Step, *, record: bool) -> Result:
    """Only a report that was published before may be compiled without a ``record`` of its verdicts."""
    result, parts = Result({"metrics": pd.DataFrame(columns=list(METRICS)).astype(METRICS)}), []
    model = newest_model(step) if step.training.spec.train else None
    if model:
        judgements = judge(step, model)
        if record:
            # Before the report is published: a crash in between cannot hide a validation.
            record_verdicts(step, model, judgements)
        parts = _parts(step, model, judgements, result)
        result.model_version = model.record.version
    patients = None
    if step.cohort.spec.clinical:
        patients = inputs.patients_with_arrays(step, step.input("normalized_matrix").matrix())
        groupings = result.tables.setdefault("confounding", pd.DataFrame(columns=list(COLUMNS)).astype(COLUMNS))
        result.checks["no_batch_confounding"] = (
            _batch_check(groupings) if model else not_tested("There is no analysis.")
        )
    result.attachments[REPORT] = cohort_report(report_content(step, result, parts, patients, model)).encode()
    return result


def _parts(step: Step, model: Model, judgements: Mapping[str, Judgement], result: Result) -> list[AnalysisPart]:
    """Each analysis's part of the report. Its tables and metadata go into ``result``."""
    symbols, parts, metrics, verdicts = gene_symbols(step), [], [], []
    for name, judged in judgements.items():
        data, evaluation, verdict, chosen = judged.data, judged.evaluation, judged.verdict, judged.chosen
        locked, settings = model.record.analyses[name], step.training.spec.train.analyses[name]
        own_tables = {**evaluation.tables, "metrics": evaluation.metrics}
        tables = judged.upstream | {f"validation_reports/{table}": frame for table, frame in own_tables.items()}
        sections = reporter(name).sections(
            locked, settings, tables, data.patients, symbols, training=not step.validates
        )
        held_out = sections.held_out + each_gene_set(step, name, data, verdict, result)
        methods = " ".join([sections.methods, *_design_methods(name, data, settings)])
        declared = step.cohort.spec.clinical.batch_columns if step.cohort.spec.clinical else []
        declared = ["member"] if step.cohort.spec.pools else declared
        parts.append(
            AnalysisPart(
                name,
                verdict,
                replace(sections, held_out=held_out, methods=methods),
                len(data.patients),
                chosen.not_in_verdict,
                markers=each_marker(step, name, data, result),
                adjustments=adjustments(data.grouping, chosen.groupings, declared, len(chosen.incomplete)),
                metrics={row[0]: row[1:] for row in evaluation.metrics.itertuples(index=False, name=None)},
                filled=[table for table, frame in evaluation.tables.items() if len(frame)],
                risks_failed=_risks_failed(step, model, name, evaluation.calibration),
            )
        )
        verdicts.append({"analysis": name, **verdict.row()})
        metrics.append(evaluation.metrics.assign(analysis=name)[list(METRICS)].astype(METRICS))
        result.tables |= evaluation.tables
        result.metadata[f"{name}: verdict"] = f"{verdict.sentence} {verdict.basis}".replace("`", "")
        result.metadata[f"{name}{READING}"] = verdict.summary
        result.plot = result.plot or reporter(name).main_figure("validation_reports", tables)
    result.tables["metrics"] = pd.concat(metrics, ignore_index=True)
    result.tables["verdicts"] = pd.DataFrame(verdicts).astype(_VERDICTS)
    result.tables["analysis_set"] = _by_analysis({name: each.chosen.table() for name, each in judgements.items()})
    result.tables["confounding"] = _by_analysis({name: each.chosen.groupings for name, each in judgements.items()})
    return parts


def _risks_failed(step: Step, model: Model, name: str, finding: str) -> str:
    """In this validator or, for a training cohort, in any of its own."""
    said = (
        absolute_risks({"this cohort": finding})
        if step.validates
        else standing_of(step, model).absolute_risks.get(name)
    )
    return said if said and said.startswith(FAILED) else ""


def _by_analysis(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    joined = pd.concat(tables, names=["analysis"]).reset_index("analysis").reset_index(drop=True)
    return joined.astype({"analysis": "string"})


def _design_methods(name: str, data: CohortData, settings: object) -> list[str]:
    needs = plugins.ANALYSES[name].needs_of(settings)
    covariates = modelled(data.patients, needs, data.covariates)[0] if has_outcome(needs) else ()
    return list(design_methods(data.grouping, covariates))


def _batch_check(groupings: pd.DataFrame) -> CheckOutcome:
    if groupings.empty:
        return not_tested("No batch is declared, and the samples have no scan dates, barcodes or depths that differ.")
    strong = groupings[groupings["confounded"]].drop_duplicates(["outcome", "factor"])
    found = "; ".join(f"{row.outcome} goes with {row.factor} (p = {row.p:.2g})" for row in strong.itertuples())
    adjusted = ", ".join(groupings["factor"][groupings["adjusted"]].unique())
    handled = f"Samples are compared within the same {adjusted}." if adjusted else "None goes with the features too."
    problem = f"Much of the outcome lies between batches, and so is no evidence: {found}. {handled}"
    return outcome(problem if found else None, f"No grouping of the samples goes strongly with the outcome. {handled}")
