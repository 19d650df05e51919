"""AnnData, scanpy's container: as an object in memory, and as an ``.h5ad`` file."""

import warnings
from collections.abc import Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata.formats.objects.bundle import OF_COLUMNS, Bundle, SavedMatrix, stand_in_names
from oncostrata.formats.objects.single_cells import JUDGED_NAMES, require_bulk
from oncostrata.formats.tables.containers import cell_text, faults_named, require_bytes, require_cells
from oncostrata.formats.tables.files import MAX_MATRIX_CELLS, MAX_TABLE_BYTES

MAX_H5AD_PARTS = 100_000
_TEXT_BYTES = 64
"""About what a text of unstated length takes in memory."""


def is_anndata(value: object) -> bool:
    return all(hasattr(type(value), name) for name in ("obs", "var", "layers", "X"))


def from_anndata(data: Any, path: Path | None = None) -> Bundle:
    samples = data.obs.copy()
    samples.attrs = {OF_COLUMNS: True}
    if list(samples.index) == list(map(str, range(len(samples)))):  # AnnData's default
        samples.index = stand_in_names(len(samples))

    def load(values: Any, features: pd.DataFrame) -> pd.DataFrame:
        require_bulk(data.obs, data.n_obs, None, path)
        require_cells(len(features) * data.n_obs, MAX_MATRIX_CELLS, path)
        values = values.to_memory() if hasattr(values, "to_memory") else values
        if hasattr(values, "check_format"):
            values.check_format()
        dense = values.toarray() if hasattr(values, "toarray") else np.asarray(values)
        matrix = pd.DataFrame(dense.T, features.index.astype(object), samples.index.astype(object), copy=False)
        require_bulk(data.obs, data.n_obs, matrix, path)
        return matrix

    stored = {"X": (data.X, data.var), **{name: (layer, data.var) for name, layer in data.layers.items() if name}}
    features = {"var": data.var}
    if data.raw is not None:
        stored["raw"], features["raw"] = (data.raw.X, data.raw.var), data.raw.var
    return Bundle(
        {name: SavedMatrix(partial(load, *each)) for name, each in stored.items() if each[0] is not None},
        sample_tables={"obs": samples},
        feature_tables=features,
        others=["AnnData without values"],
    )


def read_h5ad(path: Path) -> Bundle:
    h5py, anndata = _library("h5py", path), _library("anndata", path)
    with faults_named(path, "AnnData"):
        with h5py.File(path, "r") as file:
            size = _size_in_memory(file, path)
            if "obs" not in file or "var" not in file:
                raise _other_hdf5(list(file), path)
            # Most files of single cells are past the limit too, and their true name is the better reason.
            require_bulk(*_first_samples(file["obs"]), None, path)
            require_bytes(size, MAX_TABLE_BYTES, path)
        # It warns of an old layout and of repeated names, which the cohort's own checks see to.
        with warnings.catch_warnings(action="ignore"):
            data = anndata.read_h5ad(path)
        bundle = from_anndata(data, path)
        # Asking which matrix is meant would only put off the refusal.
        if data.X is not None:
            bundle.matrices["X"].load()
    return bundle


def write_h5ad(matrix: pd.DataFrame, samples: pd.DataFrame, about: Mapping[str, Any], path: Path) -> None:
    """``matrix`` is features x samples, and ``samples`` has a row for each of its columns."""
    anndata = _library("anndata", path)
    # A slash in a column's name would start a group of the file, and older readers know no nullable text.
    samples = samples.rename(columns=lambda name: name.replace("/", "_"))
    samples = samples.astype(dict.fromkeys(samples.select_dtypes("string"), object))
    samples = samples.astype(dict.fromkeys(samples.select_dtypes(object), "category"))
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of repeated ids, as raw values may have
        data = anndata.AnnData(
            matrix.to_numpy().T, samples, pd.DataFrame(index=matrix.index), uns={"oncostrata": about}
        )
        data.write_h5ad(path)


def _library(name: str, path: Path) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        remedy = "Install Oncostrata with its `h5ad` extra, or run `pip install anndata`"
        raise refuse("An .h5ad file needs the package anndata", remedy, file=path.name) from error


def _size_in_memory(file: Any, path: Path) -> int:
    """HDF5 can refer to other files, whose content no lineage would record."""
    import h5py

    size, count, groups = 0, 0, [file]
    while groups:
        group = groups.pop()
        for name in group:
            if (count := count + 1) > MAX_H5AD_PARTS:
                cause = f"The file has more than the limit of {MAX_H5AD_PARTS:,} parts"
                raise refuse(cause, "Is it the right file?", file=path)
            part = group[name] if isinstance(group.get(name, getlink=True), h5py.HardLink) else None
            if isinstance(part, h5py.Group):
                groups.append(part)
            elif part is None or part.is_virtual or part.external:
                raise refuse(f"Its part {name!r} is a link", "Read it with anndata, and write it again", file=path)
            else:
                size += (part.size or 0) * (_TEXT_BYTES if part.dtype.kind == "O" else part.dtype.itemsize)
    return size


def _first_samples(obs: Any) -> tuple[pd.DataFrame, int]:
    """Names alone, and the number of samples. Before anndata 0.7 the table was one array of records."""
    if hasattr(obs, "dtype"):
        columns, count = obs.dtype.names, len(obs)
        names = obs[:JUDGED_NAMES][columns[0]]
    else:
        columns, index = list(obs), obs[obs.attrs["_index"]]
        index = index if hasattr(index, "dtype") else index.get("values", index.get("categories"))
        names, count = index[:JUDGED_NAMES], len(index)
    return pd.DataFrame(index=list(map(cell_text, names.tolist())), columns=list(columns)), count


def _other_hdf5(parts: list[str], path: Path) -> Exception:
    known = {"col_attrs": "a loom file", "matrix": "Cell Ranger's matrix", "mod": "MuData", "assays": "h5Seurat"}
    what = next((what for part, what in known.items() if part in parts), f"HDF5 with the parts {listed(parts, 4)}")
    return refuse(f"The file is {what}, not AnnData", "Save one matrix of samples as .h5ad or Parquet", file=path)
