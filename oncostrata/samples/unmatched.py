"""What the user is told about rows and arrays that do not meet."""

from collections.abc import Iterable, Mapping

import pandas as pd

from oncostrata._support.errors import Problem, listed, suggest
from oncostrata.clinical.barcodes import shared_patients
from oncostrata.clinical.linking import Links
from oncostrata.clinical.matching import Array, ArrayMatches, near_misses
from oncostrata.clinical.rows import Rows
from oncostrata.clinical.sample_sheet import SampleSheet
from oncostrata.study.folder import Cohort


def worded(phrase: str, unit: str) -> str:
    """A fixed phrase about an array, in the assay's own word."""
    return phrase if unit == "array" else phrase.replace("an array", f"a {unit}")


def unknown_ids(cohort: Cohort, known: list[str]) -> list[Problem]:
    """A mistyped id under ``exclude`` would silently keep the sample in."""
    mentioned: Mapping[str, Iterable[str]] = {
        "exclude": cohort.spec.exclude,
        "data.replicates": [sample for group in cohort.spec.data.replicates for sample in group],
    }
    return [
        Problem(f"There is no sample {sample!r}", suggest(sample, sorted(known)), cohort.path, key)
        for key, samples in mentioned.items()
        for sample in sorted(set(samples).difference(known))
    ]


def no_match(rows: Rows, names: pd.Series, arrays: list[Array], unit: str) -> Problem:
    cause = (
        f"No row matches {worded('an array', unit)}. The sheet has {listed(names, 4)}; "
        f"the {unit}s are {listed((array.source for array in arrays), 4) or 'all excluded'}"
    )
    remedy = f"{near_misses(names, arrays)} Name the right column in clinical.sample or clinical.file_column"
    if not rows.spec.by_patient and shared_patients(names, (array.source for array in arrays)):
        remedy = "These are TCGA barcodes of the same patients: add `match: tcga` under `clinical`"
    return Problem(cause, remedy.strip(), rows.path, f"column {names.name!r}")


def match_notes(names: pd.Series, matches: ArrayMatches) -> list[str]:
    notes = []
    if rewritten := [f"{name} = {matches.arrays[name][0].source}" for name in names if name in matches.rewritten]:
        notes.append(f"Ids that R had rewritten were matched ({len(rewritten)}): {listed(rewritten, 4)}.")
    if ambiguous := [name for name in names if name in matches.ambiguous]:
        sources = dict.fromkeys(array.source for name in ambiguous for array in matches.ambiguous[name])
        notes.append(
            f"R's rewriting of ids leaves it ambiguous which of {listed(ambiguous)} is {listed(sources)}, "
            "so they stay unmatched. A clinical.file_column can say."
        )
    return notes


def unpaired_notes(lone_rows: list[str], unclaimed: list[Array], unit: str) -> list[str]:
    notes = []
    if lone_rows:
        notes.append(f"Rows without {worded('an array', unit)} ({len(lone_rows)}): {listed(lone_rows)}.")
    if unclaimed:
        sources_alone = listed(array.source for array in unclaimed)
        notes.append(f"{unit.capitalize()}s without a row ({len(unclaimed)}): {sources_alone}.")
    if hint := near_misses(lone_rows, unclaimed):
        notes.append(hint)
    return notes


def no_link(rows: Rows, sheet: SampleSheet | None, arrays: list[Array], unit: str) -> Problem:
    ids = rows.column(rows.spec.sample)
    if sheet is None:
        return no_match(rows, ids, arrays, unit)
    cause = (
        f"No {unit} reaches a patient. The {unit}s are {listed((array.source for array in arrays), 3)}; this sheet has "
        f"{listed(sheet.names, 3)}, of the patients {listed(sheet.patients, 3)}; "
        f"the clinical sheet has {listed(ids, 3)}"
    )
    remedy = "Name the right columns under clinical.samples, and the patients' in clinical.sample"
    return Problem(cause, remedy, sheet.rows.path)


def none_left(cohort: Cohort, links: Links) -> Problem:
    remedy = "To take other tumours than primary ones, list their codes under clinical.tumour_types"
    if cohort.spec.clinical and not cohort.spec.clinical.by_patient:
        remedy += ", with `match: tcga`. To take every sample, write `match: id`"
    return Problem(f"No patient has a sample left. {' '.join(links.notes)}", remedy, cohort.path)
