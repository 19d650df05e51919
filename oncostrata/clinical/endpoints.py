"""Which endpoint a cohort follows, so that a validator of another one is named as such."""

from oncostrata._support.fields import fold
from oncostrata.formats.tables.headings import name_words
from oncostrata.study.settings.clinical import UNNAMED_ENDPOINT, ClinicalSpec

_ABBREVIATIONS = {
    "os": "overall survival",
    "dss": "disease-specific survival",
    "dfs": "disease-free survival",
    "rfs": "relapse-free survival",
    "pfs": "progression-free survival",
    "efs": "event-free survival",
    "dmfs": "distant metastasis-free survival",
    "dfi": "disease-free interval",
    "pfi": "progression-free interval",
}


def endpoint_of(clinical: ClinicalSpec | None) -> str:
    """As the cohort file names it, or else as its columns abbreviate it; empty if neither says."""
    if clinical is None or clinical.event is None or clinical.time is None:
        return ""
    if clinical.endpoint != UNNAMED_ENDPOINT:
        name = fold(clinical.endpoint).replace(" free", "-free")
        return _ABBREVIATIONS.get(name, name)
    words = name_words(" ".join([clinical.event.column, *clinical.time.columns]))
    return next((_ABBREVIATIONS[word] for word in words if word in _ABBREVIATIONS), "")
