"""The sample list: which array belongs to which of a cohort's samples. It never looks at an outcome."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import InputError, Problem, Problems, listed, refuse
from oncostrata._support.fields import fold
from oncostrata.assays.base import assay
from oncostrata.clinical.barcodes import barcode_mixture, read_barcode, shared_patients, tissue
from oncostrata.clinical.linking import lines_naming, link, tie_problems
from oncostrata.clinical.matching import Array, ArrayMatches, match_names, sample_id
from oncostrata.clinical.rows import Rows, exclusion_table
from oncostrata.clinical.sample_sheet import SampleSheet
from oncostrata.samples.sheet_patients import lacking_markers
from oncostrata.samples.unmatched import match_notes, no_link, no_match, none_left, unknown_ids, unpaired_notes, worded
from oncostrata.study.folder import Cohort
from oncostrata.study.settings.clinical import ClinicalSpec
from oncostrata.study.settings.data import DataSpec, DyeColumn

NO_ARRAY = "a row of the sheet without an array"
NO_ROW = "an array without a row in the sheet"
NO_TUMOUR = "a row whose samples were all left out"

DYES = {"cy5": "Cy5", "cy3": "Cy3"}


@dataclass(frozen=True)
class SampleList:
    samples: pd.DataFrame
    """``sample`` (the sheet's id, else the array's), ``source`` (the array's), ``file`` and ``dye`` (empty if none)."""
    exclusions: pd.DataFrame
    """``sample`` and ``reason`` for what is left out here, beyond the clinical table's exclusions."""
    notes: list[str]


def arrays_in(
    path: Path, name: str, data: DataSpec, sheet_names: Collection[str] = (), *, tables: bool = False
) -> list[Array]:
    """The samples of a table, or the one sample of a file; ``name`` is what the lists call the file.

    A table's column or row that one of ``sheet_names`` names is a sample, whatever else it looks like. With
    ``tables``, the file may be a table even if the cohort has a file for each sample.
    """

    def in_sheet(sources: list[str]) -> set[str]:
        matches = match_names(sheet_names, (Array(source, name) for source in sources), scanner_files=False)
        return {array.source for found in matches.arrays.values() for array in found}

    if data.file or tables:
        arrays = [Array(source, name) for source in assay(data.kind).samples_in(path, data, in_sheet)]
        return arrays + (_unnamed(arrays, sheet_names, name) if data.assay.covers_the_sheet(data) else [])
    return [Array((data.assay.sample_name or sample_id)(path), name)]


def _unnamed(arrays: list[Array], sheet_names: Collection[str], file: str) -> list[Array]:
    """The sheet's samples that a table does not name. If it names only others, the ids are at fault."""
    names = pd.Series(sorted(set(sheet_names) - {""}), dtype=object)
    named = {line for lines in lines_naming(names, arrays, scanner_files=False).values() for line in lines}
    return [Array(name, file) for name in names.drop(list(named))] if named or not arrays else []


def as_a_layer(
    spec: ClinicalSpec, arrays: list[Array], ids: Collection[str], patients: Collection[str]
) -> ClinicalSpec:
    """A layer's samples meet the sheet by its ids, or else by its patients' ids, or else by barcode."""
    sources = {array.source for array in arrays}
    if spec.by_patient:
        return spec
    if len(sources.intersection(patients)) > len(sources.intersection(ids)):
        return spec.model_copy(update={"file_column": spec.patient})
    by_barcode = "match" not in spec.model_fields_set and shared_patients(set(ids) - sources, sources - set(ids))
    return spec.model_copy(update={"match": "tcga"}) if by_barcode else spec


def list_samples(cohort: Cohort) -> SampleList:
    """The cohort's samples, in the order of the sheet or, without one, of the files or the matrix."""
    if cohort.spec.data.sheet:
        return _of_sheet_alone(cohort, cohort.spec.data.sheet.clinical)
    rows, sheet, arrays = _read_files(cohort)
    if rows is None:
        return _without_sheet(cohort, arrays)
    if cohort.layer:
        patients = rows.whole_column(rows.spec.patient) if rows.spec.patient else ()
        rows = _read_rows(
            cohort, as_a_layer(rows.spec, arrays, list(rows.whole_column(rows.spec.sample)), list(patients))
        )
    if rows.spec.by_patient:
        return _by_patient(cohort, rows, sheet, arrays)
    return _heeding_barcodes(cohort, rows, arrays)


def _heeding_barcodes(cohort: Cohort, rows: Rows, arrays: list[Array]) -> SampleList:
    """Unless the cohort file says `match: id`, a relapse or normal tissue does not pass for a further patient."""
    as_written = _with_sheet(cohort, rows, arrays)
    if not (mixture := barcode_mixture(as_written.samples["sample"])):
        return as_written
    if "match" in rows.spec.model_fields_set or rows.spec.patient:
        note = f"{mixture}. A patient's samples with the same outcome count once, whatever their tissue; "
        note += "`match: tcga` takes one primary tumour for each."
        return replace(as_written, notes=[*as_written.notes, note])
    if rows.spec.label:
        # The label may be the tissue itself, as when tumours are to be told from normal tissue.
        remedy = (
            "Write `match: tcga` under `clinical` for one primary tumour a patient, or `match: id` for every sample"
        )
        raise refuse(mixture, remedy, file=cohort.path, place="clinical")
    chosen = _by_patient(cohort, rows, None, arrays)
    note = f"{mixture}. One primary tumour was taken for each patient, as with `match: tcga`."
    return replace(chosen, notes=[note, *chosen.notes])


def _read_files(cohort: Cohort) -> tuple[Rows | None, SampleSheet | None, list[Array]]:
    problems, sheet_problems = Problems(), Problems()
    rows, sheet, arrays = None, None, []
    if cohort.spec.clinical:
        with sheet_problems.gathering():
            rows = _read_rows(cohort, cohort.spec.clinical)
            sheet_problems.extend(rows.problems)
        if second := cohort.spec.clinical.samples:
            with sheet_problems.gathering():
                sheet = SampleSheet(cohort.resolve(second.file), second)
    with problems.gathering():
        naming = sheet.rows if sheet else rows
        arrays = _arrays(cohort, naming.array_names if naming else [])
    Problems(problems + sheet_problems).raise_if_any()
    return rows, sheet, arrays


def _arrays(cohort: Cohort, sheet_names: list[str]) -> list[Array]:
    data = cohort.spec.data
    return [array for name in cohort.data_names() for array in arrays_in(cohort.resolve(name), name, data, sheet_names)]


def _read_rows(cohort: Cohort, spec: ClinicalSpec) -> Rows:
    dye = cohort.spec.data.test_dye
    columns = [
        spec.file_column,
        spec.patient if cohort.layer else None,
        dye.column if isinstance(dye, DyeColumn) else None,
    ]
    own = [cohort.resolve(cohort.spec.data.file)] if cohort.spec.data.file else []
    return Rows(cohort.resolve(spec.file), spec, filter(None, columns), cohort.spec.exclude, data_files=own)


def _of_sheet_alone(cohort: Cohort, spec: ClinicalSpec) -> SampleList:
    """Where the features are markers in the sheet, each row that has them all is a sample."""
    lacking = lacking_markers(cohort.resolve(spec.file), cohort.spec.data)
    Problems(_unknown_ids(cohort, list(_read_rows(cohort, spec).whole_column(spec.sample)))).raise_if_any()
    samples = _table((patient, patient, spec.file, "") for patient in lacking.index[lacking == ""])
    return SampleList(samples, exclusion_table(dict(lacking[lacking != ""])), [])


def _without_sheet(cohort: Cohort, arrays: list[Array]) -> SampleList:
    exclude = cohort.spec.exclude
    files = defaultdict(list)
    for array in arrays:
        if array.source not in exclude:
            files[array.source].append(array.file)
    problems = Problems(_unknown_ids(cohort, [array.source for array in arrays]))
    for source, alike in files.items():
        if len(alike) > 1:
            cause = f"The sample id {source!r} is repeated, in {listed(alike)}"
            problems.append(Problem(cause, "Rename one, or leave it out of the data", cohort.path, "data"))
    if not files:
        problems.append(Problem("Every array is excluded", "Shorten the list", cohort.path, "exclude"))
    problems.raise_if_any()
    dye = str(cohort.spec.data.test_dye or "")
    samples = _table((source, source, alike[0], dye) for source, alike in files.items())
    return SampleList(samples, exclusion_table(exclude), [])


def _with_sheet(cohort: Cohort, rows: Rows, arrays: list[Array]) -> SampleList:
    spec, exclude, unit = rows.spec, cohort.spec.exclude, cohort.spec.data.assay.unit
    every_id = set(rows.whole_column(spec.sample))
    rows.problems.extend(_unknown_ids(cohort, [*every_id, *(array.source for array in arrays)]))
    reasons = {array.source: exclude[array.source] for array in arrays if array.source in exclude.keys() - every_id}
    arrays = [array for array in arrays if array.source not in reasons]

    # Rows outside the cohort take part, so that another cohort's array is neither taken nor reported as unclaimed.
    matches = match_names(rows.array_names, arrays, scanner_files=not cohort.spec.data.file)
    ids, names = rows.column(spec.sample), rows.column(spec.file_column or spec.sample)
    paired = _one_each(rows, names, matches)
    dyes = _dyes(cohort, rows, list(paired))

    claimed = {array for found in matches.arrays.values() for array in found}
    unclaimed = [array for array in arrays if array not in claimed]
    unmatched = names[~names.isin(list(matches.arrays))]
    if len(unmatched) == len(names):
        raise InputError(*rows.problems, no_match(rows, unmatched, unclaimed or arrays, unit))
    rows.problems.raise_if_any()

    lone_rows = list(ids[unmatched.index])
    reasons |= dict.fromkeys(lone_rows, worded(NO_ARRAY, unit))
    reasons |= {array.source: worded(NO_ROW, unit) for array in unclaimed if array.source not in reasons}
    samples = _table((ids[line], *array, dyes[line]) for line, array in paired.items())
    notes = match_notes(names, matches) + unpaired_notes(lone_rows, unclaimed, unit)
    if shared_patients(lone_rows, (array.source for array in unclaimed)):
        notes.append("Some of these are TCGA barcodes of the same patients: add `match: tcga` under `clinical`.")
    return SampleList(samples, exclusion_table(reasons), notes)


def _by_patient(cohort: Cohort, rows: Rows, sheet: SampleSheet | None, arrays: list[Array]) -> SampleList:
    ids, unit = rows.column(rows.spec.sample), cohort.spec.data.assay.unit
    known = [*rows.whole_column(rows.spec.sample), *(sheet.ids if sheet else ()), *(array.source for array in arrays)]
    links = link(
        arrays,
        rows.spec,
        rows,
        sheet,
        scanner_files=not cohort.spec.data.file,
        exclude=cohort.spec.exclude,
        any_aliquot=bool(cohort.layer),
    )
    ties = [tied for tied in links.ties if tied[0].line is not None]
    remedy = "List all but one under `exclude`"
    if sheet:
        remedy += ", or choose with clinical.samples.only"
    for problem in [*_unknown_ids(cohort, known), *links.problems, *tie_problems(ties, remedy)]:
        rows.problems.append(problem if problem.file else Problem(problem.cause, problem.remedy, cohort.path, "data"))
    paired = {specimen.line: specimen.array for specimen in links.taken if specimen.line is not None}
    passed_over = {specimen.line for specimen in links.left_out} - {None}
    if not paired:
        rows.problems.append(none_left(cohort, links) if passed_over else no_link(rows, sheet, arrays, unit))
    dyes = _dyes(cohort, rows, list(paired))
    rows.problems.raise_if_any()

    unclaimed = [specimen.array for specimen in links.taken if specimen.line is None]
    reasons = {specimen.array.source: reason for specimen, reason in links.left_out.items()}
    reasons |= {array.source: worded(NO_ROW, unit) for array in unclaimed}
    lone_rows = []
    for line, row_id in ids.drop(list(paired)).items():
        barcode = read_barcode(row_id)
        if line in passed_over:
            reasons.setdefault(row_id, NO_TUMOUR)
        elif barcode and barcode.sample_type not in ("", *rows.spec.tumour_types):
            reasons[row_id] = f"a row for {tissue(barcode.sample_type)}"
        else:
            reasons[row_id] = worded(NO_ARRAY, unit)
            lone_rows.append(row_id)
    samples = _table((ids[line], *paired[line], dyes[line]) for line in sorted(paired))
    return SampleList(samples, exclusion_table(reasons), links.notes + unpaired_notes(lone_rows, unclaimed, unit))


def _unknown_ids(cohort: Cohort, known: list[str]) -> list[Problem]:
    """``exclude`` serves all of a cohort's layers, so an id under it need only be in one."""
    if cohort.layer:
        known = [*known, *cohort.spec.exclude]
    for layer in cohort.layers() if set(cohort.spec.exclude).difference(known) else ():
        with suppress(InputError):  # It is reported under that layer.
            known = [*known, *(array.source for array in _arrays(layer, []))]
    return unknown_ids(cohort, known)


def _table(records: Iterable[tuple[str, ...]]) -> pd.DataFrame:
    return pd.DataFrame(records, columns=["sample", "source", "file", "dye"], dtype=str)


def _one_each(rows: Rows, names: pd.Series, matches: ArrayMatches) -> dict[int, Array]:
    """The array of each line that has one. A row with several, or an array with several rows, is a problem."""
    paired = {}
    lines = defaultdict(list)
    for line, name in names.items():
        found = matches.arrays.get(name, [])
        if len(found) > 1:
            cause = f"{name!r} matches several arrays: {listed(f'{array.source} in {array.file}' for array in found)}"
            remedy = "Narrow data.files, list one under `exclude`, or name each sample's file in clinical.file_column"
            rows.complain(names.loc[[line]], cause, remedy)
        elif found:
            paired[line] = found[0]
            lines[found[0]].append(line)
    for array, rivals in lines.items():
        if len(rivals) > 1:
            rows.complain(names.loc[rivals], f"Several rows name the array {array.source!r}", "Give each its own")
    return paired


def _dyes(cohort: Cohort, rows: Rows, lines: list[int]) -> dict[int, str]:
    dye = cohort.spec.data.test_dye
    if not isinstance(dye, DyeColumn):
        return dict.fromkeys(lines, dye or "")
    cells = rows.column(dye.column).loc[lines]
    dyes = cells.map(fold).map(DYES)
    unknown = cells[dyes.isna()]
    rows.complain(unknown, f"Unknown dye {listed(unknown.unique())}", "Give the test sample's dye: Cy5 or Cy3")
    return dict(dyes)
