"""The ``clinical`` section of a cohort file: which columns of the sheet mean what, and their codes."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from oncostrata._support.errors import suggest
from oncostrata._support.fields import (
    LIST_SCHEMA,
    SCALAR_SCHEMA,
    Codes,
    Conflict,
    ConflictError,
    Name,
    Names,
    Section,
    Text,
    shared_codes,
)
from oncostrata._support.settings import REPORT_ONLY, added

CODED_AS = {"time": "time_years", "event": "event", "treatment": "treated", "label": "label"}
"""The clinical table's column for each outcome that the cohort file can declare."""

DESIGN_COLUMNS = ["batch", "patient"]
"""The clinical table's columns that group its samples."""

ENTRY, COMPETING, ARM = "entry_years", "competing_event", "compared_arm"
FURTHER_COLUMNS = {"time": ENTRY, "event": COMPETING, "treatment": ARM}
"""Those that go with an outcome if the cohort file has ``entry``, ``competing`` or ``arms``."""

RESERVED_NAMES = ("sample", *CODED_AS.values(), *FURTHER_COLUMNS.values(), *DESIGN_COLUMNS)
"""The clinical table's own columns, which no covariate may be named."""

UNNAMED_ENDPOINT = "survival"

READS_SHEET = "Where the features are columns of the sheet, the key affects raw_intensities too."

PRIMARY_TUMOURS = ("01", "03", "09")
"""TCGA's sample types of a primary cancer: solid, in the blood and in the bone marrow."""


class TimeSpec(Section):
    column: Name | None = None
    """The column of follow-up times."""
    event_column: Name | None = added(None)
    """The column of times to the event, where the sheet keeps them apart from the last contact in `column`."""
    unit: Literal["days", "weeks", "months", "years"] | None = None
    """The unit of those times. Needed unless each value names its own, as in `14 months`."""
    start: Name | None = None
    """Instead of `column`: the column of dates on which follow-up began."""
    end: Name | None = None
    """The column of dates on which follow-up ended."""
    event_date: Name | None = None
    """The column of event dates, where the sheet keeps them apart from the last contact in `end`."""
    date_order: Literal["day_first", "month_first"] | None = None
    """How to read a date such as 01/02/2004; needed only when the sheet's dates leave that open."""
    entry: Name | None = added(None)
    """The column of times, or of dates, at which patients joined the study, if that was after follow-up began."""

    @model_validator(mode="before")
    @classmethod
    def _one_column(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("column"), list) and len(given["column"]) > 1:
            remedy = "Name the last contact's in `column`, and the event's in `event_column`"
            raise ConflictError([Conflict("column", "Found a list of columns", remedy)])
        return given

    @property
    def columns(self) -> list[str]:
        names = (self.column, self.event_column, self.start, self.end, self.event_date, self.entry)
        return [name for name in names if name]

    def conflicts(self) -> Iterator[Conflict]:
        forms = "Give `column` and `unit`, or else the date columns `start` and `end`"
        if self.column:
            for key in ("start", "end", "event_date", "date_order"):
                if getattr(self, key):
                    yield Conflict(key, f"{key!r} does not go with 'column'", forms)
        elif not (self.start and self.end):
            yield Conflict("column", "The follow-up time is incomplete", forms)
        elif self.event_column:
            yield Conflict("event_column", "'event_column' does not go with dates", "Use `event_date`")
        elif self.unit:
            yield Conflict("unit", "Dates have no unit", forms)


class TwoClasses(Section):
    column: Name
    """The sheet's column."""

    @property
    def classes(self) -> dict[str, tuple[str, ...]]:
        """The lists of codes by key, the one that means true first."""
        return {key: codes for key, codes in self if isinstance(codes, tuple) and codes}

    def conflicts(self) -> Iterator[Conflict]:
        return shared_codes(self.classes)


class EventSpec(TwoClasses):
    event: Codes
    """The codes of patients who had the event."""
    censored: Codes
    """The codes of patients who had not, when last seen."""
    competing: Names = added(())
    """The codes of patients with another event, such as an unrelated death, after which this one cannot happen."""
    name: Annotated[Name, REPORT_ONLY] = added(UNNAMED_ENDPOINT)
    """What reports call the time without the event, as within a sentence: `relapse-free survival`."""


class TreatmentSpec(TwoClasses):
    treated: Names = added(())
    """The codes of the treated arm."""
    control: Codes
    """The codes of the control arm."""
    arms: dict[Name, Codes] = added({})
    """Instead of `treated`: each arm that is compared with the control, with its codes."""

    @property
    def classes(self) -> dict[str, tuple[str, ...]]:
        return {**{f"arms.{name}": codes for name, codes in self.arms.items()}, **super().classes}

    def conflicts(self) -> Iterator[Conflict]:
        if bool(self.treated) == bool(self.arms):
            cause = "Both 'treated' and 'arms' are given" if self.arms else "The key 'treated' is missing"
            yield Conflict("treated", cause, "Give the codes of one arm as `treated`, or those of several under `arms`")
        yield from super().conflicts()


class LabelSpec(TwoClasses):
    positive: Codes
    """The codes of the class to detect."""
    negative: Codes
    """The codes of the other class."""
    name: Annotated[str, REPORT_ONLY] = added("")
    """What reports call the positive class, as within a sentence: `complete response`."""


def _own_codes(levels: Any) -> Any:
    if isinstance(levels, list | tuple) and all(isinstance(level, str | int) for level in levels):
        return {level: [level] for level in levels}
    return levels


Levels = Annotated[
    dict[Name, Codes],
    Field(min_length=1),
    BeforeValidator(_own_codes),
    WithJsonSchema(
        {"anyOf": [LIST_SCHEMA, {"type": "object", "additionalProperties": {"anyOf": [SCALAR_SCHEMA, LIST_SCHEMA]}}]}
    ),
]


class CovariateSpec(Section):
    column: Name
    """The sheet's column."""
    levels: Levels | None = None
    """For a category: each level with its codes, or a list of codes. The first is the reference. Omit for a number."""

    def conflicts(self) -> Iterator[Conflict]:
        return (conflict._replace(key=f"levels.{conflict.key}") for conflict in shared_codes(self.levels or {}))


class SampleSheetSpec(Section):
    file: Name
    """A sheet with a row for each sample, such as cBioPortal's or the GDC's."""
    sample: Name
    """Its column of sample ids."""
    patient: Name
    """Its column of patients, with the ids that the clinical sheet has."""
    file_column: Name | None = None
    """A column that names each sample's file, where the ids do not."""
    only: dict[Name, Codes] = Field(default_factory=dict)
    """Keep only the samples that have one of these values in each of these columns."""
    worksheet: Name | None = None
    """The worksheet that holds the sheet, in an Excel file."""


class ClinicalSpec(Section):
    file: Name
    """The clinical sheet: text, Excel or Parquet; a data set of SAS, Stata, SPSS or R; or the data's own container."""
    join: Annotated[Name | None, READS_SHEET] = added(None)
    """The name of a second sheet in the same folder, such as CDISC's ADSL, with more columns on the same ids."""
    sample: Annotated[Text, READS_SHEET]
    """The column of sample ids; "" for a first column without a name."""
    file_column: Name | None = None
    """A column that names each sample's scanner file, or its column in the matrix, where the ids do not."""
    match: Literal["id", "tcga"] = added("id")
    """With `tcga`, rows and samples meet by barcode, and each patient's primary tumour is taken. `id` keeps all."""
    samples: SampleSheetSpec | None = added(None)
    """A second sheet that links samples to patients, where `sample` is this sheet's column of patients."""
    tumour_types: Codes = added(PRIMARY_TUMOURS)
    """With `match: tcga` or `samples`: TCGA's codes of the sample types to take, the preferred one first."""
    time: TimeSpec | None = None
    """Follow-up time."""
    event: EventSpec | None = None
    """Whether follow-up ended in the event."""
    treatment: TreatmentSpec | None = None
    """The arm."""
    label: LabelSpec | None = None
    """Two classes, such as response and none."""
    covariates: dict[Name, CovariateSpec] = Field(default_factory=dict)
    """Clinical covariates, each under the name that models and reports will use."""
    subgroups: Annotated[Names | None, REPORT_ONLY] = added(None)
    """The covariates in whose levels the report gives the effect. By default every categorical one."""
    batch: Name | tuple[Name, ...] | None = None
    """The column of centres, plates or other batches, within which samples are compared. A list names all that are."""
    detect_batches: bool = added(True)
    """Whether TCGA's sites and plates, scan dates and sequencing depth become batches where they could mislead."""
    patient: Name | None = added(None)
    """The column of patients' ids, where some have several samples. The column of `sample` says that none has."""
    missing: Annotated[Names, READS_SHEET] = ()
    """Codes that mean a missing value, besides an empty cell, NA and #N/A."""
    only: Annotated[dict[Name, Codes], READS_SHEET] = Field(default_factory=dict)
    """Keep only the rows that have one of these values in each of these columns."""
    decimal: Annotated[Literal[".", ","] | None, READS_SHEET] = None
    """The sheet's decimal mark; needed only when its values leave that open."""
    worksheet: Annotated[Name | None, READS_SHEET] = None
    """The worksheet that holds the sheet, in an Excel file; or its table, in an .rda file."""

    @property
    def joined_file(self) -> str | None:
        """``join`` as a path of the cohort file."""
        return self.join and str(PurePosixPath(self.file).parent / self.join)

    @property
    def by_patient(self) -> bool:
        """Whether each sample's patient is known, so that one tumour is taken for each."""
        return self.match == "tcga" or self.samples is not None

    @property
    def endpoint(self) -> str:
        return self.event.name if self.event else UNNAMED_ENDPOINT

    @property
    def batch_columns(self) -> list[str]:
        return [self.batch] if isinstance(self.batch, str) else list(self.batch or ())

    @property
    def coded_columns(self) -> list[str]:
        """The sheet's columns that the clinical table is made from, besides the ids."""
        sections = (self.event, self.treatment, self.label, *self.covariates.values())
        times, patients = self.time.columns if self.time else [], [self.patient] if self.patient else []
        return [*times, *(section.column for section in sections if section), *self.batch_columns, *patients]

    @property
    def named_columns(self) -> list[str]:
        """Every column of the sheet that this section names."""
        return [name for name in (self.sample, self.file_column, *self.only, *self.coded_columns) if name]

    def conflicts(self) -> Iterator[Conflict]:
        if self.time and not self.event:
            yield Conflict("time", "A follow-up time needs an 'event'", "Add `event` with its column and codes")
        if self.event and not self.time:
            yield Conflict("event", "An event needs a follow-up 'time'", "Add `time` with its column and unit")
        if self.samples and self.file_column:
            yield Conflict("file_column", "With 'samples', the second sheet names the files", "Move it under `samples`")
        if self.tumour_types != PRIMARY_TUMOURS and not self.by_patient:
            yield Conflict("tumour_types", "The samples' types are not known", "Add `match: tcga` or `samples`")
        for code in self.tumour_types:
            if not re.fullmatch(r"0[1-9]|40", code):
                remedy = "Write two digits, such as 01 for a primary tumour, 02 for a recurrence or 06 for a metastasis"
                yield Conflict("tumour_types", f"{code!r} is not TCGA's code of a tumour", remedy)
        for name in set(self.subgroups or ()).difference(self.covariates):
            yield Conflict("subgroups", f"{name!r} is no covariate", suggest(name, self.covariates))
        for name in self.covariates:
            if name in RESERVED_NAMES:
                yield Conflict(f"covariates.{name}", f"The clinical table has its own {name!r}", "Choose another name")
