"""Whether a pool's members have their covariates in the same units."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from oncostrata._support.errors import Problem
from oncostrata.checks.features import covariates_off_scale
from oncostrata.samples.overlap import Roster
from oncostrata.study.folder import Cohort


def members_off_scale(pool: Cohort, members: Mapping[str, Roster]) -> Iterator[Problem]:
    """Each is compared with the largest."""
    largest = max(members, key=lambda name: len(members[name].patients))
    for name in sorted(members.keys() - {largest}):
        for problem in covariates_off_scale(pool, members[name].patients, members[largest].patients):
            cause = f"In the member {name!r}, with {largest!r} taken as training: {problem.cause}"
            yield replace(problem, cause=cause, place="pools")
