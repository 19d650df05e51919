"""The report's part for such an analysis. Its own templates extend those in ``reports/templates/regression``."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from oncostrata.analyses.base import Locked
from oncostrata.analyses.regression import figures
from oncostrata.analyses.regression.alternatives.report import alternatives_section
from oncostrata.analyses.regression.endpoint import RiskEndpoint
from oncostrata.analyses.regression.methods import methods_paragraph
from oncostrata.analyses.regression.scoring import PREDICTOR
from oncostrata.analyses.regression.settings import RegressionSettings
from oncostrata.analyses.signatures.report import SignatureSections
from oncostrata.evaluation.discovery import StoredDiscovery
from oncostrata.evaluation.verdicts import level
from oncostrata.methods.linear_model import LinearModel
from oncostrata.reports.gene_groups import score_test_figure, score_test_section
from oncostrata.reports.kit import Sections, interval, render
from oncostrata.reports.plots import variances
from oncostrata.reports.regression_tables import regression_section, subgroup_section

_MOST_FEATURES = 30


def sections(
    endpoint: RiskEndpoint,
    model: Locked,
    settings: RegressionSettings,
    tables: Mapping[str, pd.DataFrame],
    symbols: Mapping[str, str],
    *,
    training: bool,
    methods: str,
    singled_out: str,
    **own: Any,
) -> Sections:
    """``methods`` ends the methods paragraph, ``singled_out`` is `Sections.groups`, and templates also get ``own``."""
    predictor, words = LinearModel.from_dict(model[PREDICTOR]), endpoint.words
    metrics = {row.metric: row for row in tables["validation_reports/metrics"].itertuples()}
    discovery = StoredDiscovery.read(endpoint.name, tables) if training and not settings.signature else None
    with np.errstate(over="ignore"):
        ratio = np.exp([metrics["effect"].value, metrics["effect"].lower, metrics["effect"].upper])
    most_features = max(_MOST_FEATURES, settings.panel or 0)
    context = {
        "table": lambda asset, suffix="": tables.get(endpoint.key(asset, suffix)),
        "metrics": metrics,
        "shown": lambda name, digits=3: interval(metrics[name].value, metrics[name].lower, metrics[name].upper, digits),
        "ratio": interval(*ratio),
        "estimable": np.isfinite(metrics["effect"].value),
        "model": model,
        "predictor": predictor,
        "words": words,
        "endpoint": endpoint,
        "level": level(settings.alpha),
        "concordance": endpoint.concordance_metric,
        "settings": settings,
        "training": training,
        "discovery": discovery,
        "signature": settings.signature and SignatureSections(endpoint.name, tables, words.positive_z),
        "score_test": discovery
        and score_test_section(
            discovery, symbols, predictor.features.names, alpha=settings.alpha, positive_z=words.positive_z
        ),
        "alternatives": alternatives_section(endpoint, settings, tables, training=training),
        "for_a_paper": Markup().join(
            section(tables[endpoint.key("validation_reports", name)], endpoint.ratio, held_out=discovery is not None)
            for name, section in (("regression", regression_section), ("subgroups", subgroup_section))
        ),
        "terms": _terms(tables[endpoint.key("fitted_models")], symbols, most_features),
        "most_features": most_features,
        "figures": figures,
        "frame": pd.DataFrame,
    }
    held_out, locked = (render(f"{endpoint.name}/{part}.html", **context, **own) for part in ("held_out", "model"))
    shared = methods_paragraph(endpoint, predictor, settings, discovery, training=training)
    if predictor.covariates:
        singled_out += " The score includes the clinical covariates."
    return Sections(held_out, Markup(), locked, f"{shared} {methods}", singled_out)


def training_figure(endpoint: RiskEndpoint, asset: str, tables: Mapping[str, pd.DataFrame]) -> Figure | None:
    """`Reporting.main_figure` for the assets before `predictions`."""
    if endpoint.key(asset) not in tables:
        return None
    match asset:
        case "filtered_features":
            return variances(tables[endpoint.key(asset)])
        case "fitted_models" if endpoint.key(asset, "curve") in tables:
            return figures.lambda_curve(tables[endpoint.key(asset, "curve")])
        case "fitted_models":
            return figures.weights(tables[endpoint.key(asset)].query("kind == 'feature'").head(_MOST_FEATURES))
        case "cross_validation" if endpoint.key(asset, "score_test") in tables:
            return score_test_figure(StoredDiscovery.read(endpoint.name, tables))
    return None


def _terms(terms: pd.DataFrame, symbols: Mapping[str, str], most_features: int) -> pd.DataFrame:
    """The intercept unless it is zero, the clinical terms, and the features of greatest weight."""
    rows = terms[(terms["kind"] != "intercept") | (terms["coefficient"] != 0)]
    rows = rows.head((rows["kind"] != "feature").sum() + most_features)
    listing = pd.DataFrame(
        {
            "Term": rows["term"],
            "Gene": rows["term"].map(lambda term: symbols.get(term, "")).where(rows["kind"] == "feature", ""),
            "Coefficient": rows["coefficient"].map("{:#.4g}".format),
            "Training mean": rows["mean"],
            "Per standard deviation": rows["coefficient_per_sd"],
        }
    )
    if "lower_limit" in rows:
        listing = listing.assign(**{"Lower limit": rows["lower_limit"], "Upper limit": rows["upper_limit"]})
    return listing if any(listing["Gene"]) else listing.drop(columns="Gene")
