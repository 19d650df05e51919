"""A whole prognosis study through `oncostrata run`: from simulated STAR files to the verdict and the report."""

import argparse
import tempfile
from pathlib import Path
from typing import get_args

import yaml

from benchmarks.simulated.counts import simulate_counts, write_star_file
from benchmarks.timing import COMMAND, print_table, run_timed
from oncostrata.analyses.regression.settings import LearnerName
from oncostrata.simulation.trial import simulate_trial
from oncostrata.study.folder import COHORT_FILE


def write_study(folder: Path, patients: int, genes: int, learner: str) -> None:
    """One module of 20 genes is prognostic, beside age and stage. Every setting but the learner is the default."""
    home = folder / "cohorts" / "star"
    trial = simulate_trial(patients=patients, features=genes, seed=0, interaction=0)
    counts = simulate_counts(trial.matrix, seed=0)
    counts.index = [f"ENSG{number:011d}" for number in range(genes)]
    for sample in counts:
        write_star_file(home / "star" / f"{sample}_ReadsPerGene.out.tab", counts[sample])
    trial.sheet.to_csv(home / "clinical.csv", index=False)
    content = {
        "simulated": True,
        "design": "randomised",
        "data": {"kind": "counts", "files": "star/*.tab"},
        "clinical": trial.clinical_block,
        "train": {"prognosis": {"learner": learner}},
    }
    (home / COHORT_FILE).write_text(yaml.safe_dump(content, sort_keys=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="100 x 1,000 instead of 1,000 x 20,000")
    learners = get_args(LearnerName)
    parser.add_argument("--learners", nargs="+", choices=learners, default=learners, help="(default: all)")
    options = parser.parse_args()
    patients, genes = (100, 1000) if options.quick else (1000, 20_000)
    rows = []
    for learner in options.learners:
        with tempfile.TemporaryDirectory() as folder:
            write_study(Path(folder), patients, genes, learner)
            timing = run_timed([*COMMAND, "run", "--study", folder])
        rows.append((learner, timing.seconds, timing.cpu_seconds, timing.peak_mb))
    title = f"A prognosis study of {patients:,} STAR files of {genes:,} genes, with verdict and report"
    print_table(title, ["learner", "seconds", "CPU seconds", "peak MB"], rows)


if __name__ == "__main__":
    main()
