"""The page that lists a study's reports, with all that should keep a reader from taking a verdict at its word."""

from dataclasses import dataclass

from oncostrata.assets.engine.freshness import Freshness, State
from oncostrata.assets.graph import ASSETS
from oncostrata.reports.kit import render
from oncostrata.resources.disk import subfolders
from oncostrata.resources.lineage.chain import REPORTS
from oncostrata.resources.store import Partition, Store
from oncostrata.study.folder import Study


@dataclass(frozen=True)
class _Entry:
    name: str
    report: Partition | None
    report_is_current: bool
    simulated: bool
    due: dict[str, State]
    """By asset."""
    failed_checks: dict[str, str]


def index_page(study: Study, store: Store) -> str:
    freshness = Freshness(study, store)
    explained = {problem.file for problem in study.folder_problems}
    folders = [folder for folder in subfolders(study.folder / "cohorts") if folder not in explained]
    return render(
        "study_index.html",
        study=study.folder.name,
        cohorts=[_entry(freshness, name) for name in study.names],
        problems=study.folder_problems,
        without_file=[folder.name for folder in folders if folder.name not in study.names],
    )


def _entry(freshness: Freshness, name: str) -> _Entry:
    report = freshness.partition(REPORTS, name)
    # As the report was written, since it is that report's verdict which the label qualifies.
    settings = report.manifest.settings if report else {}
    partitions = filter(None, (freshness.partition(asset, name) for asset in ASSETS))
    checks = [item for partition in partitions for item in partition.manifest.checks.items()]
    return _Entry(
        name,
        report,
        report_is_current=freshness.state(REPORTS, name).current,
        simulated=bool(settings.get("simulated") or settings.get("training", {}).get("simulated")),
        due={asset: state for asset in ASSETS if not (state := freshness.state(asset, name)).current},
        failed_checks={check: outcome.text for check, outcome in checks if not outcome.passed},
    )
