"""From a learner's fit to the locked rule."""

from dataclasses import replace

import numpy as np

from oncostrata.analyses.regression.training import Training
from oncostrata.methods.baseline_grid import Baseline
from oncostrata.methods.covariates import clinical_terms
from oncostrata.methods.linear_fit import LinearFit
from oncostrata.methods.outcomes import Benefit, Survival
from oncostrata.methods.treatment_benefit.rule import MainEffects, Rule


def locked_rule(training: Training, fit: LinearFit, variant: str) -> Rule:
    """A fit with main effects also gets a baseline hazard, and so can predict survival in either arm.

    With competing events that survival would be too low, so there is none.
    """
    matrix, patients, outcome = training.data.matrix, training.data.patients, training.outcome
    rule = Rule(**vars(training.locked(fit)), variant=variant, threshold=training.settings.threshold)
    rule = replace(rule, training_median=float(np.median(rule.score(matrix, patients))))
    main = fit.covariates.main_effects
    if not len(main) or not isinstance(outcome.wrapped, Survival) or outcome.design.competing is not None:
        return rule
    assert isinstance(outcome, Benefit)
    by_term = dict(zip(clinical_terms(training.covariates), main[1:].tolist(), strict=True))
    rule = replace(rule, main_effects=MainEffects(tuple(by_term[term] for term in rule.clinical.names), float(main[0])))
    return replace(rule, baseline=Baseline.fit(rule.log_hazard(matrix, patients, outcome.treated), outcome.survival))
