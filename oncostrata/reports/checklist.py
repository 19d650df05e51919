"""What TRIPOD+AI (Collins et al. 2024) and REMARK (McShane et al. 2005) ask for, filled from one report."""

from collections.abc import Callable, Iterator

import pandas as pd

from oncostrata.reports.content import AnalysisPart, ReportContent
from oncostrata.reports.kit import counted, interval, with_code

_YOURS = "For the authors"
_MEASURES = {
    "c_index": "C",
    "auc": "AUC",
    "horizon_auc": "time-dependent AUC",
    "calibration_slope": "calibration slope",
    "brier_score": "Brier score",
}


def checklist(content: ReportContent) -> dict[str, pd.DataFrame]:
    """By caption."""
    parts = {"Items on the methods": _methods(content), "Items on the results": _results(content)}
    columns = ["Subject", "TRIPOD+AI", "REMARK", "In this report"]
    return {caption: pd.DataFrame(list(rows), columns=columns).map(with_code) for caption, rows in parts.items()}


def _methods(content: ReportContent) -> Iterator[tuple[str, str, str, str]]:
    design = ", ".join(filter(None, ("simulated" if content.simulated else "", content.design, content.role)))
    codes = "; ".join(f"{word}: {codes}" for word, codes in content.codings.items())
    covariates = f"the covariates {', '.join(content.covariates)}" if content.covariates else "no covariate"
    lacking = (
        int(content.patients.filter(content.covariates).isna().any(axis=1).sum()) if content.patients is not None else 0
    )
    yield "Title, abstract, background and aims", "1-4", "1", f"{_YOURS}."
    yield (
        "Source and design",
        "5, 6",
        "2, 3, 6",
        f"{content.cohort} ({design}). {_YOURS}: dates, setting, eligibility, care.",
    )
    yield (
        "Specimens, assay and preparation",
        "7",
        "4, 5",
        f"{content.preprocessing} {_YOURS}: the laboratory's protocol.",
    )
    yield (
        "Outcome",
        "8",
        "7",
        f"{codes or 'As each member codes it'}. {_YOURS}: how it was assessed, and whether blindly.",
    )
    yield "Candidate predictors", "9", "8", f"{counted(content.genes.features, 'feature')} and {covariates}."
    yield "Sample size", "10", "9", f"{_each(content, _size)} {_YOURS}: why that many."
    yield "Missing data", "11", "10", f"Without some covariate, and so in no verdict: {lacking:,}. See Patients."
    yield "Model building and its validation", "12", "10", f"See Methods. {_each(content, _test)}"
    yield "Unequal classes", "13", "", "No patient was resampled, and no class reweighted."
    yield (
        "Fairness",
        "14",
        "",
        f"{_having(content, 'subgroups', 'The effect is given by subgroup.')} {_YOURS}: the rest.",
    )
    yield "Output, cut-points and groups", "15", "11", "See The model."
    yield (
        "Ethics, funding, registration, sharing, patients' part",
        "17-19",
        "",
        f"{_YOURS}. Provenance has the versions.",
    )


def _results(content: ReportContent) -> Iterator[tuple[str, str, str, str]]:
    left_out = 0 if content.exclusions is None else len(content.exclusions)
    beside = "Patients has the cohorts side by side."
    if content.validators is None:
        beside = (
            f"See the report of {content.training_cohort}." if content.training_cohort else "No validator has a result."
        )
    yield (
        "Flow and characteristics",
        "20a, 20b",
        "12, 13",
        f"{content.arrays:,} kept and {left_out:,} left out. See Patients.",
    )
    yield "Training against validation", "16, 20c", "", beside
    yield (
        "The marker against standard variables",
        "",
        "14",
        f"{_YOURS}, from the exported predictions and clinical table.",
    )
    yield (
        "Unadjusted effects and curves",
        "",
        "15",
        _having(content, "regression", "Held-out results has each term alone."),
    )
    yield "Adjusted effects", "", "16, 17", _each(content, lambda part: part.verdict.summary)
    yield (
        "The full model",
        "21, 22",
        "",
        f"Version {content.model_version}. See The model; `oncostrata pack` shares it.",
    )
    yield "Performance, with intervals", "23", "", _each(content, _performance)
    yield (
        "Assumptions and further checks",
        "",
        "18",
        _having(content, "hazards_test", "Proportional hazards were tested."),
    )
    yield "Updating", "24", "", "The model was not updated for these results."
    yield "Interpretation, limits and use", "25-27", "19, 20", f"{_YOURS}. The model is for research only."


def _each(content: ReportContent, describe: Callable[[AnalysisPart], str]) -> str:
    several = len(content.analyses) > 1
    return " ".join(f"{part.title}: {describe(part)}" if several else describe(part) for part in content.analyses)


def _having(content: ReportContent, table: str, sentence: str) -> str:
    return sentence if any(f"{part.name}_{table}" in part.filled for part in content.analyses) else "Not given here."


def _size(part: AnalysisPart) -> str:
    counts = [
        f"{part.metrics[key][0]:,.0f} {key}" for key in ("events", "positive", "favourable") if key in part.metrics
    ]
    return f"{', '.join([f'{part.patients_used:,} analysed', *counts])}."


def _test(part: AnalysisPart) -> str:
    return f"The verdict is by the {part.verdict.test}."


def _performance(part: AnalysisPart) -> str:
    found = [f"{title} {interval(*part.metrics[key])}" for key, title in _MEASURES.items() if key in part.metrics]
    return f"{'; '.join(found)}." if found else "See Held-out results."
