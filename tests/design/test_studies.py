"""Whole simulated studies: what a cohort's design and its history do to a verdict, a report and a score."""

import pandas as pd
import pytest

from benchmarks.simulated.counts import simulate_counts
from oncostrata import InputError
from oncostrata.orchestration.cli.options import open_study
from oncostrata.resources.erasures import admitted
from tests.platform.studies import QUICK, QUICK_TWO_STAGE, cli, current, editing, report, table, update, write_cohort
from tests.regression import cohorts

FEW = {"folds": 3, "outer_folds": 3}


def verdicts(study, cohort):
    return table(study, "validation_reports", cohort, "verdicts").set_index("analysis")


def test_a_signature_is_not_tested_in_the_patients_that_it_was_learnt_from(tmp_path):
    X, y = cohorts.simulate(1, effect=0)
    cohorts.write(tmp_path, "ridge", X, y, train={"prognosis": FEW})
    update(tmp_path)
    leading = table(tmp_path, "fitted_models", "ridge").query("kind == 'feature'").head(8)
    signs = {row.term: 1 if row.coefficient > 0 else -1 for row in leading.itertuples()}
    given = {"prognosis": {"signature": {"weights": signs}, "outer_folds": 3}}
    cohorts.write(tmp_path, "again", X.rename(index="new {}".format), y.rename(index="new {}".format), train=given)
    cohorts.write(tmp_path, "others", *cohorts.simulate(2, effect=0), train=given)
    update(tmp_path)
    again = verdicts(tmp_path, "again").iloc[0]
    assert again["reading"] == "not_tested"
    assert "learnt from these patients in the cohort ridge" in again["basis"]
    assert verdicts(tmp_path, "others")["reading"].item() in ("inconclusive", "ruled_out")
    cli(tmp_path, "promote", "again", status=1)


def test_every_analysis_trains_within_centres_and_validates_and_scores_in_another(tmp_path):
    arm = {"treatment": {"column": "arm", "treated": [1], "control": [0]}}
    train = {"prognosis": FEW, "response": FEW, "treatment_benefit": QUICK, "two_stage": QUICK_TWO_STAGE}
    for seed, (name, role) in enumerate({"home": {"train": train}, "away": {"validates": "home"}}.items()):
        X, y = cohorts.simulate(seed, 150)
        y = y.assign(site=[f"{name} {row % 3}" for row in range(150)], arm=[row % 2 for row in range(150)])
        X.iloc[::3, :20] += 0.4
        X.loc[X.index[:10], "age"] = None
        endpoint = {"event": cohorts.CLINICAL["event"] | {"name": "overall survival" if seed else "RFS"}}
        clinical = cohorts.CLINICAL | arm | endpoint | {"batch": "site"}
        home = cohorts.write(tmp_path, name, X, y, clinical=clinical, design="randomised", simulated=True, **role)
    update(tmp_path)
    for name in ("home", "away"):
        found = verdicts(tmp_path, name).drop("treatment_benefit")
        assert found["positive"].all()
        assert list(found["basis"].str.extract(r"(\d+) patients in 3 batches")[0]) == ["150", "140", "140"]
        assert len(table(tmp_path, "predictions", name, "prognosis")) == 150
    assert "another endpoint: overall survival, where training had relapse-free survival" in report(tmp_path, "home")
    cli(tmp_path, "promote", "home", "--unvalidated")
    cli(
        tmp_path,
        "predict",
        "home",
        home / "matrix.csv",
        "--clinical",
        home / "clinical.csv",
        "-o",
        tmp_path / "new.csv",
    )
    scored = pd.read_csv(tmp_path / "new.csv")
    assert scored["prognosis_score"].notna().all()
    assert list(scored["quality"].str.contains("age is missing, and was imputed")) == [True] * 10 + [False] * 140

    with editing(tmp_path, "home") as cohort:
        cohort["clinical"]["batch"] = ["label", "arm"]
    update(tmp_path, "home")
    found = verdicts(tmp_path, "home").drop("prognosis")
    assert (found["reading"] == "not_tested").all()
    assert found["basis"].str.contains("differs only between batches").all()


def test_another_sample_of_a_training_patient_is_no_new_patient(tmp_path):
    X, y = cohorts.simulate(1)
    y = y.assign(subject=[row % 60 for row in range(120)], visit=[row // 60 for row in range(120)])
    for visit, role in enumerate(({"train": {"response": FEW}}, {"validates": "visit0"})):
        sheet = {"file": "../visit0/clinical.csv", "only": {"visit": [visit]}}
        cohorts.write(tmp_path, f"visit{visit}", X, y, clinical=cohorts.CLINICAL | sheet, **role)
    assert "60 of these patients, to judge by their patients' ids" in cli(tmp_path, "check", status=1)
    with pytest.raises(InputError, match="their patients' ids"):
        update(tmp_path)


def test_sequencing_depth_that_goes_with_the_outcome_is_a_batch(tmp_path):
    X, y = cohorts.simulate(3, effect=0)
    counts = simulate_counts(X.drop(columns=cohorts.COVARIATES).T, seed=3)
    shallow = pd.Series(range(120), y.index).mod(5).gt(0) == y["label"].astype(bool)
    counts.loc[:, shallow] //= 200
    data = {"kind": "counts", "file": "counts.csv"}
    home = write_cohort(tmp_path, "rna", data=data, clinical=cohorts.CLINICAL, train={"response": FEW})
    counts.rename_axis("gene").to_csv(home / "counts.csv")
    y.join(X[cohorts.COVARIATES]).to_csv(home / "clinical.csv")
    update(tmp_path)
    assert not verdicts(tmp_path, "rna")["positive"].item()
    assert "Nobody declared the sequencing depth" in report(tmp_path, "rna")
    assert current(tmp_path, "validation_reports", "rna").manifest.checks["no_batch_confounding"].result == "failed"


def test_a_centre_that_is_a_covariate_still_stops_an_analysis_that_uses_none(tmp_path):
    X, y = cohorts.simulate(0, 120, effect=0)
    y = y.assign(cancer_center=["north", "south"] * 60, label=[1, 0] * 48 + [0, 1] * 12)
    X.iloc[::2, :20] += 1
    covariates = {"centre": {"column": "cancer_center", "levels": ["north", "south"]}}
    clinical = cohorts.CLINICAL | {"covariates": covariates}
    cohorts.write(tmp_path, "adjusts", X, y, clinical=clinical, train={"response": FEW})
    cohorts.write(tmp_path, "ignores", X, y, clinical=clinical, train={"two_stage": QUICK_TWO_STAGE})
    update(tmp_path, "adjusts", until="filtered_features")
    with pytest.raises(InputError, match="'cancer_center' is named like a centre"):
        update(tmp_path, "ignores", until="filtered_features")


@pytest.mark.parametrize("name", ["PAT-00", "biopsy-001"])
def test_forgetting_a_patient_reaches_all_their_samples(tmp_path, name):
    X, y = (each.rename(lambda name: f"biopsy-{int(name[3:]):03}") for each in cohorts.simulate(0, 80))
    y = y.assign(person=[f"PAT-{row // 2:02}" for row in range(80)])
    cohorts.write(tmp_path, "paired", X, y, clinical=cohorts.CLINICAL | {"patient": "person"}, train={"response": FEW})
    update(tmp_path, until="fitted_models")
    cli(tmp_path, "forget", name, "--yes")
    assert admitted(open_study(tmp_path)[1])["paired"] == set(X.index[2:])
    stored = b"".join(path.read_bytes() for path in (tmp_path / "store").rglob("*") if path.is_file())
    assert [each for each in (b"PAT-00", b"biopsy-000", b"biopsy-001") if each in stored] == []
