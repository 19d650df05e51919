"""What a GEO series says of its values: what they measure, and whether they are logarithms to base 10."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from oncostrata.formats.geo.series_matrix import Series

_EXPRESSION = ("expression profiling", "non-coding rna profiling")
_COPY_NUMBER = ("genome variation profiling",)
_OTHER_DNA = ("methylation profiling", "genome binding")


def _logarithm(base: int) -> str:
    return (
        rf"\blog(arithm\w*)?[ _(\[-]*((to|in|of|with) )?(the )?(base[ _-]*(of )?)?{base}(?!\d)"
        rf"|\bbase[ _-]*{base}[ -]*log|\b{base}[ -]based? log"
    )


# The logarithm of a p-value says nothing of the table.
_LOG10 = re.compile(rf"({_logarithm(10)})(?![ ()\]]*(of )?(the )?(p|q|fdr|p-?val\w*)\b)", re.IGNORECASE)
_OTHER_SCALE = re.compile(rf"{_logarithm(2)}|\banti-?log|\bnatural log|\blinear scale|\bback-?transform", re.IGNORECASE)


@dataclass(frozen=True)
class StatedValues:
    measures: str | None = None
    """``expression`` or ``copy_number``, if the series says."""
    scale: str | None = None
    """``log10`` if the series says so; log2 and linear values can be told apart by their size."""
    doubts: tuple[str, ...] = ()
    """What the user has to settle."""


def stated_values(series: Series, *, of_table: bool) -> StatedValues:
    """``of_table`` is false where scanner files are used, to which the submitter's scale does not apply."""
    measures, doubts = _measures(series), []
    if series.types and not measures:
        doubts.append(
            f"The series is of type {' and '.join(map(repr, series.types))}, which does not show these values to be "
            "expression or copy number. Check `measures`."
        )
    texts = set(series.processing) if of_table else set()
    certain = says_log10(texts)
    if any(map(_LOG10.search, texts)) and not certain:
        doubts.append(
            "The series mentions log10, but also another scale or not for every sample. Read its "
            "!Sample_data_processing lines, and set `scale: log10` if the table holds such values."
        )
    return StatedValues(measures, "log10" if certain else None, tuple(doubts))


def says_log10(accounts: Collection[str]) -> bool:
    """Whether every account of how the values were computed names log10, and none another scale."""
    return bool(accounts) and all(map(_LOG10.search, accounts)) and not any(map(_OTHER_SCALE.search, accounts))


def _measures(series: Series) -> str | None:
    """A series lists the types of all its platforms, so the samples' molecule decides between them."""

    def lists(beginnings: tuple[str, ...]) -> bool:
        return any(kind.lower().startswith(beginnings) for kind in series.types)

    expression, copy_number = lists(_EXPRESSION), lists(_COPY_NUMBER)
    if len(series.types) > 1:
        is_rna = "rna" in series.molecule.lower()
        is_dna = "genomic" in series.molecule.lower()
        expression = expression and not is_dna and (is_rna or not lists(_OTHER_DNA))
        copy_number = copy_number and not is_rna and not lists(_OTHER_DNA)
    return None if expression == copy_number else "expression" if expression else "copy_number"
