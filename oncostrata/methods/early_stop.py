"""Where a cross-validated path ends, whichever solver follows it."""

EARLY_STOP_RATIO = 1 / 3
"""Of the best lambda so far."""
