"""How `init` knows a clinical sheet that comes without other data. See `oncostrata.study.specs.Discovery`."""

import re
from pathlib import Path

from oncostrata.formats.tables.sheet import read_sheet

_MOST_COLUMNS = 100
_MOST_CODES = 4
_OUTCOME = re.compile(
    r"status|event|dea[dt]|died|cens|relaps|recur|progress|treat|trt|respon|label|class|\b(arm|rx|pcr)\b"
)


def claims_alone(table: Path) -> bool:
    """A matrix may have a sample called Treated, but not one with only a few different values."""
    sheet = read_sheet(table)
    outcomes = [name for name in sheet if _OUTCOME.search(name.lower().replace("_", " "))]
    coded = (2 <= sheet[name].nunique() <= min(_MOST_CODES, len(sheet) / 2) for name in outcomes)
    return sheet.shape[1] <= _MOST_COLUMNS and any(coded)
