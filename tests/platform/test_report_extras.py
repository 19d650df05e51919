"""What goes with a report: its figures as files, its endpoint's name, and its entry in the index."""

import re

import pandas as pd
from markupsafe import Markup

from tests.platform.studies import cli, due, editing, report, table, update, versions

ENDPOINT = "=time to $relapse$"


def test_a_named_endpoint_refits_nothing_and_reaches_the_exported_figures(study, tmp_path_factory):
    with editing(study, "second") as cohort:
        cohort["clinical"]["event"]["name"] = ENDPOINT
    assert due(study) == {("validation_reports", "second")}
    output = tmp_path_factory.mktemp("figures")
    assert "is stale" in cli(study, "figures", "second", "-o", output, status=1)
    update(study)
    before, models = versions(study), cli(study, "models", "trial")

    assert "Warning" not in cli(study, "figures", "second", "-o", output)
    assert (versions(study), cli(study, "models", "trial")) == (before, models)
    shown = re.findall(r"<code>(figure-\d+)</code>\)\. (.*?)</figcaption>", report(study, "second"))
    tables = re.findall(r"<code>(table-\d+)</code>\)\. (.*?)</caption>", report(study, "second"))
    captions = [[stem, f"Simulated data. {Markup(caption).unescape()}"] for stem, caption in shown + tables]
    assert pd.read_csv(output / "captions.csv").to_numpy().tolist() == captions
    files = {f"{stem}.{kind}" for stem, _ in shown for kind in ("svg", "pdf", "csv")}
    assert {path.name for path in output.iterdir()} == {*files, *(f"{stem}.csv" for stem, _ in tables), "captions.csv"}
    stem = next(stem for stem, caption in shown if "Kaplan-Meier" in caption)
    assert f">{ENDPOINT}</text>" in (output / f"{stem}.svg").read_text()
    assert b"/FontFile2" in (output / f"{stem}.pdf").read_bytes()
    plotted = pd.read_csv(output / f"{stem}.csv", float_precision="round_trip")
    curves = table(study, "validation_reports", "second", "treatment_benefit_curves")
    drawn = curves[(curves["threshold"] == plotted["threshold"][0]) & (curves["comparison"] != "followed")]
    assert plotted["survival"].tolist() == drawn["survival"].tolist()
    assert set(plotted["endpoint"]) == {f"'{ENDPOINT}"}
    assert "not an empty folder" in cli(study, "figures", "second", "-o", output, status=1)
