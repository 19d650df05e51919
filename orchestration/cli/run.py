"""`run`, `ui` and `demo`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from oncostrata.orchestration.addresses import REPORT_PORT, UI_PORT
from oncostrata.orchestration.cli.options import Cohorts, StudyOption, open_study, say

Port = Annotated[int, typer.Option(min=1, max=65535, help="The UI's port.")]
ReportPort = Annotated[int | None, typer.Option(min=1, max=65535, help="The reports' port; by default the next one.")]


def run(
    cohorts: Cohorts = None,
    until: Annotated[str | None, typer.Option(metavar="ASSET", help="Stop at this asset.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Recompute what is current too.")] = False,
    study: StudyOption = Path(),
) -> None:
    """Materialise what is out of date, in order."""
    from oncostrata.operations.run import run_study
    from oncostrata.orchestration.execution import execute_in_dagster

    failures = run_study(
        *open_study(study), cohorts or (), until=until, force=force, execute=execute_in_dagster, tell=say
    )
    stop_on_failures(failures)


def stop_on_failures(failures: dict[str, list[str]]) -> None:
    for name, messages in failures.items():
        say("\n  ".join([f"\n{name} failed:", *messages]), error=True)
    if failures:
        raise typer.Exit(1)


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
    from oncostrata.operations.demo import against_planted_truth
    from oncostrata.simulation.demo import GASTRIC_COHORTS, TRIAL_COHORTS, TRUTH, write_demo

    say(f"A simulated study, in {folder}. Oncostrata is for research, not for treating patients.")
    if (folder / TRUTH).exists():
        run(study=folder)  # its user may have changed which cohort needs which
    else:
        write_demo(folder)
        _run_side_by_side(folder, TRIAL_COHORTS, GASTRIC_COHORTS)
    say("\n  ".join(["\nAgainst the planted truth", *against_planted_truth(*open_study(folder))]))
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
