"""From a clinical sheet to the clinical table, by the codes that the cohort file declares."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import Problem, listed
from oncostrata._support.fields import fold
from oncostrata.clinical.follow_ups import take_later_contacts
from oncostrata.clinical.groupings import crossed, names_a_batch, names_a_patient
from oncostrata.clinical.quantities import follow_up_years, numeric_covariate, one_sided_follow_up, with_entry
from oncostrata.clinical.rows import Rows, as_declared, exclusion_table
from oncostrata.formats.tables.headings import name_words
from oncostrata.formats.tables.numbers import quoting_advice
from oncostrata.study import plugins
from oncostrata.study.folder import Cohort
from oncostrata.study.gdc_files import follow_up_name
from oncostrata.study.settings.clinical import ARM, CODED_AS, COMPETING, ENTRY, ClinicalSpec, CovariateSpec, TwoClasses

# For the words of a column's name, which may start or end with an endpoint such as OS.
_SAYS_CENSORED = re.compile(r"(?!no[tn]? |un )(\w+ )?(\w*cnsr|censored|censorship|alive)( [a-z]{1,3}s)?")
_SAYS_EVENT = re.compile(r"(is |[a-z]{1,3}s )?(event|dead|death|died|deceased)")
_MAY_SAY_CENSORED = re.compile(r"(\w+ )?(cens|censor|censoring)( \w+)?")
"""Published sheets use these names for either coding."""
_YES, _NO = {"1", "yes", "y", "true"}, {"0", "no", "n", "false"}


@dataclass(frozen=True)
class Clinical:
    patients: pd.DataFrame
    """``sample`` and, where declared, ``time_years``, ``event``, ``treated``, ``label``, ``batch``, ``patient``
    and the covariates; and any of `FURTHER_COLUMNS`."""
    exclusions: pd.DataFrame
    """``sample`` and ``reason`` for each row that is left out."""
    notes: list[str]
    undeclared: pd.DataFrame
    """By sample, the sheet's other columns that are named like a batch or a patient's id."""


def code_clinical(cohort: Cohort) -> Clinical:
    """The cohort's patients in the sheet's order, after ``only`` and ``exclude``; none if it has no ``clinical``."""
    spec = cohort.spec.clinical
    if spec is None:
        return Clinical(pd.DataFrame({"sample": []}, dtype=str), exclusion_table({}), [], pd.DataFrame())
    rows = Rows(cohort.resolve(spec.file), spec, spec.coded_columns, cohort.spec.exclude)
    follow_ups = follow_up_name(cohort)
    take_later_contacts(rows, cohort.resolve(follow_ups) if follow_ups else None)
    needs_time = any("time" in plugins.ANALYSES[name].needs_of(its) for name, its in cohort.spec.train.analyses.items())
    return Clinical(
        _code(rows, needs_time=needs_time, trains=not cohort.spec.validates),
        exclusion_table(rows.exclusions),
        rows.notes,
        _undeclared(rows),
    )


def code_covariates(path: Path, clinical_spec: ClinicalSpec) -> pd.DataFrame:
    """``sample`` and the covariates of new patients, whose sheet has the training sheet's headers and codes."""
    kept = clinical_spec.model_dump(include={"sample", "covariates", "missing", "decimal", "match", "samples"})
    spec = ClinicalSpec(file=str(path), **kept)
    return _code(Rows(path, spec, spec.coded_columns))


def _code(rows: Rows, *, needs_time: bool = False, trains: bool = False) -> pd.DataFrame:
    spec = rows.spec
    table = rows.column(spec.sample).rename("sample").astype(str).to_frame()
    for key, others in (("event", ["censored", "competing"]), ("treatment", ["control"]), ("label", ["negative"])):
        if coded := getattr(spec, key):
            classes = _classes(rows, key, coded).reindex(table.index).astype("string")
            table[CODED_AS[key]] = (~classes.isin(others)).astype("boolean").mask(classes.isna())
            if "competing" in coded.classes:
                table[COMPETING] = classes == "competing"
            if getattr(coded, "arms", None):
                table[ARM] = classes.mask(classes == "control").str.removeprefix("arms.")
    if spec.time and all(map(rows.has, spec.time.columns)):
        years = follow_up_years(rows, spec.time, table["event"], table.get(COMPETING))
        table.insert(1, "time_years", years.reindex(table.index))
        if spec.time.entry:
            table["time_years"], table[ENTRY] = with_entry(rows, spec.time, table["time_years"])
        if not rows.problems:
            one_sided_follow_up(rows, table["time_years"], table["event"], fatal=needs_time)
    if spec.batch_columns and all(map(rows.has, spec.batch_columns)):
        table["batch"] = crossed(pd.concat([_labels(rows, rows.column(name)) for name in spec.batch_columns], axis=1))
    if spec.patient and rows.has(spec.patient):
        table["patient"] = _labels(rows, rows.column(spec.patient))
    for name, covariate in spec.covariates.items():
        if rows.has(covariate.column):
            table[name] = code_variable(rows, covariate, f"clinical.covariates.{name}", trains=trains)
    rows.problems.raise_if_any()
    return table.reset_index(drop=True)


def _labels(rows: Rows, cells: pd.Series) -> pd.Series:
    """Each in its first spelling, since letter case and stray spaces make no other batch or patient."""
    present = rows.present(cells)
    return present.groupby(present.map(fold)).transform("first").astype("string").reindex(cells.index)


def _undeclared(rows: Rows) -> pd.DataFrame:
    spec, ids = rows.spec, rows.column(rows.spec.sample)
    declared = {rows.column(name).name for name in (spec.sample, *spec.coded_columns)}
    # A centre that is only a covariate stays here, since an analysis or a validated model may not adjust for it.
    covariates = {rows.column(each.column).name for each in spec.covariates.values() if names_a_batch(each.column)}
    declared -= covariates - {rows.column(name).name for name in spec.batch_columns}
    columns = {
        name: _labels(rows, cells.loc[ids.index])
        for name, cells in rows.sheet.items()
        if name not in declared and (names_a_batch(str(name)) or names_a_patient(str(name)))
    }
    return pd.DataFrame(columns, ids.index).set_axis(pd.Index(ids.astype(str), name="sample"))


def code_variable(rows: Rows, declared: CovariateSpec, key: str, *, trains: bool) -> pd.Series:
    """By line, a covariate or a marker as a number or a category. ``key`` is where the cohort file declares it."""
    cells = rows.column(declared.column)
    if not declared.levels:
        return numeric_covariate(rows, declared.column, trains=trains).reindex(cells.index)
    levels = _decode(rows, cells, declared.levels, f"{key}.levels")
    return pd.Series(pd.Categorical(levels, categories=list(declared.levels)), index=cells.index)


def _classes(rows: Rows, key: str, coded: TwoClasses) -> pd.Series:
    """By line, the key of the list that has its code."""
    if not rows.has(coded.column):
        return pd.Series(dtype="string")
    cells = rows.column(coded.column)
    # The usual slip is to declare 1 and 0, which would read every survivor of such a sheet as dead.
    one_and_two = key == "event" and set(rows.present(cells)) == {"1", "2"} and "competing" not in coded.classes
    advice = "The status is coded 1 and 2, where 2 is usually the event and 1 censored" if one_and_two else ""
    classes = _decode(rows, cells, coded.classes, f"clinical.{key}", advice)
    if one_and_two and "1" in coded.classes["event"]:
        rows.notes.append(f"{advice}. It was read as declared, with 1 as the event.")
    if key == "event":
        _require_named_so(rows, cells, coded)
    return classes


def _require_named_so(rows: Rows, cells: pd.Series, coded: TwoClasses) -> None:
    """A status column whose name says what a 1 means, and is declared the other way round, swaps every outcome."""
    name = " ".join(name_words(str(cells.name)))
    for pattern, meant, other in ((_SAYS_CENSORED, "censored", "event"), (_SAYS_EVENT, "event", "censored")):
        yes, no = (set(map(fold, coded.classes[key])) for key in (other, meant))
        if pattern.fullmatch(name) and yes & _YES and no & _NO:
            cause = f"In a column called {cells.name!r}, 1 or yes means {meant}, but it is declared under `{other}`"
            remedy = "Swap the two lists under clinical.event or, if they are right, rename the column"
            rows.problems.append(Problem(cause, remedy, rows.path, f"column {cells.name!r}"))
    if _MAY_SAY_CENSORED.fullmatch(name) and _YES & set(map(fold, coded.classes["event"])):
        rows.notes.append(f"Column {cells.name!r} was read as declared, with 1 as the event and not as censored.")


def _decode(
    rows: Rows, cells: pd.Series, lists: Mapping[str, tuple[str, ...]], key: str, advice: str = ""
) -> pd.Series:
    """The name of the list that holds each cell's code. A declared code counts even if it is also one for missing."""
    named = {fold(code): name for name, codes in lists.items() for code in codes}
    names = as_declared(cells, named).map(fold).map(named)
    unknown = rows.present(cells[names.isna()])
    declared = "; ".join(f"{name}: {listed(codes)}" for name, codes in lists.items())
    remedy = f"Add it to a list under {key} ({declared}) or to clinical.missing{quoting_advice(unknown.unique())}"
    if key == "clinical.event" and "competing" not in lists:
        remedy += ". If it is another event, after which this one cannot happen, list it under `competing`"
    rows.complain(
        unknown,
        f"Unknown code {listed(unknown.unique(), 12)}",
        f"{advice}: check both lists under clinical.event ({declared})" if advice else remedy,
    )
    return names
