"""Writes the small simulated study, packs and scores that are kept to show that a release's files still open.

Run it once, at the released commit, from the checkout: ``python -m validation.release_fixture NAME``. A fixture that
has been released is never written again.
"""

import shutil
import sys
from pathlib import Path

import pandas as pd

from benchmarks.simulated.counts import simulate_counts
from oncostrata.simulation.gastric import write_gastric_cohort
from tests.platform.studies import QUICK, QUICK_TWO_STAGE, cli, update, write_cohort, write_trial
from tests.regression import cohorts

FEW_FOLDS = {"folds": 3, "outer_folds": 3}
FILES = {
    "arrays": "cel/*",
    "scans": "*/*",
    "matrix": "matrix.csv",
    "aligned": "matrix.csv",
    "counts": "counts.csv",
    "markers": "clinical.csv",
    "signature": "expression.csv",
    "groups": "expression.csv",
}
"""Each cohort's data files, which are scored again as new patients' files."""


def write_study(study: Path) -> None:
    """Every assay and every analysis, a given signature and an aligned validator."""
    write_trial(study, "arrays", seed=1, patients=40, cel=True, train={"treatment_benefit": QUICK})
    write_gastric_cohort(study / "cohorts/scans", patients=24, clones=120, seed=1, settings={**QUICK_TWO_STAGE})
    coexpression = {"learner": "coexpression", "fold_draws": 1}
    write_trial(study, "groups", seed=4, patients=70, train={"treatment_benefit": coexpression})
    trial = write_trial(study, "signature", seed=5, patients=70)
    weights = dict.fromkeys(map(str, trial.matrix.index[-3:]), 1.0)
    given = {"treatment_benefit": {"signature": {"weights": weights}}, "prognosis": {"signature": {"weights": weights}}}
    write_trial(study, "signature", seed=5, patients=70, train=given)

    train = {"prognosis": FEW_FOLDS, "response": FEW_FOLDS | {"learner": "lasso"}}
    cohorts.write(study, "matrix", *cohorts.simulate(1, 90), simulated=True, train=train)
    home = cohorts.write(study, "aligned", *cohorts.simulate(2, 70), simulated=True, validates="matrix")
    (home / "cohort.yaml").write_text((home / "cohort.yaml").read_text().replace("data:", "data:\n  align: center"))

    X, y = cohorts.simulate(3, 70)
    data = {"kind": "counts", "file": "counts.csv"}
    train = {"prognosis": FEW_FOLDS | {"learner": "coexpression"}}
    home = write_cohort(study, "counts", simulated=True, data=data, clinical=cohorts.CLINICAL, train=train)
    simulate_counts(X.drop(columns=cohorts.COVARIATES).T, seed=3).rename_axis("gene").to_csv(home / "counts.csv")
    y.join(X[cohorts.COVARIATES]).to_csv(home / "clinical.csv")

    X, y = cohorts.simulate(6, 70)
    data = {"kind": "sheet", "markers": {name: {"column": name} for name in cohorts.MODULE[:3]}}
    train = {"response": FEW_FOLDS}
    home = write_cohort(study, "markers", simulated=True, data=data, clinical=cohorts.CLINICAL, train=train)
    y.join(X[[*cohorts.MODULE[:3], *cohorts.COVARIATES]]).to_csv(home / "clinical.csv")


def erase(study: Path, cohort: str, patient: str) -> None:
    cli(study, "forget", patient, "--yes")
    home = study / "cohorts" / cohort
    pd.read_csv(home / "clinical.csv", index_col=0).drop(patient).to_csv(home / "clinical.csv")
    pd.read_csv(home / "matrix.csv", index_col=0).drop(columns=patient).to_csv(home / "matrix.csv")


def main() -> None:
    study = Path("tests/fixtures", sys.argv[1])
    study.mkdir()
    write_study(study)
    update(study)
    erase(study, "matrix", "S1-7")
    update(study)
    for folder in ("packs", "scores"):
        (study / folder).mkdir()
    for cohort, pattern in FILES.items():
        if cohort != "aligned":
            cli(study, "promote", cohort, "--who", "fixture", "--unvalidated")
        home = study / "cohorts" / cohort
        cli(study, "pack", cohort, "-o", study / f"packs/{cohort}.zip")
        new = [*sorted(home.glob(pattern)), "--clinical", home / "clinical.csv"]
        cli(study, "predict", cohort, *new, "-o", study / f"scores/{cohort}.parquet")
    for leftover in ("store/_work", ".dagster"):
        shutil.rmtree(study / leftover, ignore_errors=True)


if __name__ == "__main__":
    main()
