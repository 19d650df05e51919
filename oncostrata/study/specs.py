"""How an assay or an analysis declares itself. A declaration imports nothing heavy, so `status` can load them all."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

from oncostrata._support.settings import NORMALISATION, REPORT_ONLY, VERDICT_ONLY, Affects, Settings, added
from oncostrata.study.durations import Cost

__all__ = [
    "NORMALISATION",
    "REPORT_ONLY",
    "VERDICT_ONLY",
    "Affects",
    "AnalysisSpec",
    "AssayKeys",
    "AssaySpec",
    "Revision",
    "Settings",
    "added",
]


@dataclass(frozen=True)
class Revision:
    """A change in what an asset stores. Partitions from before it become stale.

    Parameters
    ----------
    asset, name : str
        Manifests record the name, so it never changes once released.
    change : str
        What `status` says, after "its code changed: ".

    Examples
    --------
    >>> revision = Revision("fitted_models", "ties", "tied times are handled as Efron does")
    """

    asset: str
    name: str
    change: str


class AssayKeys(Settings):
    """The keys under ``data`` that belong to one assay alone. Each has a default.

    A key changes how the files are read, unless it is marked ``NORMALISATION``.

    Examples
    --------
    >>> class MeterKeys(AssayKeys):
    ...     centre: str = "mean"
    """

    @classmethod
    def of(cls, data: Settings) -> Self:
        return cls.model_construct(**{key: getattr(data, key) for key in cls.model_fields})


@dataclass(frozen=True, kw_only=True)
class Discovery:
    """How `init` knows an assay's files, and what it asks the user for."""

    roles: Mapping[str, str | None] = field(default_factory=dict)
    """The role of each sort of file that holds one sample, with that of the layout which it needs, if any."""
    needed: Mapping[str, str] = field(default_factory=dict)
    """What to write under each key that the files may not settle."""
    other_tables: bool = False
    """Whether a table that no assay claims is of this kind."""
    module: str = ""
    """The import path of a module with any of these functions of a path: ``role_of``, the role of a file that is no
    scanner's, or None; ``claims``, whether a table is of this kind; ``layout_name``, the layout that a file needs;
    ``claims_alone``, whether a folder's only table is a clinical sheet that holds the features too; ``layer_name``,
    what to call a file that is a layer of this kind, or None."""

    def ask(self, function: str, path: Path) -> Any:
        """The function's answer, or None if the assay has no such function."""
        found = getattr(resolve_name(self.module), function, None) if self.module else None
        return found(path) if found else None


@dataclass(frozen=True, kw_only=True)
class AssaySpec:
    """Declares a kind of measurement.

    Parameters
    ----------
    kind : str
        Its name under ``data.kind``. The other parameters are explained below, where they are declared.
    keys, discovery, revisions : AssayKeys, Discovery, tuple of Revision

    Examples
    --------
    >>> spec = AssaySpec(kind="meter", title="a meter", module="meter.assay", required={"files": "*.json"})
    """

    kind: str
    title: str
    """As in "40 samples from two-colour arrays"."""
    module: str
    """The import path of its `oncostrata.assays.base.Assay`."""
    required: Mapping[str, str]
    """The keys under ``data`` that it needs, each with an example."""
    optional: tuple[str, ...] = ()
    """The shared keys that it takes besides. A key that no assay lists is for all."""
    keys: type[AssayKeys] = AssayKeys
    layout_keys: tuple[str, ...] = ("layout",)
    """The keys that may name the file which says what the rows are. The first that is set reaches it as the layout."""
    unit: str = "array"
    """What messages and the report call one sample's measurements."""
    reads_sheet: bool = False
    """Its features are a few markers in the clinical sheet, and its module is an `oncostrata.assays.base.SheetAssay`.
    Each marker's own effect is reported, and the checks that need many features are not made."""
    yes_or_no: bool = False
    """Its values are calls that many patients share. They have no scale, and show no outlier or repeated sample."""
    covers_the_sheet: Callable[[Any], bool] = lambda data: False
    """Whether, with this ``data``, its table also stands for those of the sheet's samples that it does not name."""
    cohort_conflicts: Callable[[Any], Iterable[Any]] = lambda cohort_file: ()
    """A `Conflict` for each way in which ``data`` disagrees with the rest of the cohort file."""
    validator_conflicts: Callable[[Any, Any], Iterable[Any]] = lambda data, training_data: ()
    """Likewise for a validator's ``data`` and its training cohort's, if both are of this kind."""
    recorded_by_all: bool = False
    """Format 1 records this assay's keys for cohorts of every kind, and models' versions are digests of them."""
    measures: str = "expression"
    """The default of ``data.measures``."""
    sample_name: Callable[[Path], str] | None = None
    """A sample's id from the path of its own file, if that is not the file's name less its extension."""
    fits_jointly: Callable[[Any], bool] = lambda data: False
    """Whether, with this ``data``, the validators' samples go through the training cohort's normalisation."""
    conflicts: Callable[[Any], Iterable[Any]] = lambda data: ()
    """A `Conflict` for each way in which the keys under ``data`` disagree."""
    discovery: Discovery = Discovery()
    revisions: tuple[Revision, ...] = ()

    def takes(self, key: str) -> bool:
        return key in self.required or key in self.optional or key in self.keys.model_fields

    def load(self) -> Any:
        return resolve_name(self.module)


@dataclass(frozen=True)
class OwnStep:
    """An asset that only one analysis has, between `filtered_features` and `fitted_models`."""

    name: str
    """Also the name of the analysis's function ``(data, settings, upstream) -> tables`` that computes it."""
    description: str
    counts: Callable[[Mapping[str, Any]], dict[str, int]]
    """The numbers that the UI shows, from its tables."""


@dataclass(frozen=True, kw_only=True)
class AnalysisSpec:
    """Declares an analysis.

    Parameters
    ----------
    title, settings : str, subclass of Settings
        Its heading in reports, and its keys. The other parameters are explained below, where they are declared.
    scoring, report, steps, revisions : str, str, tuple of OwnStep, tuple of Revision
    needs_design, uses_covariates : bool
        Whether a cohort must say if treatment was randomised, and whether the model takes clinical covariates.

    Examples
    --------
    >>> modules = {part: f"means.{part}" for part in ("analysis", "scoring", "report")}
    >>> spec = AnalysisSpec(name="means", title="Means", summary="", settings=Settings, needs=("label",), **modules)
    """

    name: str
    """Its key under ``train``. Its tables are named so, alone or followed by an underscore."""
    title: str
    summary: str
    """A sentence for the cohort file's schema."""
    settings: type[Settings]
    needs: tuple[str, ...]
    """The keys under ``clinical`` that a cohort must declare."""
    analysis: str
    """The import path of its `oncostrata.analyses.base.Analysis`; likewise the next two."""
    scoring: str
    report: str
    needs_design: bool = False
    uses_covariates: bool = False
    steps: tuple[OwnStep, ...] = ()
    prefixes_columns: bool = True
    """Whether its columns in `predict` start with its name."""
    imputed_unremarked: float = 0.0
    """The share of a model's weight that may be imputed for a new patient without a remark."""
    example: Callable[[Any], Iterable[str]] = lambda found: ("{}",)
    """The settings that `init` proposes for the files that it found, as YAML; then any lines of comment."""
    warnings: Callable[[Any], Iterable[str]] = lambda cohort_file: ()
    """What `check` should say of a cohort file that trains this analysis."""
    files: Callable[[Any], Iterable[str]] = lambda settings: ()
    """The files that its settings name. They are watched and never overwritten, as the cohort's other inputs are."""
    cost: Cost = field(default_factory=Cost)
    """From this, `check` and `run` say how long a long job will take."""
    revisions: tuple[Revision, ...] = ()
    needs_instead: Callable[[Any], tuple[str, ...] | None] = lambda settings: None
    """In place of ``needs``, if its settings choose another outcome."""
    implied: Callable[[Mapping[str, Any]], dict[str, Any]] = lambda clinical: {}
    """Defaults of its settings that follow from what is written under ``clinical``."""
    conflicts: Callable[[Any], Iterable[Any]] = lambda cohort_file: ()
    """A `Conflict` for each way in which its settings disagree with the rest of the training cohort's file."""

    def needs_of(self, settings: Any) -> tuple[str, ...]:
        return self.needs_instead(settings) or self.needs

    def owns(self, table: str) -> bool:
        return f"{table}_".startswith(f"{self.name}_")
