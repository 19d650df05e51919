"""What each kind of assay provides. An assay is a module with the functions of `Assay`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol, cast

import numpy as np
import pandas as pd

from oncostrata._support.errors import Problem
from oncostrata.formats.matrix.columns import InSheet
from oncostrata.formats.tables.parquet import ParquetFile, Table
from oncostrata.methods.covariates import Covariate
from oncostrata.study import plugins
from oncostrata.study.settings.data import DataSpec

Reference = Mapping[str, pd.DataFrame]
MARKER_RANGES = "marker_ranges"
"""The table in a `SheetAssay`'s reference with each numeric ``marker``, and its ``low``, ``high`` and ``typical``."""


@dataclass(frozen=True)
class Request:
    """Files to read."""

    samples: pd.DataFrame
    """Columns ``sample``, ``source``, ``path`` and ``dye``."""
    spec: DataSpec
    layout: Path | None
    folder: Path
    """Where large tables are written, in parts."""
    executor: Executor | None = None
    reference: Reference | None = None
    """For new patients: the model's reference, which knows the layout."""


@dataclass(frozen=True)
class Raw:
    """Values as read, ready to be normalised."""

    table: Callable[[str], pd.DataFrame]
    intensities: Sequence[ParquetFile]


@dataclass(frozen=True)
class Normalized:
    matrix: pd.DataFrame
    metrics: pd.DataFrame
    """``sample``, then the assay's own quality metrics."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    measured: pd.DataFrame | None = None
    """From `Assay.apply`, if the assay imputes: rows as read x samples, false at a gap."""


@dataclass(frozen=True)
class Inspection:
    """What `check` can tell of a cohort's files without normalising them."""

    problems: Sequence[Problem] = ()
    warnings: Sequence[str] = ()
    counts: Mapping[str, int] = field(default_factory=dict)
    features: Sequence[str] = ()
    """The features' ids, to compare with the annotation's and the training cohort's; empty if they are not known."""
    values: pd.DataFrame | None = None
    """Features x ``sources``, for a table that people put together and that could hold an outcome."""
    other_ids: Sequence[str] = ()
    """Further ids by which the annotation or another cohort may meet the features."""
    gaps: pd.Series | None = None
    """In place of ``values``, which are large: the share of them that is missing in each row."""

    def without_values(self) -> "Inspection":
        if self.values is None:
            return self
        gaps = (~np.isfinite(self.values.to_numpy(dtype=float))).sum(axis=1)
        return replace(self, values=None, gaps=pd.Series(gaps, self.values.index) / self.values.shape[1])


class Assay(Protocol):
    """The functions from `samples_in` on may be left out where they do not apply."""

    def inspect(
        self, paths: Sequence[Path], spec: DataSpec, layout: Path | None, sources: list[str] | None
    ) -> Inspection:
        """``sources`` are the names of the cohort's samples in the files; None if they could not be listed."""

    def read(self, request: Request) -> tuple[dict[str, Table], list[str]]:
        """Tables (``intensities`` in parts, ``arrays`` with the header facts, and the layout) and notes."""

    def fit(
        self, raws: Sequence[Raw], spec: DataSpec, *, scratch: Path, executor: Executor | None
    ) -> tuple[Reference, list[Normalized]]:
        """The reference, and each of ``raws`` normalised. Only joint RMA has more than one."""

    def apply(self, raw: Raw, reference: Reference, spec: DataSpec, *, executor: Executor | None) -> Normalized:
        """Normalise each array against the reference alone; ``spec`` is that of the reference's cohort."""

    def as_frame(self, raw: Raw) -> pd.DataFrame:
        """The intensities as one flat table, for export."""

    def describe(self, spec: DataSpec) -> str:
        """The preprocessing, for a methods paragraph."""

    def samples_in(self, path: Path, spec: DataSpec, in_sheet: InSheet | None = None) -> list[str]:
        """For an assay that takes ``data.file``: the names of the samples in that table, all that the sheet lists
        among them."""

    def measured(self, raw: Raw, normalized: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
        """For an assay that imputes: `Normalized.measured` again, from what was read and `Normalized.tables`."""

    def without_samples(self, reference: Reference, used: Collection[str]) -> Reference:
        """The reference with no sample's values in it, and the same effect on the ``used`` features. Without it a
        model cannot be packed."""

    def unfiltered(self, raw: Raw, reference: Reference) -> Reference:
        """For an assay whose `fit` drops features that were measured: the reference, keeping them all."""

    def scanner_reference(self, raw: Raw) -> Reference:
        """For an assay whose validators may have another layout: what `read` needs to take more of their files."""


class SheetAssay(Assay, Protocol):
    """An assay whose declaration has ``reads_sheet``. It finds the sheet's settings in ``spec.sheet``."""

    def markers(self, spec: DataSpec) -> tuple[Covariate, ...]:
        """The markers, whose terms are the features."""

    def read_markers(self, path: Path, spec: DataSpec) -> tuple[pd.DataFrame, list[str]]:
        """By line of the sheet, ``sample`` and each marker as a number or a category, with its gaps; and notes."""


def sheet_assay(kind: str) -> SheetAssay:
    return cast(SheetAssay, assay(kind))


def assay(kind: str) -> Assay:
    return cast(Assay, plugins.ASSAYS[kind].load())


def prefixed(prefix: str, tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    return {f"{prefix}{name}": table for name, table in tables.items()}


def unprefixed(prefix: str, tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    return {name.removeprefix(prefix): table for name, table in tables.items() if name.startswith(prefix)}
