"""The two-stage classifier of Kim (2011), a module for each step.

`reproducibility` and `genes` choose genes, `factors` turns them into scores, `tree` into an index, and `stepwise` into
a probability; `model` chains the steps. Throughout, ``values`` is patients x genes and ``labels`` is boolean, true for
the positive class.
"""
