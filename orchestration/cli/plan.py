"""`plan`."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oncostrata.orchestration.cli.options import StudyOption, open_study, say

if TYPE_CHECKING:
    from oncostrata.resources.store import Store
    from oncostrata.study.folder import Study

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
    from oncostrata._support.errors import refuse
    from oncostrata.assets.shared.planning import analyses_to_plan, plan_cohort
    from oncostrata.evaluation.planning import require_plannable
    from oncostrata.reports import planning as shown
    from oncostrata.resources.disk import write_atomically

    loaded, store = open_study(study)
    chosen = loaded.cohort(cohort)
    names = analyses_to_plan(loaded, chosen, analysis)
    require_plannable(effect, patients or ())
    output = output or loaded.folder / f"plan-{chosen.name}.html"
    store.require_outside(output)
    loaded.require_not_a_source(output)
    if output.suffix.lower() not in (".html", ".htm"):
        raise refuse("The plan is a web page", "Give -o a name that ends in .html", file=output)
    _bring_up_to_date(loaded, store, chosen.name)

    plans = {name: plan_cohort(loaded, store, chosen, name, effect=effect, patients=patients or ()) for name in names}
    for name, planned in plans.items():
        say(f"\n{chosen.name}{' (simulated data)' * chosen.spec.simulated}, {name}")
        table = shown.power_table(planned)
        say(_wrapped(shown.premises(planned)))
        say(f"\n{table.to_string(index=False, col_space={column: len(column) + 2 for column in table})}\n")
        say(_wrapped(shown.answer(planned), *shown.notes(planned)))
    write_atomically(output, shown.plan_page(chosen.name, plans, simulated=chosen.spec.simulated).encode())
    say(f"\nPlot: {output}")


def _bring_up_to_date(study: "Study", store: "Store", cohort: str) -> None:
    from oncostrata.assets.engine.freshness import Freshness
    from oncostrata.assets.shared.planning import PLAN_READS

    if runs := [run for asset in PLAN_READS for run in Freshness(study, store).plan([cohort], until=asset)]:
        from oncostrata.orchestration.runner import execute

        if failures := execute(study, store, runs, forced=[], tell=say):
            for name, messages in failures.items():
                say("\n  ".join([f"{name} failed:", *messages]), error=True)
            raise typer.Exit(1)


def _wrapped(*paragraphs: str) -> str:
    return "\n".join(textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="  ") for text in paragraphs)
