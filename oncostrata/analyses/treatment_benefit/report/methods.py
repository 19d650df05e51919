"""A methods paragraph that says what the settings made the analysis do."""

from oncostrata.analyses.regression.methods import panel_methods
from oncostrata.analyses.signatures.report import COMPARISON_METHODS, METHODS
from oncostrata.evaluation.permutation import STOP_AFTER
from oncostrata.evaluation.verdicts import DOUBLED
from oncostrata.methods.treatment_benefit.rule import Rule
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings
from oncostrata.reports.gene_groups import score_test_methods

_PENALTIES = {
    "clinical_kept": "A lasso penalty was put on the features, and none on treatment or the clinical covariates.",
    "lasso": "A lasso penalty was put on the features and the clinical covariates, and none on treatment.",
    "clinical_only": "The model that makes the recommendations has no features and no penalty.",
    "full_interaction": "Main effects were added, with a lasso penalty on the features' main effects and interactions.",
}


def methods_paragraph(rule: Rule, settings: TreatmentBenefitSettings, *, training: bool, observational: bool) -> str:
    fit, training_test = _LEARNERS[settings.learner_name]
    filtering = (
        f"In the training cohort, control features ({settings.control_prefix}) were dropped and up to "
        f"{settings.max_features:,} features of highest variance kept."
    )
    sentences = [
        "" if settings.signature else filtering,
        *fit(rule, settings),
        panel_methods(settings.panel) if settings.panel else "",
        f"Treatment was recommended at a score below {'zero' if rule.threshold == 'zero' else 'the training median'}.",
        *(training_test if training else _validation_test)(rule, settings, observational),
        COMPARISON_METHODS if settings.signature else "",
        _of_the_outcome(rule, settings),
    ]
    return " ".join(filter(None, sentences))


def _regression(settings: TreatmentBenefitSettings) -> str:
    return "logistic regression" if settings.outcome == "label" else "Cox regression"


def _of_the_outcome(rule: Rule, settings: TreatmentBenefitSettings) -> str:
    if settings.outcome == "label":
        return (
            f"The {settings.favourable} class was the favourable one, and the regressions modelled the other. Shares "
            "under each policy were weighted by the inverse probability of each patient's arm."
        )
    return ("Predicted survival used Breslow's baseline hazard on a regular grid. " if rule.baseline else "") + (
        "Restricted mean survival was taken from the observed curves weighted by the inverse probability of each "
        f"patient's arm, to {settings.horizon_years:g} years or the last time with {100 * settings.min_at_risk:g}% of "
        "the patients at risk."
    )


def _lasso_fit(rule: Rule, settings: TreatmentBenefitSettings) -> list[str]:
    names = ", ".join(covariate.name for covariate in rule.covariates)
    folds = "leave-one-out" if settings.folds == "loo" else f"{settings.folds}-fold"
    covariates = f" and the clinical covariates ({names})" if names else ""
    tuning = (
        f"Lambda minimised the {folds} cross-validated deviance (Verweij and van Houwelingen 1993) over up to "
        f"{settings.n_lambdas} log-spaced values down to {100 * settings.lambda_min_ratio:g}% of the largest, stopping "
        "early once well past the minimum."
    )
    return [
        "Treatment benefit was modelled by Cox regression on modified covariates (Tian et al. 2014; Moon, Nguyen and "
        f"Lee 2021), with {settings.ties.capitalize()}'s ties: the features{covariates} were centred and "
        "multiplied by +1/2 for treated patients and -1/2 for controls.",
        "The fit was unweighted."
        if settings.weighting == "none"
        else "Each patient was weighted by the inverse probability of their own arm.",
        _PENALTIES[settings.variant],
        "" if settings.variant == "clinical_only" else tuning,
    ]


def _propensity(settings: TreatmentBenefitSettings) -> str:
    clip = settings.propensity_clip
    return (
        "As treatment was not randomised in this cohort, that model had robust errors and inverse-probability weights "
        f"from a logistic propensity on the covariates, clipped to {clip:g}-{1 - clip:g}."
    )


def _permutation_test(settings: TreatmentBenefitSettings, observational: bool) -> str:
    scores = (
        f"Scores were held out by {settings.outer_folds}-fold cross-validation that repeated the filter, the weights "
        f"and the choice of lambda ({settings.inner_folds}-fold)"
    )
    if settings.fold_draws > 1:
        scores += f", and z was averaged over {settings.fold_draws} draws of the folds"
    if not settings.permutations:
        return f"{scores}. No permutations were run, so there is no p-value."
    labels = "redrawn from the fitted propensity" if observational else "permuted"
    return (
        f"{scores}. The p-value came from repeating all of this up to {settings.permutations} times with treatment "
        f"labels {labels}, stopping once {STOP_AFTER} repeats had reached the observed z (Besag and Clifford 1991). "
        "If the treatment's effect evidently varied with the covariates, p was at least the normal distribution's."
    )


def _interaction_model(opening: str, rule: Rule, settings: TreatmentBenefitSettings, observational: bool) -> list[str]:
    covariates = ", the covariates and their interactions with treatment" if rule.clinical else ""
    model = "logistic model" if settings.outcome == "label" else "Cox model (Efron's ties)"
    return [
        f"{opening} the interaction between treatment and their part of the score, in a {model} that "
        f"also held both main effects{covariates}.",
        _propensity(settings) if observational else "",
    ]


def _wald_test(rule: Rule, settings: TreatmentBenefitSettings, observational: bool, scores: str) -> list[str]:
    model = _interaction_model("The features were tested by the Wald z of", rule, settings, observational)
    return [*model, scores, f"The verdict was positive at a p-value of {settings.alpha:g} or less."]


def _validation_test(rule: Rule, settings: TreatmentBenefitSettings, observational: bool) -> list[str]:
    return _wald_test(rule, settings, observational, f"The score came from the locked model. {DOUBLED}")


def _lasso_test(rule: Rule, settings: TreatmentBenefitSettings, observational: bool) -> list[str]:
    return _wald_test(rule, settings, observational, _permutation_test(settings, observational))


def _coexpression_fit(rule: Rule, settings: TreatmentBenefitSettings) -> list[str]:
    names = ", ".join(covariate.name for covariate in rule.covariates)
    covariates = f", the clinical covariates ({names}), their interactions with treatment" if names else ""
    return [
        f"The model without predictive features was a {_regression(settings)} on treatment{covariates} and a "
        "cross-fitted prognostic score of the features. Its residuals, times the centred treatment "
        "indicator less its fit on any covariates, gave a score statistic for each feature and for each feature's "
        "neighbourhood of correlated features.",
        "These were weighted by their posterior mean if one of them carried the signal, and reduced to the fewest "
        "features that gave nearly the same score. That score's slope came from its cross-fitted values, and no "
        "feature was kept if it pointed the wrong way. The other terms and the main effects were fitted beside it by "
        f"{_regression(settings)}, weighted by the inverse probability of each patient's arm if the training cohort "
        "was observational.",
    ]


def _coexpression_test(rule: Rule, settings: TreatmentBenefitSettings, observational: bool) -> list[str]:
    count = settings.fold_draws
    draws = f", and the effect was averaged over {count} draws of the folds" if count > 1 else ""
    return [
        score_test_methods(),
        f"The level was {settings.alpha:g}. Scores were held out by {settings.outer_folds}-fold cross-validation that "
        f"repeated every step which sees the outcome{draws}.",
        *_interaction_model("The features' effect was", rule, settings, observational),
    ]


def _signature_fit(rule: Rule, settings: TreatmentBenefitSettings) -> list[str]:
    return [
        METHODS,
        f"That slope was of its interaction with treatment, in a {_regression(settings)} with both main effects and "
        "with any covariates and their interactions with treatment, weighted by the inverse probability of each "
        "patient's arm if the training cohort was observational.",
    ]


def _signature_test(rule: Rule, settings: TreatmentBenefitSettings, observational: bool) -> list[str]:
    scores = f"Recommendations were held out by refitting that regression in {settings.outer_folds} folds. {DOUBLED}"
    return _wald_test(rule, settings, observational, scores)


_LEARNERS = {
    "lasso": (_lasso_fit, _lasso_test),
    "coexpression": (_coexpression_fit, _coexpression_test),
    "signature": (_signature_fit, _signature_test),
}
