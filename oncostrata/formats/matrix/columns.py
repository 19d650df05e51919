"""Which of a matrix's columns hold the ids, which the values, and which something else.

The cohort file decides first, then the sheet, and only then a column's name and first values. Every guess is noted.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from statistics import median
from typing import Literal

from oncostrata._support.errors import listed, refuse
from oncostrata.formats.matrix.ids import BY_POSITION, counts_rows, find_ids
from oncostrata.formats.matrix.saved import saved_source
from oncostrata.formats.matrix.sources import Source, open_source
from oncostrata.formats.tables.gaps import MISSING
from oncostrata.formats.tables.numbers import Decimal, is_number, parse_either
from oncostrata.formats.tables.rows import bare, folded

InSheet = Callable[[list[str]], Collection[str]]
"""Gives those of some names that the cohort's sheet lists as samples."""

_ANNOTATION_NAME = re.compile(
    r"chr(om(osome)?)?|(chr(om)?)?(start|end|stop)|pos(ition)?|(pos(ition)?)?(kb|mb|bp)|entrez(gene)?(id)?|geneid"
    r"|gweight|(gene)?symbol|description|genomiccoordinate"
)
# Either may follow the sample's id, as GenomeStudio writes it, or be numbered, as R and pandas tell repeats apart.
_DETECTION_NAME = re.compile(r"(detection|pval(ue)?|call|flags?)\d*$")
_BEAD_NAME = re.compile(r"(nbeads|beadstderr|beadstdev|arraystdev|narrays)\d*$")
_SORTED_FROM = 8
"""So many values do not ascend by chance."""


@dataclass(frozen=True)
class MatrixShape:
    """The keys of a cohort file that say how to read a matrix."""

    scale: Literal["log2", "log10", "linear", "abundance", "as written"] = "log2"
    """``as written`` is for the reader of counts, which judges the values itself. Logged counts become counts again,
    and rows without a gene are left out."""
    samples_in: Literal["columns", "rows"] = "columns"
    feature_column: str | None = None
    annotation_columns: int | None = None
    """How many columns stand before the values, the id column among them."""
    decimal: Decimal | None = None
    worksheet: str | None = None
    matrix: str | None = None
    measures: str | None = None
    clinical_columns: tuple[str, ...] = ()
    """The columns that ``clinical`` names, where one table is both the matrix and the sheet."""
    known_features: frozenset[str] = frozenset()
    """The ids that a model was trained on, where the file is read for it."""

    @classmethod
    def of(cls, data_spec: object) -> "MatrixShape":
        given = {field.name: getattr(data_spec, field.name, None) for field in fields(cls)}
        return cls(**{key: value for key, value in given.items() if value is not None})


@dataclass(frozen=True)
class MatrixColumns:
    """Which of a file's columns, by position, hold the ids and the values, and the names of the rest."""

    source: Source
    ids: int
    values: list[int]
    annotation: list[str]
    notes: list[str] = field(default_factory=list)
    """What was left out, and what was guessed."""

    @property
    def names(self) -> list[str]:
        return [self.source.names[column] for column in self.values]


def find_columns(path: Path, shape: MatrixShape, in_sheet: InSheet | None = None) -> MatrixColumns:
    saved = saved_source(path, shape.matrix, shape.samples_in, for_a_model=bool(shape.known_features))
    source = saved or open_source(path, shape.worksheet, [shape.feature_column or ""])
    if not source.head:
        raise refuse("The matrix has a header but no rows", "Is it the right file?", file=path)
    if saved and saved.oriented:
        numbered = shape.samples_in == "columns" and counts_rows([row.cells[0] for row in source.head])
        return MatrixColumns(source, 0, list(range(1, len(source.names))), [], [BY_POSITION] if numbered else [])
    names, by_column = source.names, shape.samples_in == "columns"
    head = _Head(source)
    used = [column for column, name in enumerate(names) if name or any(head.cells(column))]
    known = shape.known_features if by_column else ()
    ids, notes = find_ids(
        source, used, shape.feature_column, head.is_text, None if by_column else in_sheet, path, known
    )
    others = [column for column in used if column != ids]
    listed_samples = _listed_samples(head, others, in_sheet) if by_column and in_sheet else set()
    companions = _companions(head, [at for at in others if at > ids], listed_samples) if by_column else []
    clinical_names = set(map(folded, shape.clinical_columns))
    clinical = [column for column in others if folded(names[column]) in clinical_names]
    aside = {ids, *companions, *clinical}

    declared = shape.annotation_columns if shape.annotation_columns is not None else source.heading.annotation_columns
    if declared is not None:
        values = [column for column in used[declared:] if column not in aside]
    else:
        rest = [column for column in used if column not in aside]
        values = _guess_values(head, [at for at in rest if at > ids], listed_samples, by_column=by_column)
        values = values or _guess_values(head, [at for at in rest if at < ids], listed_samples, by_column=by_column)
        if odd := [names[at] for at in values if by_column and head.named_annotation(at)]:
            notes.append(
                f"Read as samples, though named like annotation: {listed(odd)}. "
                "If that is wrong, set `annotation_columns`."
            )
    _require_named(values, names, listed_samples, path)

    placed = {*aside, *values}
    annotation = [names[at] or f"column {at + 1}" for at in used if at not in placed]
    for heading, left_out in (
        ("Read as annotation, not as values", annotation),
        ("Left out, as they describe the sample before them", dict.fromkeys(map(head.quantity, companions))),
        ("Left out of the features, as `clinical` names them", [names[at] for at in clinical]),
        ("Rows that describe the samples were left out", [row.cells[0] for row in source.heading.descriptions]),
    ):
        if left_out:
            notes.append(f"{heading}: {listed(left_out)}.")
    if clinical and (whole := head.whole_among_fractions(values)):
        notes.append(
            f"These columns are taken as features, but hold only whole numbers: {listed(names[at] for at in whole)}. "
            "If they are clinical, put them first and set `annotation_columns`."
        )
    return MatrixColumns(source, ids, values, annotation, notes)


class _Head:
    """What the names and the first rows say of each column."""

    def __init__(self, source: Source) -> None:
        self.source, self.names = source, source.names
        self.is_text = cache(self._is_text)

    def cells(self, column: int) -> list[str]:
        return [row.cells[column] for row in self.source.head if column < len(row.cells)]

    def numbers(self, column: int) -> list[float]:
        return [number for number in map(parse_either, self.cells(column)) if number is not None]

    def quantity(self, column: int) -> str:
        quantities = self.source.heading.quantities
        return quantities[column] if column < len(quantities) else self.names[column]

    def named_annotation(self, column: int) -> bool:
        return bool(_ANNOTATION_NAME.fullmatch(bare(self.names[column])))

    def whole_among_fractions(self, columns: list[int]) -> list[int]:
        whole = [
            column for column in columns if all(cell.isdecimal() for cell in self.cells(column) if cell not in MISSING)
        ]
        return whole if 2 * len(whole) < len(columns) else []

    def _is_text(self, column: int) -> bool:
        # A few numbers are enough, so that one slip in a sample is an error and does not hide the samples before it.
        present = [cell for cell in self.cells(column) if cell not in MISSING]
        numbers = 0
        for cell in present:
            numbers += is_number(cell) or cell.lower() in ("inf", "-inf")
            if numbers == 3:
                return False
        return 2 * numbers < len(present)


def _listed_samples(head: _Head, columns: list[int], in_sheet: InSheet) -> set[int]:
    """The columns that the sheet names. Of a text column and a numeric one with the same name, it means the second."""
    samples = set(in_sheet([head.names[column] for column in columns if head.names[column]]))
    named = [column for column in columns if head.names[column] in samples]
    numeric = {head.names[column] for column in named if not head.is_text(column)}
    return {column for column in named if not head.is_text(column) or head.names[column] not in numeric}


def _companions(head: _Head, columns: list[int], listed_samples: set[int]) -> list[int]:
    """The columns that say more of the sample before them, such as its detection p-values or calls."""
    counts = Counter(head.names[column] for column in columns)

    def is_detection(column: int) -> bool:
        name = bare(head.quantity(column))
        if _DETECTION_NAME.search(name):
            return head.is_text(column) or all(0 <= number <= 1 for number in head.numbers(column))
        return bool(_BEAD_NAME.search(name))

    if head.source.heading.quantities:
        # MAGE-TAB repeats the sample's name over each of its quantities.
        return [
            column
            for column in columns
            if counts[head.names[column]] > 1
            and (
                is_detection(column) or head.is_text(column) or _ANNOTATION_NAME.fullmatch(bare(head.quantity(column)))
            )
        ]
    found, samples = [], 0
    follows: dict[str, list[int]] = {}
    for column in columns:
        name = head.names[column]
        if column in listed_samples:
            samples += 1
        elif samples and is_detection(column):
            found.append(column)
        elif name and counts[name] > 1:
            follows.setdefault(name, []).append(samples)
        elif not head.is_text(column):
            samples += 1
    # Whatever its name, a column that recurs once after each sample is no sample. Numeric annotation may come first.
    recurring = {
        name
        for name, after in follows.items()
        if after[0] and after == list(range(after[0], samples + 1)) and after[0] <= len(after)
    }
    return sorted({*found, *(at for at in columns if head.names[at] in recurring and at not in listed_samples)})


def _guess_values(head: _Head, columns: list[int], listed_samples: set[int], *, by_column: bool) -> list[int]:
    """The last run of numeric columns, extended back to the first sample that the sheet lists."""
    # With samples in rows, names are features and say nothing.
    doubtful = {at for at in columns if by_column and at not in listed_samples and head.named_annotation(at)}
    plain = [at for at in columns if at in listed_samples or not (at in doubtful or head.is_text(at))]
    peers = [number for column in plain[-20:] for number in head.numbers(column)] if doubtful else []
    possible = {*plain, *(at for at in doubtful if not head.is_text(at) and _measured(head.numbers(at), peers))}
    first_listed = min(listed_samples.intersection(columns), default=len(head.names))
    values: list[int] = []
    for column in reversed(columns):
        if column in possible:
            values.append(column)
        elif values and column < first_listed:
            break
    return values[::-1]


def _measured(numbers: list[float], peers: list[float]) -> bool:
    """Whether numbers are like the samples' and unlike positions or ids, which are whole, ascending or far larger."""
    if all(number.is_integer() for number in numbers) or (len(numbers) >= _SORTED_FROM and numbers == sorted(numbers)):
        return False
    return not peers or min(peers) <= median(numbers) <= max(peers)


def _require_named(values: list[int], names: list[str], listed_samples: set[int], path: Path) -> None:
    if not values:
        remedy = "A matrix has a column of ids, then columns of numbers; check `annotation_columns` and `worksheet`"
        raise refuse(f"No column of numbers was found among {listed(names)}", remedy, file=path)
    if unnamed := [column + 1 for column in values if not names[column]]:
        remedy = "Give it a name in the header, or delete it"
        raise refuse("A column of values has no name", remedy, file=path, place=f"column {unnamed[0]}")
    like_values = all(re.fullmatch(r"-?\d+[.,]\d{3,}|NA", names[column]) for column in values)
    if len(values) > 1 and like_values and not listed_samples:
        raise refuse("The first row holds values, not names", "Add a header that names each column", file=path)
