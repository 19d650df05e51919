"""What a column's name says."""

import re

_WORD = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|[A-Z]|\d+")


def name_words(name: str) -> list[str]:
    """In lower case: ``OS_months``, ``osMonths`` and ``OS (months)`` all give ``os`` and ``months``."""
    return [word.lower() for word in _WORD.findall(name)]
