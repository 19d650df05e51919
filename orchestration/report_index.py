"""The study's front page, read from the store at each request: its cohorts, its models, and what is stale or broken."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote

import yaml

from oncostrata._support.errors import InputError
from oncostrata.assets.engine.declaration import REPORT
from oncostrata.assets.engine.freshness import Freshness
from oncostrata.assets.graph import ASSETS
from oncostrata.orchestration.addresses import LOCATION
from oncostrata.orchestration.wording import with_ui_remedies
from oncostrata.reports.kit import render
from oncostrata.resources.disk import subfolders
from oncostrata.resources.lineage.chain import REPORTS
from oncostrata.resources.records import CheckOutcome
from oncostrata.resources.registry import LogEntry, Registry
from oncostrata.resources.standing import Standing
from oncostrata.resources.store import Partition, Store
from oncostrata.study.folder import LoadedStudy
from oncostrata.study.settings.layers import home_of

Trouble = tuple[str, str]
"""What to call it, and its cause."""


@dataclass(frozen=True)
class _ListedCohort:
    name: str
    validates: str
    validators: list[str]
    report: Partition | None
    """None also if it is damaged."""
    report_state: str
    simulated: bool
    troubles: list[Trouble]
    checks: dict[str, CheckOutcome]


@dataclass(frozen=True)
class _Version:
    name: str
    trained: str
    standing: Standing
    verdicts: dict[str, LogEntry]
    erasure_note: str
    launchpad: str


@dataclass(frozen=True)
class _Models:
    cohort: str
    versions: list[_Version]
    """Newest first."""
    promotion: LogEntry | None


def index_page(study: LoadedStudy, store: Store, ui_url: str = "") -> str:
    freshness = Freshness(study, store)
    cohorts = [_cohort(freshness, name) for name in study.names]
    troubles: dict[Trouble, list[str]] = defaultdict(list)
    for cohort in cohorts:
        for trouble in cohort.troubles:
            troubles[trouble].append(cohort.name)
    cohorts, models = [cohort for cohort in cohorts if cohort.name == home_of(cohort.name)], []
    for registry in Registry.every(store):
        try:
            models.append(_models(registry, ui_url))
        except InputError as error:
            troubles["Failed", with_ui_remedies(str(error))].append(registry.cohort)
    explained = {problem.file for problem in study.folder_problems}
    folders = [folder for folder in subfolders(study.folder / "cohorts") if folder not in explained]
    return render(
        "study_index.html",
        study=study.folder.name,
        ui_url=ui_url,
        # Each training cohort, then its validators.
        cohorts=sorted(cohorts, key=lambda cohort: (cohort.validates or cohort.name, bool(cohort.validates))),
        troubles={trouble: list(dict.fromkeys(names)) for trouble, names in troubles.items()},
        models=models,
        problems=[with_ui_remedies(str(problem)) for problem in study.folder_problems],
        without_file=[folder.name for folder in folders if folder.name not in study.names],
    )


def _cohort(freshness: Freshness, name: str) -> _ListedCohort:
    study, troubles, stored = freshness.study, list(_troubles(freshness, name)), {}
    for asset in ASSETS:
        with suppress(InputError):  # it is among the troubles
            if partition := freshness.partition(asset, name):
                stored[asset] = partition
    report, report_state = stored.get(REPORTS), "No report"
    # As the report was written, since it is that report's verdict which the label qualifies.
    settings = report.manifest.settings if report else {}
    if report:
        report_state = "Current" if freshness.state(REPORTS, name).current else "Out of date"
        try:
            report.attachment(REPORT)
        except InputError as error:
            report, report_state = None, "Altered on disk"
            troubles.append(("Altered", with_ui_remedies(str(error))))
    validators = {other: sorted([*study.validators(other), *study.broken_validators(other)]) for other in study.names}
    return _ListedCohort(
        name,
        validates=next((other for other, names in validators.items() if name in names), ""),
        validators=validators[name],
        report=report,
        report_state=report_state,
        simulated=bool(settings.get("simulated") or settings.get("training", {}).get("simulated")),
        troubles=troubles,
        checks={check: outcome for each in stored.values() for check, outcome in each.manifest.checks.items()},
    )


def _troubles(freshness: Freshness, cohort: str) -> Iterator[Trouble]:
    """Where each begins. What is stale only because its upstream is would say the same again."""
    states = {asset: freshness.state(asset, cohort) for asset in ASSETS}
    failed = any(state.kind == "failed" for state in states.values())
    if not failed and (missing := [asset for asset, state in states.items() if state.kind == "missing"]):
        yield "Not computed", f"Nothing is stored from {missing[0]} on."
    for asset, state in states.items():
        if state.kind == "failed":
            yield from (("Failed", with_ui_remedies(line)) for line in state.reason.splitlines())
        elif state.kind == "stale" and not _follows(freshness, asset, cohort):
            yield "Stale", f"{state.reason[0].upper()}{state.reason[1:]}."


def _follows(freshness: Freshness, asset: str, cohort: str) -> bool:
    reason = freshness.state(asset, cohort).reason
    upstream = ASSETS[asset].upstream(freshness.study, freshness.study.cohort(cohort))
    return any(reason.startswith(f"{key[0]} ") and not freshness.state(*key).current for key in upstream)


def _models(registry: Registry, ui_url: str) -> _Models:
    def launchpad(version: str) -> str:
        config = {"ops": {"promote": {"config": {"cohort": registry.cohort, "version": version, "who": None}}}}
        text = yaml.safe_dump(config, sort_keys=False).replace("who: null", "who: # your name")
        return f"{ui_url}/locations/{LOCATION}/jobs/promote_model/playground/setup?config={quote(text)}"

    versions = [
        _Version(
            name=(version := model.record.version),
            trained=model.record.created,
            standing=registry.standing(version),
            verdicts=registry.verdicts(version),
            erasure_note=registry.erasure_note(version),
            launchpad=launchpad(version),
        )
        for model in reversed(registry.models())
    ]
    return _Models(registry.cohort, versions, registry.promotion())
