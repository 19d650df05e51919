"""How well a score or a predicted risk matches the outcomes. What cannot be estimated is NaN."""

from oncostrata.methods.measures.baseline import breslow
from oncostrata.methods.measures.calibration import calibration_groups, calibration_groups_at, calibration_slope
from oncostrata.methods.measures.decision_curve import decision_curve, decision_curve_at
from oncostrata.methods.measures.discrimination import auc, auc_difference, c_index, c_index_difference
from oncostrata.methods.measures.horizon import auc_at, brier_at

__all__ = [
    "auc",
    "auc_at",
    "auc_difference",
    "breslow",
    "brier_at",
    "c_index",
    "c_index_difference",
    "calibration_groups",
    "calibration_groups_at",
    "calibration_slope",
    "decision_curve",
    "decision_curve_at",
]
