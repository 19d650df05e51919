"""New patients as a program gives them: files, data frames or an AnnData. Each becomes a file, and is read as one."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from oncostrata._support.errors import InputError, Problem, listed, refuse
from oncostrata.formats.genes.ids import find_ids
from oncostrata.formats.objects.bundle import are_names
from oncostrata.formats.objects.h5ad import from_anndata, is_anndata
from oncostrata.formats.objects.writing import (
    labels_of,
    require_names,
    require_numbers,
    with_ids_as_index,
    write_matrix,
    write_sheet,
)
from oncostrata.formats.tables.rows import folded
from oncostrata.model.pipeline import Pipeline


@contextmanager
def as_files(
    pipeline: Pipeline, data: Any, clinical: Any, sample_sheet: Any, layers: Mapping[str, Any] | None
) -> Iterator[tuple[list[Path], dict[str, Any]]]:
    """The data's files, and the keywords of `LockedModel.score_files` that name the others."""
    spec = pipeline.spec
    sample = spec.clinical.sample if spec.clinical else None
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if (
            is_anndata(data)
            and spec.clinical
            and spec.clinical.covariates
            and (clinical is None or clinical is data.obs)
        ):
            clinical = from_anndata(data).sample_tables["obs"]
            # The sample table's rows are the matrix's samples, whatever a column of ids says.
            clinical = clinical.assign(
                **dict.fromkeys(filter(None, (sample, spec.clinical.file_column)), clinical.index)
            )
        sheet = _sheet(clinical, sample, folder / "clinical")
        if spec.data.assay.reads_sheet and isinstance(data, pd.DataFrame):
            data = _sheet(data, sample, folder / "data")
        alone = not (sheet or layers)
        further = {
            name: _values(own, pipeline.of_layer(name) if name in spec.layers else pipeline, folder / f"layer-{at}")
            for at, (name, own) in enumerate((layers or {}).items())
        }
        others = {"clinical": sheet, "sample_sheet": _sheet(sample_sheet, None, folder / "samples"), "layers": further}
        try:
            yield _values(data, pipeline, folder / "data", alone=alone), others
        except InputError as error:
            raise InputError(*(_by_argument(problem, folder) for problem in error.problems)) from error


def _by_argument(problem: Problem, folder: Path) -> Problem:
    """A temporary file's path would tell the user nothing, but its name is the argument's."""
    is_ours = problem.file and Path(problem.file).parent == folder
    return replace(problem, file=f"`{Path(problem.file or '').name}`") if is_ours else problem


def _sheet(given: Any, sample: str | None, path: Path) -> Path | None:
    """An index of names holds the ids, unless it has the cohort's column ``sample``."""
    if not isinstance(given, pd.DataFrame | pd.Series):
        return None if given is None else _files(given)[0]
    sheet = pd.DataFrame(given)
    if sample is not None and folded(sample) not in map(folded, labels_of(sheet.columns)) and are_names(sheet.index):
        sheet = sheet.set_axis(pd.Index(labels_of(sheet.index), name=sample or None))
    write_sheet(sheet, path)
    return path


def _values(given: Any, pipeline: Pipeline, path: Path, *, alone: bool = False) -> list[Path]:
    """Samples need no ids if they stand ``alone``, with nothing to be paired with."""
    if is_anndata(given):
        matrix = from_anndata(given).matrix(pipeline.spec.data.matrix, None, or_only=True).load()
    elif isinstance(given, pd.DataFrame | pd.Series):
        require_numbers(frame := with_ids_as_index(pd.DataFrame(given)))
        matrix = _features_in_rows(frame, list(dict.fromkeys(pipeline.known_features)))
        if not alone:
            require_names(matrix.columns, "The new samples")
    else:
        return _files(given)
    write_matrix(matrix, path)
    return [path]


def _files(given: Any) -> list[Path]:
    files = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not (files and all(isinstance(each, str | PathLike) for each in files)):
        raise refuse("The new patients' values have no names", "Give a data frame, an AnnData or files")
    return [Path(os.path.expanduser(each)) for each in files]  # noqa: PTH111 (Path.expanduser fails on `~$book.xlsx`)


def _features_in_rows(frame: pd.DataFrame, features: list[str]) -> pd.DataFrame:
    in_rows, in_columns = (int((find_ids(labels_of(axis), features) >= 0).sum()) for axis in frame.axes)
    if in_rows == in_columns:
        cause = f"Neither the rows nor the columns are clearly the model's features, such as {listed(features, 3)}"
        raise refuse(cause, "Name the features as the cohort's data does")
    return frame if in_rows > in_columns else frame.T
