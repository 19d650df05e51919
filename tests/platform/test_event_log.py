"""The run history while the command line keeps its files open, as another process sees it."""

import resource
import subprocess
from queue import Queue

import dagster as dg

from oncostrata.orchestration.instance import open_instance
from oncostrata.orchestration.internals import kept_open
from oncostrata.study.folder import load_study
from tests.platform.studies import COMMAND, write_trial


def test_the_ui_is_told_of_each_event_at_once(tmp_path):
    write_trial(tmp_path, "trial", seed=1)
    study, seen = load_study(tmp_path), Queue()
    with open_instance(study) as ui, open_instance(study) as runner:
        with kept_open(runner):
            run = runner.add_run(dg.DagsterRun("job"))
            runner.report_engine_event("first", run)
            ui.watch_event_logs(run.run_id, None, lambda event, _cursor: seen.put(event.dagster_event.message))
            runner.report_engine_event("second", run)
            assert [seen.get(timeout=30) for _ in range(2)] == ["first", "second"]
        runner.report_engine_event("third", run)
        assert [event.dagster_event.message for event in ui.all_logs(run.run_id)] == ["first", "second", "third"]


def test_many_cohorts_need_no_more_open_files_than_one(tmp_path):
    for number in range(12):
        write_trial(tmp_path, f"trial{number}", seed=number, patients=20)
    command = [*COMMAND, "run", "--until", "clinical_table", "--study", tmp_path]
    subprocess.run(command, check=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48)))
