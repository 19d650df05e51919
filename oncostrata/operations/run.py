"""Bring cohorts up to date, and gather what their results have to say."""

from collections.abc import Callable, Sequence

from oncostrata._support.errors import InputError
from oncostrata._support.reading import reading_once
from oncostrata.assets.engine.declaration import EXTERNAL, READING, REPORT
from oncostrata.assets.engine.freshness import Freshness
from oncostrata.assets.engine.plan import PlannedRun
from oncostrata.assets.graph import ASSETS
from oncostrata.resources.lineage.chain import REPORTS
from oncostrata.resources.store import Store
from oncostrata.study.folder import LoadedStudy

Failures = dict[str, list[str]]
"""The messages of each cohort that failed."""
Execute = Callable[[LoadedStudy, Store, Sequence[PlannedRun], Sequence[str], Callable[[str], None]], Failures]
"""Carries out a plan, and recomputes the named cohorts in full. The caller brings it, as it needs Dagster."""


@reading_once()
def run_study(
    study: LoadedStudy,
    store: Store,
    cohorts: Sequence[str] = (),
    *,
    until: str | None = None,
    force: bool = False,
    execute: Execute,
    tell: Callable[[str], None],
) -> Failures:
    """Without ``cohorts``, all of the study's. One whose file has a mistake fails, and the others still run."""
    sound, failures = [], {}
    if not cohorts and study.folder_problems:
        failures["The study"] = [str(problem) for problem in study.folder_problems]
    for name in study.with_layers(cohorts) or study.names:
        try:
            sound.append(study.cohort(name).name)
        except InputError as error:
            failures[name] = [str(problem) for problem in error.problems]
    freshness = Freshness(study, store)
    if plan := freshness.plan(sound, until=until, force=force):
        failures |= execute(study, store, plan, sound if force else [], tell)
        freshness = Freshness(study, store)
    results = {name: _results(freshness, name) for name in sound if name not in failures}
    if results and not plan:
        tell("Nothing to do: everything is current.")
    for name, lines in results.items():
        if lines:
            tell("\n  ".join([f"\n{study.cohort(name).title}", *lines]))
    return failures


def _results(freshness: Freshness, cohort: str) -> list[str]:
    """The lines of its warnings, verdicts and report."""
    lines = []
    for asset in ASSETS:
        if freshness.state(asset, cohort).current and (partition := freshness.partition(asset, cohort)):
            manifest = partition.manifest
            lines += [f"Warning: {check.text}" for check in manifest.checks.values() if not check.passed]
            lines += [f"Warning: {text}" for name, text in manifest.metadata.items() if name == "warnings"]
            lines += [f"{name}: {text}" for name, text in manifest.metadata.items() if name.endswith(EXTERNAL)]
            if asset == REPORTS and not manifest.empty:
                for name, text in manifest.metadata.items():
                    lines.append(f"  {text}" if name.endswith(READING) else f"{name.removesuffix(': verdict')}: {text}")
                lines.append(f"Report: {freshness.store.link(asset, cohort) / '_files' / REPORT}")
    return lines
