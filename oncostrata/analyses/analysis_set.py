"""Who is in an analysis and in which batch, and why the others are not. Studies and estimators both ask here."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from oncostrata._support.errors import Problem, Problems
from oncostrata.analyses import patients as repeats
from oncostrata.analyses.base import analysis, complete_cases
from oncostrata.analyses.batches import COLUMNS, Batching
from oncostrata.analyses.outcomes import has_outcome, modelled
from oncostrata.clinical.groupings import names_a_batch, names_a_patient, repeats_as_an_id
from oncostrata.methods.outcomes import Outcome
from oncostrata.study import plugins
from oncostrata.study.settings.clinical import CODED_AS

COINCIDES = (
    "The outcome or the arm differs only between batches and never within one, so the features cannot be told from "
    "the batch."
)


@dataclass(frozen=True, kw_only=True)
class Candidates:
    """A cohort's samples, and what is known of them before an analysis chooses."""

    patients: pd.DataFrame
    """The clinical table's rows that have a sample."""
    covariates: tuple[str, ...]
    training: bool
    matrix: pd.DataFrame | None = None
    """Features x samples, if they have been read."""
    observational: bool = False
    seed: int = 0
    left_out: Mapping[str, str] = field(default_factory=dict)
    """A reason by sample, for those that are known to be of no use."""
    copies: Sequence[Callable[[pd.DataFrame], repeats.Reasons]] = ()
    """The rules of `oncostrata.analyses.patients` that suit this kind of data."""
    known: pd.DataFrame = field(default_factory=pd.DataFrame)
    """By sample, the groupings that the product knows by itself. One may be ``patient``."""
    undeclared: pd.DataFrame = field(default_factory=pd.DataFrame)
    """By sample, the sheet's columns that are named like a batch or a patient, and that nothing declares."""
    whose: Mapping[str, str] = field(default_factory=dict)
    """For a pool, words that follow such a column's name, and name the members in whose files to declare it."""


@dataclass(frozen=True)
class AnalysisSet:
    patients: pd.DataFrame
    """Those in the fit, with the ``batch`` and ``patient`` in force."""
    left_out: pd.DataFrame
    """``sample`` and ``reason``."""
    incomplete: pd.DataFrame
    """The same for those who are fitted and scored, but have no part in the verdict."""
    groupings: pd.DataFrame
    """How each grouping goes with the outcome and the features, and whether it was adjusted for."""
    unexplained: Problems
    """Undeclared columns that could mislead. Nothing may be trained or tested while there are any."""
    untestable: str = ""

    @property
    def not_in_verdict(self) -> pd.DataFrame:
        return pd.concat([self.left_out, self.incomplete], ignore_index=True)

    def table(self) -> pd.DataFrame:
        """``sample``, ``in_fit``, ``in_verdict``, ``batch`` and ``reason`` for every candidate."""
        kept = self.patients.reindex(columns=["sample", "batch"]).astype("string").assign(in_fit=True)
        kept = kept.merge(self.incomplete.astype("string"), how="left")
        table = pd.concat([kept, self.left_out.astype("string").assign(in_fit=False)], ignore_index=True)
        return table.assign(in_verdict=table["reason"].isna())[["sample", "in_fit", "in_verdict", "batch", "reason"]]


def analysis_set(name: str, settings: Any, candidates: Candidates) -> AnalysisSet:
    """Refuses a cohort that the analysis cannot use."""
    spec = plugins.ANALYSES[name]
    needs = spec.needs_of(settings)
    covariates = list(candidates.covariates) if spec.uses_covariates else []
    patients, left_out = _chosen(name, settings, candidates, covariates)
    incomplete = complete_cases(patients, {name: name for name in covariates})[1]
    _require_declared_patients(patients, candidates.undeclared, candidates.whose)
    if not has_outcome(needs):
        return AnalysisSet(
            patients, left_out, incomplete, pd.DataFrame(columns=list(COLUMNS)).astype(COLUMNS), Problems()
        )

    outcome_of = partial(_outcome, needs=needs, names=covariates, observational=candidates.observational)
    batching = Batching(outcome_of, covariates, candidates.matrix, candidates.seed)
    patients, groupings = batching.settled(patients, candidates.known.drop(columns="patient", errors="ignore"))
    batch_like = candidates.undeclared[list(filter(names_a_batch, candidates.undeclared.columns))]
    unexplained = batching.undeclared_problems(patients, batch_like, candidates.whose)
    untestable = ""
    if "batch" in patients:
        complete = patients.dropna(subset=covariates)
        within, across = (_outcome(table, needs) for table in (complete, complete.drop(columns="batch")))
        untestable = COINCIDES if across.comparable and not within.comparable else ""
    return AnalysisSet(patients, left_out, incomplete, groupings, unexplained, untestable)


def _outcome(
    patients: pd.DataFrame, needs: Collection[str], names: Sequence[str] = (), *, observational: bool = False
) -> Outcome:
    return modelled(patients, needs, names, observational=observational)[1]


def _chosen(
    name: str, settings: Any, candidates: Candidates, covariates: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    def eligible(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        return analysis(name).eligible(table, candidates.covariates, settings, training=candidates.training)

    patients, unusable = eligible(candidates.patients)
    reasons, usable = dict(zip(unusable["sample"], unusable["reason"], strict=True)), len(patients)
    if "patient" not in patients and len(candidates.known.get("patient", ())):
        patients = patients.assign(patient=patients["sample"].map(candidates.known["patient"]))
    outcomes = [CODED_AS[key] for key in plugins.ANALYSES[name].needs_of(settings) if key in CODED_AS]
    rules: tuple[Callable[[pd.DataFrame], repeats.Reasons], ...] = (
        lambda table: {
            sample: candidates.left_out[sample] for sample in table["sample"] if sample in candidates.left_out
        },
        partial(repeats.further_samples, outcomes=outcomes, covariates=covariates),
        *candidates.copies,
    )
    for rule in rules:
        reasons |= rule(patients)
        patients = patients[~patients["sample"].isin(list(reasons))].reset_index(drop=True)
    if len(patients) < usable:
        patients, unusable = eligible(patients)  # Those who are left may be too few.
        reasons |= dict(zip(unusable["sample"], unusable["reason"], strict=True))
    return patients, pd.DataFrame({"sample": list(reasons), "reason": list(reasons.values())}, dtype=object)


def _require_declared_patients(patients: pd.DataFrame, undeclared: pd.DataFrame, whose: Mapping[str, str]) -> None:
    problems = Problems()
    for name in filter(names_a_patient, undeclared.columns):
        ids = patients["sample"].map(undeclared[name])
        known_to_be_one = "patient" in patients and (patients["patient"].groupby(ids).nunique() == 1).all()
        if repeats_as_an_id(ids) and not known_to_be_one:
            cause = (
                f"The column {name!r}{whose.get(name, '')} is named like a patient's id, and has {ids.nunique()} for "
                f"{ids.count()} samples"
            )
            remedy = (
                f"If these are patients, add `patient: {name}`, so that each counts once. If every sample is another "
                "patient's, give the column of sample ids as `patient`"
            )
            problems.append(Problem(cause, remedy, place="clinical.patient"))
    problems.raise_if_any()
