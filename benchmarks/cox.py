"""Cross-validated lasso Cox on simulated, correlated columns, beside glmnet, adelie and scikit-survival.

glmnet 4.1 runs in ``Rscript``, glmnet 5.0 in $ONCOSTRATA_GLMNET5_RSCRIPT and the Python peers in
$ONCOSTRATA_PEERS_PYTHON. Each tool has its own process and reports the seconds of its fit, without loading.

Rows: "same" is leave-one-out at 133 x 10,004 and "ten-fold" is at 1,000 x 20,000, both with the same lambdas for all;
"defaults" is the first with each tool's own; "cold" is our compile time.
"""

import argparse
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import modules
from benchmarks.peers.solvers import THREADS, find_peer
from benchmarks.timing import print_table, run_timed
from oncostrata._support.parallel import available_cores
from oncostrata.methods.cox_lasso import cox_lasso_cv, cox_lasso_path

HERE = Path(__file__).parent
ROWS = ("same", "ten-fold", "defaults", "cold")
PEERS = ("glmnet 5.0", "adelie", "scikit-survival")
OURS = [sys.executable, "-m", "benchmarks.cox", "--fit"]


@dataclass(frozen=True)
class Trial(modules.Arrays):
    design: np.ndarray
    time: np.ndarray
    event: np.ndarray
    penalty_factor: np.ndarray
    folds: np.ndarray

    @classmethod
    def read(cls, folder: Path) -> "Trial":
        design, times, event, factors, folds = (np.fromfile(folder / name) for name in cls.__annotations__)
        return cls(design.reshape(len(times), -1), times, event, factors, folds)


def simulate(n_patients: int, n_features: int) -> Trial:
    """A treatment-benefit design: 4 unpenalised columns, then modules of 100 features correlated at 0.5."""
    rng = np.random.default_rng(0)
    modules = rng.normal(size=(n_patients, n_features // 100))
    features = np.repeat(modules, 100, axis=1) + rng.normal(size=(n_patients, n_features))
    arm = rng.integers(2, size=n_patients) - 0.5
    design = np.column_stack([np.ones(n_patients), rng.normal(size=(n_patients, 3)), features]) * arm[:, None]
    failure, censoring = rng.exponential(np.exp(-arm * modules[:, 0])), rng.exponential(0.9, n_patients)
    penalised = np.arange(n_features + 4) >= 4
    return Trial(design, np.minimum(failure, censoring), failure < censoring, penalised, np.arange(n_patients))


def problem(row: str, quick: bool) -> tuple[Trial, np.ndarray]:
    """A row's patients and lambdas: the first 40 of glmnet's grid or, for ten folds, those before our early stop."""
    if row == "ten-fold":
        study = modules.simulate(100, 1000) if quick else modules.simulate(1000, 20_000)
        trial = Trial(study.features, study.time, study.event, np.ones(study.features.shape[1]), study.folds)
        return trial, cox_lasso_cv(trial.design, trial.time, trial.event, folds=trial.folds).lambdas
    trial = simulate(40, 300) if quick else simulate(133, 10_000)
    start = cox_lasso_path(trial.design, trial.time, trial.event, penalty_factor=trial.penalty_factor, n_lambdas=1)
    return trial, start.lambdas[0] * np.geomspace(1, 0.01, 100)[:40]


def fit_ours(folder: Path, row: str) -> None:
    trial = Trial.read(folder)
    start = time.perf_counter()
    cox_lasso_cv(trial.design[:, :8], trial.time, trial.event, folds=2, n_lambdas=1)
    if row != "cold":
        lambdas = np.fromfile(folder / "lambdas") if row == "same" else None
        start = time.perf_counter()
        result = cox_lasso_cv(
            trial.design,
            trial.time,
            trial.event,
            folds=trial.folds,
            penalty_factor=trial.penalty_factor,
            lambdas=lambdas,
        )
        np.stack([result.lambdas, result.deviance]).tofile(folder / "curve")
        result.path.coefficients.tofile(folder / "coefficients")
    print(time.perf_counter() - start)


def worst_violation(trial: Trial, lambdas: np.ndarray, coefficients: np.ndarray) -> float:
    """How far a path is from the optimality conditions, for standardised columns. It needs no reference solver."""
    risks = np.exp(coefficients @ trial.design.T)
    at_risk = trial.time[:, None] >= trial.time[trial.event]
    residuals = trial.event - risks * (1 / (risks @ at_risk) @ at_risk.T)
    scores = residuals @ trial.design / trial.design.std(axis=0) / len(trial.time)
    bounds = lambdas[:, None] * trial.penalty_factor / trial.penalty_factor.mean()
    return float(np.where(coefficients, abs(scores - np.sign(coefficients) * bounds), abs(scores) - bounds).max())


def held_out_deviance(trial: Trial, predictors: np.ndarray) -> np.ndarray:
    """The cross-validated score from a peer's linear predictors (folds x lambdas x patients); no times are tied."""
    at_risk = trial.time[:, None] >= trial.time

    def loss(values: np.ndarray, present: np.ndarray) -> np.ndarray:
        events = trial.event & present
        return (np.log((np.exp(values) * present) @ at_risk[:, events]) - values[:, events]).sum(axis=1)

    folds = trial.folds
    scores = [loss(values, folds >= 0) - loss(values, folds != fold) for fold, values in enumerate(predictors)]
    return 2 * np.sum(scores, axis=0) / len(folds)


def measure(
    command: list[str], folder: Path, row: str, time_box: float, tolerance: float | None
) -> tuple[float, float, bool]:
    """The seconds of the fit, the CPU seconds of the whole process, and whether the time box cut it off."""
    extra = [] if command is OURS else [str(available_cores()), str(tolerance)]
    timing = run_timed([*command, folder, row, *extra], timeout=time_box, env=THREADS)
    return (
        timing.seconds if timing.timed_out else float(timing.output.split()[-1]),
        timing.cpu_seconds,
        timing.timed_out,
    )


def compare(trial: Trial, folder: Path, row: str, options: argparse.Namespace) -> None:
    same, n_folds = row != "defaults", len(np.unique(trial.folds))
    names = options.peers if same else ["glmnet 4.1", "glmnet 5.0"]
    peers = {name: command for name in names if (command := find_peer(name))}
    tools: list[tuple[str, list[str], float | None]] = [("oncostrata", OURS, None)]
    for tolerance in options.peer_tolerance if same else [None]:
        tools += [(f"{name} at {tolerance:g}" if same else name, peer, tolerance) for name, peer in peers.items()]
    rows: list[list[object]] = []
    for name, command, tolerance in tools:
        seconds, cpu_seconds, cut_off = measure(command, folder, "same" if same else row, options.time_box, tolerance)
        if command is OURS:
            if cut_off:
                sys.exit("The time box is too short for oncostrata itself.")
            our_seconds, (our_lambdas, our_deviance) = seconds, np.fromfile(folder / "curve").reshape(2, -1)
        if cut_off:
            rows.append([name, f"over {seconds:.0f}", f"over {seconds / our_seconds:.0f}", None, None, None, None])
            continue
        if same and command is not OURS:
            predictors = np.fromfile(folder / "predictors").reshape(n_folds, len(our_lambdas), -1)
            lambdas, deviance = our_lambdas, held_out_deviance(trial, predictors)
        else:
            lambdas, deviance = np.fromfile(folder / "curve").reshape(2, -1)
        details: list[object] = [len(lambdas), float(lambdas[-1])]
        if same:
            coefficients = np.fromfile(folder / "coefficients").reshape(len(lambdas), -1)
            details = [worst_violation(trial, lambdas, coefficients), float(abs(deviance - our_deviance).max())]
        rows.append([name, seconds, seconds / our_seconds, cpu_seconds, float(lambdas[deviance.argmin()]), *details])

    setting = f"the same {len(our_lambdas)} lambdas, every tool on all cores" if same else "each tool's defaults"
    last = ["worst violation", "deviance gap to ours"] if same else ["lambdas fitted", "last lambda"]
    scheme = "Leave-one-out" if n_folds == len(trial.time) else f"{n_folds}-fold"
    print_table(
        f"{scheme} lasso Cox, {len(trial.time):,} x {trial.design.shape[1]:,} simulated, {setting}",
        ["tool", "seconds", "ratio to ours", "process CPU s", "best lambda", *last],
        rows,
    )


def time_compiling(folder: Path) -> None:
    cache = {"NUMBA_CACHE_DIR": str(folder / "cache")}
    rows = [[state, float(run_timed([*OURS, folder, "cold"], env=cache).output)] for state in ("cold", "warm")]
    print_table("The solver's first call in a process", ["compile cache", "seconds"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="40 x 304 and 100 x 1,000")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS, help="what to measure (default: all)")
    parser.add_argument("--time-box", type=float, default=600, help="seconds before a tool is cut off (default: 600)")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, help="for the same lambdas (default: all)")
    parser.add_argument(
        "--peer-tolerance",
        type=float,
        nargs="+",
        default=[1e-7, 1e-12],
        help="for the same lambdas (default: their own, 1e-7, and 1e-12, which comes near our accuracy)",
    )
    parser.add_argument("--fit", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.fit:
        fit_ours(Path(options.fit[0]), options.fit[1])
        return

    (HERE / "work").mkdir(exist_ok=True)
    for row in options.rows:
        trial, lambdas = problem(row, options.quick)
        with tempfile.TemporaryDirectory(dir=HERE / "work") as name:
            folder = Path(name)
            trial.write(folder)
            lambdas.tofile(folder / "lambdas")
            if row == "cold":
                time_compiling(folder)
            else:
                compare(trial, folder, row, options)


if __name__ == "__main__":
    main()
