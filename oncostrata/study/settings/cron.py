"""A cron schedule: checked before the scheduler meets it, and spelled out so that the scheduler cannot misread it."""

import re
from datetime import datetime

from cronsim import CronSim, CronSimError

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_FIELDS = (
    ("minute", "0 to 59"),
    ("hour", "0 to 23"),
    ("day of the month", "1 to 31"),
    ("month", "1 to 12"),
    ("day of the week", "0 to 7"),
)
_DAY, _WEEKDAY = 2, 4
_ANY_TIME = datetime(2000, 1, 1)


def check_cron(text: str) -> str:
    spelled_out(text)
    return " ".join(text.split())


def spelled_out(text: str) -> str:
    """The same schedule with each range and step as a list.

    Dagster's parser takes a range of one value, such as ``2-2`` or the weekdays ``6/2``, for every value.
    """
    parts = _SHORTHANDS.get(text.strip().lower(), text).lower().split()
    if len(parts) != len(_FIELDS):
        raise ValueError(
            f"{text!r} is not a cron schedule. Give minute, hour, day of the month, month and day of the week, "
            f'as in "0 2 * * *" for 02:00 each night, or one of {", ".join(_SHORTHANDS)}'
        )
    fields = [_field(text, part, position) for position, part in enumerate(parts)]
    try:
        CronSim(" ".join([*fields[:_WEEKDAY], "*"]), _ANY_TIME)
    except CronSimError as error:
        raise ValueError(f"The cron schedule {text!r} never comes round. Choose a day that the month has") from error
    return " ".join(fields)


def _field(text: str, part: str, position: int) -> str:
    if part == "*" or (position, part) == (_DAY, "l"):
        return part
    if position == _WEEKDAY and (nth := re.fullmatch(r"(\w+)#([1-5])", part)):
        return f"{min(_values(text, nth[1], position))}#{nth[2]}"
    return ",".join(map(str, sorted({value for term in part.split(",") for value in _values(text, term, position)})))


def _values(text: str, term: str, position: int) -> set[int]:
    alone = ["*"] * len(_FIELDS)
    alone[position] = _within_one_week(term) if position == _WEEKDAY else term
    try:
        parsed = CronSim(" ".join(alone), _ANY_TIME)
        values = (parsed.minutes, parsed.hours, parsed.days, parsed.months, parsed.weekdays)[position]
    except (CronSimError, ValueError, TypeError, AssertionError):
        values = set()
    # The library's other values stand for days, such as the last working day, that the scheduler does not know.
    numbers = {value for value in values if isinstance(value, int) and value >= 0}
    if not numbers:
        name, span = _FIELDS[position]
        raise ValueError(
            f"In the cron schedule {text!r}, {term!r} is no {name}. "
            f"Use {span}, a rising range, a list, * or a step such as */2"
        )
    return {number % 7 for number in numbers} if position == _WEEKDAY else numbers


def _within_one_week(term: str) -> str:
    """Sunday is both 0 and 7: it is 7 at the end of ``mon-sun``, and steps such as ``mon/2`` stop at Saturday."""
    term = re.sub(r"^(?!(?:sun|0+)-)(\w+)-(?:sun|0+)\b", r"\1-7", term)
    return re.sub(r"^(\w+)/", r"\1-6/", re.sub(r"^0?7/", "0/", term))
