"""Gene names that a spreadsheet turned into dates, as SEPT9 into ``9-Sep``."""

import re
from collections.abc import Sequence

from oncostrata._support.errors import listed

_MONTH = r"(?:jan|feb|mar|mrz|mär|apr|may|jun|jul|aug|sep|oct|okt|nov|dec|dez)"
_DAY_FIRST = re.compile(rf"(?P<day>\d{{1,2}})[-/. ]+(?P<month>{_MONTH})[a-zé]*\.?(?:[-/. ]+\d{{2,4}})?", re.IGNORECASE)
_MONTH_FIRST = re.compile(rf"(?P<month>{_MONTH})[-/ ](?:\d\d)?(?P<day>\d\d)", re.IGNORECASE)
_ISO = re.compile(r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)(?: [\d:]+)?")
_IN_EITHER_ORDER = re.compile(r"\d{1,2}[/.]\d{1,2}[/.]\d{4}|\d{1,2}/\d{1,2}/\d\d")
_DAY_NUMBER = re.compile(r"(?:3[6-9]|4\d)\d{3}")
_GENES = {
    **{(month, day): f"SEPT{day}" for month in ("sep", "09") for day in range(1, 15)},
    **{(month, 15): "SEP15" for month in ("sep", "09")},
    **{(month, day): f"MARCH{day}" for month in ("mar", "mrz", "mär", "03") for day in range(3, 12)},
    **{(month, 1): "DEC1" for month in ("dec", "dez", "12")},
}
"""The dates that only one human gene turns into. The first two of March were MARCH1 and MARCH2, or MARC1 and MARC2."""


def looks_like_date(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in (_DAY_FIRST, _MONTH_FIRST, _ISO, _IN_EITHER_ORDER))


def gene_of_date(name: str) -> str:
    """Empty unless the name is a date that only one gene turns into."""
    found = _DAY_FIRST.fullmatch(name) or _MONTH_FIRST.fullmatch(name) or _ISO.fullmatch(name)
    if not found:
        return ""
    day = int(found["day"])
    # Some locales take the gene's number for the year: 2009-09-01 is SEPT9 there, and SEPT1 elsewhere.
    if found.re is _ISO and day == 1 and int(found["year"]) <= 2015:
        return ""
    # The forms with a month's name can hide the same: 1-Sep-09.
    if found.re is _DAY_FIRST and day == 1 and re.search(r"[-/. ](20)?(0\d|1[0-5])$", name):
        return ""
    return _GENES.get((found["month"].lower(), day), "")


def dates_among(names: Sequence[str]) -> list[str]:
    dates = list(filter(looks_like_date, names))
    # A date may also be saved as its day number; among other numeric ids, that is just one more id.
    numbers = list(filter(str.isdigit, names))
    if len(numbers) < len(names) / 2 and all(map(_DAY_NUMBER.fullmatch, numbers)):
        dates += numbers
    return dates


def date_notes(names: Sequence[str]) -> list[str]:
    if not (dates := dates_among(names)):
        return []
    note = f"Ids look like gene names that a spreadsheet turned into dates ({len(dates)}): {listed(dates)}."
    if genes := [gene for gene in map(gene_of_date, dates) if gene]:
        note += f" They are taken for {listed(genes)}."
    if lost := [date for date in dates if not gene_of_date(date)]:
        note += f" Which gene {listed(lost)} was cannot be told: export the table again with its ids as text."
    return [note]
