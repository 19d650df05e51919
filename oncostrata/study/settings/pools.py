"""``pools``: a cohort made of others. Its values are their standardised matrices, which it treats as one table."""

from collections.abc import Iterator, Mapping
from typing import Any

from oncostrata._support.errors import listed
from oncostrata._support.fields import Conflict
from oncostrata.study import plugins
from oncostrata.study.settings.clinical import ClinicalSpec, CovariateSpec

MEMBERS = "the members"
"""It stands where another cohort names a file."""
_OWN_DATA_KEYS = ("shared_with", "min_coverage", "annotation", "gene_names")
_OUTCOMES = ("time", "event", "treatment", "label")


def pooled_id(member: str, sample: str) -> str:
    """Two members may use one id for different people."""
    return f"{member}/{sample}"


def member_of(pooled: str) -> str:
    return pooled.partition("/")[0]


def with_pooled_data(content: Any) -> Any:
    """A pool's file, with the ``data`` that it does not have to state."""
    if not (isinstance(content, dict) and content.get("pools") and isinstance(content.get("data", {}), dict)):
        return content
    return content | {"data": {"kind": plugins.default_kind(), "file": MEMBERS} | content.get("data", {})}


def stated_conflicts(content: Mapping[str, Any]) -> Iterator[Conflict]:
    """The keys of a pool's file that only its members can have."""
    keys = [key for key in ("clinical", "layers", "exclude") if content.get(key)]
    for key in [*keys, *(f"data.{key}" for key in content.get("data") or () if key not in _OWN_DATA_KEYS)]:
        yield Conflict(key, f"A pool has no `{key}` of its own", "Put it in the members' cohort files")
    if content.get("validates"):
        yield Conflict("validates", "A pool cannot validate", "Let each member validate: their evidence is pooled")


def pooled_clinical(members: list[ClinicalSpec]) -> ClinicalSpec:
    """The outcomes and covariates that all of them declare."""
    first = members[0]
    outcomes = {key: getattr(first, key) for key in _OUTCOMES if all(getattr(each, key) for each in members)}
    if timed := next((each.time for each in members if each.time and each.time.entry), None):
        outcomes |= {"time": timed} if "time" in outcomes else {}
    if "treatment" in outcomes:
        arms = {name: codes for each in members if each.treatment for name, codes in each.treatment.arms.items()}
        outcomes["treatment"] = outcomes["treatment"].model_copy(update={"arms": {name: (name,) for name in arms}})
    covariates = {}
    for name in first.covariates:
        if all(name in each.covariates for each in members):
            levels: dict[str, tuple[str, ...]] = {
                level: (level,) for each in members for level in each.covariates[name].levels or ()
            }
            covariates[name] = CovariateSpec(column=name, levels=levels or None)
    return ClinicalSpec(file=MEMBERS, sample="sample", covariates=covariates, **outcomes)


def outcome_conflicts(members: Mapping[str, ClinicalSpec]) -> Iterator[Conflict]:
    for section, key in (("event", "competing"), ("treatment", "arms")):
        declared = {name: getattr(each, section) for name, each in members.items()}
        lacking = [name for name, each in declared.items() if each and not getattr(each, key)]
        if all(declared.values()) and 0 < len(lacking) < len(members):
            cause = f"Some members have `{section}.{key}`, and {listed(lacking)} not"
            yield Conflict("pools", cause, "Declare it in each member, or in none")


def covariate_conflicts(members: Mapping[str, ClinicalSpec]) -> Iterator[Conflict]:
    (first, theirs), *others = members.items()
    for name in pooled_clinical(list(members.values())).covariates:
        levels = set(theirs.covariates[name].levels or ())
        for other, clinical in others:
            own = set(clinical.covariates[name].levels or ())
            if (levels or own) and levels.isdisjoint(own):
                cause = f"The covariate {name!r} has no level in common between {first!r} and {other!r}"
                yield Conflict("pools", cause, "Declare it in the same way in each member")
