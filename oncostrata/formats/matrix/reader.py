"""A ready matrix of expression or copy-number values, as features x samples on the log2 scale."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from oncostrata._support.errors import listed, refuse
from oncostrata._support.reading import remembered
from oncostrata.formats.counts.logged import as_counts, logarithm_of_counts
from oncostrata.formats.genes.dates import date_notes
from oncostrata.formats.genes.ids import entrez_column, names_no_gene, rows_without_gene, with_entrez
from oncostrata.formats.matrix.columns import InSheet, MatrixColumns, MatrixShape, find_columns
from oncostrata.formats.matrix.sources import Source
from oncostrata.formats.matrix.values import summary_rows, to_log2
from oncostrata.formats.tables.numbers import Decimal, infer_decimal, proven_marks

__all__ = ["MatrixColumns", "MatrixFile", "MatrixShape", "find_columns", "matrix_samples", "read_matrix"]


@dataclass(frozen=True)
class MatrixFile:
    values: pd.DataFrame
    """Features x samples, log2. It may hold NaN and repeated feature ids."""
    notes: list[str]


def matrix_samples(path: Path, data_spec: object = None, in_sheet: InSheet | None = None) -> list[str]:
    """The samples' ids as the file writes them. With samples in columns, only the first rows are read."""
    path, shape = Path(path), MatrixShape.of(data_spec)
    columns = find_columns(path, shape, in_sheet)
    if shape.samples_in == "columns":
        if len(set(columns.names)) < len(columns.names) and (quantities := columns.source.heading.quantities):
            kinds = dict.fromkeys(quantities[column] for column in columns.values if column < len(quantities))
            if len(kinds) > 1:
                cause = f"Each sample has several columns of values: {listed(kinds)}"
                raise refuse(cause, "Keep the columns of one of them", file=path)
        return _distinct(columns.names, path)
    ids, _ = columns.source.load(columns.ids, [], ".", None)
    return _distinct([sample for sample in ids if sample], path)


def read_matrix(path: Path, data_spec: object = None, samples: Iterable[str] | None = None) -> MatrixFile:
    """``data_spec`` is a cohort file's ``data`` or a `MatrixShape`; ``samples`` picks and orders samples by id.

    Other callers may get the same result, so it is not to be changed.
    """
    return _read(Path(path), MatrixShape.of(data_spec), None if samples is None else list(samples))


@remembered(3)
def _read(path: Path, shape: MatrixShape, wanted: list[str] | None) -> MatrixFile:
    columns = find_columns(path, shape, None if wanted is None else set(wanted).intersection)
    decimal = shape.decimal or find_decimal(columns.source, columns.values, path)
    notes = list(columns.notes)
    if columns.source.heading.log10 and shape.scale == "log2":
        notes.append("The series describes its values as log10. If they are, write `scale: log10` under `data`.")
    if shape.samples_in == "columns":
        names = columns.names
        picked = _pick(names, wanted, path)
        features, values = columns.source.load(columns.ids, [columns.values[at] for at in picked], decimal, None)
        notes += date_notes(features)
        features = _named(features, columns, shape, notes)
        blank = [row for row, feature in enumerate(features) if not feature and np.isnan(values[row]).all()]
        features, values = _without(blank, features, values)
        if not any(features):
            raise refuse("No row has a feature id", "Check `feature_column` in the cohort file", file=path)
        summaries = summary_rows(features.__getitem__, values)
        notes += [_summary_note(features, row, sums_up) for row, sums_up in reversed(summaries.items())]
        features, values = _without([row for row, sums_up in summaries.items() if sums_up], features, values)
    else:
        features = columns.names
        names, values = columns.source.load(columns.ids, columns.values, decimal, set(wanted) if wanted else None)
        if wanted is None and any(not name and not np.isnan(values[row]).all() for row, name in enumerate(names)):
            raise refuse("A row of values has no sample id", "Give it one, or delete the row", file=path)
        picked = _pick(names, wanted, path)
        notes += date_notes(features)
        values = values[picked].T
    pa.default_memory_pool().release_unused()
    ids = [names[at] for at in picked]
    if shape.scale == "as written":
        if logarithm := logarithm_of_counts(values):
            values = as_counts(values, logarithm)
            notes.append(f"The values are {logarithm}(count + 1), and were turned back into counts.")
        left_out, why = rows_without_gene(features, shape.known_features)
        features, values = _without(left_out, features, values)
        notes += why
    else:
        notes += to_log2(values, features, ids, scale=shape.scale, measures=shape.measures, path=path)
    index = pd.Index(features, name="feature", dtype=object)
    return MatrixFile(pd.DataFrame(values, index=index, columns=pd.Index(ids, dtype=object), copy=False), notes)


def _named(features: list[str], columns: MatrixColumns, shape: MatrixShape, notes: list[str]) -> list[str]:
    """With the Entrez id, if the table has them, where a row has no symbol."""
    column = entrez_column(columns.source.names)
    if column is None or column == columns.ids or not any(map(names_no_gene, features)):
        return features
    named = with_entrez(features, columns.source.load(column, [], ".", None)[0], shape.known_features)
    if numbers := [new for old, new in zip(features, named, strict=True) if old != new]:
        notes.append(f"Rows without a symbol go by their Entrez id ({len(numbers):,}): {listed(numbers, 4)}.")
    return named


def _without(rows: list[int], features: list[str], values: np.ndarray) -> tuple[list[str], np.ndarray]:
    if not rows:
        return features, values
    return np.delete(np.array(features, dtype=object), rows).tolist(), np.delete(values, rows, 0)


def _summary_note(features: list[str], row: int, sums_up: bool) -> str:
    named = f"The last row, {features[row]!r}," if row == len(features) - 1 else f"The row {features[row]!r}"
    if sums_up:
        return f"{named} is no feature and was left out."
    return f"{named} does not sum up the others and was kept as a feature."


def _distinct(samples: list[str], path: Path) -> list[str]:
    if repeated := [sample for sample, count in Counter(samples).items() if count > 1]:
        raise refuse(f"Sample ids are repeated: {listed(repeated)}", "Give each sample its own id", file=path)
    return samples


def _pick(names: list[str], wanted: list[str] | None, path: Path) -> list[int]:
    positions = {name: position for position, name in enumerate(names) if name}
    wanted = list(positions) if wanted is None else wanted
    if absent := [sample for sample in wanted if sample not in positions]:
        remedy = f"It has {listed(positions, 4)}; check `samples_in` and `annotation_columns` in the cohort file"
        raise refuse(f"The matrix has no sample {listed(absent)}", remedy, file=path)
    chosen = set(wanted)
    _distinct([name for name in names if name in chosen], path)
    return [positions[sample] for sample in wanted]


def find_decimal(source: Source, columns: list[int], path: Path) -> Decimal:
    cells = [(row.line, row.cells[column]) for row in source.head for column in columns[:50] if column < len(row.cells)]
    texts = pd.Series([text for _, text in cells], index=[line for line, _ in cells], dtype=object)
    if source.separator == ";" and "." not in proven_marks(texts):
        return "," if texts.str.contains(",").any() else "."
    return infer_decimal(texts, file=path)
