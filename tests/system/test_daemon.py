import shutil

from oncostrata.resources.registry import Registry
from oncostrata.resources.store import Store
from tests.platform.studies import cli, current, due, table, update, versions, write_cohort, write_pair
from tests.system.served import REPOSITORY, Served


def ticks(served):
    state = "... on Schedule {scheduleState {ticks {status skipReason}}}"
    query = f"query($of: ScheduleSelector!) {{scheduleOrError(scheduleSelector: $of) {{{state}}}}}"
    return served.ask(query, of=REPOSITORY | {"scheduleName": "retraining"})["scheduleState"]["ticks"]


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

    with Served(study) as served:
        shutil.copytree(arriving, study / "cohorts/trial/cel", dirs_exist_ok=True)
        served.wait(served.runs, "retraining", lambda runs: [run["status"] for run in runs] == ["SUCCESS"] * 3, 500)
        training, validation, pooling = served.runs()
        assert [run["dagster/partition"] for run in served.runs()] == ["trial", "second", "trial"]
        assert training["dagster/schedule_name"] == "retraining"
        assert training["endTime"] <= validation["startTime"] <= validation["endTime"] <= pooling["startTime"]
        assert len(table(study, "predictions", "trial")) == 90
        assert set(table(study, "predictions", "second")["model_version"]) == {registry.newest()} != {promoted.version}
        assert registry.promotion() == promoted
        assert all(version == before[key] for key, version in versions(study).items() if key[1] == "other")
        assert not due(study)

        served.wait(lambda: (ticks(served)[0]["skipReason"] or "").count("unchanged") == 3, "a tick that does nothing")
        assert len(served.runs()) == 3

        write_cohort(study, "new", data=other)
        served.wait(lambda: "new" in served.cohorts(), "the reload")
        served.wait(lambda: current(study, "validation_reports", "new"), "the new cohort's run")
        assert served.stop() == 0
