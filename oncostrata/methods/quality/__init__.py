"""Array quality, and the guards of a validation. Every rule and threshold here is ours, not the papers'."""

from oncostrata.methods.quality.duplicates import SAME_FILE, SAME_VALUES, TECHNICAL_REPLICATE, find_duplicates
from oncostrata.methods.quality.outliers import QUALITY_METRICS, fit_limits, flag_arrays
from oncostrata.methods.quality.profile import distances, fit_profile
from oncostrata.methods.quality.shift import feature_shift, shift_warning

__all__ = [
    "QUALITY_METRICS",
    "SAME_FILE",
    "SAME_VALUES",
    "TECHNICAL_REPLICATE",
    "distances",
    "feature_shift",
    "find_duplicates",
    "fit_limits",
    "fit_profile",
    "flag_arrays",
    "shift_warning",
]
