"""An estimator's ``X`` and ``y`` as a cohort, whose patients and batches are chosen as a study's are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata.analyses.analysis_set import Candidates, analysis_set
from oncostrata.analyses.base import CohortData
from oncostrata.analyses.estimator_inputs import numeric_features
from oncostrata.clinical.groupings import barcode_groupings, crossed, names_a_batch, names_a_patient
from oncostrata.methods.covariates import require_columns
from oncostrata.methods.filtering import is_control
from oncostrata.study.settings.clinical import RESERVED_NAMES

_GENE = re.compile(r"[A-Z][A-Za-z]+\d+")
"""A symbol such as PID1."""


@dataclass(frozen=True)
class Columns:
    """The columns of ``X`` that are no features."""

    covariates: tuple[str, ...]
    batches: tuple[str, ...] | None
    """None if the parameter does not say which columns are batches."""
    patient: str | None

    @classmethod
    def of(cls, estimator: Any) -> Self:
        batches = (estimator.batch,) if isinstance(estimator.batch, str) else estimator.batch
        return cls(tuple(estimator.covariates), None if batches is None else tuple(batches), estimator.patient)

    @property
    def groupings(self) -> list[str]:
        return [*(self.batches or ()), *filter(None, [self.patient])]

    @property
    def names(self) -> list[str]:
        return [*self.covariates, *self.groupings]

    def require_in(self, table: pd.DataFrame) -> None:
        require_columns(table, self.covariates)
        if reserved := [name for name in self.covariates if name in RESERVED_NAMES]:
            raise refuse(f"The covariates {listed(reserved)} are named like outcomes", "Rename those columns")
        if absent := [name for name in self.groupings if name not in table]:
            remedy = "Give them for new patients too; one value for all says that they are of one batch"
            raise refuse(f"X lacks the columns {listed(absent)}, which `batch` or `patient` names", remedy)

    def require_declared(self, features: pd.DataFrame) -> None:
        """A centre's number, or a patient's, would otherwise be learnt from as a feature."""
        suspects = [
            name for name in features if names_a_patient(name) or (self.batches is None and names_a_batch(name))
        ]
        numbering = [name for name in suspects if not _GENE.fullmatch(name) and (features[name] % 1 == 0).all()]
        if numbering:
            cause = (
                f"The columns {listed(numbering)} of X are named like a batch or a patient's id, and hold whole numbers"
            )
            raise refuse(cause, "Name them in `batch`, `patient` or `covariates`. If they are features, rename them")


def cohort_of(
    name: str,
    settings: Any,
    table: pd.DataFrame,
    outcome: pd.DataFrame,
    columns: Columns,
    *,
    features: Sequence[str] | None,
    design: Literal["randomised", "observational"] | None,
    seed: int,
) -> CohortData:
    """For training or, given a fitted model's ``features``, for a validation. A sample's id is its row's number."""
    columns.require_in(table)
    samples, names = [str(row) for row in range(len(table))], table.index.astype(str)
    table = table.reset_index(drop=True)
    patients = outcome.reset_index(drop=True).join(table[list(columns.covariates)]).assign(sample=samples)
    if columns.batches:
        patients["batch"] = crossed(table[list(columns.batches)])
    if columns.patient:
        patients["patient"] = table[columns.patient]
    if features is None:
        clinical = table.columns.isin(columns.names)
        values = numeric_features(table.loc[:, ~(clinical | is_control(table.columns, settings.control_prefix))])
        columns.require_declared(values)
    else:
        values = numeric_features(table[list(features)])
    matrix = values.set_axis(samples).T
    candidates = Candidates(
        patients=patients,
        covariates=columns.covariates,
        training=features is None,
        matrix=matrix if len(matrix) else None,
        observational=design == "observational",
        seed=seed,
        known=barcode_groupings(samples, names),
    )
    chosen = analysis_set(name, settings, candidates)
    if len(chosen.patients) < len(samples):
        matrix = matrix[list(chosen.patients["sample"])]
    return CohortData(matrix, chosen.patients, columns.covariates, design, seed=seed, untestable=chosen.untestable)
