"""The tables of a model's external evidence: each validator's effect, the random-effects mean, and the decision."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from oncostrata.evaluation.evidence import ExternalEvidence
from oncostrata.methods.effect import Effect
from oncostrata.methods.meta_analysis import meta_analysis

COMBINED = ""
"""The ``cohort`` of the combined row."""
_OF_AN_EFFECT = ("estimate", "standard_error", "lower", "upper", "p")
_OF_THE_SPREAD = ("tau_squared", "i_squared", "prediction_lower", "prediction_upper")
_EFFECTS = (
    {"analysis": "string", "cohort": "string"}
    | dict.fromkeys((*_OF_AN_EFFECT, "weight", *_OF_THE_SPREAD), float)
    | {"patients": int, "measure": "string"}
)
_DECISIONS = (
    {"analysis": "string", "validated": bool, "decision": "string"}
    | dict.fromkeys(_OF_AN_EFFECT, float)
    | {"cohorts": int, "patients": int, "measure": "string", "sentence": "string"}
)


def effects_table(by_analysis: Mapping[str, ExternalEvidence]) -> pd.DataFrame:
    """A row for each cohort, then one with random effects: log ratios per standard deviation, with two-sided p."""
    rows = []
    for analysis, evidence in by_analysis.items():
        own = {each.cohort: {"patients": each.patients, **_numbers(each.effect)} for each in evidence.validations}
        if known := {each.cohort: each.effect for each in evidence.validations if each.effect}:
            effects = list(known.values())
            pooled = meta_analysis(
                [e.coefficient for e in effects], [e.standard_error for e in effects], evidence.alpha
            )
            combined = {name: getattr(pooled, name) for name in (*_OF_AN_EFFECT, *_OF_THE_SPREAD)}
            own[COMBINED] = _numbers(effects[0]) if len(effects) == 1 else combined
            own[COMBINED]["patients"] = sum(own[name]["patients"] for name in known)
            for name, weight in zip(known, pooled.weights, strict=True):
                own[name]["weight"] = weight
        rows += [{"analysis": analysis, "cohort": name, "measure": evidence.ratio, **row} for name, row in own.items()]
    return pd.DataFrame(rows, columns=list(_EFFECTS)).astype(_EFFECTS)


def evidence_table(by_analysis: Mapping[str, ExternalEvidence]) -> pd.DataFrame:
    """A row for each analysis, with the common effect. Its p is twice the one-sided value."""
    rows = [
        {
            "analysis": analysis,
            "validated": evidence.validated,
            "decision": evidence.decision,
            **_numbers(evidence.pooled),
            "p": Effect(evidence.z, 1.0).p if evidence.tested else np.nan,
            "cohorts": len(evidence.tested),
            "patients": evidence.patients,
            "measure": evidence.ratio,
            "sentence": evidence.sentence,
        }
        for analysis, evidence in by_analysis.items()
    ]
    return pd.DataFrame(rows, columns=list(_DECISIONS)).astype(_DECISIONS)


def _numbers(effect: Effect | None) -> dict[str, float]:
    if effect is None:
        return {}
    error = np.nan if effect.infinite else effect.standard_error
    return dict(
        zip(_OF_AN_EFFECT, (effect.estimate, error, effect.lower, effect.upper, effect.two_sided_p), strict=True)
    )
