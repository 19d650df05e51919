"""Takes the declared markers from the clinical sheet, as they are. See `oncostrata.assays.base.SheetAssay`."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Executor
from pathlib import Path

import numpy as np
import pandas as pd

from oncostrata._support.digests import file_stamp
from oncostrata._support.errors import Problem, listed
from oncostrata._support.reading import remembered
from oncostrata.assays.base import MARKER_RANGES, Inspection, Normalized, Raw, Reference, Request
from oncostrata.assays.sheet.spec import SheetKeys
from oncostrata.clinical.coding import code_variable
from oncostrata.clinical.rows import Rows
from oncostrata.formats.tables.parquet import Table, matrix_table, write_parquet
from oncostrata.methods.covariates import Covariate, clinical_terms, encode
from oncostrata.methods.quality.units import typical_size
from oncostrata.study.settings.clinical import CovariateSpec
from oncostrata.study.settings.data import DataSpec, SheetSource


def markers(spec: DataSpec) -> tuple[Covariate, ...]:
    declared = SheetKeys.of(spec).markers
    return tuple(Covariate(name, tuple(each.levels) if each.levels else None) for name, each in declared.items())


def read_markers(path: Path, spec: DataSpec) -> tuple[pd.DataFrame, list[str]]:
    assert spec.sheet is not None
    join = spec.sheet.clinical.join
    table, notes = _coded(path, SheetKeys.of(spec).markers, spec.sheet, file_stamp(path.parent / join) if join else ())
    return table.copy(), list(notes)


@remembered(4)
def _coded(
    path: Path, declared: dict[str, CovariateSpec], sheet: SheetSource, _joined: tuple[int, ...]
) -> tuple[pd.DataFrame, list[str]]:
    clinical = sheet.clinical
    rows = Rows(path, clinical, [marker.column for marker in declared.values()], sheet.exclude)
    table = rows.column(clinical.sample).rename("sample").astype(str).to_frame()
    for name, marker in declared.items():
        if rows.has(marker.column):
            table[name] = code_variable(rows, marker, f"data.markers.{name}", trains=sheet.trains)
    rows.problems.raise_if_any()
    return table, rows.notes


def inspect(paths: Sequence[Path], spec: DataSpec, layout: Path | None, sources: list[str] | None) -> Inspection:
    table, notes = read_markers(paths[0], spec)
    table = table.dropna() if sources is None else _rows_of(table, sources)
    values = _features(table, spec)
    problems = list(_without_contrast(table, paths[0])) if spec.sheet and spec.sheet.trains else []
    return Inspection(problems, notes, {"markers": len(markers(spec))}, list(values.index), values)


def read(request: Request) -> tuple[dict[str, Table], list[str]]:
    samples = request.samples
    table, notes = read_markers(samples["path"].iloc[0], request.spec)
    values = _features(_rows_of(table, list(samples["source"])), request.spec)
    part = write_parquet(matrix_table(values), request.folder / "intensities.parquet")
    return {"intensities": [part], "arrays": samples[["sample"]].assign(format="sheet")}, notes


def fit(
    raws: Sequence[Raw], spec: DataSpec, *, scratch: Path, executor: Executor | None
) -> tuple[Reference, list[Normalized]]:
    normalized = apply(raws[0], {}, spec, executor=executor)
    numbers = [marker.name for marker in markers(spec) if marker.levels is None]
    return {MARKER_RANGES: _round_ranges(normalized.matrix.loc[numbers])}, [normalized]


def apply(raw: Raw, reference: Reference, spec: DataSpec, *, executor: Executor | None) -> Normalized:
    values = raw.intensities[0].read_matrix()
    return Normalized(values, pd.DataFrame({"sample": values.columns}))


def without_samples(reference: Reference, used: Collection[str]) -> Reference:
    """The reference has only ranges, which were widened to round numbers when it was fitted."""
    return dict(reference)


def as_frame(raw: Raw) -> pd.DataFrame:
    return raw.intensities[0].read().to_pandas()


def describe(spec: DataSpec) -> str:
    return (
        "The markers were taken from the clinical sheet: a number as it was written, and a category as an indicator "
        "of each level but the first. A patient who lacked a marker was left out."
    )


def _rows_of(table: pd.DataFrame, patients: list[str]) -> pd.DataFrame:
    return table.set_index("sample").loc[patients].reset_index()


def _features(table: pd.DataFrame, spec: DataSpec) -> pd.DataFrame:
    """Features x patients."""
    declared = markers(spec)
    return pd.DataFrame(encode(declared, table).T, index=clinical_terms(declared), columns=list(table["sample"]))


def _without_contrast(table: pd.DataFrame, path: Path) -> Iterator[Problem]:
    """A model would score a new patient of a level that it never saw as one of the first level."""
    for name, column in table.drop(columns="sample").items():
        place = f"data.markers.{name}"
        if column.nunique() == 1:
            yield Problem(f"The marker {name!r} is the same for every patient", "Remove it", path, place)
        elif len(table) and column.dtype == "category" and (unused := set(column.cat.categories) - set(column)):
            cause = f"No patient has the level {listed(sorted(unused))} of the marker {name!r}"
            yield Problem(cause, "Remove the level, or check its codes", path, place)


def _round_ranges(values: pd.DataFrame) -> pd.DataFrame:
    """Each range widened to round numbers beyond it, since the exact ends are two patients' own values."""
    low, high = values.min(axis=1), values.max(axis=1)
    step = 10 ** np.floor(np.log10((high - low).where(high > low, 1.0)))
    ends = {"low": (np.ceil(low / step) - 1) * step, "high": (np.floor(high / step) + 1) * step}
    ends["low"] = ends["low"].mask(low >= 0, ends["low"].clip(lower=0))
    ends["typical"] = pd.Series([typical_size(row) for _, row in values.iterrows()], values.index, dtype=float)
    return pd.DataFrame(ends).reset_index(names="marker")
