"""Numbers in a clinical sheet: follow-up times and numeric covariates, with or without a unit inside the value."""

import re
from itertools import pairwise

import pandas as pd

from oncostrata._support.errors import Problem, listed
from oncostrata.clinical.dates import read_days
from oncostrata.clinical.rows import Rows, name_lines
from oncostrata.formats.tables.headings import name_words
from oncostrata.formats.tables.labels import quantity_of
from oncostrata.formats.tables.numbers import parse_numbers, proven_marks
from oncostrata.study.settings.clinical import TimeSpec

PER_YEAR = {"days": 365.25, "weeks": 365.25 / 7, "months": 12.0, "years": 1.0}
LONGEST_PLAUSIBLE_YEARS = 80

_SPELLINGS = {
    "days": ("d", "day", "days"),
    "weeks": ("w", "wk", "wks", "week", "weeks"),
    "months": ("mo", "mos", "mth", "mths", "month", "months"),
    "years": ("y", "yr", "yrs", "year", "years"),
}
_UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings}
_USUAL_CODE = re.compile(r"-1|-?9+(\.9+)?|-?9+[78]|-?(666+|777+|888+)|-(77|88)")
_FEWEST_TO_JUDGE = 10
_FEWEST_WITHOUT_TIME = 3
_OLDEST_YEARS = 125
_WIDEST_GROUP, _GAP_IN_AGES, _GAP_IN_ANY = 10, 2, 30
"""As factors: between the ends of a group of values in one unit, and between two such groups."""
_WITH_UNIT = re.compile(r"(?P<number>.*\d) ?(?P<unit>[a-z]+)\.?", re.IGNORECASE)
# ArrayExpress's older sheets nest a measurement: `... <time unit=years>>>> <has_value <has_value=50.01>>>>`.
_MAGE_MEASUREMENT = re.compile(r"unit=(?P<unit>\w+)>[> ]*<has_value <has_value=(?P<number>[^>]+)>")


def unit_named(word: str) -> str | None:
    return _UNITS.get(word.lower())


def _split_unit(text: str) -> tuple[str, str]:
    if text[-1:].isdigit():
        return text, ""
    match = _WITH_UNIT.fullmatch(text) or _MAGE_MEASUREMENT.search(text)
    if match and (unit := unit_named(match["unit"])):
        return match["number"], unit
    return text, ""


def _quantities(rows: Rows, cells: pd.Series, declared_unit: str | None = None) -> tuple[pd.Series, pd.Series]:
    """The number in each cell, and the time unit that it names or else an empty text."""
    parts = pd.DataFrame(
        map(_split_unit, map(quantity_of, cells)), index=cells.index, columns=["number", "unit"], dtype=str
    )
    numbers = pd.Series(float("nan"), index=cells.index)
    with rows.problems.gathering():
        numbers = parse_numbers(parts["number"], decimal=rows.decimal, file=rows.path, column=str(cells.name))
    if "days" in (declared_unit, *parts["unit"]) and not (rows.decimal or proven_marks(parts["number"])):
        # Days are whole numbers, so a point before three digits is as likely to group thousands.
        dotted = cells[parts["number"].str.contains(".", regex=False) & numbers.notna()]
        cause = f"As days, {listed(dotted.unique(), 3)} is ambiguous: the point may group thousands"
        rows.complain(dotted, cause, 'Add decimal: "," under clinical if it does, or else decimal: "."')
    # A code for missing may have been given the column's unit.
    return numbers.where(cells.index.isin(rows.present(parts["number"]).index)), parts["unit"]


def _like_codes(numbers: pd.Series) -> pd.Series:
    return numbers.isin([number for number in numbers.unique() if _USUAL_CODE.fullmatch(f"{number:.10g}")])


def _note_likely_codes(rows: Rows, cells: pd.Series, numbers: pd.Series) -> None:
    """Note numbers such as 999 and -99 that lie further from the other values than those span."""
    like_codes = _like_codes(numbers)
    others = numbers[~like_codes].dropna()
    if len(others) < _FEWEST_TO_JUDGE:
        return
    low, high = others.min(), others.max()
    if len(odd := cells[like_codes & ~numbers.between(2 * low - high, 2 * high - low)]):
        rows.notes.append(
            f"Column {cells.name!r} has {listed(odd.unique())} ({name_lines(odd.index)}), while its other values lie "
            f"between {low:g} and {high:g}. If that stands for an unknown value, list it under clinical.missing."
        )


def numeric_covariate(rows: Rows, column: str, *, trains: bool) -> pd.Series:
    """Unless the sheet ``trains`` a model, its units are judged later, patient by patient, against training's."""
    cells = rows.present(rows.column(column))
    numbers, units = _quantities(rows, cells)
    if len(named := units[units != ""].value_counts()) > 1:
        odd = cells[~units.isin(["", named.index[0]])]
        rows.complain(odd, f"The values are in several units: {listed(named.index)}", "Convert them to one")
    elif trains:
        _require_one_unit(rows, cells, numbers)
    _note_likely_codes(rows, cells, numbers)
    return numbers


def _require_one_unit(rows: Rows, cells: pd.Series, numbers: pd.Series) -> None:
    """Refuse a column whose values form two tight groups far apart, as ages in years and in days do."""
    sizes = numbers[(numbers > 0) & ~_like_codes(numbers)].sort_values()
    if len(sizes) < _FEWEST_TO_JUDGE:
        return
    gaps = sizes.to_numpy()[1:] / sizes.to_numpy()[:-1]
    small, large = sizes.iloc[: gaps.argmax() + 1], sizes.iloc[gaps.argmax() + 1 :]
    odd, usual = sorted((small, large), key=len)
    if max(group.max() / group.min() for group in (small, large)) > _WIDEST_GROUP or (numbers < 0).any():
        return
    if "age" in name_words(str(cells.name)) and small.max() <= _OLDEST_YEARS < large.min():
        apart = gaps.max() >= _GAP_IN_AGES
    else:
        # A value that is repeated far below the others is a limit of detection, and a single one may be real.
        apart = gaps.max() >= _GAP_IN_ANY and min(odd.nunique(), usual.nunique()) > 2
    if apart:
        cause = (
            f"The values seem to be in two units: {len(usual)} lie within {usual.min():g} to {usual.max():g}, "
            f"unlike {listed(cells[odd.index], 4)}"
        )
        where = f"{name_lines(sorted(odd.index), 20)}, column {cells.name!r}"
        rows.problems.append(Problem(cause, "Convert them to one unit", rows.path, where))


def _require_named_unit(rows: Rows, cells: pd.Series, declared: str) -> None:
    """Refuse a `unit` against the one in the column's name, or in ADaM's column of units beside it."""
    column = str(cells.name)
    words = name_words(column)
    # In `os_5_years` the unit is the horizon's, and a single letter may mean anything.
    named = {_UNITS.get(word) for before, word in pairwise(["", *words]) if len(word) > 2 and not before.isdigit()}
    source = "its name"
    if f"{column}U" in rows.sheet:
        source = f"{column}U"
        named = {unit_named(cell) for cell in rows.sheet.loc[cells.index, source]}
        if len(named - {None}) > 1:
            named.discard(declared)
    if (units := sorted(filter(None, named))) and declared not in units:
        cause = f"The cohort file says `unit: {declared}`, but {source} says {units[0]}"
        remedy = f"Write `unit: {units[0]}` under clinical.time or, if the times are in {declared}, mend {source}"
        rows.problems.append(Problem(cause, remedy, rows.path, f"column {column!r}"))


def follow_up_years(rows: Rows, time: TimeSpec, event: pd.Series, competing: pd.Series | None = None) -> pd.Series:
    """Follow-up by line number; a line that lacks it may be absent."""
    if competing is not None and (of_events := time.event_column or time.event_date):
        # A competing death has its time beside the other deaths', or else as the last contact.
        event = event | (competing & event.index.isin(rows.present(rows.column(of_events)).index))
    if time.column and time.event_column:
        last_seen, to_event = rows.column(time.column), rows.column(time.event_column)
        had_event = _had_event(rows, to_event, event, "time")
        parts = (last_seen[~had_event], to_event[had_event])
        years = pd.concat([_from_durations(rows, rows.present(cells), time.unit) for cells in parts]).sort_index()
    elif time.column:
        years = _from_durations(rows, rows.present(rows.column(time.column)), time.unit)
    else:
        years = _from_dates(rows, time, event)
    if len(long := years[years > LONGEST_PLAUSIBLE_YEARS]):
        rows.notes.append(
            f"Follow-up is as long as {long.max():.0f} years ({name_lines(long.index)}). "
            "Check the time's unit, and whether such a value is a code for missing."
        )
    return years


def with_entry(rows: Rows, time: TimeSpec, years: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The follow-up, which is missing for a patient who was never seen at risk, and the years until entry."""
    assert time.entry is not None
    cells = rows.column(time.entry)
    if time.start:
        start, entered = read_days(rows, [rows.column(time.start), cells], time.date_order)
        entry = ((entered - start) / PER_YEAR["days"]).clip(lower=0).reindex(years.index)
    else:
        entry = _from_durations(rows, rows.present(cells), time.unit).reindex(years.index)
    late = cells[entry > years]
    remedy = "Count both from the same start, in the same unit"
    rows.complain(late, f"Entry comes after the end of follow-up: {listed(late.unique())}", remedy)
    unseen = years.notna() & (entry.isna() | ((entry == years) & (entry > 0)))
    if unseen.any():
        cause = "A patient whose entry is missing, or is also the end of follow-up, has no time at risk"
        rows.notes.append(f"{cause} ({name_lines(years.index[unseen])}).")
    return years.mask(unseen), entry


def _from_durations(rows: Rows, cells: pd.Series, declared: str | None) -> pd.Series:
    numbers, units = _quantities(rows, cells, declared)
    negative = cells[numbers < 0]
    remedy = "Mend the sheet, or list the value under clinical.missing if it is a code for that"
    if not rows.spec.by_patient:
        rows.complain(negative, f"Follow-up time is negative: {listed(negative.unique())}", remedy)
    elif len(negative):
        # The portals publish a few of these, and their files are not the user's to mend.
        ids = listed(rows.column(rows.spec.sample)[negative.index])
        rows.notes.append(f"A negative follow-up time was taken as missing, for {ids} ({name_lines(negative.index)}).")
        numbers = numbers.mask(numbers < 0)
    bare = units == ""
    if declared is None:
        remedy = "Add `unit` under clinical.time: days, weeks, months or years"
        rows.complain(cells[bare & numbers.notna()], "These times have no unit", remedy)
    elif others := sorted(set(units) - {"", declared}):
        rows.notes.append(f"Times that say {' or '.join(others)} were read so, although `unit` is {declared}.")
    if declared and (bare & numbers.notna()).any():
        _require_named_unit(rows, cells, declared)
    years = numbers / units.mask(bare, declared or "years").map(PER_YEAR).astype(float)
    # Negative and implausibly long times have messages of their own.
    _note_likely_codes(rows, cells, numbers.where(years.between(0, LONGEST_PLAUSIBLE_YEARS)))
    return years


def _from_dates(rows: Rows, time: TimeSpec, event: pd.Series) -> pd.Series:
    columns = [rows.column(name) for name in (time.start, time.end, time.event_date) if name]
    start, end, *event_days = read_days(rows, columns, time.date_order)
    for cells, days in zip(columns[1:], [end, *event_days], strict=True):
        early = cells[days < start]
        cause = f"Follow-up time is negative: {listed(early.unique())} is before the date in {columns[0].name!r}"
        rows.complain(early, cause, "Mend the dates")
    if event_days:
        end = event_days[0].where(_had_event(rows, columns[2], event, "date"), end)
    return (end - start) / PER_YEAR["days"]


def _had_event(rows: Rows, cells: pd.Series, event: pd.Series, what: str) -> pd.Series:
    """Whose follow-up ends at the event's own date or time, in ``cells``. The last contact never stands in for it."""
    had_event, censored = event.fillna(False).astype(bool), ~event.fillna(True).astype(bool)
    given = rows.present(cells)
    both = given[censored.loc[given.index]]
    cause = f"Censored (alive), yet with a {what} of the event: {listed(rows.column(rows.spec.sample)[both.index])}"
    rows.complain(both, cause, f"Mend the status or the {what}")
    if len(lacking := had_event.index[had_event].difference(given.index)):
        rows.notes.append(f"An event without its {what} leaves the follow-up time missing ({name_lines(lacking)}).")
    return had_event


def one_sided_follow_up(rows: Rows, years: pd.Series, event: pd.Series, *, fatal: bool) -> None:
    """Tell if the times are missing by status, as when one of two columns is named. That biases any estimate."""
    time = rows.spec.time
    assert time is not None
    for status, who in ((False, "censored patients"), (True, "patients with an event")):
        own, others = (years[event.eq(value).fillna(False).astype(bool)].isna() for value in (status, not status))
        if own.sum() < _FEWEST_WITHOUT_TIME or own.mean() <= 0.5 or not others.mean() < 0.5:
            continue
        cause = f"{'All' if own.all() else f'{own.sum()} of the'} {len(own)} {who} lack a follow-up time"
        keys = "`column` and the event's in `event_column`" if time.column else "`end` and the event's in `event_date`"
        remedy = f"If the sheet has two columns, name the last contact's in {keys}, under clinical.time"
        if fatal and own.all():
            rows.problems.append(Problem(cause, remedy, rows.path, f"column {time.column or time.end!r}"))
        else:
            rows.notes.append(f"{cause}, so an analysis of survival would be biased. {remedy}.")
