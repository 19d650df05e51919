"""The model card: what a model is for, what it needs, what is known of it, and what is not."""

from collections.abc import Mapping, Sequence
from typing import Literal

import pandas as pd
from pydantic import BaseModel

from oncostrata import __version__
from oncostrata.analyses.base import scorer
from oncostrata.assays.base import assay
from oncostrata.evaluation.calibration import FAILED
from oncostrata.model.locked import LockedModel
from oncostrata.model.pipeline import Pipeline
from oncostrata.study import plugins

ALWAYS = ("The absolute risks", "Its scores hold", "A sample gets no score")
"""How those limits begin that a patient's page states in its own way."""


class Evidence(BaseModel):
    analysis: str
    cohort: str
    role: Literal["training", "validation"]
    verdict: str
    uses: int | None = None
    """How often a validation cohort's samples had judged a model when this one was packed."""


class Inputs(BaseModel):
    kind: str
    preprocessing: str
    features: dict[str, int]
    """By analysis, how many the model uses; ``model.json`` names them."""
    layers: dict[str, str] = {}
    """Each further layer's kind."""
    sample_column: str | None
    covariates: dict[str, str]
    """Each one's column in the clinical sheet, with its codes."""


class ModelCard(BaseModel):
    cohort: str
    version: str
    trained: str
    packed_by: str
    simulated: bool
    intended_use: list[str]
    inputs: Inputs
    verdict: str
    validation: str
    evidence: list[Evidence]
    limits: list[str]
    absolute_risks: dict[str, str] = {}
    """See `oncostrata.resources.standing.Standing`."""


def with_standing(scores: pd.DataFrame, card: ModelCard) -> pd.DataFrame:
    """New patients' scores, with what is known of the model beside each."""
    scores = scores.assign(validation=card.validation)
    scores.insert(scores.columns.get_loc("quality"), "verdict", card.verdict)
    if risks := card.absolute_risks:
        named = (f"{name}: {said}" if len(risks) > 1 else said for name, said in risks.items())
        scores["absolute_risks"] = "; ".join(named)
    failed = [f"{ALWAYS[0]} of {name} {said}." for name, said in risks.items() if said.startswith(FAILED)]
    scores.attrs["notes"] = [*scores.attrs["notes"], *failed]
    return scores


def model_card(
    model: LockedModel,
    pipeline: Pipeline,
    *,
    cohort: str,
    trained: str,
    verdict: str,
    objection: str | None,
    validation: str,
    evidence: Sequence[Evidence],
    erasure: str,
    absolute_risks: Mapping[str, str],
) -> ModelCard:
    data, clinical = pipeline.spec.data, pipeline.spec.clinical
    declared = {name: clinical.covariates[name] for name in model.training.spec.model_covariates if clinical}
    simulated = model.training.spec.simulated
    compares_arms = any(plugins.ANALYSES[name].needs_design for name in model.analyses)
    confounded = compares_arms and model.training.spec.design == "observational"
    limits = [
        "It was trained on simulated data, and says nothing about real patients." if simulated else "",
        f"Against its use: {objection}." if objection else "",
        "" if validation.startswith("validated externally") else "No other cohort has confirmed it.",
        erasure,
        *(f"{ALWAYS[0]} of {name} {said}." for name, said in absolute_risks.items()),
        f"{ALWAYS[1]} for patients and measurements like those that it was tested on. The column `quality` "
        "names a sample that differs from them, but cannot notice every difference.",
        "Treatment was not randomised in training, so a recommendation may reflect who was treated."
        if confounded
        else "",
        f"{ALWAYS[2]} if over {data.max_imputed:.0%} of the model's weight has to be imputed for it.",
    ]
    return ModelCard(
        cohort=cohort,
        version=model.version,
        trained=trained,
        packed_by=f"Oncostrata {__version__}",
        simulated=simulated,
        intended_use=[
            "For research only. It is no medical device, and may not guide the care of a patient.",
            *(plugins.ANALYSES[name].summary for name in model.analyses),
        ],
        inputs=Inputs(
            kind=data.kind,
            preprocessing=assay(data.kind).describe(data),
            features={name: len(scorer(name).features(locked)) for name, locked in model.analyses.items()},
            layers={name: layer.kind for name, layer in pipeline.spec.layers.items()},
            sample_column=clinical.sample if clinical and declared else None,
            covariates={
                name: spec.column + (f": {', '.join(sum(spec.levels.values(), ()))}" if spec.levels else ", a number")
                for name, spec in declared.items()
            },
        ),
        verdict=verdict,
        validation=validation,
        evidence=list(evidence),
        limits=list(filter(None, limits)),
        absolute_risks=dict(absolute_risks),
    )
