"""Reads two-colour scans, normalises them and fills their gaps. See `oncostrata.assays.base.Assay`."""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oncostrata._support.parallel import stream
from oncostrata.assays.base import Inspection, Normalized, Raw, Reference, Request
from oncostrata.assays.imputing import describe_imputation, without_profiles
from oncostrata.assays.parts import read_in_parts, read_part
from oncostrata.assays.two_colour.spec import TwoColourKeys
from oncostrata.formats.tables.parquet import ParquetFile, Table
from oncostrata.formats.two_colour import check_scans, read_scan, require_same_print
from oncostrata.formats.two_colour.print_run import printed_ids
from oncostrata.methods.imputation import Imputation, apply_imputation, fit_imputation
from oncostrata.methods.loess import array_quality, normalize_array
from oncostrata.study.settings.data import DataSpec

POSITION = ["block", "row", "column", "id"]
MA_PLOT_ARRAYS = 4


def inspect(paths: Sequence[Path], spec: DataSpec, layout: Path | None, sources: list[str] | None) -> Inspection:
    problems, warnings = check_scans(paths, layout)
    if problems or not paths:
        return Inspection(problems, warnings)
    ids = printed_ids(read_scan(paths[0], layout).spots)
    return Inspection(problems, warnings, features=list(ids[ids != ""].unique()))


def read(request: Request) -> tuple[dict[str, Table], list[str]]:
    if request.reference is not None:
        positions = request.reference["positions"]
    else:
        positions = read_scan(request.samples["path"].iloc[0], request.layout).spots[POSITION]
    parts, arrays = read_in_parts(request, _read_array, (request.layout, positions))
    arrays["dye"] = request.samples["dye"].to_numpy()
    return {"intensities": parts, "arrays": arrays, "positions": positions}, []


def _read_array(path: Path, shared: tuple[Path | None, pd.DataFrame]) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    layout, positions = shared
    scan = read_scan(path, layout)
    require_same_print(positions, scan.spots, path)
    values = {name: scan.spots[name].to_numpy() for name in ("red", "green", "flagged")}
    return {"format": scan.format, "scan_date": scan.scan_date}, values


def fit(
    raws: Sequence[Raw], spec: DataSpec, *, scratch: Path, executor: Executor | None
) -> tuple[Reference, list[Normalized]]:
    spots = _loess(raws[0], spec, executor)
    imputation = fit_imputation(
        spots.matrix, max_missing=spec.max_missing, neighbours=spec.neighbours, executor=executor
    )
    reference = {"positions": raws[0].table("positions"), **imputation.to_tables()}
    return reference, [replace(spots, matrix=apply_imputation(imputation, spots.matrix, executor=executor))]


def apply(raw: Raw, reference: Reference, spec: DataSpec, *, executor: Executor | None) -> Normalized:
    """Spots are matched to the reference by id, so a validation cohort may come from another print run."""
    spots = _loess(raw, spec, executor)
    matrix = apply_imputation(Imputation.from_tables(reference), spots.matrix, executor=executor)
    return replace(spots, matrix=matrix, measured=spots.matrix.notna())


def without_samples(reference: Reference, used: Collection[str]) -> Reference:
    return without_profiles(reference, used)


def as_frame(raw: Raw) -> pd.DataFrame:
    positions = raw.table("positions")
    arrays = (spots for part in raw.intensities for spots in _arrays(part, positions))
    by_sample = dict(zip(raw.table("arrays")["sample"], arrays, strict=True))
    return pd.concat(by_sample, names=["sample"]).reset_index(level=0).reset_index(drop=True)


def measured(raw: Raw, normalized: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
    spots = normalized("spots")
    return spots.iloc[:, len(POSITION) :].notna().set_axis(pd.Index(spots.iloc[:, POSITION.index("id")]))


def scanner_reference(raw: Raw) -> Reference:
    return {"positions": raw.table("positions")}


def describe(spec: DataSpec) -> str:
    keys = TwoColourKeys.of(spec)
    return (
        "Background-subtracted log2 ratios of test to reference were normalised by print-tip loess "
        f"(span {keys.loess_span:g}, {keys.loess_iterations} iterations). {describe_imputation(spec, 'Spots')}"
    )


def _arrays(part: ParquetFile, positions: pd.DataFrame) -> Iterator[pd.DataFrame]:
    values = read_part(part)
    for number in range(len(values["red"])):
        yield positions.assign(**{name: vectors[number] for name, vectors in values.items()})


def _loess_part(
    part: ParquetFile, positions: pd.DataFrame, dyes: dict[str, str], keys: TwoColourKeys
) -> list[tuple[pd.DataFrame, dict[str, Any]]]:
    results = []
    for sample, spots in zip(part.read()["sample"].to_pylist(), _arrays(part, positions), strict=True):
        ratios = normalize_array(spots, test_dye=dyes[sample], span=keys.loess_span, iterations=keys.loess_iterations)
        results.append((ratios, {"sample": sample, **array_quality(spots, ratios)}))
    return results


def _loess(raw: Raw, spec: DataSpec, executor: Executor | None) -> Normalized:
    """A row for each spot, before filtering."""
    positions, arrays = raw.table("positions"), raw.table("arrays")
    dyes = dict(zip(arrays["sample"], arrays["dye"], strict=True))
    keys, columns, metrics = TwoColourKeys.of(spec), {}, []
    points: list[pd.DataFrame] = []
    for results in stream(_loess_part, raw.intensities, positions, dyes, keys, executor=executor, label="Loess"):
        for ratios, quality in results:
            columns[quality["sample"]] = ratios["m"].to_numpy()
            metrics.append(quality)
            if len(points) < MA_PLOT_ARRAYS:
                points.append(ratios.dropna().assign(sample=quality["sample"]))
    values = pd.DataFrame(columns)
    tables = {"spots": pd.concat([positions, values], axis=1), "ma_points": pd.concat(points, ignore_index=True)}
    return Normalized(values.set_axis(pd.Index(positions["id"], name="feature")), pd.DataFrame(metrics), tables)
