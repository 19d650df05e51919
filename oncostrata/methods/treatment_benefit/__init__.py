"""Who benefits from a treatment: the modified-covariate lasso Cox model of Moon, Nguyen and Lee (2021).

After `oncostrata.methods.filtering`, the steps in order: `modified_covariates`, `lasso` (the lasso and its lambda),
`rule` (scores and recommendations) and `evaluation` (the paper's comparisons). The weights and the verdict's statistic
belong to the outcome, `oncostrata.methods.outcomes.Benefit`.
"""
