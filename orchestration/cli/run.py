"""`run`, `ui` and `demo`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from oncostrata.orchestration.addresses import REPORT_PORT, UI_PORT
from oncostrata.orchestration.cli.options import Cohorts, StudyOption, open_study, say

if TYPE_CHECKING:
    from oncostrata.orchestration.helpers import Helper

Port = Annotated[int, typer.Option(min=1, max=65535, help="The UI's port.")]
ReportPort = Annotated[int | None, typer.Option(min=1, max=65535, help="The reports' port; by default the next one.")]


def run(
    cohorts: Cohorts = None,
    until: Annotated[str | None, typer.Option(metavar="ASSET", help="Stop at this asset.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Recompute what is current too.")] = False,
    study: StudyOption = Path(),
) -> None:
    """Materialise what is out of date, in order."""
    from oncostrata.orchestration.helpers import started_helpers

    with started_helpers() as helpers:
        failures = _run(study, helpers, cohorts or (), until=until, force=force)
    stop_on_failures(failures)


def _run(
    folder: Path, helpers: Sequence["Helper"], cohorts: Sequence[str] = (), **options: Any
) -> dict[str, list[str]]:
    from oncostrata.operations.run import run_study
    from oncostrata.orchestration.execution import execute_in_dagster

    execute = partial(execute_in_dagster, helpers=helpers)
    return run_study(*open_study(folder), cohorts, execute=execute, tell=say, **options)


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
    from oncostrata.orchestration.helpers import started_helpers

    say(f"A simulated study, in {folder}. Oncostrata is for research, not for treating patients.")
    with started_helpers() as helpers:
        from oncostrata.operations.demo import against_planted_truth
        from oncostrata.simulation.demo import TRUTH, write_demo

        if not (folder / TRUTH).exists():
            write_demo(folder)
        failures = _run(folder, helpers)
    stop_on_failures(failures)
    say("\n  ".join(["\nAgainst the planted truth", *against_planted_truth(*open_study(folder))]))
    if not no_ui:
        ui(port=port, study=folder)
