"""Simulated STAR files of 60,000 genes through `oncostrata run`, as far as normalized_matrix."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.simulated.counts import simulate_counts, write_star_file
from benchmarks.timing import COMMAND, print_table, run_timed

GENES = 60_000


def write_study(folder: Path, files: int) -> None:
    """About 40 million reads a sample, with two fifths of the genes expressed."""
    home, rng = folder / "cohorts" / "star", np.random.default_rng(0)
    genes = pd.Index([f"ENSG{number:011d}.{1 + number % 15}" for number in range(GENES)], dtype="string[pyarrow]")
    means = np.where(rng.random(GENES) < 0.4, rng.normal(8, 2.8, GENES), rng.normal(-2, 2.5, GENES))
    for number in range(files):
        counts = simulate_counts(pd.DataFrame(means + rng.normal(0, 0.7, GENES), index=genes), seed=number)[0]
        write_star_file(home / "star" / f"S{number:05d}_ReadsPerGene.out.tab", counts, strand="reverse")
    (home / "cohort.yaml").write_text("simulated: true\ndata: {kind: counts, files: star/*.tab}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--quick", action="store_true", help="20 files")
    options, rows = parser.parse_args(), []
    for files in [20] if options.quick else options.files:
        with tempfile.TemporaryDirectory() as folder:
            write_study(Path(folder), files)
            command = [*COMMAND, "run", "--until", "normalized_matrix", "--study", folder]
            timing = run_timed(command)
        rows.append((files, timing.seconds, timing.cpu_seconds, timing.peak_mb))
    print_table(f"STAR files of {GENES:,} genes to normalized_matrix", ["files", "seconds", "CPU seconds", "MB"], rows)


if __name__ == "__main__":
    main()
