"""`run` on the tutorial's study, beside an earlier commit's and the same job in R. It downloads the tutorial's data."""

import argparse
import compileall
import os
import re
import shutil
import statistics
import subprocess
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import CHECKOUT, compile_bytecode
from benchmarks.peers.solvers import find_peer
from benchmarks.timing import COMMAND, print_table, run_timed
from oncostrata._support.parallel import available_cores

BASELINE = "483ba90"
REPEATS = 3


def write_study(folder: Path) -> Path:
    """By the tutorial's own commands, up to its check."""
    before_the_check = (CHECKOUT / "docs/tutorial.md").read_text().partition("oncostrata check")[0]
    script = "".join(re.findall(r"^```sh\n(.*?)^```$", before_the_check, re.MULTILINE | re.DOTALL))
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    subprocess.run(["sh", "-ec", script], cwd=folder, env=os.environ | {"PATH": path}, check=True, capture_output=True)
    return folder / "oncostrata-tutorial"


def unpack(commit: str, folder: Path) -> None:
    archive = subprocess.run(["git", "archive", commit], cwd=CHECKOUT, check=True, capture_output=True).stdout
    folder.mkdir()
    subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
    compileall.compile_dir(folder, quiet=2)


def run_seconds(command: list[str], study: Path, **environment: str) -> float:
    """The median, each from an empty store, after a first run that compiles the kernels."""
    seconds = []
    for _ in range(REPEATS + 1):
        for name in ("store", ".dagster"):
            shutil.rmtree(study / name, ignore_errors=True)
        seconds.append(run_timed([*command, "run", "--study", study], env=environment).seconds)
    return statistics.median(seconds[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="without the peers")
    quick = parser.parse_args().quick
    compile_bytecode()
    with TemporaryDirectory() as folder:
        study = write_study(Path(folder))
        rows = [("Oncostrata", ours := run_seconds(COMMAND, study), "")]
        if not quick:
            unpack(BASELINE, earlier := Path(folder, BASELINE))
            command = [sys.executable, "-P", "-m", "orchestration"]
            rows.append((f"Oncostrata at {BASELINE}", run_seconds(command, study, PYTHONPATH=str(earlier)), ""))
        if not quick and (peer := find_peer("glmnet 5.0")):
            script = CHECKOUT / "benchmarks/peers/tutorial.R"
            for name, alpha in (("ridge", "0"), ("lasso", "1")):
                timing = run_timed([peer[0], script, study / "data", alpha, str(available_cores())])
                rows.append((f"glmnet 5.0, {name}", timing.seconds, timing.output.strip()))
    print_table(
        "The tutorial's study, whole processes",
        ["tool", "seconds", "times ours", "C, held out and in the validator"],
        [(name, seconds, seconds / ours, c) for name, seconds, c in rows],
    )


if __name__ == "__main__":
    main()
