"""The ``oncostrata`` command."""

import os
import sys
from functools import cache

import typer

from oncostrata._support import progress
from oncostrata._support.errors import InputError, Problem
from oncostrata._support.memory_settings import tune_memory
from oncostrata.orchestration.cli import figures, forget, inspect, lineage, models, plan, run, scoring, start
from oncostrata.orchestration.cli.bars import progress_bar
from oncostrata.orchestration.cli.options import say

app = typer.Typer(
    help="From a cohort's raw files to a locked, honestly validated model. For research, not for treating patients.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    run.demo,
    start.tutorial_data,
    start.init,
    start.import_geo,
    inspect.check,
    plan.plan,
    run.run,
    run.ui,
    inspect.status,
    inspect.export,
    figures.figures,
    models.models,
    models.promote,
    models.recalibrate,
    scoring.predict,
    scoring.pack,
    scoring.score,
    lineage.audit,
    lineage.prune,
    forget.forget,
):
    app.command()(command)


def main() -> None:
    tune_memory()
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    try:
        # Each step of a long job announces the whole of it, and once is enough here.
        with progress.shown_by(progress_bar), progress.told_to(cache(lambda text: say(f"  {text}"))):
            app(prog_name="oncostrata")
    except InputError as error:
        say(str(error), error=True)
        sys.exit(1)
    except OSError as error:
        say(str(Problem(error.strerror or str(error), "Check the path and free space", error.filename)), error=True)
        sys.exit(1)
    except Exception as error:
        from oncostrata.orchestration.history import database_fault

        if not (message := database_fault(error)):
            raise
        say(message, error=True)
        sys.exit(1)
