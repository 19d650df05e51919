"""Which groupings of the samples an analysis is adjusted for. See docs/methods/design.md."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oncostrata._support.errors import Problem, Problems
from oncostrata.clinical.groupings import crossed
from oncostrata.methods.contributions import Contributions
from oncostrata.methods.design import group_means
from oncostrata.methods.outcomes import Benefit, Labels, Outcome
from oncostrata.methods.quality.confounders import FEATURE_LEVEL, OUTCOME_LEVEL, features_p, ordered_groups, outcome_p
from oncostrata.samples.layer_rows import LAYERS_MEASURED

DECLARED = "batch"
COLUMNS = {
    **dict.fromkeys(("outcome", "factor"), "string"),
    **dict.fromkeys(("p", "strength", "features_p"), float),
    **dict.fromkeys(("confounded", "adjusted"), bool),
}
_CERTAIN, _STRONG = 0.002, 0.3
_MOST_FEATURES = 10_000

OutcomeOf = Callable[[pd.DataFrame], Outcome]


@dataclass(frozen=True)
class Batching:
    """Finds the batches of one analysis. Each method takes its patients, with the ``batch`` that is in force so far."""

    outcome_of: OutcomeOf
    """From the complete cases among the patients."""
    covariates: list[str]
    matrix: pd.DataFrame | None
    """Without it, a grouping counts as going with the features."""
    seed: int

    def settled(self, patients: pd.DataFrame, known: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The patients with their batches, and a table of `COLUMNS`. ``known`` has groupings by sample.

        A grouping of numbers is cut into ranges. Each is tested within those before it, and taken if it could mislead.
        """
        rows = []
        if "batch" in patients:
            declared = self._tests(patients.drop(columns="batch"), patients["batch"], DECLARED, with_features=False)
            rows += [row | {"adjusted": True} for row in declared]
        for name, column in known.items():
            groups = _groups(patients["sample"].map(column))
            # A lacking layer's stand-in shows in no test of the features, yet sets a validator's scores apart.
            tests = list(self._tests(patients, groups, str(name), with_features=name != LAYERS_MEASURED))
            adjusted = any(map(_misleads, tests))
            rows += [row | {"adjusted": adjusted} for row in tests]
            if adjusted:
                patients = patients.assign(batch=crossed(pd.concat([patients.get("batch"), groups], axis=1)))
        return patients, pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)

    def undeclared_problems(self, patients: pd.DataFrame, columns: pd.DataFrame, whose: Mapping[str, str]) -> Problems:
        """One for each of the ``columns`` by sample that could mislead."""
        problems = Problems()
        with_what = "the outcome" if self.matrix is None else "both the outcome and the features"
        for name, column in columns.items():
            if any(map(_misleads, self._tests(patients, patients["sample"].map(column), str(name)))):
                column_name = f"{name!r}{whose.get(str(name), '')}"
                cause = f"The column {column_name} is named like a centre or batch, and goes with {with_what}"
                remedy = (
                    f"If it is one, name it under `batch`, as in `batch: [{name}]`, so that samples are compared "
                    "within it. If it is none, give `batch` as a list without it, or as []"
                )
                problems.append(Problem(cause, remedy, place="clinical.batch"))
        return problems

    def _tests(
        self, patients: pd.DataFrame, labels: pd.Series, factor: str, *, with_features: bool = True
    ) -> Iterator[dict[str, Any]]:
        complete = patients[self.covariates].notna().all(axis=1)
        patients, groups = patients[complete], pd.factorize(labels[complete], use_na_sentinel=False)[0]
        if not 0 < groups.max() < len(groups) - 1:
            return
        outcome = self.outcome_of(patients)
        batches = outcome.design.batch_numbers
        if len(set(zip(batches, groups, strict=True))) == batches.max() + 1:
            return  # The batches in force already hold it.
        for name, contributions in _residuals(outcome):
            p, strength = outcome_p(groups, contributions, seed=self.seed), _strength(contributions.residuals, groups)
            of_features = np.nan
            if p <= OUTCOME_LEVEL and with_features and self.matrix is not None:
                step = -(-len(self.matrix) // _MOST_FEATURES)
                values = self.matrix.iloc[::step][list(patients["sample"])].to_numpy(dtype=float).T
                of_features = features_p(groups, values, outcome.design, seed=self.seed)
            row = {"outcome": name, "factor": factor, "p": p, "strength": strength, "features_p": of_features}
            yield row | {"confounded": p <= _CERTAIN and strength >= _STRONG}


def _misleads(test: dict[str, Any]) -> bool:
    return bool(test["p"] <= OUTCOME_LEVEL and not test["features_p"] > FEATURE_LEVEL)


def _groups(values: pd.Series) -> pd.Series:
    if not pd.api.types.is_float_dtype(values) or values.isna().all():
        return values
    return pd.Series(ordered_groups(values.dropna().to_numpy()), values.dropna().index).reindex(values.index)


def _residuals(outcome: Outcome) -> Iterator[tuple[str, Contributions]]:
    if isinstance(outcome, Benefit):
        yield "arm", Labels(outcome.treated, outcome.design).contributions()
        yield "benefit", outcome.contributions()
    else:
        yield "label" if isinstance(outcome, Labels) else "survival", outcome.contributions()


def _strength(residuals: np.ndarray, groups: np.ndarray) -> float:
    """The correlation ratio less its chance level, from 0 to 1. For two classes that is Cramér's V."""
    explained = group_means(residuals, groups)[groups].var() / (residuals.var() or 1)
    chance = groups.max() / (len(groups) - 1)
    return float(np.sqrt(np.clip((explained - chance) / (1 - chance), 0, 1)))
