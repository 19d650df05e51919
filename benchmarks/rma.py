"""RMA against ``affy::justRMA`` on the same files, each timed as a whole process.

python -m benchmarks.rma [--rows binary text stages scaling cold] [--work FOLDER] [--quick] [--prepare]
"""

import argparse
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.peers import just_rma
from benchmarks.rma_inputs import PROBE_TABLE, SPIKE_IN, SPIKE_IN_COLUMNS, Inputs, gather, quick_inputs
from benchmarks.rma_stages import print_stages
from benchmarks.timing import COMMAND, Timing, print_table, run_timed
from oncostrata.samples.listing import sample_id

WORK = Path(__file__).resolve().parent / "work" / "rma"
ROWS = ("binary", "text", "stages", "scaling", "cold")
SETTLING_SECONDS = 2
"""A file that was linked more recently than this is hashed at every step, which a user's scans are not."""
LIBRARY_CALL = "import oncostrata, sys; oncostrata.rma(sys.argv[1], sys.argv[2]).iloc[:, 0].to_csv(sys.argv[3])"

Result = tuple[str, Timing, pd.Series]
"""What was run, its timing, and the first array's values under its sample's id."""


def new_study(inputs: Inputs, arrays: int, layout: Path) -> Path:
    study = inputs.folder / "study"
    shutil.rmtree(study, ignore_errors=True)
    cohort = gather(study / "cohorts/arrays/cel", inputs.binary_arrays(), arrays).parent
    (cohort / layout.name).hardlink_to(layout)
    data = f"{{kind: affymetrix, files: cel/*.CEL.gz, layout: {layout.name}}}"
    (cohort / "cohort.yaml").write_text(f"simulated: true\ndata: {data}\n")
    time.sleep(SETTLING_SECONDS)
    return study


def run_study(study: Path, env: dict[str, str] | None = None) -> Timing:
    return run_timed([*COMMAND, "run", "--study", study, "--until", "normalized_matrix"], env=env)


def by_command(inputs: Inputs, layout: Path) -> Result:
    study, exported = new_study(inputs, inputs.arrays, layout), inputs.folder / "matrix.parquet"
    timing = run_study(study)
    run_timed([*COMMAND, "export", "normalized_matrix", "arrays", "--study", study, "-o", exported])
    return f"run, {layout.name}", timing, pd.read_parquet(exported).set_index("feature").iloc[:, 0]


def by_library(inputs: Inputs, arrays: Path, layout: Path) -> Result:
    result = inputs.folder / "first.csv"
    timing = run_timed([sys.executable, "-P", "-c", LIBRARY_CALL, arrays / "*", layout, result])
    return f"oncostrata.rma, {layout.name}", timing, pd.read_csv(result, index_col=0).iloc[:, 0]


def print_beside_peer(title: str, results: list[Result], prepared: Path, arrays: Path) -> None:
    """The peer runs once: it takes a layout in one form only."""
    rows: list[list[object]] = [[work, ours.seconds, ours.cpu_seconds, ours.peak_mb] for work, ours, _ in results]
    columns = ["work", "seconds", "CPU s", "peak MB"]
    if prepared.exists() and just_rma.available():
        peer, expected = just_rma.run(prepared, arrays)
        for row, (_, ours, values) in zip(rows, results, strict=True):
            assert values.name == sample_id(str(expected.name))
            row += [peer.seconds / ours.seconds, float((values - expected).abs().max(skipna=False))]
        rows.append([f"justRMA, {prepared.name}", peer.seconds, peer.cpu_seconds, peer.peak_mb, None, None])
        columns += ["times faster", "largest difference, first array"]
    print_table(title, columns, rows)


def print_binary(inputs: Inputs) -> None:
    sources, layouts = inputs.binary_arrays(), [file for file in (inputs.rda, inputs.cdf) if file.exists()]
    arrays = sources[0].parent
    results = [by_command(inputs, layout) for layout in layouts] + [by_library(inputs, arrays, layouts[0])]
    title = (
        f"{inputs.arrays} gzipped binary CEL files (noisy copies of a {arrays.name} scan), "
        f"{inputs.side} x {inputs.side}, {inputs.probe_sets:,} probe sets"
    )
    print_beside_peer(title, results, inputs.rda, arrays)


def print_text(inputs: Inputs) -> None:
    for count in (1, inputs.text_arrays):  # the first call only fills the compile cache
        arrays = gather(inputs.folder / "text", inputs.text_scans(), count)
        result = by_library(inputs, arrays, PROBE_TABLE)
    title = f"{inputs.text_arrays} gzipped text CEL files ({len(inputs.text_scans())} real arrays, repeated)"
    print_beside_peer(title, [result], inputs.spike_in_rda, arrays)


def print_scaling(inputs: Inputs) -> None:
    timings = [run_study(new_study(inputs, arrays, inputs.cdf)) for arrays in inputs.scaling]
    print_table(
        f"run, by the number of arrays (beyond {inputs.arrays}, hard links repeat the files)",
        ["arrays", "seconds", "CPU s", "peak MB", "times the first"],
        [
            [arrays, timing.seconds, timing.cpu_seconds, timing.peak_mb, timing.seconds / timings[0].seconds]
            for arrays, timing in zip(inputs.scaling, timings, strict=True)
        ],
    )


def print_cold(small: Inputs) -> None:
    with TemporaryDirectory() as cache:
        cold, warm = (
            run_study(new_study(small, small.arrays, small.cdf), {"NUMBA_CACHE_DIR": cache}) for _ in range(2)
        )
    print_table(
        f"The first run after installing compiles the kernels ({small.arrays} small arrays)",
        ["empty cache, s", "warm cache, s", "compiling, s", "peak MB while compiling"],
        [[cold.seconds, warm.seconds, cold.seconds - warm.seconds, cold.peak_mb]],
    )


def prepare(inputs: Inputs, rows: set[str]) -> None:
    """Write the files that ``rows`` need, and drop from it what cannot be run here."""
    if "text" in rows and not PROBE_TABLE.exists():
        print(f"Skipping the text row: {SPIKE_IN} is missing. ONCOSTRATA_SHARED names the folder of real data.")
        rows.remove("text")
    if rows & {"binary", "stages", "scaling"}:
        inputs.binary_arrays()
    if "text" in rows:
        inputs.text_scans()
    if not just_rma.available():
        print("Skipping justRMA and the .rda layout: R with affy is not installed.")
        return
    if "binary" in rows:
        just_rma.prepare_layout(inputs.probe_table(), inputs.rda, inputs.side)
    if "text" in rows:
        just_rma.prepare_layout(PROBE_TABLE, inputs.spike_in_rda, SPIKE_IN_COLUMNS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--work", type=Path, default=WORK, help="where the input files are written and kept")
    parser.add_argument("--quick", action="store_true", help="small sizes, to see that it works")
    parser.add_argument("--prepare", action="store_true", help="only write the input files")
    options = parser.parse_args()
    small, rows = quick_inputs(options.work.resolve()), set(options.rows)
    inputs = small if options.quick else Inputs(options.work.resolve() / "full")
    prepare(inputs, rows)
    if options.prepare:
        return
    if rows & {"binary", "scaling"}:
        run_study(new_study(small, 2, small.cdf))  # fills the compile cache
    measures = {"binary": print_binary, "text": print_text, "stages": print_stages, "scaling": print_scaling}
    for name, measure in measures.items():
        if name in rows:
            measure(inputs)
    if "cold" in rows:
        print_cold(small)
    shutil.rmtree(inputs.folder / "study", ignore_errors=True)


if __name__ == "__main__":
    main()
