"""Each analysis's verdict on a cohort, recorded in the registry, and the cohort's report."""

from collections.abc import Mapping

import pandas as pd

from oncostrata.analyses.base import reporter
from oncostrata.assets.engine.declaration import READING, REPORT, Result, outcome
from oncostrata.assets.engine.step import Step
from oncostrata.assets.predictions import newest_model
from oncostrata.assets.shared import analysis_inputs as inputs
from oncostrata.assets.shared.judging import Judgement, judge
from oncostrata.assets.shared.marker_report import each_marker
from oncostrata.assets.shared.report_content import gene_symbols, report_content
from oncostrata.assets.shared.verdict_log import record_verdicts
from oncostrata.methods.quality import confounding
from oncostrata.reports.cohort import cohort_report
from oncostrata.reports.content import AnalysisPart
from oncostrata.resources.registry import Model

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
        _check_confounding(step, patients, result)
    result.attachments[REPORT] = cohort_report(report_content(step, result, parts, patients, model)).encode()
    return result


def _parts(step: Step, model: Model, judgements: Mapping[str, Judgement], result: Result) -> list[AnalysisPart]:
    """Each analysis's part of the report. Its tables and figures go into ``result``."""
    symbols, parts, metrics, verdicts = gene_symbols(step), [], [], []
    for name, judged in judgements.items():
        data, evaluation, reading, verdict = judged.data, judged.evaluation, judged.reading, judged.reading.verdict
        locked, settings = model.record.analyses[name], step.training.spec.train.analyses[name]
        own_tables = {**evaluation.tables, "metrics": evaluation.metrics}
        tables = judged.earlier | {f"validation_reports/{table}": frame for table, frame in own_tables.items()}
        sections = reporter(name).sections(
            locked, settings, tables, data.patients, symbols, training=not step.validates
        )
        markers = each_marker(step, name, data, result)
        parts.append(
            AnalysisPart(name, verdict, sections, len(data.patients), judged.exclusions, reading, markers=markers)
        )
        verdicts.append({"analysis": name, **vars(verdict), **reading.columns()})
        metrics.append(evaluation.metrics.assign(analysis=name)[list(METRICS)].astype(METRICS))
        result.tables |= evaluation.tables
        result.figures[f"{name}: verdict"] = f"{verdict.sentence} {verdict.basis}".replace("`", "")
        result.figures[f"{name}{READING}"] = str(reading)
        result.plot = result.plot or reporter(name).main_figure("validation_reports", tables)
    result.tables["metrics"] = pd.concat(metrics, ignore_index=True)
    result.tables["verdicts"] = pd.DataFrame(verdicts).astype(_VERDICTS)
    return parts


def _check_confounding(step: Step, patients: pd.DataFrame, result: Result) -> None:
    arrays = step.input("raw_intensities").table("arrays")
    dates = dict(zip(arrays["sample"], arrays["scan_date"], strict=True)) if "scan_date" in arrays else {}
    result.tables["confounding"] = table = confounding(patients, dates)
    found = "; ".join(
        f"{row.outcome} goes with {row.factor} (p = {row.p:.2g})" for row in table.itertuples() if row.confounded
    )
    clean = "Arm and label do not go with batch or scan date." if len(table) else "No batch or scan dates to test."
    problem = found and f"A batch effect could pass for a biomarker: {found}."
    result.checks["no_batch_confounding"] = outcome(problem, clean)
