"""The names that one patient goes by, and how they are recognised."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import InputError
from oncostrata._support.fields import fold
from oncostrata.clinical.barcodes import patient_of
from oncostrata.clinical.groupings import patient_ids
from oncostrata.clinical.rows import Rows
from oncostrata.clinical.sample_sheet import SampleSheet
from oncostrata.resources.store import Partition
from oncostrata.study.folder import Cohort

ERASED = "erased"
_SHORTEST_DISTINCTIVE = 4


@dataclass(frozen=True)
class Patient:
    ids: frozenset[str] = frozenset()
    """In a clinical sheet."""
    other_names: frozenset[str] = frozenset()
    """Of their samples and files."""
    strangers: frozenset[str] = frozenset()
    """Other people's names that have one of theirs inside, as `MSK-1-2` has `MSK-1`."""

    def __or__(self, other: "Patient") -> "Patient":
        return Patient(self.ids | other.ids, self.other_names | other.other_names, self.strangers | other.strangers)

    @cached_property
    def names(self) -> frozenset[str]:
        return self.ids | self.other_names

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """The longest name wins, and a stranger's is captured. R may have rewritten their punctuation."""
        forms = {name: f"({re.escape(name)})" for name in sorted(self.strangers - self.names)}
        forms |= {name: _with_rewritten_punctuation(name) for name in sorted(self.distinctive_names)}
        longest_first = (forms[name] for name in sorted(forms, key=len, reverse=True))
        return re.compile(rf"(?<![^\W_])(?:{'|'.join(longest_first) or '(?!)'})(?![^\W_])", re.IGNORECASE)

    @property
    def distinctive_names(self) -> set[str]:
        """Those that can be told in running text, where `12` or `T1` could be anything."""
        return {name for name in self.names if len(name) >= _SHORTEST_DISTINCTIVE and re.search(r"[^\W\d_]", name)}

    def is_in(self, text: str) -> bool:
        return any(not match.lastindex for match in self._pattern.finditer(text))

    def is_cell(self, cell: str) -> bool:
        """Whether a cell holds one of their names and nothing else, or any of their TCGA barcodes."""
        matches = (self._pattern.fullmatch(form) for form in (cell, patient_of(cell)))
        return any(match and not match.lastindex for match in matches)

    def has_id(self, name: str) -> bool:
        return fold(name) in map(fold, self.ids) or self.is_in(name)

    def has_name(self, name: str) -> bool:
        return fold(name) in map(fold, self.names) or self.is_in(name)

    def removed_from(self, text: str) -> str:
        return self._pattern.sub(lambda match: match[0] if match.lastindex else ERASED, text)


def identify(name: str, known: Collection[str], lists: Iterable[pd.DataFrame], rows: Iterable[str] = ()) -> Patient:
    """Who a name is in one cohort; nobody if it has no such name. ``lists`` have ``sample``, ``source``, ``file``.

    A longer name is someone else's only if it is in a list, or is the id of one of the sheet's ``rows``: a stray
    `T004_rescan` is `T004`'s.
    """
    tables = [_own_names(table) for table in lists]
    listed_ids = {each for table in tables for each in table["sample"]}
    listed = {each for table in tables for each in table.to_numpy().ravel()}
    everyone = {*known, *listed} - {""}
    asked = {each for each in everyone if _person(each) == _person(name)}
    if any(fold(each) == fold(name) for each in listed):
        # Two patients' ids, and so their files' names, may differ in their punctuation alone.
        asked -= {each for each in listed if fold(patient_of(each)) != fold(patient_of(name))}
    ids = asked.intersection([*known, *listed_ids])
    for table in () if asked & listed_ids else tables:
        ids.update(table.loc[table.isin(asked).any(axis=1), "sample"])
    others = {each for table in tables for each in table[table["sample"].isin(ids)].to_numpy().ravel()}
    patient = Patient(frozenset(ids), frozenset(others - ids - {""}))
    return replace(patient, strangers=frozenset(filter(patient.is_in, {*listed, *rows} - patient.names)))


def with_further_samples(
    name: str, find: Callable[[str], Patient], owners: Mapping[str, str], known: Collection[str]
) -> Patient:
    """All the samples of the patient who is ``name``, or has that sample. ``owners`` gives each sample's patient."""
    found = find(name)
    theirs = {fold(owner) for sample, owner in owners.items() if found.has_id(sample) or fold(owner) == fold(name)}
    for sample, owner in owners.items():
        if fold(owner) in theirs:
            # Where patients and samples are both numbered from 1, the patient's id is a stranger's sample too.
            found |= find(sample) | Patient(other_names=frozenset({owner} - set(known)))
    strangers = found.strangers | {owner for owner in owners.values() if found.is_in(owner)}
    return replace(found, strangers=strangers - found.names)


def owners_in_sheet(cohort: Cohort) -> dict[str, str]:
    """Each row's patient by its sample, whether or not the cohort uses the row."""
    if clinical := cohort.spec.clinical:
        with suppress(InputError):
            rows = Rows(cohort.resolve(clinical.file), clinical, filter(None, [clinical.patient]))
            patients = rows.whole_column(clinical.patient) if clinical.patient else patient_ids(rows.sheet)
            if patients is not None:
                samples = rows.whole_column(clinical.sample)
                return {samples[line]: owner for line, owner in rows.present(patients).items()}
    return {}


def owners_in_store(clinical: Partition) -> dict[str, str]:
    for table in ("patients", "undeclared"):
        if table in clinical.manifest.tables:
            columns = clinical.table(table).set_index("sample")
            ids = columns.get("patient") if table == "patients" else patient_ids(columns)
            if ids is not None:
                return dict(ids.dropna())
    return {}


def _with_rewritten_punctuation(name: str) -> str:
    """A pattern that takes `M.65` and `M_65` for `M-65`, but not the `M,65` or `M/65` of a man of that age."""
    return re.sub(r"[\W_]", lambda mark: "[._-]" if mark[0] in "._-" else f"[{re.escape(mark[0])}._-]", name)


def _person(name: str) -> list[str]:
    """The same for all of a TCGA patient's barcodes, and for an id before and after R has rewritten it."""
    return re.split(r"[\W_]", fold(patient_of(name)))


def _own_names(table: pd.DataFrame) -> pd.DataFrame:
    """Less the names that several patients share, such as a matrix's, or the `quant.sf` in each sample's folder."""
    table = (
        table[["sample", "source", "file"]].astype(object).assign(file_name=[Path(file).name for file in table["file"]])
    )
    for column in ("file", "file_name"):
        table.loc[table.groupby(column)["sample"].transform("nunique") > 1, column] = ""
    return table


def linked_samples(cohort: Cohort) -> list[pd.DataFrame]:
    """Every sample that a second sheet gives each patient, though the cohort takes only one."""
    if cohort.spec.clinical and (spec := cohort.spec.clinical.samples):
        with suppress(InputError):
            sheet = SampleSheet(cohort.resolve(spec.file), spec)
            return [pd.DataFrame({"sample": sheet.patients, "source": sheet.ids, "file": sheet.names})]
    return []
