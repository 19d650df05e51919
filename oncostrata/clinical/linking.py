"""One tumour for each patient, where samples reach their rows by barcode or through a second sheet."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from oncostrata._support.errors import Problem, Problems, listed
from oncostrata.clinical.barcodes import NORMAL, PRIMARY, Barcode, is_damaged, patient_of, read_barcode, tissue
from oncostrata.clinical.matching import Array, match_names, stem
from oncostrata.clinical.rows import Rows
from oncostrata.clinical.sample_sheet import SampleSheet
from oncostrata.study.settings.clinical import ClinicalSpec

REPEATED_TUMOUR = "a further tumour sample of the same patient"
OUTSIDE_SAMPLES = "outside the subset that `samples.only` chooses"


@dataclass(frozen=True)
class Specimen:
    array: Array
    sample: str
    """Its id in the second sheet, or else the array's."""
    barcode: Barcode
    """For an id that is no barcode, the patient's id and the sample type that the second sheet gives."""
    line: int | None
    """Its row in the clinical sheet, whether or not that is the cohort's."""


@dataclass
class Links:
    taken: list[Specimen] = field(default_factory=list)
    """A patient's one tumour, with or without a row."""
    left_out: dict[Specimen, str] = field(default_factory=dict)
    ties: list[list[Specimen]] = field(default_factory=list)
    """Samples of one patient that no rule tells apart."""
    problems: Problems = field(default_factory=Problems)

    @property
    def notes(self) -> list[str]:
        sources = defaultdict(list)
        for specimen, reason in self.left_out.items():
            sources[reason].append(specimen.array.source)
        return [f"Left out as {reason} ({len(names)}): {listed(names, 4)}." for reason, names in sources.items()]


def lines_naming(names: pd.Series, arrays: Iterable[Array], *, scanner_files: bool) -> dict[Array, list[int]]:
    """The lines that name each array: by the usual rules or, failing those, by the longest barcode that fits."""
    arrays, names = list(arrays), names[names != ""]
    matches = match_names(names, arrays, scanner_files=scanner_files)
    lines: dict[Array, list[int]] = defaultdict(list)
    by_patient: dict[str, dict[int, Barcode]] = defaultdict(dict)
    for line, name in zip(names.index, names, strict=True):
        for array in matches.arrays.get(name, []):
            lines[array].append(line)
        if barcode := read_barcode(name):
            by_patient[barcode.patient][line] = barcode
    for array in arrays:
        if array not in lines and (own := read_barcode(stem(array.source))):
            # A patient's barcode alone fits the rows of the tumour and of the normal tissue, and means the first.
            fits = {
                line: (parts, tissue(barcode.sample_type) != NORMAL)
                for line, barcode in by_patient[own.patient].items()
                if (parts := own.shared_parts(barcode))
            }
            if fits:
                lines[array] = [line for line, fit in fits.items() if fit == max(fits.values())]
    return dict(lines)


def link(
    arrays: list[Array],
    spec: ClinicalSpec,
    rows: Rows | None,
    sheet: SampleSheet | None,
    *,
    scanner_files: bool,
    exclude: Mapping[str, str] | None = None,
    any_aliquot: bool = False,
) -> Links:
    """The arrays of rows that are not the cohort's are neither taken nor reported.

    With ``any_aliquot``, an array also meets the row of another aliquot of its tumour, as a further layer's must.
    """
    links, exclude = Links(), exclude or {}
    in_cohort = set(rows.column(spec.sample).index) if rows else set()
    rivals = defaultdict(list)
    damaged = []
    specimens = _specimens(arrays, rows, sheet, links.problems, scanner_files=scanner_files, any_aliquot=any_aliquot)
    for specimen, chosen in specimens:
        sample_type = specimen.barcode.sample_type
        if specimen.line is not None and specimen.line not in in_cohort:
            continue
        if reason := exclude.get(specimen.array.source) or exclude.get(specimen.sample):
            links.left_out[specimen] = reason
        elif sample_type and sample_type not in spec.tumour_types:
            links.left_out[specimen] = tissue(sample_type)
        elif not chosen:
            links.left_out[specimen] = OUTSIDE_SAMPLES
        elif not sample_type and is_damaged(stem(specimen.sample)):
            damaged.append(specimen.sample)
        else:
            rivals[specimen.barcode.patient].append(specimen)
    if damaged:
        cause = f"After the patient's barcode comes no sample type, so these may be normal tissue: {listed(damaged)}"
        remedy = "Write the type's two digits, as in TCGA-A3-3317-01, or leave the samples out"
        links.problems.append(Problem(cause, remedy))

    def rank(specimen: Specimen) -> tuple[object, ...]:
        order = (*spec.tumour_types, "").index(specimen.barcode.sample_type)
        return specimen.line is not None, -order, specimen.barcode.preference

    for alike in rivals.values():
        best, *others = sorted(alike, key=rank, reverse=True)
        if tied := [other for other in others if rank(other) == rank(best)]:
            links.ties.append([best, *tied])
        links.taken.append(best)
        links.left_out |= dict.fromkeys(others, REPEATED_TUMOUR)
    return links


def tie_problems(ties: Collection[list[Specimen]], remedy: str, most: int = 10) -> list[Problem]:
    causes = [
        f"The patient {tied[0].barcode.patient!r} has several samples, and their ids do not say which to take: "
        f"{listed(specimen.array.source for specimen in tied)}"
        for tied in ties
    ]
    more = [f"{len(causes) - most} more patients have several samples"] if len(causes) > most else []
    return [Problem(cause, remedy) for cause in causes[:most] + more]


def _specimens(
    arrays: list[Array],
    rows: Rows | None,
    sheet: SampleSheet | None,
    problems: Problems,
    *,
    scanner_files: bool,
    any_aliquot: bool,
) -> list[tuple[Specimen, bool]]:
    """Each with whether ``samples.only`` keeps it."""
    listing = _one_line(sheet.rows, sheet.names, arrays, problems, scanner_files=scanner_files) if sheet else {}
    # What the clinical sheet would call each array: its patient's id, if the second sheet gives that.
    called = {array: Array(sheet.patients[line], "") for array, line in listing.items() if sheet}
    for array in arrays if any_aliquot else ():
        if array not in called and (own := read_barcode(stem(array.source))) and own.vial:
            called[array] = Array(f"{own.patient}-{own.sample_type}", "")
    lines = {}
    if rows:
        names = rows.whole_column(rows.spec.file_column or rows.spec.sample)
        sought = dict.fromkeys(called.get(array, array) for array in arrays)
        lines = _one_line(rows, names, sought, problems, scanner_files=scanner_files and not sheet)
    specimens = []
    for array in arrays:
        name, at = called.get(array, array), listing.get(array)
        line = lines.get(name)
        row_id = rows.whole_column(rows.spec.sample)[line] if rows and line is not None else ""
        sample, stated, chosen = array.source, "", not (sheet and sheet.rows.spec.only)
        if sheet and at is not None:
            sample, stated, chosen = sheet.ids[at], sheet.types[at], bool(sheet.chosen[at])
        barcodes = filter(None, map(read_barcode, (stem(array.source), sample, row_id)))
        barcode = max(barcodes, key=lambda barcode: barcode.parts, default=Barcode(""))
        # A culture or a xenograft may keep the barcode of the tumour that it was grown from.
        overruled = tissue(stated) == NORMAL or (tissue(barcode.sample_type) == PRIMARY != tissue(stated))
        sample_type = stated if stated and overruled else barcode.sample_type or stated
        patient = patient_of(row_id or stem(name.source) or array.source)
        barcode = barcode._replace(patient=patient, sample_type=sample_type)
        specimens.append((Specimen(array, sample, barcode, line), chosen))
    return specimens


def _one_line(
    rows: Rows, names: pd.Series, arrays: Iterable[Array], problems: Problems, *, scanner_files: bool
) -> dict[Array, int]:
    """Of the lines that name an array, the one that is left after ``only``, ``exclude`` and merging; else any."""
    kept = set(rows.column(rows.spec.sample).index)
    found = {}
    for array, lines in lines_naming(names, arrays, scanner_files=scanner_files).items():
        own = [line for line in lines if line in kept]
        if len(own) > 1:
            cause = f"Several rows fit {array.source!r}: {listed(names.loc[own])}"
            problems.append(rows.problem(names.loc[own], cause, "Keep one of them, with `only` or `exclude`"))
        found[array] = (own or lines)[0]
    return found
