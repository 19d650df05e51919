"""Dates as sheets spell them. Whether day or month comes first is declared or proved by the sheet, never guessed."""

import re
from datetime import date
from typing import Literal

import pandas as pd

from oncostrata._support.errors import listed
from oncostrata.clinical.rows import Rows, name_lines
from oncostrata.formats.tables.numbers import quoting_advice

Order = Literal["day_first", "month_first"]

# Spelled out because the calendar module's names follow the locale.
_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_MONTH_NUMBERS = {name[:length]: number for number, name in enumerate(_MONTHS, 1) for length in (3, 4, None)}
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +")
# SAS joins the time to the date with a colon: 25JAN2004:00:00:00.
_CLOCK = re.compile(r"(t|:| +)\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m|z|utc|[+-]\d\d:?\d\d)?$")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(\d{4})")
_PLAIN_FORMS = [
    re.compile(r"(?P<year>\d{4})[-/.](?P<month>\d{1,2}|[a-z]+)[-/.](?P<day>\d{1,2})"),
    re.compile(r"(?P<year>(19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)"),
    re.compile(r"(?P<day>\d{1,2})[-/. ]*(?P<month>[a-z]+)[-/., ]*(?P<year>\d{4})"),
    re.compile(r"(?P<month>[a-z]+)[-/. ]*(?P<day>\d{1,2})[-/., ]+(?P<year>\d{4})"),
]
_TWO_DIGIT_YEAR = re.compile(r"\d{1,2}([-/. ]\w+[-/. ]|[a-z]{3})\d\d")
_DAY_COUNT = re.compile(r"\d{5}([.,]\d+)?")
_SECOND_COUNT = re.compile(r"\d{9,13}([.,]\d+)?|\d[.,]\d+e\+?(09|1[0-2])")
_SHARE_OF_EARLY_DAYS = 12 / 30.4
"""How many of all dates have a day that could be a month."""
_ORDERS: tuple[Order, Order] = ("day_first", "month_first")


def read_days(rows: Rows, columns: list[pd.Series], declared: Order | None) -> list[pd.Series]:
    """Each column's dates as day numbers; NaN where a date is missing or is recorded as a problem."""
    given = [rows.present(cells) for cells in columns]
    readings = [
        pd.DataFrame({order: [_day(text, order) for text in cells] for order in _ORDERS}, cells.index, dtype=float)
        for cells in given
    ]
    order = declared or _proved_order(rows, given, readings)
    days = []
    for column, cells, both in zip(columns, given, readings, strict=True):
        unread = cells[both.isna().all(axis=1)]
        for (cause, remedy), group in unread.groupby(unread.map(_why_unread), sort=False):
            rows.complain(group, f"{cause}: {listed(group.unique())}", remedy)
        _look_for_swapped(rows, cells, both)
        if declared:
            other = cells[both[declared].isna() & both.notna().any(axis=1)]
            cause = f"`date_order: {declared}` does not fit {listed(other.unique())}"
            rows.complain(other, cause, "Correct the setting or the dates")
        agreed = both["day_first"].where(both["day_first"] == both["month_first"])
        days.append((both[order] if order else agreed).reindex(column.index))
    return days


def _look_for_swapped(rows: Rows, cells: pd.Series, both: pd.DataFrame) -> None:
    """A spreadsheet of the other order converts the dates that it can, with day and month swapped, and leaves the rest.

    Every date that is still text then has a day above 12, and no converted one has.
    """
    read = cells[both.notna().any(axis=1)]
    is_text = read.map(lambda text: bool(_YEAR_LAST.fullmatch(_without_time(text)))).astype(bool)
    texts, converted = read[is_text], read[~is_text]
    dates = [date.fromordinal(int(day)) for day in both.loc[converted.index, "day_first"]]
    if texts.empty or both.loc[texts.index].notna().all(axis=1).any() or any(day.day > 12 for day in dates):
        return
    swapped = converted[[day.day != day.month for day in dates]]
    if swapped.empty:
        return
    cause = (
        f"Day and month may have been swapped by a spreadsheet: the column mixes text dates, all with a day above 12 "
        f"({texts.iloc[0]!r}), and date cells, none with a day above 12 ({swapped.iloc[0]!r})"
    )
    remedy = "Import the original file again with this column as text, or write all dates as 2004-01-25"
    by_chance = _SHARE_OF_EARLY_DAYS ** converted.nunique() * (1 - _SHARE_OF_EARLY_DAYS) ** texts.nunique()
    if by_chance < 0.01:
        rows.complain(swapped, cause, remedy)
    else:
        rows.notes.append(f"{cause}. Check {name_lines(swapped.index)} of column {cells.name!r}.")


def _proved_order(rows: Rows, given: list[pd.Series], readings: list[pd.DataFrame]) -> Order | None:
    """The order that some date, such as 25/01/2004, proves and none contradicts."""
    proofs: dict[Order, pd.Series] = {}
    for cells, both in zip(given, readings, strict=True):
        for order, other in (_ORDERS, _ORDERS[::-1]):
            if len(proof := cells[both[order].notna() & both[other].isna()]):
                proofs.setdefault(order, proof.iloc[:1])
    if len(proofs) == 1:
        return next(iter(proofs))
    if proofs:
        day_first, month_first = proofs["day_first"], proofs["month_first"]
        cause = (
            f"The dates are in mixed order: {day_first.iloc[0]!r} has the day first, but {month_first.iloc[0]!r} "
            f"(line {month_first.index[0]}, column {month_first.name!r}) the month"
        )
        rows.complain(day_first, cause, "Write all dates as 2004-01-25")
        return None
    for cells, both in zip(given, readings, strict=True):
        ambiguous = cells[(both["day_first"] - both["month_first"]).abs() > 0]
        cause = f"These dates are ambiguous, as day or month could come first: {listed(ambiguous.unique(), 3)}"
        rows.complain(ambiguous, cause, "Add `date_order: day_first` or `date_order: month_first` under clinical.time")
    return None


def _without_time(text: str) -> str:
    return _CLOCK.sub("", _WEEKDAY.sub("", text.lower()))


def _day(text: str, order: Order) -> int | None:
    text = _without_time(text)
    if match := _YEAR_LAST.fullmatch(text):
        day, month, year = match.group(1, 2, 3) if order == "day_first" else match.group(2, 1, 3)
    elif match := next(filter(None, (form.fullmatch(text) for form in _PLAIN_FORMS)), None):
        day, month, year = match.group("day", "month", "year")
    else:
        return None
    try:
        return date(int(year), _MONTH_NUMBERS.get(month) or int(month), int(day)).toordinal()
    except ValueError:
        return None


def _why_unread(text: str) -> tuple[str, str]:
    if _TWO_DIGIT_YEAR.fullmatch(_without_time(text)):
        return "A two-digit year is ambiguous, in its century and its place", "Save the dates with four-digit years"
    if _DAY_COUNT.fullmatch(text):
        return "A spreadsheet's day count is ambiguous, as its first day varies", "Format the column as dates"
    if _SECOND_COUNT.fullmatch(text.lower()):
        cause = "A count of seconds is ambiguous, as SPSS starts it in 1582 and SAS and Stata in 1960"
        return cause, "Give the column a date format before exporting it"
    return "Not a date", f"Write it as 2004-01-25, or list it under clinical.missing{quoting_advice([text])}"
