"""A methods paragraph that says what the settings made the analysis do."""

from oncostrata.analyses.regression.endpoint import RiskEndpoint
from oncostrata.analyses.regression.settings import RegressionSettings
from oncostrata.analyses.signatures.report import COMPARISON_METHODS, METHODS
from oncostrata.evaluation.discovery import StoredDiscovery
from oncostrata.evaluation.verdicts import DOUBLED
from oncostrata.methods.linear_model import LinearModel
from oncostrata.reports.gene_groups import score_test_methods


def methods_paragraph(
    endpoint: RiskEndpoint,
    predictor: LinearModel,
    settings: RegressionSettings,
    discovery: StoredDiscovery | None,
    *,
    training: bool,
) -> str:
    """A validator and a given signature have no ``discovery``. The analysis adds its own sentences after these."""
    names = ", ".join(covariate.name for covariate in predictor.covariates)
    covariates = f" and the clinical covariates ({names}), whose linear terms were not penalised" if names else ""
    model = f"The outcome was modelled by {endpoint.regression} on the features{covariates}."
    if settings.signature:
        sentences = [model, METHODS]
    else:
        sentences = [
            f"In the training cohort, control features ({settings.control_prefix}) were dropped and up to "
            f"{settings.max_features:,} features of highest variance kept.",
            model,
            _learner(settings),
            *([panel_methods(settings.panel)] if settings.panel else []),
            "The feature score is the features' part of the linear predictor, standardised in the training cohort.",
        ]
    if discovery is None:
        sentences.append(_source_of_scores(training=training))
    sentences.append(_test(endpoint, discovery, covariates=bool(names)))
    if settings.signature:
        sentences.append(COMPARISON_METHODS)
    sentences.append(f"The verdict was positive at a p-value of {settings.alpha:g} or less.")
    if names:
        sentences.append(
            f"Discrimination ({endpoint.concordance_title}) was compared with that of the covariates alone, with a "
            "percentile interval from resampling the patients."
        )
    sentences.append("Intervals for discrimination came from the infinitesimal jackknife.")
    return " ".join([*sentences, "Decision curves follow Vickers and Elkin (2006)."])


def _learner(settings: RegressionSettings) -> str:
    if settings.learner == "blocks":
        return (
            "Continuous features were standardised and clipped at 3 standard deviations; calls and copy number were "
            "not scaled, except within a pool's members. Each layer, and the curved part of any covariates, had a "
            "Gaussian prior whose variance maximised Laplace's approximation to the marginal likelihood."
        )
    if settings.learner == "coexpression":
        return (
            "Each feature, and each feature's neighbourhood of correlated features, was weighted by its score "
            "statistic beyond the covariates. The weighted sum was pruned to the fewest features that reproduce it, "
            "and its slope estimated from cross-fitted values."
        )
    penalty = (
        "an elastic-net penalty (alpha = 0.5)" if settings.learner == "elastic_net" else f"a {settings.learner} penalty"
    )
    limits = " Values beyond 6 robust standard deviations were clipped." if settings.learner == "ridge" else ""
    return (
        f"The standardised features had {penalty}, whose lambda minimised the {settings.folds}-fold cross-validated "
        f"deviance.{limits}"
    )


def panel_methods(size: int) -> str:
    return (
        f"The model was then cut to the {size} or fewer features that best reproduced its feature score, by forward "
        "selection and least squares on that score, allowing for an assay's error of a tenth of each variance."
    )


def _source_of_scores(*, training: bool) -> str:
    if training:
        return "Scores were held out by refitting the slope and any covariates in each fold."
    return "The scores came from the locked model."


def _test(endpoint: RiskEndpoint, discovery: StoredDiscovery | None, *, covariates: bool) -> str:
    if discovery is None:
        adjusted = " that also held the covariates" if covariates else ""
        return f"The feature score was tested by a Wald test in a {endpoint.regression}{adjusted}. {DOUBLED}"
    return (
        f"Scores were held out by {discovery.folds}-fold cross-validation that repeated every step which sees the "
        f"outcome. The features were tested against a {endpoint.regression} on "
        f"{'the covariates alone' if covariates else 'no term'}. {score_test_methods(discovery)}"
    )
