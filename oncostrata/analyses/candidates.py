"""A cohort's `Candidates`, from its file and whatever has been read of its samples."""

from collections.abc import Callable, Mapping
from functools import partial

import pandas as pd

from oncostrata._support.errors import listed
from oncostrata.analyses import patients as repeats
from oncostrata.analyses.analysis_set import Candidates
from oncostrata.samples.overlap import Roster
from oncostrata.study.folder import Cohort
from oncostrata.study.settings.pools import member_of

_CALLS_COMPARED = 30


def candidates_of(
    roster: Roster,
    training: Cohort,
    *,
    seed: int,
    duplicates: pd.DataFrame | None = None,
    processing: pd.DataFrame | None = None,
    left_out: Mapping[str, str] | None = None,
) -> Candidates:
    spec = roster.cohort.spec
    copies: list[Callable[[pd.DataFrame], repeats.Reasons]] = [partial(repeats.replicates, groups=spec.data.replicates)]
    if roster.matrix is not None and spec.data.sheet:
        copies.append(partial(repeats.with_copied_rows, markers=roster.matrix))
    if roster.matrix is not None and spec.data.assay.yes_or_no:
        commonest = roster.matrix.loc[roster.matrix.var(axis=1).nlargest(_CALLS_COMPARED).index]
        copies.append(partial(repeats.with_copied_rows, markers=commonest))
    if duplicates is not None:
        copies.append(partial(repeats.copies, pairs=duplicates))
    if (measurements := roster.measurements) is not None:
        copies.append(partial(repeats.entered_twice, matrix=measurements))
    return Candidates(
        patients=roster.patients,
        covariates=tuple(training.spec.clinical.covariates) if training.spec.clinical else (),
        training=not spec.validates,
        matrix=roster.matrix,
        observational=spec.design == "observational",
        seed=seed,
        left_out=left_out or {},
        copies=copies,
        known=roster.known_groupings(processing),
        undeclared=roster.unsettled,
        whose={
            str(name): f" of the member {listed(column.dropna().index.map(member_of).unique())}"
            for name, column in roster.undeclared.items()
            if spec.pools
        },
    )
