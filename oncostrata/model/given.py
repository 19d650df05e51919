"""New patients as a program gives them: files, data frames or an AnnData. Each becomes a file, and is read as one."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata.formats.genes.ids import find_ids
from oncostrata.formats.objects.h5ad import from_anndata, is_anndata
from oncostrata.formats.objects.writing import labels_of, require_numbers, with_ids_as_index, write_matrix, write_sheet
from oncostrata.model.pipeline import Pipeline


@contextmanager
def as_files(
    pipeline: Pipeline, data: Any, clinical: Any, sample_sheet: Any, layers: Mapping[str, Any] | None
) -> Iterator[tuple[list[Path], dict[str, Any]]]:
    """The data's files, and the keywords of `LockedModel.score_files` that name the others."""
    spec = pipeline.spec
    sample = spec.clinical.sample if spec.clinical else None
    if clinical is None and is_anndata(data) and spec.clinical and spec.clinical.covariates:
        clinical = data.obs
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        sheet = _sheet(clinical, sample, folder / "clinical")
        if spec.data.assay.reads_sheet and isinstance(data, pd.DataFrame):
            data = _sheet(data, sample, folder / "data")
        further = {
            name: _values(own, pipeline.of_layer(name) if name in spec.layers else pipeline, folder / f"layer-{at}")
            for at, (name, own) in enumerate((layers or {}).items())
        }
        others = {"clinical": sheet, "sample_sheet": _sheet(sample_sheet, None, folder / "samples"), "layers": further}
        yield _values(data, pipeline, folder / "data"), others


def _sheet(given: Any, sample: str | None, path: Path) -> Path | None:
    """Its index holds the ids, unless it has the cohort's column ``sample``."""
    if not isinstance(given, pd.DataFrame):
        return None if given is None else Path(given)
    if sample is not None and sample not in labels_of(given.columns):
        given = given.set_axis(pd.Index(given.index.tolist(), name=sample or None))
    write_sheet(given, path)
    return path


def _values(given: Any, pipeline: Pipeline, path: Path) -> list[Path]:
    if is_anndata(given):
        write_matrix(from_anndata(given).matrix(pipeline.spec.data.matrix, None, or_only=True).load(), path)
    elif isinstance(given, pd.DataFrame | pd.Series):
        require_numbers(frame := with_ids_as_index(pd.DataFrame(given)))
        write_matrix(_features_in_rows(frame, list(dict.fromkeys(pipeline.known_features))), path)
    elif isinstance(given, str | PathLike):
        return [Path(given)]
    else:
        files = list(given)
        if not all(isinstance(each, str | PathLike) for each in files):
            raise refuse("The new patients' values have no names", "Give a data frame, an AnnData or files")
        return list(map(Path, files))
    return [path]


def _features_in_rows(frame: pd.DataFrame, features: list[str]) -> pd.DataFrame:
    in_rows, in_columns = (int((find_ids(labels_of(axis), features) >= 0).sum()) for axis in frame.axes)
    if in_rows == in_columns:
        cause = f"Neither the rows nor the columns are clearly the model's features, such as {listed(features, 3)}"
        raise refuse(cause, "Name the features as the cohort's data does")
    return frame if in_rows > in_columns else frame.T
