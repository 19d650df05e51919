"""Stored tables: plain Parquet, with a digest of the bytes and one of the content."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from blake3 import blake3

from oncostrata._support.digests import stored_digest, verified

_COLUMNS_AT_ONCE = 128


@dataclass(frozen=True)
class ParquetFile:
    path: Path
    digest: str

    def verified(self) -> Path:
        return verified(self.path, self.digest)

    def read(self) -> pa.Table:
        return pq.ParquetFile(self.verified()).read(use_threads=False)

    def read_matrix(self) -> pd.DataFrame:
        return parquet_matrix(self.verified())


@dataclass(frozen=True)
class Written(ParquetFile):
    content: str
    """A digest of names and values alone: it does not change with the library that wrote the file."""
    rows: int
    columns: dict[str, str]


Table = pd.DataFrame | pa.Table | list[Written]
"""A table in memory, or one that workers have already written in parts."""


def matrix_table(matrix: pd.DataFrame) -> pa.Table:
    """``feature``, then a column per sample, without copying the values."""
    values = matrix.to_numpy(dtype=float)
    columns = [pa.array(values[:, number]) for number in range(values.shape[1])]
    return pa.table([pa.array(matrix.index, pa.string()), *columns], names=["feature", *matrix.columns])


def parquet_matrix(path: Path) -> pd.DataFrame:
    """A table that `matrix_table` made, read a few columns at a time so that it is never in memory twice."""
    file = pq.ParquetFile(path, pre_buffer=False)
    index, *samples = file.schema_arrow.names
    values = np.empty((file.metadata.num_rows, len(samples)), order="F")
    for start in range(0, len(samples), _COLUMNS_AT_ONCE):
        numbers = range(start, min(start + _COLUMNS_AT_ONCE, len(samples)))
        # By position: Parquet would take a dot in a sample's id for a path into a nested column.
        block = file.reader.read_all(column_indices=[number + 1 for number in numbers], use_threads=False)
        for number, column in zip(numbers, block.columns, strict=True):
            values[:, number] = column.to_numpy()
    features = pd.Index(file.reader.read_all(column_indices=[0])[0].to_pylist(), name=index, dtype=object)
    return pd.DataFrame(values, index=features, columns=samples, copy=False)


def write_parquet(table: pd.DataFrame | pa.Table, path: Path) -> Written:
    if isinstance(table, pd.DataFrame):
        table = pa.Table.from_pandas(table, preserve_index=False, nthreads=1)
    path.parent.mkdir(parents=True, exist_ok=True)
    # Measurements hardly compress, and trying would cost more than the rest of the write.
    text = [field.name for field in table.schema if not _is_numeric(field.type)]
    with path.open("wb") as file:
        pq.write_table(table, file, compression="none", use_dictionary=text or False, write_statistics=False)
        file.flush()
        os.fsync(file.fileno())
    columns = {field.name: str(field.type) for field in table.schema}
    return Written(path, stored_digest(path), content_digest(table), table.num_rows, columns)


def content_digest(table: pd.DataFrame | pa.Table) -> str:
    if isinstance(table, pd.DataFrame):
        table = pa.Table.from_pandas(table, preserve_index=False, nthreads=1)
    digest = blake3(json.dumps([table.column_names, table.num_rows]).encode())
    for column in table.columns:
        values = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        if pa.types.is_dictionary(values.type):
            digest.update(json.dumps(values.dictionary.to_pylist()).encode())
            values = values.indices.cast(pa.int64())
        if pa.types.is_list(values.type):
            values = values.flatten()
        if _is_numeric(values.type):
            digest.update(np.ascontiguousarray(values.to_numpy(zero_copy_only=False)).view(np.uint8).data)
        else:
            digest.update(json.dumps(values.to_pylist(), default=str).encode())
    return digest.hexdigest()


def _is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_list(kind))
