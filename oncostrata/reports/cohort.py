"""The report of one cohort: the verdict first, then its evidence, then all that a reviewer would ask for."""

from typing import Any

import pandas as pd
from markupsafe import Markup

from oncostrata.methods.quality import QUALITY_METRICS
from oncostrata.reports import kit, patients
from oncostrata.reports.checklist import checklist
from oncostrata.reports.content import ReportContent
from oncostrata.reports.exhibits import numbered
from oncostrata.reports.external import external_sections
from oncostrata.reports.flow import flow, flow_figure
from oncostrata.reports.ma_plots import ma_figure
from oncostrata.reports.quality_plots import quality_figure
from oncostrata.study import plugins

_MOST_SHIFTED = 10


def cohort_report(content: ReportContent) -> str:
    """One HTML page that needs no other file and no network."""
    stages = flow(content)
    return numbered(
        kit.render(
            "cohort/report.html",
            content=content,
            assay=_source(content),
            checks=[
                (name.replace("_", " ").replace("array", content.unit).capitalize(), result, text)
                for name, result, text in content.checks
            ],
            repeated_pairs=_repeated_pairs(content),
            external=external_sections(content.external) if content.external else ("", ""),
            genes=content.genes.section(),
            flow=stages,
            flow_figure=flow_figure(stages, len(content.analyses)) if len(stages) > 1 else None,
            checklist=checklist(content) if content.analyses else None,
            left_out=patients.left_out(content),
            methods=_methods(content),
            provenance=_headed(content.provenance, item="Item", value="Value"),
            sources=_headed(content.sources, file="File", sha256="SHA-256"),
            **_clinical(content),
            **_quality(content),
        )
    )


def _source(content: ReportContent) -> str:
    if content.members is not None:
        return f"a pool of {len(content.members)} cohorts"
    further = "" if content.layers is None else f" and {kit.counted(len(content.layers), 'further layer')}"
    return plugins.ASSAYS[content.kind].title + further


def _repeated_pairs(content: ReportContent) -> int:
    """Pairs of copies or technical replicates of which an analysis used both. Replicates fail no check."""
    if content.duplicates is None or content.patients is None:
        return 0
    pairs = content.duplicates[["sample", "other_sample"]]
    both_used = pd.Series(False, pairs.index)
    for part in content.analyses:
        left_out = () if part.exclusions is None else part.exclusions["sample"]
        both_used |= pairs.isin(set(content.patients["sample"]).difference(left_out)).all(axis=1)
    return int(both_used.sum())


def _clinical(content: ReportContent) -> dict[str, Any]:
    if content.patients is None:
        return {"summaries": {}, "missing": None, "cohorts": None}
    # A cohort that validates only the classifier need not declare the training cohort's covariates.
    covariates = [name for name in content.covariates if name in content.patients]
    markers = pd.DataFrame() if content.markers is None else content.markers
    described = content.patients if markers.empty else content.patients.join(markers, on="sample")
    cohorts = None
    if content.validators is not None:
        own = patients.characteristics(f"{content.cohort} (training)", content.patients, covariates)
        cohorts = patients.side_by_side(pd.concat([own, content.validators]))
    return {
        "cohorts": cohorts,
        "summaries": patients.summaries(described, [*markers.columns, *covariates]),
        "missing": patients.missing_data(content.patients, covariates),
    }


def _quality(content: ReportContent) -> dict[str, Any]:
    flags = _headed(content.flags, sample=content.unit.capitalize(), figure="Figure", value="Value", limit="Limit")
    if flags is not None:
        flags["Figure"] = [QUALITY_METRICS[name].title for name in flags["Figure"]]
    shift = _headed(
        content.shift, feature="Feature", training_mean="Training mean", cohort_mean="Mean here", shift_sd="Shift (SD)"
    )
    if shift is not None:
        shift = shift.sort_values("Shift (SD)", key=abs, ascending=False, kind="stable").head(_MOST_SHIFTED)
    confounding = _headed(
        content.confounding,
        factor="Grouping",
        outcome="Against",
        p="p",
        strength="Strength",
        features_p="p against the features",
        adjusted="Adjusted for",
    )
    if confounding is not None:
        for column in ("p", "p against the features"):
            confounding[column] = confounding[column].map(kit.p_value)
        confounding = confounding.drop_duplicates()
    return {
        "plots": _plots(content),
        "flags": flags,
        "duplicates": _headed(
            content.duplicates, sample="Sample", other_sample="Other", similarity="Similarity", evidence="Evidence"
        ),
        "shift": shift,
        "confounding": confounding,
    }


def _plots(content: ReportContent) -> list[Markup]:
    plots = []
    judged = content.markers is None and not plugins.ASSAYS[content.kind].yes_or_no
    if content.quality_metrics is not None and len(content.quality_metrics) and judged:
        caption = (
            f"Each point is one {content.unit}. A cross lies beyond the dashed limit, drawn only if it is crossed."
        )
        if "rle_median" in content.quality_metrics:
            caption += " RLE: relative log expression. NUSE: normalised unscaled standard error."
        plots.append(kit.figure_html(quality_figure(content.quality_metrics, content.flags), caption))
    if content.ma_points is not None and len(content.ma_points):
        caption = "Log ratio against intensity, before and after loess. Afterwards the trend should be flat."
        plots.append(kit.figure_html(ma_figure(content.ma_points), caption))
    return plots


def _headed(table: pd.DataFrame | None, **headings: str) -> pd.DataFrame | None:
    """These columns under these headings; None if there is nothing to show."""
    return None if table is None or table.empty else table[list(headings)].rename(columns=headings)


def _methods(content: ReportContent) -> str:
    design = f"{content.design} " if content.design else ""
    simulated = "simulated " if content.simulated else ""
    sentences = [f"The {simulated}{design}cohort {content.cohort} had {kit.counted(content.arrays, content.unit)}."]
    if content.role == "validation":
        sentences.append(f"It tested a model trained on {content.training_cohort}, which was not refitted.")
    sentences += [content.preprocessing, content.genes.methods]
    if content.joint:
        sentences.append("Since they were normalised jointly, the validation arrays were not untouched by training.")
    if content.aligned:
        spread = " and scaled to its training standard deviation" if content.genes.scaled else ""
        sentences.append(
            f"Each feature was shifted to its training mean{spread}, without regard to outcomes, before scoring."
        )
    sentences += [part.sections.methods for part in content.analyses]
    return " ".join(filter(None, sentences))
