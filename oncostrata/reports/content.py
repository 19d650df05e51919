"""Everything that a cohort's report shows. A part that is None or empty is left out of the page."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from oncostrata.evaluation.verdicts import Verdict
from oncostrata.reports.external import Validators
from oncostrata.reports.genes import GeneContent
from oncostrata.reports.kit import Sections
from oncostrata.study import plugins
from oncostrata.study.settings.clinical import UNNAMED_ENDPOINT, ClinicalSpec

Role = Literal["training", "validation", "normalised only"]

_CODED = {"positive": "positive class", "negative": "negative class"}


def clinical_codings(clinical: ClinicalSpec | None) -> dict[str, str]:
    """For `ReportContent.codings`: the sheet's column and codes behind each class, arm and status that is declared."""
    sections = (clinical.label, clinical.treatment, clinical.event) if clinical else ()
    codings = {
        _CODED.get(key, key.removeprefix("arms.")): f"{section.column} {', '.join(codes)}"
        for section in sections
        if section
        for key, codes in section.classes.items()
    }
    if clinical and clinical.label and clinical.label.name:
        codings[_CODED["positive"]] = f"{clinical.label.name} ({codings[_CODED['positive']]})"
    return {"endpoint": clinical.endpoint, **codings} if clinical and clinical.endpoint != UNNAMED_ENDPOINT else codings


@dataclass(frozen=True)
class AnalysisPart:
    name: str
    verdict: Verdict
    sections: Sections
    patients_used: int
    exclusions: pd.DataFrame | None = None
    """``sample``, ``reason``: the cohort's patients that this analysis could not use."""
    adjustments: str = ""
    """What the verdict was adjusted for, and whom it leaves out."""
    markers: str = ""
    """The section on each marker by itself, where the features are a few markers."""
    metrics: Mapping[str, tuple[float, float, float]] = field(default_factory=dict)
    """Each with its limits."""
    filled: Collection[str] = ()
    """Its tables that have rows."""
    risks_failed: str = ""
    """If a validator found its absolute risks not to hold, the end of a sentence that begins with those."""

    @property
    def title(self) -> str:
        return plugins.ANALYSES[self.name].title


@dataclass(frozen=True, kw_only=True)
class ReportContent:
    cohort: str
    role: Role
    training_cohort: str | None = None
    simulated: bool = False
    description: str | None = None
    kind: str = "matrix"
    design: str | None = None
    codings: Mapping[str, str] = field(default_factory=dict)
    """What the page's words mean in the sheet, such as ``{"positive class": "Stage III, IV"}``."""
    joint: bool = False
    aligned: bool = False
    genes: GeneContent = field(default_factory=GeneContent)
    preprocessing: str = ""
    """A sentence for the methods paragraph."""
    layers: pd.DataFrame | None = None
    """Each further ``layer``, with its ``kind``, its ``features``, and the samples ``lacking`` it."""
    members: pd.DataFrame | None = None
    """Of a pool: each ``cohort``, with its ``samples`` and ``features``."""
    analyses: Sequence[AnalysisPart] = ()
    patients: pd.DataFrame | None = None
    """The clinical table's rows that have an array."""
    covariates: Sequence[str] = ()
    markers: pd.DataFrame | None = None
    """By patient id, the markers in the sheet, where those are the features."""
    arrays: int = 0
    """The number of arrays left after `exclusions`."""
    exclusions: pd.DataFrame | None = None
    """``sample``, ``reason``: patients and arrays left out of the whole cohort."""
    notes: Sequence[str] = ()
    quality_metrics: pd.DataFrame | None = None
    """``sample`` and the quality metrics. This and the next four are tables of `oncostrata.methods.quality`."""
    flags: pd.DataFrame | None = None
    duplicates: pd.DataFrame | None = None
    shift: pd.DataFrame | None = None
    confounding: pd.DataFrame | None = None
    checks: Sequence[tuple[str, str, str]] = ()
    """Name, result ("passed", "failed" or "not tested"), and what it found."""
    ma_points: pd.DataFrame | None = None
    model_version: str | None = None
    validation: str = ""
    """Of a training cohort's model: such as "validated internally only"."""
    external: Validators | None = None
    validators: pd.DataFrame | None = None
    """Their `oncostrata.reports.patients.characteristics`."""
    comparison: pd.DataFrame | None = None
    """The new model against the promoted one; shown as it is."""
    promoted_version: str | None = None
    provenance: pd.DataFrame | None = None
    """``item``, ``value``."""
    sources: pd.DataFrame | None = None
    """``file``, ``sha256``."""

    @property
    def unit(self) -> str:
        """What one sample's measurements are called: an array, or a sample."""
        return plugins.ASSAYS[self.kind].unit
