"""Reading a scan of any of the formats, which are known by content, and checking a cohort's scans together."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import InputError, Problem, Problems, listed, refuse
from oncostrata._support.parallel import stream
from oncostrata.formats.two_colour import agilent, genepix, spot
from oncostrata.formats.two_colour.print_run import printed_ids, require_same_print
from oncostrata.formats.two_colour.scan import POSITION, Scan
from oncostrata.formats.two_colour.table import find_table

_KINDS = {"GenePix": genepix.TITLES, "Spot": spot.TITLES, "Agilent": agilent.TITLES}


def read_scan(path: Path, layout: Path | None = None) -> Scan:
    """One array, plain or gzipped. ``layout`` is the GAL that gives a Spot file its ids; other formats have theirs."""
    table = find_table(path, _KINDS)
    if table is None:
        known = "; ".join(f"{', '.join(titles)} ({kind})" for kind, titles in _KINDS.items())
        raise refuse(
            f"This is not a two-colour scanner file: no line has the column titles {known}",
            "Check data.kind and data.files, and that the file is complete",
            file=path,
        )
    if table.kind == "Spot":
        return spot.read_spot(table, layout)
    return genepix.read_genepix(table) if table.kind == "GenePix" else agilent.read_agilent(table)


def check_scans(
    paths: Sequence[Path], layout: Path | None = None, *, executor: Executor | None = None
) -> tuple[list[Problem], list[str]]:
    """Every problem and warning of a cohort's scans. The commonest print run among them is taken as the right one."""
    problems = Problems()
    summaries: dict[Path, _Summary] = {}
    results = stream(_summarize, paths, layout, executor=executor, label="Checking scans")
    for path, result in zip(paths, results, strict=True):
        if isinstance(result, _Summary):
            summaries[path] = result
        else:
            problems.extend(result)

    print_runs, measurements = defaultdict(list), defaultdict(list)
    for path, summary in summaries.items():
        print_runs[summary.print_run].append(path)
        measurements[summary.intensities].append(path.name)
    if len(print_runs) > 1:
        commonest = max(print_runs.values(), key=len)
        expected = read_scan(commonest[0], layout).spots
        for path in summaries:
            if path not in commonest:
                with problems.gathering():
                    require_same_print(expected, read_scan(path, layout).spots, path)

    warnings = [f"The scans {listed(names)} have the same intensities." for names in measurements.values() if names[1:]]
    if weak := [path.name for path, summary in summaries.items() if summary.usable_share < 0.5]:
        warnings.append(f"More than half of the spots are flagged or no brighter than background in {listed(weak)}.")
    formats = sorted({summary.format for summary in summaries.values()})
    if len(formats) > 1:
        warnings.append(f"The scans were quantified by different programs: {listed(formats)}.")
    if layout and formats and "Spot" not in formats:
        warnings.append(f"{layout.name} is not used: {formats[0]} files hold their own ids.")
    return list(dict.fromkeys(problems)), warnings


@dataclass(frozen=True)
class _Summary:
    format: str
    print_run: bytes
    intensities: bytes
    usable_share: float


def _summarize(path: Path, layout: Path | None) -> _Summary | tuple[Problem, ...]:
    try:
        scan = read_scan(path, layout)
    except InputError as error:
        return error.problems
    spots = scan.spots
    usable = ~spots["flagged"] & (spots["red"] > 0) & (spots["green"] > 0)
    print_run = _digest(spots[POSITION].assign(id=printed_ids(spots)))
    return _Summary(scan.format, print_run, _digest(spots[["red", "green"]]), usable.mean())


def _digest(columns: pd.DataFrame) -> bytes:
    return hashlib.sha256(pd.util.hash_pandas_object(columns, index=False).to_numpy().tobytes()).digest()
