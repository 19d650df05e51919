"""How a whole study, each of its assets, `pack` and `forget` grow from a usual size to ten times that."""

import argparse
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.simulated.sizes import matrix_study, sheet_study
from benchmarks.steps import TimedRun, timed_run
from benchmarks.timing import COMMAND, Timing, print_table, run_timed

Writer = Callable[[Path, int], None]


def _cohorts_in_turn(folder: Path, count: int) -> None:
    """Side by side, one's time could not be told from another's."""
    matrix_study(folder, patients=200, features=2000, validators=count - 1)
    (folder / "study.yaml").write_text("compute: {threads: 1}")


GROWING: dict[str, tuple[int, str, Writer]] = {
    "patients": (500, "patients by 2,000 features", lambda at, n: matrix_study(at, patients=n, features=2000)),
    "sheet": (5000, "patients with 20 markers in a sheet", lambda at, n: sheet_study(at, patients=n)),
    "features": (40_000, "features of 200 patients", lambda at, n: matrix_study(at, patients=200, features=n)),
    "layers": (1, "layers of 200 x 2,000", lambda at, n: matrix_study(at, patients=200, features=2000, layers=n)),
    "cohorts": (2, "cohorts of 200 x 2,000 on one thread, of which one trains", _cohorts_in_turn),
}
PACKED_FEATURES = 20_000
_WORTH_SHOWING_SECONDS = 0.5


def _measured(write: Writer, size: int) -> TimedRun:
    with TemporaryDirectory() as folder:
        write(Path(folder), size)
        return timed_run(Path(folder))


def print_growth(name: str, *, quick: bool) -> None:
    size, what, write = GROWING[name]
    sizes = [max(size // 10, 1), 2 * max(size // 10, 1)] if quick else [size, 10 * size]
    small, large = (_measured(write, size) for size in sizes)
    rows = [("the whole process", small.whole.seconds, large.whole.seconds, small.peak_mb, large.peak_mb)]
    rows += [
        (asset, small.seconds.get(asset, float("nan")), seconds, small.megabytes[asset], large.megabytes[asset])
        for asset, seconds in large.seconds.items()
        if seconds > _WORTH_SHOWING_SECONDS
    ]
    print_table(
        f"{sizes[0]:,} and {sizes[1]:,} simulated {what}",
        ["step", "seconds", "then", "ratio", "peak MB", "then"],
        [(step, first, then, then / first, *memory) for step, first, then, *memory in rows],
    )


def _pack_and_forget(features: int) -> list[Timing]:
    with TemporaryDirectory() as folder:
        matrix_study(Path(folder), patients=200, features=features)
        commands = (["run"], ["pack", "trial", "-o", f"{folder}/model.zip"], ["forget", "C0P001", "--yes"])
        return [run_timed([*COMMAND, *command, "--study", folder]) for command in commands][1:]


def print_packing(*, quick: bool) -> None:
    sizes = [500, 1000] if quick else [PACKED_FEATURES, 10 * PACKED_FEATURES]
    timings = zip(("pack", "forget"), *map(_pack_and_forget, sizes), strict=True)
    print_table(
        f"A model of {sizes[0]:,} and of {sizes[1]:,} simulated features, in 200 patients",
        ["command", "seconds", "then", "ratio", "peak MB", "then"],
        [(name, a.seconds, b.seconds, b.seconds / a.seconds, a.peak_mb, b.peak_mb) for name, a, b in timings],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tenth of the usual size, and twice that")
    parser.add_argument("--rows", nargs="+", choices=[*GROWING, "pack"], default=[*GROWING, "pack"])
    options = parser.parse_args()
    _measured(GROWING["patients"][2], 100)  # compiles
    for name in options.rows:
        if name == "pack":
            print_packing(quick=options.quick)
        else:
            print_growth(name, quick=options.quick)


if __name__ == "__main__":
    main()
