"""Where an asset applies. Each function says why a cohort is exempt, or returns "" if it is not."""

from oncostrata.assets.engine import fingerprints
from oncostrata.assets.engine.declaration import Exemption, validators
from oncostrata.study.folder import Cohort, LoadedStudy
from oncostrata.study.settings.layers import home_of


def trains(analysis: str | None = None) -> Exemption:
    def exempt(study: LoadedStudy, cohort: Cohort) -> str:
        analyses = cohort.spec.train.analyses
        if cohort.layer:
            return is_no_layer(study, cohort)
        if cohort.spec.validates:
            return f"The cohort validates {cohort.training} and trains nothing."
        if not analyses or (analysis and analysis not in analyses):
            return f"The cohort does not train {analysis or 'a model'}."
        return ""

    return exempt


def is_no_layer(study: LoadedStudy, cohort: Cohort) -> str:
    return f"This layer is analysed with its cohort, {home_of(cohort.name)}." if cohort.layer else ""


def has_sheet(study: LoadedStudy, cohort: Cohort) -> str:
    return is_no_layer(study, cohort) if cohort.spec.clinical else "The cohort has no clinical sheet."


def has_own_reference(study: LoadedStudy, cohort: Cohort) -> str:
    fits = fingerprints.reference_cohort(study, cohort) == cohort
    return "" if fits else f"The cohort is normalised against the reference of {cohort.training}."


def is_shared(study: LoadedStudy, cohort: Cohort) -> str:
    return "" if study.sharers(cohort.name) else "No cohort names this one under `shared_with`."


def has_model(study: LoadedStudy, cohort: Cohort) -> str:
    without = is_no_layer(study, cohort) or "The cohort neither trains nor validates a model."
    return "" if study.cohort(cohort.training).spec.train else without


def has_many_features(study: LoadedStudy, cohort: Cohort) -> str:
    what = "A few markers" if cohort.spec.data.sheet else "Such calls"
    return "" if cohort.spec.data.tells_samples_apart else f"{what} cannot show an outlier or a repeated sample."


def validates(study: LoadedStudy, cohort: Cohort) -> str:
    return "" if cohort.spec.validates else "The cohort validates no model."


def has_validators(study: LoadedStudy, cohort: Cohort) -> str:
    return "" if validators(study, cohort) or study.broken_validators(cohort.name) else "No cohort validates this one."
