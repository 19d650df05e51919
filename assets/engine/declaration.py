"""How an asset is declared. Declarations import nothing heavy, so `status` needs neither Dagster nor numpy."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from oncostrata._support.errors import InputError
from oncostrata.resources.records import CheckOutcome
from oncostrata.study.folder import Cohort, LoadedStudy
from oncostrata.study.specs import Revision

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from oncostrata.formats.tables.parquet import Table


REPORT, PLOT, SHEET = "report.html", "plot.png", "sheet"
"""The files that partitions hold beside their tables."""
READING = ": reading"
"""What follows an analysis's name in the figure that holds the reading of its verdict."""

EXTERNAL = ": external evidence"
"""What follows an analysis's name, in the figure that sums up its validators."""


class BlockedError(InputError):
    """A check failed that must keep the partition from being published."""

    check = ""


Cohorts = Callable[[LoadedStudy, Cohort], list[str]]
"""Which cohorts' partitions of an upstream asset a cohort reads."""


def own(study: LoadedStudy, cohort: Cohort) -> list[str]:
    return [cohort.name]


def training(study: LoadedStudy, cohort: Cohort) -> list[str]:
    return [cohort.training]


def own_and_training(study: LoadedStudy, cohort: Cohort) -> list[str]:
    return list(dict.fromkeys([cohort.name, cohort.training]))


def validators(study: LoadedStudy, cohort: Cohort) -> list[str]:
    """Those whose results are evidence: simulated patients say nothing of a model of real ones."""
    names = [] if cohort.layer else study.validators(cohort.name)
    return [name for name in names if cohort.spec.simulated or not study.cohort(name).spec.simulated]


def members(study: LoadedStudy, cohort: Cohort) -> list[str]:
    return list(cohort.spec.pools)


def layers(study: LoadedStudy, cohort: Cohort) -> list[str]:
    return [layer.name for layer in study.layers(cohort.name)]


def training_members(study: LoadedStudy, cohort: Cohort) -> list[str]:
    return members(study, study.cohort(cohort.training)) if cohort.spec.validates else []


def all_of(*groups: Cohorts) -> Cohorts:
    return lambda study, cohort: list(dict.fromkeys(name for group in groups for name in group(study, cohort)))


def nobody(study: LoadedStudy, cohort: Cohort) -> list[str]:
    return []


def own_and_joint(study: LoadedStudy, cohort: Cohort) -> list[str]:
    """The cohorts whose arrays go through this cohort's normalisation."""
    if not cohort.spec.data.assay.fits_jointly(cohort.spec.data):
        return [cohort.name]
    validators = map(study.cohort, study.validators(cohort.name))
    return [cohort.name, *(other.name for other in validators if other.spec.data.shares_reference_of(cohort.spec.data))]


def shared_with(study: LoadedStudy, cohort: Cohort) -> list[str]:
    return list(dict.fromkeys(cohort.spec.data.shared_with))


@dataclass
class Result:
    tables: dict[str, Table] = field(default_factory=dict)
    """The first is the main table."""
    metadata: dict[str, int | float | str] = field(default_factory=dict)
    """The counts and sentences that the UI and `run` show."""
    checks: dict[str, CheckOutcome] = field(default_factory=dict)
    plot: Figure | None = None
    attachments: dict[str, bytes] = field(default_factory=dict)
    empty: str = ""
    """Why the asset does not apply to this cohort."""
    model_version: str = ""


Compute = Callable[[Any], Result]
"""From an `oncostrata.assets.engine.step.Step`."""
SettingsOf = Callable[[LoadedStudy, Cohort], dict[str, Any]]
Preview = Callable[[Cohort], Mapping[str, "Table"]]
Exemption = Callable[[LoadedStudy, Cohort], str]
"""Why something does not apply to a cohort; empty where it does."""


def everywhere(study: LoadedStudy, cohort: Cohort) -> str:
    return ""


@dataclass(frozen=True)
class Asset:
    name: str
    description: str
    compute: Compute
    group: str
    code_version: str
    """Raising it makes every partition stale. A `Revision` reaches only those that a change concerns."""
    reads: Mapping[str, Cohorts]
    settings: SettingsOf
    """The settings that its manifest records, as JSON data: a change in those that count makes it stale."""
    checks: Mapping[str, str] = field(default_factory=dict)
    """The name and description of each check."""
    preview: Preview | None = None
    """For a cheap asset: the tables that it would now give, to tell whether its readers are really affected."""
    exempt: Exemption = everywhere
    checks_exempt: Exemption = everywhere
    revisions: tuple[Revision, ...] = ()
    """Those of the shared code; assays and analyses list their own."""
    reads_if_filled: tuple[tuple[str, str], ...] = ()
    """Tables of its own cohort, each with its asset, that it reads only if they have rows. New rows make it stale."""

    optional: Cohorts = nobody
    """The cohorts that it does without, unless all that it reads of them is current. A run does not start them."""

    def upstream(self, study: LoadedStudy, cohort: Cohort) -> list[tuple[str, str]]:
        return [(asset, name) for asset, cohorts in self.reads.items() for name in cohorts(study, cohort)]


def deferred(path: str, *first: Any) -> Callable[..., Any]:
    """The function ``module:name``, imported when it is called, with ``first`` before its other arguments."""
    return lambda *arguments: resolve_name(path)(*first, *arguments)


def outcome(problem: str | None, otherwise: str) -> CheckOutcome:
    return CheckOutcome(passed=not problem, text=problem or otherwise)


def not_tested(reason: str) -> CheckOutcome:
    return CheckOutcome(passed=True, tested=False, text=f"Not tested. {reason}")
