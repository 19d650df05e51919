"""The check `all_up_to_date`: one answer for all of an asset's cohorts, which Lineage shows.

Dagster takes the headline of a partitioned check from whichever partition ran last. This check has no partitions. It is
no part of an asset's step, because each step of each cohort would then have to judge the whole study.
"""

from collections.abc import Iterable, Iterator

import dagster as dg

from oncostrata._support.errors import InputError
from oncostrata.assets.engine.freshness import Freshness
from oncostrata.assets.graph import ASSETS
from oncostrata.orchestration.dagster_assets import StudyResource, as_markdown

ALL_UP_TO_DATE = "all_up_to_date"
_COHORTS_NAMED = 10


def headline(freshness: Freshness | InputError, asset: str) -> dg.AssetCheckEvaluation:
    """Given the error of a study that cannot be loaded, it fails with that."""
    lines = [str(freshness)] if isinstance(freshness, InputError) else list(_faults(freshness, asset))
    if (more := len(lines) - _COHORTS_NAMED) > 0:
        lines[_COHORTS_NAMED:] = [f"And {more} more."]
    return dg.AssetCheckEvaluation(
        dg.AssetKey(asset),
        ALL_UP_TO_DATE,
        passed=not lines,
        severity=dg.AssetCheckSeverity.WARN,
        description="\n\n".join(map(as_markdown, lines)) or "No partition is stale or failed.",
    )


def _faults(freshness: Freshness, asset: str) -> Iterator[str]:
    yield from (f"Ignored {problem}" for problem in freshness.study.folder_problems)
    for cohort in freshness.study.names:
        if (state := freshness.state(asset, cohort)).kind in ("stale", "failed"):
            yield f"{cohort} is {state}"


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
    freshness = Freshness(*study.load())
    for key in context.selected_asset_check_keys:
        found = headline(freshness, key.asset_key.to_user_string())
        yield dg.AssetCheckResult(
            asset_key=key.asset_key,
            check_name=key.name,
            passed=found.passed,
            severity=found.severity,
            description=found.description,
        )
