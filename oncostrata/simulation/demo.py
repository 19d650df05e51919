"""The demo study: five simulated cohorts, and how its results compare with what was planted."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from oncostrata._support import progress
from oncostrata._support.errors import refuse
from oncostrata.simulation.gastric import write_gastric_cohort
from oncostrata.simulation.studies import write_trial_cohort
from oncostrata.simulation.trial import Trial, simulate_trial

TRUTH = "planted-truth.json"
COHORTS = ("trial", "clinic", "null_trial", "gastric", "gastric_second")
PATIENTS, PROBE_SETS, PERMUTATIONS = 240, 2000, 39
_STUDY_FILE = "# A simulated study, written by `oncostrata demo`.\nseed: 0\nschedule: 0 2 * * *\n"


def cohort_seeds(seed: int) -> dict[str, int]:
    """No two cohorts share one, within a demo or between two."""
    return {name: len(COHORTS) * seed + number for number, name in enumerate(COHORTS)}


def demo_trials(seed: int) -> dict[str, Trial]:
    seeds, simulate = cohort_seeds(seed), partial(simulate_trial, features=PROBE_SETS)
    return {
        "trial": simulate(patients=PATIENTS, seed=seeds["trial"], prefix="T"),
        "clinic": simulate(patients=PATIENTS, seed=seeds["clinic"], prefix="C", observational=True),
        "null_trial": simulate(patients=200, seed=seeds["null_trial"], prefix="N", interaction=0),
    }


def write_demo(folder: Path, seed: int = 0) -> None:
    """A demo that is already there is kept, with whatever its user has changed."""
    if (folder / TRUTH).exists():
        return
    study_file = folder / "study.yaml"
    if any(folder.glob("[!.]*")) and not (study_file.exists() and study_file.read_text() == _STUDY_FILE):
        raise refuse("The folder is not empty, and is no demo", "Name a new folder", file=folder)
    folder.mkdir(parents=True, exist_ok=True)
    study_file.write_text(_STUDY_FILE)

    cohorts, seeds, learner = folder / "cohorts", cohort_seeds(seed), {"treatment_benefit": {"learner": "coexpression"}}
    trial, clinic, null = demo_trials(seed).values()
    with progress.task("Simulating cohorts", 4) as advance:
        about = "A randomised trial in which a 20-gene module decides who benefits from chemotherapy."
        write_trial_cohort(cohorts / "trial", trial, cel_seed=seeds["trial"], description=about, train=learner)
        advance(1)
        about = "Patients from routine care, where the younger and those of stage II were treated more often."
        write_trial_cohort(
            cohorts / "clinic",
            clinic,
            cel_seed=seeds["clinic"],
            description=about,
            design="observational",
            validates="trial",
        )
        advance(1)
        about = "A randomised trial with prognostic genes, but none that predicts benefit."
        write_trial_cohort(cohorts / "null_trial", null, description=about, train=learner)
        advance(1)
        write_gastric_cohort(cohorts / "gastric", seed=seeds["gastric"], settings={"permutations": PERMUTATIONS})
        write_gastric_cohort(
            cohorts / "gastric_second", seed=seeds["gastric_second"], prefix="GV", validates="gastric", dye_swaps=True
        )
        advance(1)
    truth = {"planted": trial.planted, "benefit": clinic.benefits.to_dict()}
    (folder / TRUTH).write_text(json.dumps(truth, indent=1))


def recovered_truth(folder: Path, table: Callable[[str, str], pd.DataFrame]) -> list[str]:
    """``table(asset, cohort)`` gives the stored treatment-benefit table."""
    truth = json.loads((folder / TRUTH).read_text())
    # A demo that an earlier release wrote, or that its user changed, has the lasso's four variants.
    genes = table("fitted_models", "trial").query("kind == 'feature' and variant in ('coexpression', 'clinical_kept')")
    planted = genes["term"].isin(truth["planted"])
    weight = genes["coefficient"].abs()
    predictions = table("predictions", "clinic")
    agreement = (predictions["recommended"] == (predictions["sample"].map(truth["benefit"]) > 0)).mean()
    return [
        f"trial: {planted.sum()} of the signature's {len(genes)} genes were planted; they carry "
        f"{weight[planted].sum() / (weight.sum() or 1):.0%} of its coefficients' weight.",
        f"clinic: the recommendation agrees with the planted benefit for {agreement:.0%} of patients.",
    ]
