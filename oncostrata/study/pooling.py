"""What a pool takes from its members' cohort files, and why some cohorts cannot be pooled."""

from collections.abc import Iterator, Mapping

from oncostrata._support.errors import suggest
from oncostrata._support.fields import Conflict
from oncostrata.study import plugins
from oncostrata.study.settings.cohort import CohortFile
from oncostrata.study.settings.pools import covariate_conflicts, outcome_conflicts, pooled_clinical


def member_conflicts(name: str, pool: CohortFile, cohorts: Mapping[str, CohortFile | None]) -> Iterator[Conflict]:
    """``cohorts`` has None for one whose file is broken."""
    if len(set(pool.pools)) < max(len(pool.pools), 2):
        yield Conflict(
            "pools", "A pool needs two or more cohorts, each once", "Write it as in `pools: [first, second]`"
        )
        return
    members = {}
    for member in pool.pools:
        if member not in cohorts or member == name:
            yield Conflict("pools", f"There is no other cohort {member!r}", suggest(member, cohorts.keys() - {name}))
        elif (spec := cohorts[member]) is None:
            yield Conflict("pools", f"The cohort file of {member!r} has problems", "Mend those first")
        elif spec.pools:
            yield Conflict("pools", f"{member!r} is a pool itself", "List its members here")
        elif spec.clinical is None:
            yield Conflict("pools", f"The member {member!r} has no clinical sheet", "Give it `clinical`")
        else:
            members[member] = spec
            for lack in spec.model_copy(update={"design": spec.design or pool.design}).lacks(pool.train.analyses):
                yield Conflict("pools", f"{lack.cause}, in {member!r} too", f"{lack.remedy} there")
    if len({spec.data.measures for spec in members.values()}) > 1:
        kinds = ", ".join(f"{member} {spec.data.measures}" for member, spec in members.items())
        yield Conflict("pools", f"The members measure different things ({kinds})", "Pool those that measure the same")
    if members:
        sheets = {member: spec.clinical for member, spec in members.items() if spec.clinical}
        yield from (*outcome_conflicts(sheets), *covariate_conflicts(sheets))
        for analysis in pool.train.analyses:
            yield from plugins.ANALYSES[analysis].conflicts(with_members(pool, list(members.values())))


def with_members(pool: CohortFile, members: list[CohortFile]) -> CohortFile:
    """One observational member makes the pool observational, and one simulated member makes it simulated."""
    designs = {spec.design or pool.design for spec in members}
    return pool.model_copy(
        update={
            "clinical": pooled_clinical([spec.clinical for spec in members if spec.clinical]),
            "data": pool.data.model_copy(update={"measures": members[0].data.measures}),
            "design": None if None in designs else "randomised" if designs == {"randomised"} else "observational",
            "simulated": any(spec.simulated for spec in (pool, *members)),
        }
    )
