"""A report's section on each marker by itself, from `oncostrata.evaluation.marker_effects`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from markupsafe import Markup

from oncostrata.evaluation.marker_effects import INTERACTION
from oncostrata.methods.covariates import Covariate
from oncostrata.reports import kit
from oncostrata.reports.forest import forest_plot, ratio_texts

_ENDS = ["estimate", "lower", "upper"]


def marker_section(effects: pd.DataFrame, *, adjusted: bool, observational: bool) -> Markup:
    """For one analysis. ``adjusted`` says whether it has covariates."""
    measure, is_number = effects["measure"].iloc[0], effects["level"].isna()
    levels = effects["marker"] + ": " + effects["level"]
    scaled = effects[_ENDS].mul(effects["standard_deviation"].where(is_number, 1.0), axis=0)
    figure = forest_plot(
        list(effects["marker"].where(is_number, levels)),
        *(scaled[end] for end in _ENDS),
        label=f"{measure.capitalize()}, with its 95% interval",
    )
    spreads = effects["standard_deviation"].map("per SD of {:.3g}".format)
    listing = pd.DataFrame(
        {
            "Marker": effects["marker"],
            "Comparison": spreads.where(is_number, effects["level"] + " against " + effects["reference"]),
            f"{measure.capitalize()} (95% interval)": ratio_texts(scaled),
            "Per unit": pd.Series(ratio_texts(effects[_ENDS], 3), effects.index).where(is_number, ""),
            "p": effects["p"].map(kit.p_value),
            "Family-wise p": effects["family_wise_p"].map(kit.p_value),
        }
    )
    return kit.render(
        "cohort/markers.html",
        listing=listing if is_number.any() else listing.drop(columns="Per unit"),
        figure=figure,
        measure=measure,
        interaction=measure.startswith(INTERACTION),
        adjusted=adjusted,
        observational=observational,
    )


def marker_columns(matrix: pd.DataFrame, markers: Sequence[Covariate]) -> pd.DataFrame:
    """Patients x markers, each a number or a category again, for the table that describes the patients."""
    table = pd.DataFrame(index=matrix.columns)
    for marker in markers:
        values = matrix.loc[marker.terms].to_numpy()
        if marker.levels:
            codes = (np.arange(1, len(marker.levels)) @ values).astype(int)
            table[marker.name] = pd.Categorical.from_codes(codes, pd.Index(marker.levels))
        else:
            table[marker.name] = values[0]
    return table
