"""The command line's own times: the demo, commands with nothing to do, and 200 cohorts."""

import argparse
import compileall
import shutil
import socket
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import requests

from benchmarks.timing import COMMAND, print_table, run_timed
from oncostrata.assets.engine.freshness import Freshness
from oncostrata.assets.engine.materialize import materialize
from oncostrata.assets.graph import ASSETS
from oncostrata.orchestration.cli.options import open_study
from oncostrata.simulation.studies import write_trial_cohort
from oncostrata.simulation.trial import simulate_trial

CHECKOUT = Path(__file__).resolve().parents[1]
WORK = CHECKOUT / "benchmarks" / "work" / "commands"
PACKAGE = CHECKOUT / "oncostrata"
Row = tuple[str, float]


def seconds(*arguments: object) -> float:
    return run_timed([*COMMAND, *map(str, arguments)]).seconds


def compile_bytecode() -> None:
    # compileall does not follow the links to assets, resources and orchestration by itself.
    for folder in [PACKAGE, *filter(Path.is_symlink, PACKAGE.iterdir())]:
        compileall.compile_dir(folder, quiet=1)


def print_demo() -> None:
    """The bytecode is there, as after pip, and the kernels are not."""
    study = WORK / "demo"
    shutil.rmtree(study, ignore_errors=True)
    compile_bytecode()
    with TemporaryDirectory() as cache:
        timing = run_timed([*COMMAND, "demo", study, "--no-ui"], env={"NUMBA_CACHE_DIR": cache})
    print_table(
        "demo --no-ui, nothing compiled yet",
        ["seconds", "CPU s", "peak MB of a process"],
        [[timing.seconds, timing.cpu_seconds, timing.peak_mb]],
    )


def demo_rows() -> list[Row]:
    study = WORK / "demo"
    return [
        ("run with nothing to do", seconds("run", "--study", study)),
        ("status", seconds("status", "--study", study)),
        ("--help", seconds("--help")),
        ("audit", seconds("audit", "--study", study)),
    ]


def many_cohorts_rows(count: int) -> list[Row]:
    """Small simulated matrices that are normalised and reported on, so that all twelve partitions of each exist."""
    folder = WORK / f"cohorts-{count}"
    for number in range(count):
        trial = simulate_trial(patients=20, features=30, seed=number)
        write_trial_cohort(folder / "cohorts" / f"c{number:03d}", trial)
    study, store = open_study(folder)
    for run in Freshness(study, store).plan(study.names):
        for asset in run.assets:
            materialize(ASSETS[asset], study, store, run.cohort, run_id="benchmark")
    return [
        (f"status, {count} cohorts", seconds("status", "--study", folder)),
        (f"ui, from its start until it lists {count} cohorts", _ui_seconds(folder, count)),
    ]


def _ui_seconds(folder: Path, count: int) -> float:
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        port, report_port = (str(each.getsockname()[1]) for each in (first, second))
    command = [*COMMAND, "ui", "--no-browser", "--port", port, "--report-port", report_port, "--study", str(folder)]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as ui:
        try:
            assert ui.stdout is not None
            link = next(line for line in ui.stdout if line.startswith("UI:"))
            headers = {"Authorization": f"Bearer {link.strip().rpartition('=')[2]}"}
            query = {"query": "{assetNodes {partitionKeys}}"}
            answer = requests.post(f"http://127.0.0.1:{port}/graphql", json=query, headers=headers, timeout=120)
            assert len(answer.json()["data"]["assetNodes"][0]["partitionKeys"]) == count
            return time.perf_counter() - start
        finally:
            ui.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="10 cohorts and no demo")
    parser.add_argument("--rows", nargs="+", choices=["demo", "cohorts"], default=["demo", "cohorts"])
    options = parser.parse_args()
    rows = []
    if "demo" in options.rows and not options.quick:
        print_demo()
        rows += demo_rows()
    rows += many_cohorts_rows(10 if options.quick else 200) if "cohorts" in options.rows else []
    print_table("Commands, whole process", ["work", "seconds"], rows)


if __name__ == "__main__":
    main()
