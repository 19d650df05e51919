"""The response analysis's part of a report. See `oncostrata.analyses.base.Reporting`."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from oncostrata.analyses.base import Locked
from oncostrata.analyses.regression import report
from oncostrata.analyses.response.endpoint import ENDPOINT, named
from oncostrata.analyses.response.patient import patient_section
from oncostrata.analyses.response.spec import ResponseSettings
from oncostrata.reports.classes import label_name, positive_class, predicted_positive
from oncostrata.reports.kit import Sections
from oncostrata.reports.plots import histograms

__all__ = ["main_figure", "patient_section", "sections"]


def sections(
    model: Locked,
    settings: ResponseSettings,
    tables: Mapping[str, pd.DataFrame],
    patients: pd.DataFrame,
    symbols: Mapping[str, str],
    *,
    training: bool,
) -> Sections:
    methods = (
        f"A patient was predicted positive at a probability above {model['threshold']:g}. Shares have Clopper and "
        "Pearson's exact intervals."
    )
    by_class = main_figure("validation_reports", tables)
    judged = tables[ENDPOINT.key("validation_reports")]
    singled_out = predicted_positive(judged, model["threshold"], label_name(judged), training=training)
    return report.sections(
        named(label_name(judged)),
        model,
        settings,
        tables,
        symbols,
        training=training,
        methods=methods,
        singled_out=singled_out,
        by_class=by_class,
    )


def main_figure(asset: str, tables: Mapping[str, pd.DataFrame]) -> Figure | None:
    if asset == "predictions":
        return _probabilities(tables[ENDPOINT.key(asset)], "predicted", "predicted positive", "predicted negative")
    if asset == "validation_reports":
        return _probabilities(tables[ENDPOINT.key(asset)], "label", "positive class", "negative class")
    return report.training_figure(ENDPOINT, asset, tables)


def _probabilities(table: pd.DataFrame, column: str, if_true: str, if_false: str) -> Figure:
    marked = table[column].to_numpy(dtype=bool)
    groups = {if_true: marked, if_false: ~marked}
    return histograms(
        table["probability"], groups, f"Probability of {positive_class(label_name(table))}", "Patients", (0, 1)
    )
