"""Every problem that a study's files show before anything is run."""

from collections.abc import Iterator, Sequence

from oncostrata.checks.study import CohortCheck, check_cohort
from oncostrata.study.folder import Study


def check_cohorts(study: Study, cohorts: Sequence[str] = ()) -> Iterator[CohortCheck]:
    """One at a time, since each may read many files. Without ``cohorts``, all of the study's."""
    for name in cohorts or study.names:
        yield check_cohort(study, name)
