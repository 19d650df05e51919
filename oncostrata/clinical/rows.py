"""The rows of a clinical sheet that belong to a cohort, and problems located in them."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import Problem, Problems, listed, suggest
from oncostrata._support.fields import fold
from oncostrata.clinical.joining import joined
from oncostrata.formats.objects.bundle import OF_COLUMNS
from oncostrata.formats.tables.labels import code_of
from oncostrata.formats.tables.numbers import parse_either, parse_number, proven_marks
from oncostrata.formats.tables.portals import PORTAL_MISSING, gdc_patient_column, is_gdc_clinical
from oncostrata.formats.tables.sheet import find_column, read_sheet
from oncostrata.study.settings.clinical import ClinicalSpec

OUTSIDE_ONLY = "outside the subset that `only` chooses"
NO_ID = "no sample id in the sheet"

_SDRF_PATIENT = "source name"


def exclusion_table(reasons: Mapping[str, str]) -> pd.DataFrame:
    return pd.DataFrame({"sample": list(reasons), "reason": list(reasons.values())}, dtype=str)


def name_lines(lines: Iterable[object], most: int = 6) -> str:
    numbers = [str(line) for line in lines]
    more = f" and {len(numbers) - most} more" if len(numbers) > most else ""
    word = "lines" if len(numbers) > 1 else "line"
    return f"{word} {', '.join(numbers[:most])}{more}"


def as_declared(cells: pd.Series, declared: Iterable[str]) -> pd.Series:
    """A column with value labels as its labels or as its codes: whichever the cohort file names more of."""
    wanted, codes = set(map(fold, declared)), cells.map(code_of)
    named = [len(wanted.intersection(map(fold, each.unique()))) for each in (cells, codes)]
    return codes if named[1] > named[0] else cells


class Rows:
    """A sheet after ``only`` and ``exclude``, a row per sample.

    A column is a Series of text, indexed by line number and named by its header. Problems gather in `problems`, for the
    caller to raise when it has looked at everything.
    """

    def __init__(
        self,
        path: Path,
        spec: ClinicalSpec,
        columns: Iterable[str],
        exclude: Mapping[str, str] | None = None,
        *,
        data_files: Iterable[Path] = (),
    ) -> None:
        """If the sheet is the own table of one of the ``data_files``, each row names its array by the row's name."""
        self.path = path
        self.spec = spec
        self.problems = Problems()
        self.notes: list[str] = []
        self.exclusions: dict[str, str] = {}
        used = list(dict.fromkeys(columns))
        names = [spec.sample, *spec.only, *used]
        # Every reader of a cohort's sheet expects the same columns, so that all find the same worksheet and header.
        self.sheet = read_sheet(path, expected=[*names, *spec.coded_columns], worksheet=spec.worksheet)
        is_own = self.sheet.attrs.get(OF_COLUMNS) and path.resolve() in map(Path.resolve, data_files)
        if is_own and spec.sample and not (spec.file_column or spec.samples):
            self.spec = spec.model_copy(update={"file_column": self.sheet.columns[0]})
            names.append(self.sheet.columns[0])
        if spec.join:
            self.sheet = joined(self.sheet, path, spec, names, self.notes)
        self.decimal = spec.decimal or ("," if self.sheet.attrs.get("decimal_comma") else None)
        self._from_gdc = is_gdc_clinical(self.sheet.columns)
        from_portal = self._from_gdc or spec.by_patient
        self._missing = {"", "na", "#n/a", *map(fold, (*spec.missing, *(PORTAL_MISSING if from_portal else ())))}
        self._headers: dict[str, str] = {}
        for name in names:
            with self.problems.gathering():
                header = gdc_patient_column(self.sheet, name) if self._from_gdc else name
                self._headers[name] = find_column(self.sheet, header, path)
        if not all(map(self.has, [spec.sample, *spec.only])):
            self.problems.raise_if_any()
        self._lines = self.sheet.index
        self._select(exclude or {})
        self._merge_repeats([name for name in used if self.has(name)])

    def has(self, name: str) -> bool:
        """Whether the column was found. If not, that is among the problems already."""
        return name in self._headers

    @property
    def array_names(self) -> list[str]:
        """What every row calls its array, whether or not it is this cohort's."""
        column = self.spec.file_column or self.spec.sample
        return [name for name in self.whole_column(column) if name] if self.has(column) else []

    def column(self, name: str) -> pd.Series:
        return self.whole_column(name).loc[self._lines]

    def whole_column(self, name: str) -> pd.Series:
        """The column with the rows that are not this cohort's, too."""
        return self.sheet[self._headers[name]]

    def present(self, cells: pd.Series) -> pd.Series:
        """The cells that are not missing values. A numeric code counts however it is spelled: -99 as -99.0."""
        cells = cells[~cells.map(fold).isin(self._missing)]
        if self.spec.missing:
            cells = cells[~cells.map(code_of).map(fold).isin(self._missing)]
        if codes := set(map(parse_either, self.spec.missing)) - {None}:
            texts = cells.unique()
            mark = self.decimal or next(iter(proven_marks(texts)), ".")
            cells = cells[~cells.isin([text for text in texts if parse_number(text, mark) in codes])]
        return cells

    def problem(self, cells: pd.Series, cause: str, remedy: str) -> Problem:
        return Problem(cause, remedy, self.path, f"{name_lines(cells.index)}, column {cells.name!r}")

    def complain(self, cells: pd.Series, cause: str, remedy: str) -> None:
        """Record one problem for these cells of a column, if there are any."""
        if len(cells):
            self.problems.append(self.problem(cells, cause, remedy))

    def _select(self, exclude: Mapping[str, str]) -> None:
        ids = self.whole_column(self.spec.sample)
        chosen = pd.Series(True, index=ids.index)
        for name, codes in self.spec.only.items():
            cells = self.whole_column(name)
            folded = as_declared(cells, codes).map(fold)
            chosen &= folded.isin(set(map(fold, codes)))
            for code in codes:
                if not folded.eq(fold(code)).any():
                    cause = f"`only` asks for {code!r}, which no row has"
                    self.problems.append(Problem(cause, suggest(code, set(cells)), self.path, f"column {cells.name!r}"))
        named = ids != ""
        self.exclusions |= dict.fromkeys(ids[named & ~ids.isin(ids[chosen])], OUTSIDE_ONLY)
        self.exclusions |= {sample: exclude[sample] for sample in ids[chosen] if sample in exclude}
        self.exclusions |= {f"line {line}": NO_ID for line in ids.index[chosen & ~named]}
        self._lines = ids.index[chosen & named & ~ids.isin(list(exclude))]
        if self._lines.empty and not self.problems:
            remedy = "Check `sample`, `only` and `exclude` in the cohort file"
            self.problems.append(Problem("No row with a sample id is left for this cohort", remedy, self.path))

    def _merge_repeats(self, used: list[str]) -> None:
        """Keep each id's first row. An SDRF has one for each of a patient's files, and the GDC for each treatment."""
        ids = self.column(self.spec.sample)
        patient_header = next((header for header in self.sheet if fold(header) == _SDRF_PATIENT), None)
        repeated = ids[ids.duplicated(keep=False)]
        if patient_header is None and not self._from_gdc:
            self._refuse_repeats(repeated)
        else:
            self._require_agreement(repeated, used)
        self._lines = ids.index[~ids.duplicated()]
        if patient_header is None:
            return
        if len(repeated):
            self.notes.append(f"The sheet's {len(ids)} rows were merged into one for each of {ids.nunique()} samples.")

    def _refuse_repeats(self, repeated: pd.Series, most: int = 10) -> None:
        samples = list(repeated.unique())
        for sample in samples[:most]:
            cells = repeated[repeated == sample]
            if len(self.sheet.loc[cells.index].drop_duplicates()) == 1:
                self.complain(cells, f"The whole row of sample {sample!r} is repeated", "Delete the copies")
            else:
                remedy = "Give each sample one row, choose among them with `only`, or list the id under `exclude`"
                self.complain(cells, f"The sample id {sample!r} is repeated", remedy)
        rest = samples[most:]
        cause = f"{len(rest)} more sample ids are repeated: {listed(rest)}"
        self.complain(repeated[repeated.isin(rest)], cause, "Is this the column of sample ids?")

    def _require_agreement(self, repeated: pd.Series, used: list[str]) -> None:
        for name in used:
            cells = self.whole_column(name).loc[repeated.index]
            differ = cells.map(fold).groupby(repeated).transform("nunique") > 1
            cause = f"The rows of one sample disagree, for {listed(repeated[differ].unique())}"
            self.complain(cells[differ], cause, "Choose one row for each with `only` or `exclude`, or mend the sheet")
