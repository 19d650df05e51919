"""Who benefits from a treatment: the modified-covariate lasso Cox model of Moon, Nguyen and Lee (2021).

After `oncostrata.methods.filtering`, the steps in order: `design`, `weights`, `signature` (the lasso and its lambda),
`rule` (scores and recommendations), `evaluation` (the paper's figures) and `interaction` (the verdict's statistic).
"""
