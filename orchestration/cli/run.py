"""`run`, `ui` and `demo`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oncostrata.orchestration.addresses import REPORT_PORT, UI_PORT
from oncostrata.orchestration.cli.options import Cohorts, StudyOption, open_study, say

if TYPE_CHECKING:
    import pandas as pd

    from oncostrata.assets.engine.freshness import Freshness

Port = Annotated[int, typer.Option(min=1, max=65535, help="The UI's port.")]
ReportPort = Annotated[int | None, typer.Option(min=1, max=65535, help="The reports' port; by default the next one.")]


def run(
    cohorts: Cohorts = None,
    until: Annotated[str | None, typer.Option(metavar="ASSET", help="Stop at this asset.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Recompute what is current too.")] = False,
    study: StudyOption = Path(),
) -> None:
    """Materialise what is out of date, in order."""
    from oncostrata._support.errors import InputError
    from oncostrata.assets.engine.freshness import Freshness

    loaded, store = open_study(study)
    sound, failures = [], {}
    if not cohorts and loaded.folder_problems:
        failures["The study"] = [str(problem) for problem in loaded.folder_problems]
    for name in cohorts or loaded.names:
        try:
            sound.append(loaded.cohort(name).name)
        except InputError as error:
            failures[name] = [str(problem) for problem in error.problems]
    freshness = Freshness(loaded, store)
    if plan := freshness.plan(sound, until=until, force=force):
        from oncostrata.orchestration.history import history_lock
        from oncostrata.orchestration.runner import execute
        from oncostrata.resources.disk import locked

        with locked(history_lock(loaded), shared=True):
            failures |= execute(loaded, store, plan, forced=sound if force else [], tell=say)
        freshness = Freshness(loaded, store)
    elif sound:
        say("Nothing to do: everything is current.")
    for name in sound:
        if name not in failures:
            _say_results(freshness, name)
    for name, messages in failures.items():
        say(f"\n{name} failed:\n" + "\n".join(f"  {message}" for message in messages), error=True)
    if failures:
        raise typer.Exit(1)


def _say_results(freshness: "Freshness", cohort: str) -> None:
    from oncostrata.assets.engine.declaration import EXTERNAL, READING, REPORT
    from oncostrata.assets.graph import ASSETS
    from oncostrata.resources.lineage.chain import REPORTS

    lines = []
    for asset in ASSETS:
        if freshness.state(asset, cohort).current and (partition := freshness.partition(asset, cohort)):
            manifest = partition.manifest
            lines += [f"Warning: {check.text}" for check in manifest.checks.values() if not check.passed]
            lines += [f"Warning: {text}" for name, text in manifest.figures.items() if name == "warnings"]
            lines += [f"{name}: {text}" for name, text in manifest.figures.items() if name.endswith(EXTERNAL)]
            if asset == REPORTS:
                for name, text in manifest.figures.items():
                    lines.append(f"  {text}" if name.endswith(READING) else f"{name.removesuffix(': verdict')}: {text}")
                lines.append(f"Report: {freshness.store.link(asset, cohort) / '_files' / REPORT}")
    if lines:
        simulated = " (simulated data)" if freshness.study.cohort(cohort).spec.simulated else ""
        say(f"\n{cohort}{simulated}\n" + "\n".join(f"  {line}" for line in lines))


def ui(
    port: Port = UI_PORT,
    report_port: ReportPort = None,
    browser: Annotated[bool, typer.Option(help="Open the UI in a browser.")] = True,
    study: StudyOption = Path(),
) -> None:
    """Start the web UI, the daemon and the reports, on loopback."""
    from oncostrata.orchestration.history import history_lock
    from oncostrata.orchestration.ui import serve
    from oncostrata.resources.disk import locked

    loaded, _ = open_study(study, needs_cohorts=False)
    report_port = report_port or port + REPORT_PORT - UI_PORT
    with locked(history_lock(loaded), shared=True):
        raise typer.Exit(serve(loaded, port=port, report_port=report_port, browser=browser, tell=say))


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("oncostrata-demo"),
    no_ui: Annotated[bool, typer.Option("--no-ui", help="Stop after printing the results.")] = False,
    port: Port = UI_PORT,
) -> None:
    """Write a simulated study, run it, print the results and open the UI."""
    from oncostrata.orchestration.addresses import HOST, REPORT_URL_VARIABLE
    from oncostrata.simulation.demo import GASTRIC_COHORTS, TRIAL_COHORTS, TRUTH, recovered_truth, write_demo

    say(f"A simulated study, in {folder}. Oncostrata is for research, not for treating patients.")
    os.environ.setdefault(REPORT_URL_VARIABLE, f"http://{HOST}:{port + REPORT_PORT - UI_PORT}")
    if (folder / TRUTH).exists():
        run(study=folder)  # its user may have changed which cohort needs which
    else:
        write_demo(folder)
        _run_side_by_side(folder, TRIAL_COHORTS, GASTRIC_COHORTS)
    _, store = open_study(folder)

    def table(asset: str, cohort: str) -> "pd.DataFrame":
        partition = store.current(asset, cohort)
        assert partition is not None
        return partition.table(next(iter(partition.manifest.tables)))

    say("\nAgainst the planted truth\n" + "\n".join(f"  {line}" for line in recovered_truth(folder, table)))
    if not no_ui:
        ui(port=port, study=folder)


def _run_side_by_side(folder: Path, own: Sequence[str], others: Sequence[str]) -> None:
    """Compiling and drawing use one core, so a second process runs ``others``. What it says is shown afterwards."""
    from subprocess import PIPE, Popen

    command = [sys.executable, "-P", "-m", "oncostrata.orchestration", "run", *others, "--study", str(folder.resolve())]
    with Popen(command, stdout=PIPE, stderr=PIPE, text=True) as second:
        try:
            run(list(own), study=folder)
            output, errors = second.communicate()
        finally:
            second.terminate()
    say(f"\n{output.rstrip()}")
    if second.returncode:
        say(errors.rstrip() or f"The run of {' and '.join(others)} was killed. Run the demo again.", error=True)
        raise typer.Exit(1)
