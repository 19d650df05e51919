"""Finds a study's problems from its cohort files, sheets and file headers, without running anything."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import compress

import numpy as np
import pandas as pd

from oncostrata._support.errors import InputError, Problem, Problems, in_file, listed
from oncostrata.analyses.analysis_set import AnalysisSet, analysis_set
from oncostrata.analyses.candidates import candidates_of
from oncostrata.assays.base import Inspection
from oncostrata.assays.sharing import measured_in
from oncostrata.checks.features import copied_outcomes, covariates_off_scale, unmatched_annotation
from oncostrata.checks.forecasts import training_forecast
from oncostrata.checks.genes import compare_features, gene_counts, inspect_files
from oncostrata.checks.pools import members_off_scale
from oncostrata.checks.signature import check_signature
from oncostrata.clinical.coding import code_clinical
from oncostrata.clinical.groupings import barcode_groupings
from oncostrata.formats.genes.annotation import read_annotation
from oncostrata.formats.genes.gene_sets import read_gene_sets
from oncostrata.formats.genes.ids import find_ids
from oncostrata.genes.naming import require_genes
from oncostrata.methods.signature_spec import compared_signatures, signature_of
from oncostrata.samples.listing import list_samples
from oncostrata.samples.overlap import Roster, seen_in_training
from oncostrata.samples.pooling import pooled_roster, pooling_notes, shared_between
from oncostrata.study import plugins
from oncostrata.study.folder import Cohort, LoadedStudy
from oncostrata.study.settings.clinical import ARM, COMPETING

_CLASSES = {
    "event": ("events", "censored", "event missing"),
    "treated": ("treated", "control", "arm missing"),
    "label": ("positive", "negative", "label missing"),
}


@dataclass
class CohortCheck:
    name: str
    problems: Problems = field(default_factory=Problems)
    """What would stop a run."""
    warnings: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    """The samples that a run would have, by arm, event and label, and those left out, by reason."""
    notes: list[str] = field(default_factory=list)
    """Choices that were made for the user, and how long a long job will take."""


def check_study(study: LoadedStudy, cohorts: Sequence[str] = ()) -> Iterator[CohortCheck]:
    """One at a time, since each may read many files. Without ``cohorts``, all of the study's."""
    return map(_Checker(study).check, study.with_layers(cohorts) or study.names)


def check_cohort(study: LoadedStudy, name: str, *, analyses: bool = True) -> CohortCheck:
    """Without ``analyses``, only what would stop the cohort's files from being read and normalised."""
    return _Checker(study).check(name, analyses=analyses)


class _Checker:
    """Reads each sheet once, however many cohorts need it."""

    def __init__(self, study: LoadedStudy) -> None:
        self._study = study
        self._found: dict[str, Inspection] = {}
        self._measured = cache(self._measured_features)
        self._clinical = cache(lambda name: code_clinical(study.cohort(name)))
        self._samples = cache(lambda name: list_samples(study.cohort(name)))

    def check(self, name: str, *, analyses: bool = True) -> CohortCheck:
        result = CohortCheck(name)
        steps: list[Callable[[Cohort, CohortCheck], None]] = [
            self._sheet,
            self._arrays,
            self._annotation,
            self._genes,
            self._against_training,
        ]
        with result.problems.gathering():
            cohort = self._study.cohort(name)
            if cohort.spec.pools:
                steps = [self._members]
            for step in (
                [*steps, self._independence, self._analyses, self._signatures, self._gene_sets]
                if analyses and not cohort.layer
                else steps
            ):
                with result.problems.gathering():
                    step(cohort, result)
        # A step that needs a table which could not be made meets the same problems again.
        result.problems = Problems(dict.fromkeys(result.problems))
        result.warnings = list(dict.fromkeys(result.warnings))
        return result

    def _patients(self, cohort: Cohort) -> pd.DataFrame:
        """The patients that have an array."""
        patients = self._clinical(cohort.name).patients
        return patients[patients["sample"].isin(self._samples(cohort.name).samples["sample"])].reset_index(drop=True)

    def _sheet(self, cohort: Cohort, result: CohortCheck) -> None:
        with result.problems.gathering():
            result.warnings += self._clinical(cohort.name).notes
        listing = self._samples(cohort.name)
        result.warnings += listing.notes
        result.counts["samples"] = len(listing.samples)
        result.counts.update(_class_counts(self._patients(cohort)))
        for exclusions in (self._clinical(cohort.name).exclusions, listing.exclusions):
            _count_left_out(exclusions, "left out", result)

    def _members(self, pool: Cohort, result: CohortCheck) -> None:
        members = {name: self._study.cohort(name) for name in pool.spec.pools}
        rosters = {name: self._roster(member) for name, member in members.items()}
        result.problems += [*shared_between(pool, rosters), *members_off_scale(pool, rosters)]
        result.warnings += pooling_notes(pool, members)
        patients = pooled_roster(pool, rosters).patients
        result.counts |= {"members": len(members), "samples": len(patients), **dict(_class_counts(patients))}
        if not any(member.spec.data.assay.yes_or_no for member in members.values()):  # A list of calls names no panel.
            result.counts["features that all measure"] = len(self._measured(pool.name))

    def _arrays(self, cohort: Cohort, result: CohortCheck) -> None:
        data = cohort.spec.data
        samples = None
        # Without a sample list every file is checked, so that one round shows all that is wrong.
        with result.problems.gathering():
            samples = self._samples(cohort.name).samples
        paths = []
        with result.problems.gathering():
            paths = cohort.data_files() if samples is None else list(map(cohort.resolve, samples["file"].unique()))
        if (data.file or data.sheet) and not paths:
            return
        found = inspect_files(cohort, paths, None if samples is None else list(samples["source"]))
        self._found[cohort.name] = found.without_values()
        result.problems += found.problems
        result.warnings += found.warnings
        result.counts.update(found.counts)
        if found.values is not None and samples is not None:
            values = found.values.set_axis(list(samples["sample"]), axis=1, copy=False)
            result.problems += copied_outcomes(cohort, values, self._patients(cohort))

    def _measured_features(self, name: str) -> pd.DataFrame:
        cohort = self._study.cohort(name)
        if cohort.spec.pools:
            first, *others = (sorted(set(self._measured(member)["gene"]) - {""}) for member in cohort.spec.pools)
            shared = np.all([find_ids(first, other) >= 0 for other in others], axis=0)
            self._found[name] = Inspection(features=list(compress(first, shared)))
        elif name not in self._found:
            samples = self._samples(name).samples
            # One sample's own file is enough to tell the features; a table's gaps need all its samples.
            self._found[name] = inspect_files(
                cohort, [cohort.resolve(samples["file"].iloc[0])], list(samples["source"])
            ).without_values()
        found, data, training = self._found[name], cohort.spec.data, self._study.cohort(cohort.training).spec.data
        if cohort.spec.validates and data.shares_reference_of(training) and name not in training.shared_with:
            found = replace(found, gaps=None)  # The training cohort's reference fills its gaps, however many.
        return measured_in(found, data, cohort.resolve)

    def _ids(self, cohort: Cohort) -> list[str]:
        found = self._found.get(cohort.name, Inspection())
        return [*found.features, *found.other_ids]

    def _genes(self, cohort: Cohort, result: CohortCheck) -> None:
        if cohort.spec.data.features == "genes" and self._ids(cohort):
            require_genes(self._measured(cohort.name), cohort.path)
            result.counts.update(gene_counts(self._found[cohort.name], self._measured(cohort.name)))

    def _annotation(self, cohort: Cohort, result: CohortCheck) -> None:
        if annotation := cohort.spec.data.annotation:
            symbols = read_annotation(cohort.resolve(annotation))
            result.counts["gene symbols"] = len(symbols)
            result.problems += unmatched_annotation(cohort, self._ids(cohort), symbols.index)

    def _analyses(self, cohort: Cohort, result: CohortCheck) -> None:
        training = self._study.cohort(cohort.training)
        for name in training.spec.train.analyses:
            spec = plugins.ANALYSES[name]
            if not cohort.spec.validates:
                result.warnings += spec.warnings(cohort.spec)
            with result.problems.gathering():
                chosen = self._analysis_set(cohort, name)
                usable = chosen.patients
                result.counts[f"usable for {name}"] = len(usable) - len(chosen.incomplete)
                _count_left_out(chosen.left_out, f"left out of {name}", result)
                _count_left_out(chosen.incomplete, f"scored, but left out of the verdict on {name}", result)
                result.warnings += [
                    f"{each.cause}. A run stops if it goes with the features too. {each.remedy}."
                    for each in chosen.unexplained
                ]
                if not cohort.spec.validates:
                    result.notes += self._forecast(cohort, name, len(usable), result)
                elif spec.uses_covariates:
                    with suppress(InputError):  # it is reported under the training cohort
                        seen = self._analysis_set(training, name).patients
                        result.problems += [
                            *_unseen_levels(cohort, usable, seen),
                            *covariates_off_scale(cohort, usable, seen),
                        ]

    def _forecast(self, cohort: Cohort, name: str, patients: int, result: CohortCheck) -> list[str]:
        features = result.counts.get("genes", len(self._found.get(cohort.name, Inspection()).features))
        features += sum(len(self._found.get(layer.name, Inspection()).features) for layer in cohort.layers())
        text = training_forecast(self._study, cohort, name, patients=patients, features=features)
        return [text] if text else []

    def _gene_sets(self, cohort: Cohort, result: CohortCheck) -> None:
        if cohort.spec.gene_sets:
            result.counts["gene sets"] = len(read_gene_sets(cohort.resolve(cohort.spec.gene_sets)))

    def _signatures(self, cohort: Cohort, result: CohortCheck) -> None:
        for name, settings in cohort.spec.train.analyses.items():
            for spec in filter(None, (signature_of(settings), *compared_signatures(settings).values())):
                with result.problems.gathering():
                    rows = self._measured(cohort.name)["gene"] if self._ids(cohort) else ()
                    notes, warnings = check_signature(cohort, name, spec, rows)
                    result.notes += notes
                    result.warnings += warnings

    def _roster(self, cohort: Cohort) -> Roster:
        if members := cohort.spec.pools:
            return pooled_roster(cohort, {name: self._roster(self._study.cohort(name)) for name in members})
        samples = self._samples(cohort.name).samples
        paths = {file: cohort.resolve(file).resolve() for file in set(samples["file"])}
        return Roster(
            cohort=cohort,
            patients=self._patients(cohort),
            barcodes=barcode_groupings(samples["sample"], samples["source"]),
            undeclared=self._clinical(cohort.name).undeclared,
            arrays={row.sample: (paths[row.file], str(row.source)) for row in samples.itertuples()},
        )

    def _analysis_set(self, cohort: Cohort, name: str) -> AnalysisSet:
        """As far as it is known without the features' values."""
        training = self._study.cohort(cohort.training)
        candidates = candidates_of(self._roster(cohort), training, seed=self._study.settings.seed)
        with in_file(cohort.path):
            return analysis_set(name, training.spec.train.analyses[name], candidates)

    def _independence(self, cohort: Cohort, result: CohortCheck) -> None:
        if cohort.spec.validates:
            with suppress(InputError):  # It is reported by the step, or under the cohort, that it belongs to.
                for name in self._study.cohort(cohort.training).spec.pools or [cohort.training]:
                    result.problems += seen_in_training(*map(self._roster, (cohort, self._study.cohort(name))))

    def _against_training(self, cohort: Cohort, result: CohortCheck) -> None:
        if not cohort.spec.validates:
            if cohort.spec.data.align != "none":
                result.warnings.append("`align` has no effect here: it belongs in a cohort that validates another.")
            return
        training = self._study.cohort(cohort.training)
        ours, theirs = cohort.spec.data, training.spec.data
        if lacking := [name for name in training.spec.layers if name not in cohort.spec.layers]:
            result.warnings.append(
                f"This cohort lacks the layer {listed(lacking)} of {training.name!r}, so its model may be refused. "
                "Add the layer, or lower `min_coverage`."
            )
        if ours.measures != theirs.measures:
            result.warnings.append(f"This cohort measures {ours.measures}, but {training.name!r} {theirs.measures}.")
        if ours.assay.fits_jointly(ours) and not theirs.assay.fits_jointly(theirs):
            result.warnings.append(f"`normalization: joint` has no effect here: it belongs in {training.name!r}.")
        # What stops these comparisons is reported by the step, or under the cohort, that it belongs to.
        with suppress(InputError):
            found = compare_features(training, self._measured(training.name), cohort, self._measured(cohort.name))
            result.problems += found.problems
            result.warnings += found.warnings
            result.counts.update(found.counts)


def _unseen_levels(cohort: Cohort, patients: pd.DataFrame, seen: pd.DataFrame) -> Iterator[Problem]:
    for name in seen.select_dtypes("category"):
        if unseen := sorted(set(patients[name].dropna()) - set(seen[name])):
            cause = f"No patient of the training cohort {cohort.training!r} has the {name} {listed(unseen)}"
            remedy = "Merge the level into another, or leave its patients out with `only`"
            yield Problem(cause, remedy, cohort.path, f"clinical.covariates.{name}")


def _class_counts(patients: pd.DataFrame) -> Iterator[tuple[str, int]]:
    for column, (true, false, missing) in _CLASSES.items():
        if column in patients:
            yield true, int(patients[column].sum())
            competing = int(patients[COMPETING].sum()) if column == "event" and COMPETING in patients else None
            yield false, int((~patients[column]).sum()) - (competing or 0)
            if competing is not None:
                yield "competing events", competing
            if patients[column].hasnans:
                yield missing, int(patients[column].isna().sum())
    if ARM in patients:
        yield from (
            (f"in the arm {arm}", int(count)) for arm, count in patients[ARM].value_counts().sort_index().items()
        )
    if "event" in patients and "treated" in patients:
        yield "events in treated", int((patients["event"] & patients["treated"]).sum())
        yield "events in control", int((patients["event"] & ~patients["treated"]).sum())


def _count_left_out(exclusions: pd.DataFrame, heading: str, result: CohortCheck) -> None:
    for reason, count in exclusions["reason"].value_counts(sort=False).items():
        key = f"{heading}: {reason}"
        result.counts[key] = result.counts.get(key, 0) + int(count)
