"""Response on one patient's page: their probability with its interval, among the training patients'."""

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from oncostrata.analyses.base import Locked
from oncostrata.analyses.regression.patient import as_risk, score_limits, usual_scores
from oncostrata.analyses.regression.scoring import ERROR_VARIANCE
from oncostrata.analyses.response.scoring import probabilities
from oncostrata.reports.classes import positive_class
from oncostrata.reports.kit import render
from oncostrata.study.settings.cohort import CohortFile


def patient_section(model: Locked, predicted: Mapping[str, Any], spec: CohortFile) -> Markup:
    return render(
        "response/patient.html",
        name=positive_class(spec.clinical.label.name if spec.clinical and spec.clinical.label else ""),
        probability=as_risk(probabilities(model, score_limits(model, predicted))),
        usual=probabilities(model, usual_scores(model)),
        has_interval=ERROR_VARIANCE in model,
    )
