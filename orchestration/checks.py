"""What Dagster's checks should say: each partition's own, and `all_up_to_date` for all of an asset's cohorts.

That last one has no partitions. It is no part of an asset's step, because each step of each cohort would then have to
judge the whole study.
"""

from collections import defaultdict
from collections.abc import Iterable

import dagster as dg

from oncostrata.assets.engine.freshness import Freshness, State
from oncostrata.assets.graph import ASSETS
from oncostrata.orchestration.study_resource import StudyResource
from oncostrata.orchestration.wording import as_description
from oncostrata.resources.store import Partition

UP_TO_DATE, ALL_UP_TO_DATE = "up_to_date", "all_up_to_date"
_CAUSES_NAMED = 10


def check_result(asset: str, check: str, *, passed: bool, text: str) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        asset_key=asset,
        check_name=check,
        passed=passed,
        severity=dg.AssetCheckSeverity.WARN,
        description=as_description(text),
    )


def partition_checks(asset: str, partition: Partition | None, state: State) -> dict[str, dg.AssetCheckResult]:
    """Dagster knows only passes and failures, so a check that tested nothing or does not apply has no result."""
    if state.kind == "missing":
        return {}
    results = {UP_TO_DATE: check_result(asset, UP_TO_DATE, passed=state.current, text=str(state))}
    outcomes = partition.manifest.checks if partition and state.kind != "failed" else {}
    for name in ASSETS[asset].checks:
        if (outcome := outcomes.get(name)) and outcome.tested:
            results[name] = check_result(asset, name, passed=outcome.passed, text=outcome.text)
    return results


def headline(freshness: Freshness, asset: str) -> dg.AssetCheckResult:
    faults = defaultdict(list)
    for cohort in freshness.study.names:
        if (state := freshness.state(asset, cohort)).kind in ("stale", "failed"):
            faults[state].append(cohort)
    lines = [f"Ignored {problem}" for problem in freshness.study.folder_problems]
    lines += [f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} {state}" for state, names in faults.items()]
    if (more := len(lines) - _CAUSES_NAMED) > 0:
        lines[_CAUSES_NAMED:] = [f"And {more} more."]
    text = "\n\n".join(lines) or "No partition is stale or failed."
    return check_result(asset, ALL_UP_TO_DATE, passed=not lines, text=text)


@dg.multi_asset_check(
    specs=[
        dg.AssetCheckSpec(
            ALL_UP_TO_DATE, asset=asset, description="Warns if any cohort's partition is stale or failed."
        )
        for asset in ASSETS
    ],
    can_subset=True,
)
def all_up_to_date(context: dg.AssetCheckExecutionContext, study: StudyResource) -> Iterable[dg.AssetCheckResult]:
    freshness = study.freshness()
    for key in context.selected_asset_check_keys:
        yield headline(freshness, key.asset_key.to_user_string())
