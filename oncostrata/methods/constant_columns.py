"""When a column counts as constant: if its spread is no more than rounding error."""

CONSTANT_SPREAD = 1e-13
"""As a share of its mean."""
CONSTANT_FOLD_VARIANCE = 1e-12
"""In a fold, as a share of its variance in everyone."""
