"""The report's sections: held-out results, in-sample results, the model and the methods."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from markupsafe import Markup

from oncostrata.analyses.base import Locked
from oncostrata.analyses.two_stage.report import figures, tree_figure, wording
from oncostrata.analyses.two_stage.report import tables as readable
from oncostrata.methods.two_stage.settings import TwoStageSettings
from oncostrata.reports import kit
from oncostrata.reports.classes import label_name, predicted_positive

_MOST_CELLS = 20_000
"""A table of genes or patients by scores that is larger than this is exported, not printed."""


def sections(
    model: Locked,
    settings: TwoStageSettings,
    tables: Mapping[str, pd.DataFrame],
    patients: pd.DataFrame,
    symbols: Mapping[str, str],
    *,
    training: bool,
) -> kit.Sections:
    """A validation cohort has no in-sample part: all of its patients are new to the model."""
    scored = tables["validation_reports/two_stage_patients"]
    methods = tables["validation_reports/two_stage_methods"]
    selection = tables["filtered_features/two_stage_summary"].iloc[0]
    context: dict[str, Any] = {
        "model": model,
        "settings": settings,
        "tables": tables,
        "symbols": symbols,
        "training": training,
        "scored": scored,
        "shown_scores": _shown_scores(model, len(scored)),
        "methods": methods.set_index("method", drop=False),
        "metrics": tables["validation_reports/metrics"].set_index("metric")["value"],
        "limits": tables["validation_reports/metrics"].set_index("metric"),
        "selection": selection,
        "printable": len(model["features"]) * len(model["scores"]) <= _MOST_CELLS,
        "figures": figures,
        "trees": tree_figure,
        "readable": readable,
        "wording": wording,
    }
    if training:
        validation = wording.scheme(len(tables["cross_validation/two_stage_folds"]), len(scored))
        held_out = kit.render("two_stage/cross_validation.html", scheme=validation, **context)
        cart = tables["fitted_models/two_stage_cart_splits"]["variable"]
        names = dict(zip(cart, readable.gene_names(cart, symbols), strict=True))
        in_sample = kit.render("two_stage/in_sample.html", cart_names=names, **context)
        testing = wording.cross_validation_methods(
            settings, validation, len(tables["cross_validation/two_stage_pairs"])
        )
    else:
        held_out, in_sample = kit.render("two_stage/validation.html", **context), Markup()
        testing = wording.validation_methods(settings)
    decided = settings.model_copy(update={"alterations": selection["alterations"]})
    paragraph = f"{wording.fitting_methods(decided, selection['baseline'])} {testing}"
    groups = predicted_positive(
        tables["cross_validation/two_stage"] if training else scored,
        model["threshold"],
        label_name(scored),
        training=training,
    )
    return kit.Sections(held_out, in_sample, kit.render("two_stage/model.html", **context), paragraph, groups)


def _shown_scores(model: Locked, patients: int) -> list[str]:
    """The scores that the tree or the regression uses, as in the paper, or all of them if they are few."""
    if len(model["scores"]) <= readable.SCORES_IN_A_TABLE:
        return list(model["scores"])
    used = {*model["terms"], *(split["score"] for split in model["splits"])}
    return [score for score in model["scores"] if score in used][: _MOST_CELLS // patients]
