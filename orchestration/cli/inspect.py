"""`check`, `status` and `export`: the commands that change nothing in a study."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oncostrata.orchestration.cli.options import Cohorts, StudyOption, open_study, say

if TYPE_CHECKING:
    from oncostrata.study.folder import LoadedStudy


def check(
    cohorts: Cohorts = None,
    schema: Annotated[bool, typer.Option("--schema", help="Print the cohort file's JSON schema instead.")] = False,
    study: StudyOption = Path(),
) -> None:
    """Find every problem in cohort files, sheets and file headers, without running anything."""
    if schema:
        import json

        from oncostrata.study.settings.cohort import json_schema

        say(json.dumps(json_schema(), indent=2))
        return
    from oncostrata.operations.check import check_cohorts

    loaded, _ = open_study(study)
    results = check_cohorts(loaded, cohorts or (), say)
    count = len(loaded.folder_problems) + sum(len(result.problems) for result in results)
    _say_schedule_and_history(loaded)
    if count:
        say("1 problem to mend." if count == 1 else f"{count} problems to mend.")
        raise typer.Exit(1)
    say("No problems.")


def _say_schedule_and_history(study: "LoadedStudy") -> None:
    from oncostrata.orchestration.history import dagster_home

    if cron := study.settings.schedule:
        from oncostrata.orchestration.schedule import next_times  # Dagster is slow to import

        times = [f"{time:%a %Y-%m-%d %H:%M %Z}" for time in next_times(cron, study.settings.timezone, 3)]
        say(f"The schedule runs next on {', '.join(times)}.")
    if (home := dagster_home(study)).parent != study.folder:
        say(f"The study is on network storage, so its run history is kept on this machine, in {home}.")


def status(cohorts: Cohorts = None, study: StudyOption = Path()) -> None:
    """Per cohort and asset: current, stale (and why), failed or missing. A current verdict shows its reading."""
    from oncostrata.operations.status import study_status

    loaded, store = open_study(study)
    for problem in loaded.folder_problems:
        say(str(problem), error=True)
    for name, assets in study_status(loaded, store, cohorts or ()):
        lines, told = [], set()
        for each in assets:
            # A mistake in the cohort file fails every asset, and is spelt out once.
            repeated = each.state.kind == "failed" and each.state.reason in told
            told.add(each.state.reason)
            text = each.state.kind if repeated else str(each.state)
            lines.append(f"{name}  {each.asset:<24} " + text.replace("\n", "\n    "))
            lines += [f"    {analysis}: {reading}" for analysis, reading in each.readings.items()]
        say("\n".join(lines))


def export(
    asset: Annotated[str, typer.Argument(metavar="ASSET")],
    cohort: Annotated[str, typer.Argument(metavar="COHORT")],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help=".csv, .tsv, .xlsx, .parquet or .h5ad")
    ],
    table: Annotated[str | None, typer.Option(metavar="T", help="By default the asset's main table.")] = None,
    study: StudyOption = Path(),
) -> None:
    """Write a stored table as CSV, Excel or Parquet, or a matrix as AnnData, overwriting FILE."""
    from oncostrata.operations.export import export_table

    written = export_table(*open_study(study), asset, cohort, output, table=table)
    say(f"Wrote {len(written.frame):,} rows of {written.name} to {output}.")
    if not written.state.current:
        say(f"Warning: this table is {written.state}", error=True)
