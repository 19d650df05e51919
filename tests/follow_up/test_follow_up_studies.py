"""``event.competing`` and ``time.entry`` in cohort files, on simulated patients."""

import numpy as np
import pandas as pd
import pytest

from oncostrata import InputError
from oncostrata.clinical.coding import code_clinical
from oncostrata.study.folder import load_study
from tests.platform.studies import cli, editing, report, table, update, write_cohort
from tests.regression import cohorts

EVENT = {"column": "event", "event": [1], "censored": [0], "competing": [2]}
CLINICAL = cohorts.CLINICAL | {"event": EVENT, "time": {"column": "time", "unit": "years", "entry": "entry"}}


def write(folder, name, seed, **keys):
    (X, y), rng = cohorts.simulate(seed, 260), np.random.default_rng(seed)
    death = rng.exponential(6, len(y))
    y = y.assign(event=y["event"].mask(death < y["time"], 2), time=np.minimum(y["time"], death))
    y = y.assign(entry=rng.uniform(-1, 1, len(y)).clip(0), arm=rng.integers(0, 2, len(y))).query("entry < time")
    clinical = CLINICAL | {"treatment": {"column": "arm", "treated": [1], "control": [0]}}
    cohorts.write(folder, name, X.loc[y.index], y, clinical=clinical, design="randomised", **keys)
    return y


def test_a_study_gives_incidences_and_its_validator_aalen_and_johansens(tmp_path):
    train = {"prognosis": {"outer_folds": 3}, "treatment_benefit": {"learner": "coexpression", "fold_draws": 1}}
    write(tmp_path, "trial", 1, train=train)
    y = write(tmp_path, "second", 2, validates="trial")
    assert f"competing events: {(y['event'] == 2).sum()}" in cli(tmp_path, "check", "second")
    update(tmp_path)
    found = table(tmp_path, "validation_reports", "second").query("analysis == 'prognosis'").set_index("metric")
    assert found["lower"]["observed_risk"] < found["value"]["predicted_risk"] < found["upper"]["observed_risk"]
    assert found["value"]["observed_risk"] < 0.45
    assert found["value"]["added_p"] < 0.001
    assert "Aalen-Johansen curves" in report(tmp_path, "second")
    stored, home = table(tmp_path, "predictions", "second", "prognosis"), tmp_path / "cohorts/second"
    assert ((stored["incidence_3y"] + stored["survival_3y"]) < 0.95).all()
    cli(tmp_path, "pack", "trial", "-o", tmp_path / "model.zip")
    files = [home / "matrix.csv", "--clinical", home / "clinical.csv", "-o", tmp_path / "scores.parquet"]
    cli(None, "score", tmp_path / "model.zip", *files)
    assert list(pd.read_parquet(tmp_path / "scores.parquet")["prognosis_incidence_3y"]) == list(stored["incidence_3y"])

    with editing(tmp_path, "second") as second:
        second["clinical"]["event"] = {"column": "event", "event": [1], "censored": [0, 2]}
    assert "allows for competing events" in cli(tmp_path, "check", status=1)
    with editing(tmp_path, "trial") as trial:
        trial["train"]["treatment_benefit"] = {}
    assert "lasso has no late entry" in cli(tmp_path, "check", status=1)


def coded(folder, sheet, time, event=EVENT):
    clinical = {"file": "sheet.csv", "sample": "id", "time": time, "event": event}
    home = write_cohort(folder, "trial", data={"kind": "matrix", "file": "matrix.csv"}, clinical=clinical)
    (home / "sheet.csv").write_text(sheet)
    return code_clinical(load_study(folder).cohort("trial"))


def test_entry_may_be_a_date_and_a_competing_death_may_have_either_column(tmp_path):
    sheet = (
        "id,event,diagnosed,joined,seen,died\n"
        "a,1,2000-01-01,2001-01-01,,2003-01-01\nb,2,2000-01-01,1999-06-01,,2002-01-01\n"
        "c,2,2000-01-01,2000-01-01,2004-01-01,\nd,0,2000-01-01,2002-01-01,2002-01-01,\n"
    )
    found = coded(tmp_path, sheet, {"start": "diagnosed", "end": "seen", "event_date": "died", "entry": "joined"})
    np.testing.assert_allclose(found.patients["time_years"], [3, 2, 4, np.nan], atol=0.01)
    np.testing.assert_allclose(found.patients["entry_years"], [1, 0, 0, 2], atol=0.01)
    assert list(found.patients["competing_event"]) == [False, True, True, False]
    assert "has no time at risk (line 5)" in " ".join(found.notes)


@pytest.mark.parametrize(
    ("sheet", "event", "message"),
    [
        ("a,1,5,6\n", EVENT, "Entry comes after the end"),
        ("a,2,5,1\nb,0,3,1\n", cohorts.CLINICAL["event"], "list it under `competing`"),
        ("a,1,5,1\n", EVENT | {"competing": [1]}, "'1'"),
    ],
)
def test_a_mistake_is_named(tmp_path, sheet, event, message):
    with pytest.raises(InputError, match=message):
        coded(tmp_path, "id,event,time,entry\n" + sheet, CLINICAL["time"], event)
