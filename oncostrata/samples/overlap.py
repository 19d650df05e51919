"""The evidence that two cohorts share patients, for `check`, a validation and the pool of validators alike."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import Problem, listed
from oncostrata.clinical.groupings import names_a_batch, names_a_patient, patient_ids
from oncostrata.methods.quality import find_duplicates
from oncostrata.samples.layer_rows import LAYERS_MEASURED, first_layer
from oncostrata.samples.same_patients import same_patients
from oncostrata.samples.sheet_patients import shared_sheet_patients, sheet_of
from oncostrata.study.folder import Cohort


@dataclass(frozen=True, kw_only=True)
class Roster:
    """What is known of a cohort's samples. `check` knows their files, and a run their values."""

    cohort: Cohort
    patients: pd.DataFrame
    """The clinical table's rows that have a sample."""
    barcodes: pd.DataFrame
    """By sample, `oncostrata.clinical.groupings.barcode_groupings`; likewise the clinical table's ``undeclared``."""
    undeclared: pd.DataFrame
    arrays: Mapping[str, tuple[Path, str]] | None = None
    """By sample, its file and its name in that."""
    matrix: pd.DataFrame | None = None
    hashes: dict[str, str] | None = None

    @property
    def measurements(self) -> pd.DataFrame | None:
        """The first layer of ``matrix``, unless it holds only calls, which cannot show who is who."""
        spec = self.cohort.spec
        return None if self.matrix is None or spec.data.assay.yes_or_no else first_layer(self.matrix, spec.layers)

    @property
    def unsettled(self) -> pd.DataFrame:
        """The ``undeclared`` columns that the cohort file leaves open."""
        clinical, names = self.cohort.spec.clinical, list(self.undeclared.columns)
        if clinical and isinstance(clinical.batch, tuple):
            names = [name for name in names if not names_a_batch(name)]
        if clinical and clinical.patient:
            names = [name for name in names if not names_a_patient(name)]
        return self.undeclared[names]

    def known_groupings(self, processing: pd.DataFrame | None = None) -> pd.DataFrame:
        """``processing`` has groupings by sample that the measurements show, such as the day of the scan."""
        known = pd.concat([self.barcodes, processing], axis=1)
        return known if self.cohort.spec.detects_batches else known.filter(["patient", LAYERS_MEASURED])

    @property
    def ids(self) -> pd.Series | None:
        """By sample, the patient's id in the sheet, whether or not that column is declared."""
        if "patient" in self.patients:
            return self.patients.set_index("sample")["patient"].dropna()
        ids = patient_ids(self.undeclared)
        return None if ids is None else ids.reindex(self.patients["sample"]).dropna()


@dataclass(frozen=True)
class Overlap:
    samples: list[str]
    """The first cohort's."""
    evidence: str
    """Ends "these are in both cohorts, ..."."""
    details: str = ""


def overlap(ours: Roster, theirs: Roster) -> list[Overlap]:
    """Each shared sample once, under the surest evidence of it."""
    found, seen = [], set[str]()
    for each in _evidence(ours, theirs):
        if new := [sample for sample in dict.fromkeys(each.samples) if sample not in seen]:
            found.append(Overlap(new, each.evidence, each.details))
            seen.update(new)
    return found


def seen_in_training(ours: Roster, training: Roster) -> list[Problem]:
    """A problem for each kind of evidence that a validator has patients of its training cohort."""
    remedy = (
        "A model is validated on patients that it never saw, and one who was measured again is no new patient: split "
        "them with `only` or `exclude`. If these are other people with the same ids and rows, change one cohort's ids"
    )
    return [
        Problem(
            f"The training cohort {training.cohort.name!r} also has {len(each.samples)} of these patients, "
            f"{each.evidence}: {each.details or listed(each.samples, len(each.samples))}",
            remedy,
            ours.cohort.path,
            "validates",
        )
        for each in overlap(ours, training)
    ]


def _evidence(ours: Roster, theirs: Roster) -> Iterator[Overlap]:
    by_rows = "to judge by their clinical rows"
    if ours.cohort.spec.data.sheet and theirs.cohort.spec.data.sheet:
        yield Overlap(shared_sheet_patients(ours.cohort, theirs.cohort), by_rows)
    elif (our_values := ours.measurements) is not None and (their_values := theirs.measurements) is not None:
        pairs = find_duplicates(our_values, their_values, hashes=ours.hashes, other_hashes=theirs.hashes)
        rows = pairs[["sample", "other_sample", "evidence"]].itertuples(index=False)
        details = "; ".join(f"{sample!r} is a duplicate of {other!r} ({evidence})" for sample, other, evidence in rows)
        yield Overlap(list(pairs["sample"]), "to judge by their measurements", details)
    elif ours.arrays and theirs.arrays:
        known = set(theirs.arrays.values())
        yield Overlap([sample for sample, array in ours.arrays.items() if array in known], "from the same files")
    if "patient" in ours.barcodes and "patient" in theirs.barcodes:
        yield Overlap(_among(ours.barcodes["patient"], theirs.barcodes["patient"]), "to judge by their barcodes")
    if (our_ids := ours.ids) is not None and (their_ids := theirs.ids) is not None:
        if sheet_of(ours.cohort) != sheet_of(theirs.cohort):
            # Two sheets may each number their patients from 1, so equal ids count only if their rows agree.
            by_id = (each.patients.assign(sample=each.patients["sample"].map(each.ids)) for each in (ours, theirs))
            their_ids = pd.Series(same_patients(*(table.dropna(subset="sample") for table in by_id)), dtype=object)
        yield Overlap(_among(our_ids, their_ids), "to judge by their patients' ids")
    if not (ours.cohort.spec.data.sheet and theirs.cohort.spec.data.sheet):
        yield Overlap(same_patients(ours.patients, theirs.patients), by_rows)


def _among(ids: pd.Series, others: pd.Series) -> list[str]:
    return list(ids.index[ids.isin(others)])
