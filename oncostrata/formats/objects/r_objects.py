"""The matrices and tables in an ``.rds`` or ``.rda`` file, and in Bioconductor's containers there."""

from functools import partial
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata.formats.objects.bundle import OF_COLUMNS, Bundle, SavedMatrix, stand_in_names
from oncostrata.formats.objects.r_frames import (
    NUMBERED,
    dimension_names,
    frame_of,
    is_frame,
    is_matrix,
    matrix_of,
    names_of,
    true_name,
)
from oncostrata.formats.objects.r_parser import RValue, parse_r
from oncostrata.formats.objects.single_cells import require_bulk, single_cells
from oncostrata.formats.tables.containers import faults_named
from oncostrata.formats.tables.recognition import R_UNPACKERS

MAX_R_BYTES = 2 << 30
WHAT = "R data"

_SINGLE_CELL_CLASSES = {"Seurat", "seurat", "SingleCellExperiment", "SpatialExperiment", "cell_data_set", "CellDataSet"}
_DEEPEST_LIST, _LONGEST_LIST = 2, 200
_CHUNK_BYTES = 1 << 20
_TRUSTED_BYTES = 256 << 20


def read_r(path: Path) -> Bundle:
    bundle = Bundle()
    with faults_named(path, WHAT):
        for name, value in parse_r(unpacked(path), path).items():
            bundle.take(name, _parts(value, _DEEPEST_LIST))
    return bundle


def unpacked(path: Path) -> bytes:
    """A large file is measured first, so that one past the limit is never held in memory."""
    with path.open("rb") as file:
        start = file.read(8)
    unpack = next((unpacker for magic, unpacker in R_UNPACKERS.items() if start.startswith(magic)), open)
    with unpack(path, "rb") as file:
        content = file.read(_TRUSTED_BYTES)
        size = len(content) if unpack is not open else path.stat().st_size
        while unpack is not open and size <= MAX_R_BYTES and (chunk := file.read(_CHUNK_BYTES)):
            size += len(chunk)
        if size > MAX_R_BYTES:
            remedy = "Save only the matrix that is needed, with saveRDS"
            raise refuse(f"The R data unpacks to more than the limit of {MAX_R_BYTES:,} bytes", remedy, file=path)
        if size > len(content):
            del content
            file.seek(0)
            return file.read(size)
    return content


def _parts(value: RValue, depth: int) -> Bundle:
    """A class is known by its slots, so that one which extends it is too, as DESeqDataSet does."""
    slots = value.attributes.keys()
    if _SINGLE_CELL_CLASSES.intersection(value.classes) or "int_colData" in slots:
        return Bundle({"": SavedMatrix(partial(_refuse_cells, value))}, others=["single cells"])
    if {"assayData", "phenoData"} <= slots:
        samples, features = (frame_of(value.slot(name, "data")) for name in ("phenoData", "featureData"))
        return _experiment(dict(value.slot("assayData").items()), samples, features, features.index)
    if {"assays", "colData"} <= slots:
        return _summarized_experiment(value)
    if {"ExperimentList", "sampleMap"} <= slots:
        return _multi_assay_experiment(value)
    if "DGEList" in value.classes:
        genes = value.element("genes")
        counts, samples = value.element("counts"), frame_of(value.element("samples"))
        return _experiment({"counts": counts}, samples, frame_of(genes) if genes else pd.DataFrame(), None)
    if is_frame(value):
        return Bundle(tables={"": frame_of(value)})
    if is_matrix(value):
        return Bundle({"": SavedMatrix(partial(_plain_matrix, value), oriented=False)})
    bundle = Bundle(others=[true_name(value)])
    if value.is_list and not value.classes and depth and len(value.values) <= _LONGEST_LIST:
        for name, element in value.items():
            bundle.take(name, _parts(element, depth - 1))
    return bundle


def _refuse_cells(value: RValue) -> pd.DataFrame:
    raise single_cells(f"the file holds {true_name(value)}", value.path)


def _plain_matrix(value: RValue) -> pd.DataFrame:
    with faults_named(value.path, WHAT):
        names = names_of(dimension_names(value)[1])
        require_bulk(pd.DataFrame(index=names), len(names), None, value.path)
        return matrix_of(value)


def _summarized_experiment(value: RValue) -> Bundle:
    # Before Bioconductor 3.10 the assays were a field of a reference class.
    fields = value.slot("assays", ".xData")
    assays = value.slot("assays", "data") or fields.element(".->data") or fields.element("data")
    ranges = value.slot("rowRanges")
    names = ranges.slot("ranges", "NAMES") or ranges.slot("partitioning", "NAMES") or value.slot("NAMES")
    features = frame_of((ranges or value).slot("elementMetadata"))
    return _experiment(
        dict(assays.slot("listData").items()),
        frame_of(value.slot("colData")),
        features,
        names_of(names.values) if names else None,
        renames=True,
    )


def _multi_assay_experiment(value: RValue) -> Bundle:
    """Its patients are in ``colData``, and ``sampleMap`` says which column of which experiment is whose."""
    bundle = Bundle(sample_tables={name: frame_of(value.slot(name)) for name in ("colData", "sampleMap")})
    for name, experiment in value.slot("ExperimentList", "listData").items():
        parts = _parts(experiment, 0)
        bundle.take(name, Bundle(parts.matrices, feature_tables=parts.feature_tables, others=parts.others))
    return bundle


def _experiment(
    assays: dict[str, RValue],
    samples: pd.DataFrame,
    features: pd.DataFrame,
    names: pd.Index | None,
    *,
    renames: bool = False,
) -> Bundle:
    """``names`` are the features', unless the matrices alone have them. A class that ``renames`` changes its samples'
    names in the table alone."""
    if samples.attrs[NUMBERED] and not any(dimension_names(assay)[1] for assay in assays.values()):
        samples.index = stand_in_names(len(samples))
    samples.attrs[OF_COLUMNS] = True
    if names is None and assays and (own := dimension_names(next(iter(assays.values())))[0]):
        names = names_of(own)

    def load(assay: RValue) -> pd.DataFrame:
        with faults_named(assay.path, WHAT):
            require_bulk(samples, len(samples), None, assay.path)
            matrix = matrix_of(assay)
            own, listed_as = dimension_names(assay)[1], list(samples.index)
            if own and own != listed_as and not (renames and set(own).isdisjoint(listed_as)):
                cause = "The matrix and its table of samples do not have the same names in the same order"
                raise refuse(
                    cause, "Give the table the matrix's order and names in R, and save it again", file=assay.path
                )
            matrix.index, matrix.columns = matrix.index if names is None else names, samples.index
            require_bulk(samples, len(samples), matrix, assay.path)
            return matrix

    described = names is not None and len(features) == len(names) and features.shape[1]
    return Bundle(
        {name: SavedMatrix(partial(load, assay)) for name, assay in assays.items()},
        sample_tables={"": samples},
        feature_tables={"": features.set_axis(names)} if described else {},
    )
