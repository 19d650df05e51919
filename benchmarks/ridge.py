"""Ridge Cox and logistic regression with 10-fold cross-validation on simulated features, beside glmnet's cv.glmnet.

glmnet 5.0 runs in $ONCOSTRATA_GLMNET5_RSCRIPT, on all cores if it has doParallel. Each tool has its own process, the
same folds and its own defaults, and reports the seconds of its fit, without loading.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.modules import Study, simulate
from benchmarks.peers.solvers import THREADS, find_peer
from benchmarks.timing import print_table, run_timed
from oncostrata._support.parallel import available_cores
from oncostrata.methods.outcomes import Labels, Survival
from oncostrata.methods.penalised import fit_penalised

HERE = Path(__file__).parent
FAMILIES = ("cox", "binomial")
SIZES = {"small": (200, 10_000), "large": (1000, 20_000)}
OURS = [sys.executable, "-m", "benchmarks.ridge", "--fit"]


def fit_ours(folder: Path, family: str, scope: str) -> None:
    """One cross-validated fit, or, if ``scope`` is "nested", another inside each of the 10 outer folds as well."""
    study = Study.read(folder)
    outcome: Survival | Labels = Labels(study.label, study.clinical)
    if family == "cox":
        outcome = Survival(study.time, study.event, study.clinical)
    start = time.perf_counter()
    fit = fit_penalised(study.features, outcome, folds=study.folds)
    if scope == "nested":
        for fold in np.unique(study.folds):
            fit_penalised(study.features[study.folds != fold], outcome.take(study.folds != fold))
    print(available_cores(), time.perf_counter() - start)
    np.hstack([fit.best_lambda, fit.deviance.min(), fit.clinical, fit.features]).tofile(folder / "best")


def compare(folder: Path, family: str, size: str, peer: list[str] | None, options: argparse.Namespace) -> None:
    tools = {"oncostrata": [*OURS, str(folder), family, "single"]}
    if peer:
        adapter = str(HERE / "peers" / "ridge_glmnet.R")
        tools["glmnet 5.0"] = [peer[0], adapter, str(folder), family, str(available_cores())]
    if options.nested:
        tools["oncostrata, with 10 outer folds"] = [*OURS, str(folder), family, "nested"]
    rows: list[list[object]] = []
    our_seconds, ours = 0.0, np.empty(0)
    for name, command in tools.items():
        timing = run_timed(command, timeout=options.time_box, env=THREADS)
        if timing.timed_out:
            if not rows:
                sys.exit("The time box is too short for oncostrata itself.")
            rows.append(
                [name, None, f"over {timing.seconds:.0f}", f"over {timing.seconds / our_seconds:.0f}", *[None] * 5]
            )
            continue
        cores, seconds = map(float, timing.output.split()[-2:])
        best = np.fromfile(folder / "best")
        if not rows:
            our_seconds, ours = seconds, best
        usage = [int(cores), seconds, seconds / our_seconds, timing.cpu_seconds, timing.peak_mb]
        rows.append([name, *usage, best[0], f"{best[1]:.4f}", abs(best - ours)[2:].max()])
    usage_columns = ["cores", "seconds", "ratio to ours", "process CPU s", "peak MB"]
    print_table(
        f"Ridge with 10-fold cross-validation, {family}, {size} simulated",
        ["tool", *usage_columns, "best lambda", "deviance", "coefficient gap to ours"],
        rows,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="100 x 1,000 instead of 200 x 10,000 and 1,000 x 20,000")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES), help="(default: both)")
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=FAMILIES, help="(default: both)")
    parser.add_argument("--nested", action=argparse.BooleanOptionalAction, default=True, help="time outer folds too")
    parser.add_argument("--time-box", type=float, default=1800, help="seconds before a tool is cut off (default: 1800)")
    parser.add_argument("--fit", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.fit:
        fit_ours(Path(options.fit[0]), *options.fit[1:])
        return

    peer = find_peer("glmnet 5.0")
    (HERE / "work").mkdir(exist_ok=True)
    for n_patients, n_features in [(100, 1000)] if options.quick else [SIZES[size] for size in options.sizes]:
        with tempfile.TemporaryDirectory(dir=HERE / "work") as name:
            simulate(n_patients, n_features).write(Path(name))
            for family in options.families:
                compare(Path(name), family, f"{n_patients:,} x {n_features:,}", peer, options)


if __name__ == "__main__":
    main()
