"""A whole `oncostrata run`, with the time and the memory of each of its assets."""

import shutil
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.timing import COMMAND, Timing, run_timed
from oncostrata.resources.store import Partition

_SAMPLE_SECONDS = 0.05


@dataclass(frozen=True)
class TimedRun:
    whole: Timing
    peak_mb: float
    """Of all its processes together, or of the largest if no sample caught that."""
    seconds: dict[str, float]
    """By asset, over all cohorts: from the publication before each to its own. The first includes the start."""
    megabytes: dict[str, float]


def _megabytes() -> float:
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 2**20


def timed_run(study: Path) -> TimedRun:
    """From an empty store."""
    for name in ("store", ".dagster"):
        shutil.rmtree(study / name, ignore_errors=True)
    samples, last = [], time.time()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run_timed, [*COMMAND, "run", "--study", study])
        while not running.done():
            samples.append((time.time(), _megabytes()))
            time.sleep(_SAMPLE_SECONDS)
    seconds, megabytes = defaultdict[str, float](float), defaultdict[str, float](float)
    folders = sorted(study.glob("store/_versions/*/*/*"), key=lambda folder: folder.stat().st_ctime)
    for folder in folders:
        asset, end = Partition.open(folder).manifest.asset, folder.stat().st_ctime
        seconds[asset] += end - last
        megabytes[asset] = max(
            [megabytes[asset], *(size for at, size in samples if last <= at <= end + _SAMPLE_SECONDS)]
        )
        last = end
    whole = running.result()
    return TimedRun(whole, max(whole.peak_mb, *megabytes.values()), dict(seconds), dict(megabytes))
