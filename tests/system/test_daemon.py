import shutil

from oncostrata.resources.registry import Registry
from oncostrata.resources.store import Store
from tests.platform.studies import cli, current, due, table, update, versions, write_cohort, write_pair
from tests.system.processes import graphql, partitions, ui, wait_for

SELECTOR = 'repositoryName: "__repository__", repositoryLocationName: "oncostrata", scheduleName: "retraining"'


def ticks(url):
    query = "{scheduleOrError(scheduleSelector: {%s}) {... on Schedule {scheduleState {ticks {status skipReason}}}}}"
    return graphql(url, query % SELECTOR)["scheduleOrError"]["scheduleState"]["ticks"]


def runs(url):
    results = graphql(url, "{runsOrError {... on Runs {results {status startTime endTime tags {key value}}}}}")
    found = results["runsOrError"]["results"]
    return [run | {tag["key"]: tag["value"] for tag in run["tags"]} for run in reversed(found)]


def test_the_schedule_retrains_a_grown_cohort_and_the_sensor_finds_a_new_one(tmp_path):
    study, arriving = tmp_path / "study", tmp_path / "arriving"
    write_pair(study, cel=True)
    other = {"kind": "affymetrix", "files": "../second/cel/S001.CEL.gz", "layout": "../second/layout.CDF.gz"}
    write_cohort(study, "other", data=other)
    arriving.mkdir()
    for file in study.glob("cohorts/trial/cel/T08*"):
        shutil.move(file, arriving)
    update(study)
    cli(study, "promote", "trial", "--unvalidated")
    registry, before = Registry(Store(study / "store"), "trial"), versions(study)
    promoted = registry.promotion()
    (study / "study.yaml").write_text("schedule: '* * * * *'\nsettle_seconds: 2\n")

    with ui(study) as url:
        shutil.copytree(arriving, study / "cohorts/trial/cel", dirs_exist_ok=True)
        wait_for(lambda: [run["status"] for run in runs(url)] == ["SUCCESS"] * 3, "retraining and revalidation", 500)
        training, validation, pooling = runs(url)
        assert [run["dagster/partition"] for run in runs(url)] == ["trial", "second", "trial"]
        assert training["dagster/schedule_name"] == "retraining"
        assert training["endTime"] <= validation["startTime"] <= validation["endTime"] <= pooling["startTime"]
        assert len(table(study, "predictions", "trial")) == 90
        assert set(table(study, "predictions", "second")["model_version"]) == {registry.newest()} != {promoted.version}
        assert registry.promotion() == promoted
        assert all(version == before[key] for key, version in versions(study).items() if key[1] == "other")
        assert not due(study)

        wait_for(lambda: (ticks(url)[0]["skipReason"] or "").count("unchanged") == 3, "a tick that does nothing")
        assert len(runs(url)) == 3

        write_cohort(study, "new", data=other)
        wait_for(lambda: "new" in (partitions(url) or []), "the reload")
        wait_for(lambda: current(study, "validation_reports", "new"), "the new cohort's run")
