"""What every analysis takes and returns.

An analysis has three modules, so that scoring a patient loads neither solvers nor plots: an `Analysis`, a `Scoring` and
a `Reporting`. Its tables are flat, with a default index, and are stored as Parquet under their keys: the main one is
named as the analysis, and the others start with that name and an underscore.
"""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import KW_ONLY, dataclass, field, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal, Protocol, cast

import numpy as np
import pandas as pd

from oncostrata.analyses.layers import Layer
from oncostrata.evaluation.verdicts import Verdict
from oncostrata.methods.design import Design
from oncostrata.methods.effect import Effect
from oncostrata.study import plugins
from oncostrata.study.settings.clinical import UNNAMED_ENDPOINT
from oncostrata.study.settings.data import Measures
from oncostrata.study.settings.pools import member_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from oncostrata.methods.given_signature import GivenSignature
    from oncostrata.reports.kit import Sections

Tables = dict[str, pd.DataFrame]
Locked = dict[str, Any]
"""A fitted model as strict JSON data: all that is needed to score one normalised sample."""


@dataclass(frozen=True)
class CohortData:
    matrix: pd.DataFrame
    """Features x samples, log2, nothing missing; the columns are ``patients["sample"]``, in that order."""
    patients: pd.DataFrame
    """The rows of the clinical table that `Analysis.eligible` kept, with any ``batch`` and ``patient`` in force."""
    covariates: tuple[str, ...] = ()
    design: Literal["randomised", "observational"] | None = None
    _: KW_ONLY
    measures: Measures = "expression"
    seed: int = 0
    executor: Executor | None = None
    endpoint: str = UNNAMED_ENDPOINT
    """What the cohort calls its time to the event. It may reach verdicts and reports, but no fit."""
    label_name: str = ""
    """Likewise its positive class, if it has a name for it."""
    subgroups: tuple[str, ...] | None = None
    """The covariates in whose levels the effect is given; None for every categorical one."""
    signature: "GivenSignature | None" = None
    """The signature that the settings give in place of a learner, as the training cohort measures it."""
    compared: "Mapping[str, GivenSignature]" = field(default_factory=dict)
    """Likewise those under ``compare``, by name."""
    layers: Mapping[str, Layer] = field(default_factory=dict)
    """Those beyond the first, whose features are in ``matrix`` too."""
    pooled_variances: pd.Series | None = None
    """In a pool, how much each feature varied before the members were standardised."""
    relative_spread: float = 1.0
    """Where a validator lacks some of a model's features, the share of the score's training spread that is left."""
    picked_among: int = 1
    """If these patients' outcomes made them the pick of several comparisons, of how many. Each p must allow for it."""
    untestable: str = ""
    """Why no test in these patients can count, if none can."""

    @property
    def grouping(self) -> Design:
        """The samples' batches and patients, without covariates."""
        return grouping_of(self.patients)

    @property
    def members(self) -> pd.Series | None:
        """In a pool, each sample's cohort."""
        return None if self.pooled_variances is None else self.patients["sample"].map(member_of)

    @property
    def subgroup_columns(self) -> pd.DataFrame:
        table = self.patients[list(self.covariates)]
        return table.select_dtypes(exclude="number") if self.subgroups is None else table.filter(self.subgroups)

    def allowing_for_the_pick(self, tests: pd.DataFrame) -> pd.DataFrame:
        return tests.assign(family_wise_p=(self.picked_among * tests["family_wise_p"]).clip(upper=1))

    def within_batches(self) -> pd.DataFrame:
        """The matrix with each batch moved to the mean of all, which is what a model should learn from."""
        if (grouping := self.grouping).batches is None:
            return self.matrix
        given = self.matrix.to_numpy(dtype=float).T
        values = grouping.within_batches(given)
        for layer in self.layers.values():
            rows, columns = ~self.matrix.columns.isin(layer.lacking), self.matrix.index.isin(layer.features)
            if rows.any() and not rows.all():
                own = given[np.ix_(rows, columns)]
                values[:, columns] = own.mean(axis=0)
                values[np.ix_(rows, columns)] = grouping_of(self.patients[rows]).within_batches(own)
        return pd.DataFrame(values.T, self.matrix.index, self.matrix.columns)

    def with_every_covariate(self) -> "CohortData":
        """The complete cases. Only they may be tested, or the features would pass for what was imputed."""
        return self.only(self.patients[list(self.covariates)].notna().all(axis=1).to_numpy())

    def only(self, marked: np.ndarray) -> "CohortData":
        if marked.all():
            return self
        return replace(self, matrix=self.matrix.loc[:, marked], patients=self.patients[marked].reset_index(drop=True))


def grouping_of(patients: pd.DataFrame) -> Design:
    """Samples without a batch form one together. A sample without a patient is a patient of its own."""
    batches = numbers = None
    if "batch" in patients:
        batches = pd.factorize(patients["batch"], use_na_sentinel=False)[0]
    if "patient" in patients:
        numbers = pd.factorize(patients["patient"])[0]
        numbers = np.where(numbers < 0, len(numbers) + np.arange(len(numbers)), numbers)
    return Design(np.empty((len(patients), 0)), batches, numbers)


@dataclass(frozen=True)
class Compared:
    left_out: Mapping[str, str] = field(default_factory=dict)
    """A reason by sample."""
    picked_among: int = 1
    untestable: str = ""


@dataclass(frozen=True)
class Evaluation:
    verdict: Verdict
    metrics: pd.DataFrame
    """Columns ``metric``, ``value``, ``lower``, ``upper``; each name once."""
    tables: Tables = field(default_factory=dict)
    effect: Effect | None = None
    """What the features add per standard deviation of their score, from a plug-in that builds its own verdict."""
    calibration: str = ""
    """In a validator, whether the absolute risks held; see `oncostrata.evaluation.calibration`."""


class Scoring(Protocol):
    """It may also have ``further_tables(model, predicted) -> Tables``, to store beside a cohort's predictions, and
    ``imputes_covariates(model) -> bool``, if it can score a patient who lacks one; ``parts(model, matrix, patients)``,
    samples x what their scores are the sum of; and, if it gives absolute risks,
    ``recalibrated(model, predicted, patients, slope=...) -> Locked``."""

    def features(self, model: Locked) -> list[str]:
        """The features that the model needs."""

    def weights(self, model: Locked) -> pd.Series:
        """By feature, how far the score moves with one unit of it. Only the ratios of their sizes count."""

    def predict(self, model: Locked, matrix: pd.DataFrame, patients: pd.DataFrame | None) -> pd.DataFrame:
        """``sample`` and more for each column of the matrix, to the last bit the same alone as in any batch."""


class Reporting(Protocol):
    """It may also have ``patient_section(model, predicted, spec) -> Markup``, from one patient's columns."""

    def sections(
        self,
        model: Locked,
        settings: Any,
        tables: Mapping[str, pd.DataFrame],
        patients: pd.DataFrame,
        symbols: Mapping[str, str],
        *,
        training: bool,
    ) -> "Sections":
        """Its part of a cohort's report, from its tables keyed ``<asset>/<table>``."""

    def main_figure(self, asset: str, tables: Mapping[str, pd.DataFrame]) -> "Figure | None":
        """The plot that the web UI shows for an asset."""


class Analysis(Scoring, Protocol):
    """It may also have ``compared(patients, filtered) -> Compared``, which from the tables of `filter_features` says
    whom the later steps take of a trial with several arms, in training and in a validator."""

    def eligible(
        self, patients: pd.DataFrame, covariates: tuple[str, ...], settings: Any, *, training: bool
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The usable patients, and ``sample`` and ``reason`` for the rest. Refuses a cohort that cannot be analysed.

        If it keeps patients who lack a covariate, only `filter_features` and `fit` see them.
        """

    def filter_features(self, data: CohortData, settings: Any) -> Tables:
        """The main table has ``feature``, its statistics and ``kept``."""

    def fit(self, data: CohortData, settings: Any, upstream: Mapping[str, pd.DataFrame]) -> tuple[Locked, Tables]:
        """Train on everyone. ``upstream`` holds the tables of the steps before, keyed ``<asset>/<table>``."""

    def cross_validate(self, data: CohortData, settings: Any) -> Tables:
        """The main table has each patient's held-out prediction."""

    def evaluate(
        self, model: Locked, data: CohortData, settings: Any, upstream: Mapping[str, pd.DataFrame], *, training: bool
    ) -> Evaluation:
        """The verdict and the statistics behind it."""


def analysis(name: str) -> Analysis:
    return cast(Analysis, resolve_name(plugins.ANALYSES[name].analysis))


def scorer(name: str) -> Scoring:
    return cast(Scoring, resolve_name(plugins.ANALYSES[name].scoring))


def reporter(name: str) -> Reporting:
    return cast(Reporting, resolve_name(plugins.ANALYSES[name].report))


def metrics_table(metrics: Iterable[tuple[Any, ...]]) -> pd.DataFrame:
    """`Evaluation.metrics` from ``(name, value)`` and ``(name, value, lower, upper)``."""
    rows = [(*metric, np.nan, np.nan)[:4] for metric in metrics]
    table = pd.DataFrame(rows, columns=["metric", "value", "lower", "upper"])
    return table.astype(dict.fromkeys(["value", "lower", "upper"], float))


def complete_cases(patients: pd.DataFrame, needed: Mapping[str, str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For `Analysis.eligible`: the patients who have each of these columns, which the reasons call by these words."""
    missing, words = patients[list(needed)].isna().to_numpy(), np.array(list(needed.values()))
    left_out = missing.any(axis=1)
    reasons = [f"missing {', '.join(words[row])}" for row in missing[left_out]]
    exclusions = pd.DataFrame({"sample": patients["sample"][left_out].tolist(), "reason": reasons}, dtype=object)
    return patients[~left_out].reset_index(drop=True), exclusions
