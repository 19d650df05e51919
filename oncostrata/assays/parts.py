"""Scanner files read in parallel into Parquet parts: a row for each array, with its values as lists."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from oncostrata._support.errors import Problems
from oncostrata._support.parallel import stream
from oncostrata.assays.base import Request
from oncostrata.formats.tables.parquet import ParquetFile, Written, write_parquet

ARRAYS_PER_PART = 8

Reader = Callable[[Path, Any], tuple[dict[str, Any], dict[str, np.ndarray]]]
"""From a file and what all files share, to its header facts and its vectors of values."""


def read_in_parts(request: Request, reader: Reader, shared: Any) -> tuple[list[Written], pd.DataFrame]:
    """The parts, and a table of header facts. Every unreadable file is reported, not just the first."""
    arrays = list(zip(request.samples["sample"], request.samples["path"], strict=True))
    jobs = [(target, arrays[rows]) for target, rows in _divided(request.folder, len(arrays))]
    parts, facts, problems = [], [], Problems()
    for part, its_facts, its_problems in stream(
        _read_part, jobs, reader, shared, executor=request.executor, label=f"Reading {request.spec.assay.unit}s"
    ):
        parts += part
        facts += its_facts
        problems += its_problems
    problems.raise_if_any()
    return parts, pd.DataFrame(facts)


def _read_part(
    job: tuple[Path, Sequence[tuple[str, Path]]], reader: Reader, shared: Any
) -> tuple[list[Written], list[dict[str, Any]], Problems]:
    target, arrays = job
    facts, vectors, problems = [], [], Problems()
    for sample, path in arrays:
        with problems.gathering():
            header, values = reader(path, shared)
            facts.append({"sample": sample, **header})
            vectors.append(values)
    if problems:
        return [], [], problems
    stacked = {name: np.stack([values[name] for values in vectors]) for name in vectors[0]}
    return [_write_part(target, [sample for sample, _ in arrays], stacked)], facts, problems


def write_in_parts(folder: Path, samples: Sequence[str], values: Mapping[str, np.ndarray]) -> list[Written]:
    """The same parts, from each kind of value as samples x positions."""
    return [
        _write_part(target, samples[rows], {name: block[rows] for name, block in values.items()})
        for target, rows in _divided(folder, len(samples))
    ]


def _divided(folder: Path, count: int) -> list[tuple[Path, slice]]:
    return [
        (folder / f"intensities-{number:05d}.parquet", slice(start, start + ARRAYS_PER_PART))
        for number, start in enumerate(range(0, count, ARRAYS_PER_PART))
    ]


def _write_part(target: Path, samples: Sequence[str], values: Mapping[str, np.ndarray]) -> Written:
    columns = {"sample": pa.array(samples, pa.string())}
    for name, block in values.items():
        offsets = np.arange(len(block) + 1, dtype=np.int32) * block.shape[1]
        columns[name] = pa.ListArray.from_arrays(offsets, block.ravel())
    return write_parquet(pa.table(columns), target)


def read_part(part: ParquetFile) -> dict[str, np.ndarray]:
    """Each kind of value in a part, as arrays x positions."""
    table = part.read().drop_columns("sample")
    return {
        name: table[name].combine_chunks().flatten().to_numpy(zero_copy_only=False).reshape(table.num_rows, -1)
        for name in table.column_names
    }
