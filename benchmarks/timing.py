"""Times a command as a whole process, and prints the benchmarks' tables."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

COMMAND = [sys.executable, "-P", "-m", "oncostrata.orchestration"]


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: str
    timed_out: bool


def run_timed(
    command: Sequence[str | Path], timeout: float | None = None, env: Mapping[str, str] | None = None
) -> Timing:
    """Run ``command`` with ``env`` added to the environment; raise ``RuntimeError`` if it fails.

    ``output`` is its standard output and ``peak_mb`` the resident memory of its largest process. A command that is
    still running after ``timeout`` seconds is killed with its children, and has NaN for CPU time and memory.
    """
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "usage.json")
        # A child's peak memory starts at its parent's, so a small process has to stand between us and the command.
        launcher = [sys.executable, "-I", "-S", __file__, str(report), *map(str, command)]
        with subprocess.Popen(
            launcher,
            env={**os.environ, **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                output, errors = process.communicate(timeout=timeout)
            except subprocess.TimeoutExpired as expired:
                return Timing(expired.timeout, float("nan"), float("nan"), "", timed_out=True)
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode:
            raise RuntimeError(f"{' '.join(map(str, command))[:200]} failed:\n{output[-2000:]}{errors[-2000:]}")
        return Timing(**json.loads(report.read_text()), output=output, timed_out=False)


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, ready for the docs. Floats get three significant digits; None and NaN stay empty."""
    cells = [list(columns), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for row in cells:
        print("| " + " | ".join(map(str.ljust, row, widths)) + " |", flush=True)


def _cell(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value)


def _launch(report: Path, command: list[str]) -> int:
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    seconds = time.perf_counter() - start
    peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    cpu_seconds = usage.ru_utime + usage.ru_stime
    report.write_text(json.dumps({"seconds": seconds, "cpu_seconds": cpu_seconds, "peak_mb": peak_mb}))
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(_launch(Path(sys.argv[1]), sys.argv[2:]))
