"""`check`, `status` and `export`: the commands that change nothing in a study."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oncostrata.orchestration.cli.options import Cohorts, StudyOption, open_study, say

if TYPE_CHECKING:
    from oncostrata.study.folder import Study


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
    from oncostrata.checks.study import check_cohort

    loaded, _ = open_study(study)
    count = len(loaded.folder_problems)
    for problem in loaded.folder_problems:
        say(f"Problem: {problem}")
    for name in cohorts or loaded.names:
        result = check_cohort(loaded, name)
        count += len(result.problems)
        lines = [f"{what}: {number}" for what, number in result.counts.items()] + result.notes
        lines += [f"Warning: {text}" for text in result.warnings] + [f"Problem: {text}" for text in result.problems]
        say("\n  ".join([name, *lines]))
    _say_operation(loaded)
    say(f"{count} problem{'s' * (count > 1)} to mend." if count else "No problems.")
    raise typer.Exit(1 if count else 0)


def _say_operation(study: "Study") -> None:
    from oncostrata.orchestration.history import dagster_home

    if cron := study.settings.schedule:
        from oncostrata.orchestration.schedule import next_times  # Dagster is slow to import

        times = [f"{time:%a %Y-%m-%d %H:%M %Z}" for time in next_times(cron, study.settings.timezone, 3)]
        say(f"The schedule runs next on {', '.join(times)}.")
    if (home := dagster_home(study)).parent != study.folder:
        say(f"The study is on network storage, so its run history is kept on this machine, in {home}.")


def status(cohorts: Cohorts = None, study: StudyOption = Path()) -> None:
    """Per cohort and asset: current, stale (and why), failed or missing. A current verdict shows its reading."""
    from oncostrata.assets.engine.declaration import READING
    from oncostrata.assets.engine.freshness import Freshness
    from oncostrata.assets.graph import ASSETS

    loaded, store = open_study(study)
    freshness = Freshness(loaded, store)
    for problem in loaded.folder_problems:
        say(str(problem), error=True)
    for name in cohorts or loaded.names:
        if name not in loaded.names:
            loaded.cohort(name)  # raises, with the nearest name
        lines, told = [], set()
        for asset in ASSETS:
            state = freshness.state(asset, name)
            text = state.kind if state.kind == "failed" and state.reason in told else str(state)
            told.add(state.reason)
            lines.append(f"{name}  {asset:<24} " + text.replace("\n", "\n    "))
            if state.current and (partition := freshness.partition(asset, name)):
                readings = {key: value for key, value in partition.manifest.figures.items() if key.endswith(READING)}
                lines += [f"    {key.removesuffix(READING)}: {reading}" for key, reading in readings.items()]
        say("\n".join(lines))


def export(
    asset: Annotated[str, typer.Argument(metavar="ASSET")],
    cohort: Annotated[str, typer.Argument(metavar="COHORT")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help=".csv, .tsv, .xlsx or .parquet")],
    table: Annotated[str | None, typer.Option(metavar="T", help="By default the asset's main table.")] = None,
    study: StudyOption = Path(),
) -> None:
    """Write a stored table as CSV, Excel or Parquet, overwriting FILE."""
    from oncostrata._support.errors import refuse
    from oncostrata.assays.base import Raw, assay
    from oncostrata.assets.engine.freshness import Freshness
    from oncostrata.assets.graph import find_asset
    from oncostrata.formats.tables.export import write_table

    loaded, store = open_study(study)
    find_asset(asset)
    partition = store.current(asset, cohort if cohort in loaded.names else loaded.cohort(cohort).name)
    if partition is None:
        raise refuse(f"{asset} of cohort {cohort!r} has not been computed", f"Run `oncostrata run {cohort}`")
    if partition.manifest.empty:
        raise refuse(f"{asset} of cohort {cohort!r} is empty", partition.manifest.empty)
    table = table or next(iter(partition.manifest.tables))
    if (asset, table) == ("raw_intensities", "intensities"):
        frame = assay(partition.manifest.settings["kind"]).as_frame(Raw(partition.table, partition.parts(table)))
    else:
        frame = partition.table(table)
    store.require_outside(output)
    loaded.require_not_a_source(output)
    write_table(frame, output)
    say(f"Wrote {len(frame):,} rows of {table} to {output}.")
    if not (state := Freshness(loaded, store).state(asset, cohort)).current:
        say(f"Warning: this table is {state}", error=True)
