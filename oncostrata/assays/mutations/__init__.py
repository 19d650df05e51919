"""``kind: mutations``: which genes are mutated in which sample."""
