"""Tests that need the toy installed. test_entry_points.py runs them in a process of their own."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd

from oncostrata.study import plugins
from oncostrata.study.specs import Revision
from tests.platform.studies import (
    cli,
    copied,
    due,
    editing,
    manifests,
    report,
    states,
    table,
    update,
    without_pictures,
    write_cohort,
)
from tests.plugins import toy_specs
from tests.released.surface import FORMAT_1


def write_readings(study, name, seed, **role):
    label = {"column": "class", "positive": ["yes"], "negative": ["no"]}
    clinical = {"file": "sheet.csv", "sample": "id", "label": label}
    home = write_cohort(study, name, data={"kind": "meter", "files": "*.json"}, clinical=clinical, **role)
    ids, random = [f"{name}{number}" for number in range(30)], np.random.default_rng(seed)
    for number, sample in enumerate(ids):
        values = random.normal(8, 1, 6) + [3 * (number % 2), 0, 0, 0, 0, 0]  # noqa: RUF005
        (home / f"{sample}.json").write_text(json.dumps(dict(zip("ABCDEF", values, strict=True))))
    pd.DataFrame({"id": ids, "class": ["no", "yes"] * 15}).to_csv(home / "sheet.csv", index=False)
    return home


@without_pictures()
def test_a_toy_assay_and_analysis_go_from_files_to_an_audited_prediction(tmp_path):
    write_readings(tmp_path, "first", 1, train={"contrast": None})
    second = write_readings(tmp_path, "second", 2, validates="first")
    assert "usable for contrast: 30" in cli(tmp_path, "check")
    assert "contrast: The toy has spoken." in cli(tmp_path, "run")
    assert "contrast: Found." in cli(tmp_path, "status", "second")
    assert table(tmp_path, "fitted_models", "first").set_index("feature")["weight"].idxmax() == "A"
    for words in ("a toy meter", "Toy contrast", "Toy weights", "moved to the training level"):
        assert words in report(tmp_path, "second")
    cli(tmp_path, "promote", "first")
    cli(tmp_path, "predict", "first", second / "second7.json", "-o", tmp_path / "new.parquet")
    new = pd.read_parquet(tmp_path / "new.parquet")
    assert new["contrast_score"].item() == table(tmp_path, "predictions", "second")["score"][7]
    assert new["verdict"].item() == "positive"
    assert "the same tables" in cli(tmp_path, "audit", "--reproduce")
    assert "does not list the patients that it used" in (tmp_path / "audit/lineage.html").read_text()

    with editing(tmp_path, "first") as cohort:
        cohort["data"]["centre"] = "median"
    assert ("normalized_matrix", "second") in due(tmp_path)
    assert ("raw_intensities", "first") not in due(tmp_path)
    with editing(tmp_path, "first") as cohort:
        cohort["data"]["loess_span"] = 0.5
    assert "'loess_span' is for kind two_colour, not meter" in cli(tmp_path, "check", status=1)


def test_a_plug_in_and_its_revisions_leave_the_others_partitions_current(tmp_path):
    study = copied(FORMAT_1, tmp_path / "study")
    before = due(study)
    reasons = [state.reason for key, state in states(study).items() if key in manifests(study) and not state.current]
    assert [reason for reason in reasons if "its code changed: " not in reason and "is stale" not in reason] == []
    write_readings(study, "toy", 1, train={"contrast": {}})
    update(study, "toy", until="fitted_models")
    assert {key for key in due(study) if key[1] != "toy"} == before
    stale = due(study)
    plugins.ANALYSES["contrast"] = replace(
        toy_specs.ANALYSIS, revisions=(Revision("fitted_models", "new", "it is better"),)
    )
    assert due(study) - stale == {("fitted_models", "toy")}
    assert "stale: its code changed: it is better" in cli(study, "status", "toy")
