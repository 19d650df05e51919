"""A cohort's `Candidates`, from its file and whatever has been read of its samples."""

from collections.abc import Callable, Mapping
from functools import partial

import pandas as pd

from oncostrata.analyses import patients as repeats
from oncostrata.analyses.analysis_set import Candidates
from oncostrata.clinical.groupings import names_a_batch, names_a_patient
from oncostrata.samples.overlap import Roster
from oncostrata.study.folder import Cohort


def candidates_of(
    roster: Roster,
    training: Cohort,
    *,
    seed: int,
    duplicates: pd.DataFrame | None = None,
    processing: pd.DataFrame | None = None,
    left_out: Mapping[str, str] | None = None,
) -> Candidates:
    """``processing`` has groupings by sample that the measurements show, such as the day of the scan."""
    spec, clinical = roster.cohort.spec, roster.cohort.spec.clinical
    copies: list[Callable[[pd.DataFrame], repeats.Reasons]] = [partial(repeats.replicates, groups=spec.data.replicates)]
    if roster.matrix is not None and spec.data.sheet:
        copies.append(partial(repeats.with_copied_rows, markers=roster.matrix))
    if duplicates is not None:
        copies.append(partial(repeats.copies, pairs=duplicates))
    if roster.matrix is not None:
        copies.append(partial(repeats.entered_twice, matrix=roster.matrix))
    known = pd.concat([roster.barcodes, processing], axis=1)
    if clinical and not clinical.detect_batches:
        known = known.filter(["patient"])
    undeclared = roster.undeclared
    if clinical and isinstance(clinical.batch, tuple):
        undeclared = undeclared[[name for name in undeclared.columns if not names_a_batch(name)]]
    if clinical and clinical.patient:
        undeclared = undeclared[[name for name in undeclared.columns if not names_a_patient(name)]]
    return Candidates(
        patients=roster.patients,
        covariates=tuple(training.spec.clinical.covariates) if training.spec.clinical else (),
        training=not spec.validates,
        matrix=roster.matrix,
        observational=spec.design == "observational",
        seed=seed,
        left_out=left_out or {},
        copies=copies,
        known=known,
        undeclared=undeclared,
    )
