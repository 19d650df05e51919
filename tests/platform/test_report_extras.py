"""What goes with a report: its figures as files, its endpoint's name, and its entry in the index."""

import re

import pandas as pd
from markupsafe import Markup

from oncostrata.orchestration.cli.options import open_study
from oncostrata.orchestration.report_index import index_page
from tests.platform.studies import cli, due, editing, report, set_cell, table, update, versions, write_cohort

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
    captions = [[stem, f"Simulated data. {Markup(caption).unescape()}"] for stem, caption in shown]
    assert pd.read_csv(output / "captions.csv").to_numpy().tolist() == captions
    files = {f"{stem}.{kind}" for stem, _ in shown for kind in ("svg", "pdf", "csv")}
    assert {path.name for path in output.iterdir()} == {*files, "captions.csv"}
    assert f">{ENDPOINT}</text>" in (output / "figure-01.svg").read_text()
    assert b"/FontFile2" in (output / "figure-01.pdf").read_bytes()
    plotted = pd.read_csv(output / "figure-01.csv", float_precision="round_trip")
    curves = table(study, "validation_reports", "second", "treatment_benefit_curves")
    drawn = curves[(curves["threshold"] == plotted["threshold"][0]) & (curves["comparison"] != "followed")]
    assert plotted["survival"].tolist() == drawn["survival"].tolist()
    assert set(plotted["endpoint"]) == {f"'{ENDPOINT}"}
    assert "not an empty folder" in cli(study, "figures", "second", "-o", output, status=1)


def test_the_index_tells_of_simulation_failed_checks_staleness_and_ignored_folders(study):
    def entries():
        page = index_page(*open_study(study)).partition("<body>")[2]
        return [Markup(part).striptags() for part in page.split('<section class="entry">')]

    assert not re.search("Ignored|Out of date|confounding” failed", " ".join(entries()))
    with editing(study, "second") as cohort:
        cohort["clinical"]["batch"] = cohort["clinical"]["treatment"]["column"]
    update(study, "second")
    set_cell(study, "second", 0, "Age", "44.4")
    write_cohort(study, "two words")
    (study / "cohorts" / "empty").mkdir()
    opening, _, second, _ = entries()
    assert "'two words' cannot be a cohort's name" in opening
    assert "no cohort.yaml: empty." in opening
    for phrase in ("Simulated data", "Out of date", "“No batch confounding” failed", "clinical_table: stale"):
        assert phrase in second
