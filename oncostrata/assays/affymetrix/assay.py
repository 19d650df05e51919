"""Reads CEL files and normalises them. See `oncostrata.assays.base.Assay`."""

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata.assays.base import Inspection, Normalized, Raw, Reference, Request, prefixed, unprefixed
from oncostrata.assays.parts import read_in_parts, read_part
from oncostrata.formats.affymetrix import Layout, check_arrays, read_layout, read_probes
from oncostrata.formats.tables.parquet import ParquetFile, Table
from oncostrata.methods.rma import RmaReference, apply_rma, fit_rma
from oncostrata.study.settings.data import DataSpec

LAYOUT_TABLES = ("layout_chip", "layout_probe_sets", "layout_probes")


def inspect(paths: Sequence[Path], spec: DataSpec, layout: Path | None, sources: list[str] | None) -> Inspection:
    assert layout is not None
    chip = read_layout(layout)
    return Inspection(*check_arrays(paths, chip), features=chip.probe_sets)


def read(request: Request) -> tuple[dict[str, Table], list[str]]:
    if request.reference is not None:
        layout = Layout.from_tables(request.reference)
    else:
        assert request.layout is not None
        layout = read_layout(request.layout)
    problems, warnings = check_arrays(list(request.samples["path"]), layout)
    problems.raise_if_any()
    parts, arrays = read_in_parts(request, _read_array, layout)
    return {"intensities": parts, "arrays": arrays, **layout.to_tables()}, warnings


def _read_array(path: Path, layout: Layout) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    header, intensities = read_probes(path, layout)
    facts = {name: getattr(header, name) for name in ("format", "chip", "rows", "columns", "scan_date")}
    return facts, {"intensity": intensities}


def fit(
    raws: Sequence[Raw], spec: DataSpec, *, scratch: Path, executor: Executor | None
) -> tuple[Reference, list[Normalized]]:
    layout = _layout(raws[0])
    for raw in raws[1:]:
        _require_layout(raw, layout)
    blocks = [block for raw in raws for block in _blocks(raw)]
    names = [name for raw in raws for name in raw.table("arrays")["sample"]]
    fitted = fit_rma(blocks, layout.offsets, scratch=scratch, executor=executor, names=names)
    results, start = [], 0
    for raw in raws:
        own = slice(start, start := start + len(raw.table("arrays")))
        results.append(_normalized(raw, layout, fitted.summaries[:, own], fitted.quality.iloc[own]))
    return {**layout.to_tables(), **prefixed("rma_", fitted.reference.to_tables())}, results


def apply(raw: Raw, reference: Reference, spec: DataSpec, *, executor: Executor | None) -> Normalized:
    layout = Layout.from_tables(reference)
    _require_layout(raw, layout)
    frozen = RmaReference.from_tables(unprefixed("rma_", reference))
    names = list(raw.table("arrays")["sample"])
    return _normalized(raw, layout, *apply_rma(_blocks(raw), frozen, executor=executor, names=names))


def without_samples(reference: Reference, used: Collection[str]) -> Reference:
    """It holds only summaries over the training samples."""
    return reference


def as_frame(raw: Raw) -> pd.DataFrame:
    layout = _layout(raw)
    probes = pd.DataFrame({"probe_set": np.repeat(layout.probe_sets, np.diff(layout.offsets)), "cell": layout.cells})
    values = np.concatenate([block() for block in _blocks(raw)]).T
    return pd.concat([probes, pd.DataFrame(values, columns=list(raw.table("arrays")["sample"]))], axis=1)


def describe(spec: DataSpec) -> str:
    fitted_on = "training and validation arrays together" if spec.assay.fits_jointly(spec) else "training arrays alone"
    return (
        "Perfect-match intensities were preprocessed by RMA (background correction, quantile normalisation, log2 and "
        f"median polish), with the quantile target and probe effects fitted on the {fitted_on}."
    )


def _layout(raw: Raw) -> Layout:
    return Layout.from_tables({name: raw.table(name) for name in LAYOUT_TABLES})


def _require_layout(raw: Raw, expected: Layout) -> None:
    layout = _layout(raw)
    if not layout.same_probes(expected):
        raise refuse(
            f"The validation cohort's layout ({layout.name}) has other probes than the training cohort's "
            f"({expected.name})",
            "Give both the same `data.layout`. For another chip, give each cohort its `annotation` and `features: "
            "genes`, and this one `align: scale`",
        )


def _blocks(raw: Raw) -> list[Callable[[], np.ndarray]]:
    return [partial(_load_block, part) for part in raw.intensities]


def _load_block(part: ParquetFile) -> np.ndarray:
    return read_part(part)["intensity"]


def _normalized(raw: Raw, layout: Layout, summaries: np.ndarray, quality: pd.DataFrame) -> Normalized:
    samples = raw.table("arrays")[["sample"]]
    features = pd.Index(layout.probe_sets, name="feature", dtype=object)
    matrix = pd.DataFrame(summaries, index=features, columns=list(samples["sample"]), copy=False)
    return Normalized(matrix, samples.join(quality.reset_index(drop=True)))
