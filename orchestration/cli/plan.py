"""`plan`."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from oncostrata.orchestration.cli.options import StudyOption, open_study, say
from oncostrata.orchestration.cli.run import stop_on_failures

_EFFECT = "A log hazard or odds ratio per standard deviation; by default the analysis's smallest_effect."
_PATIENTS = "A number of patients; repeat it for more. By default from half the cohort to eight times it."


def plan(
    cohort: Annotated[str, typer.Argument(metavar="COHORT")],
    effect: Annotated[float | None, typer.Option(metavar="X", help=_EFFECT)] = None,
    patients: Annotated[list[int] | None, typer.Option(metavar="N", help=_PATIENTS)] = None,
    analysis: Annotated[str | None, typer.Option(metavar="NAME", help="By default each of the cohort's.")] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="By default plan-COHORT.html in the study.")
    ] = None,
    study: StudyOption = Path(),
) -> None:
    """Power against the number of patients, from a cohort's matrix, event rate and allocation."""
    from oncostrata.operations.plan import plan_power
    from oncostrata.orchestration.execution import execute_in_dagster
    from oncostrata.reports import planning as shown

    loaded, store = open_study(study)
    power = plan_power(
        loaded,
        store,
        cohort,
        analysis=analysis,
        effect=effect,
        patients=patients or (),
        output=output,
        execute=execute_in_dagster,
        tell=say,
    )
    stop_on_failures(power.failures)
    for name, planned in power.plans.items():
        say(f"\n{loaded.cohort(cohort).title}, {name}")
        table = shown.power_table(planned)
        say(_wrapped(shown.premises(planned)))
        say(f"\n{table.to_string(index=False, col_space={column: len(column) + 2 for column in table})}\n")
        say(_wrapped(shown.answer(planned), *shown.notes(planned)))
    say(f"\nPlot: {power.page}")


def _wrapped(*paragraphs: str) -> str:
    return "\n".join(textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="  ") for text in paragraphs)
