"""The treatment-benefit analysis's part of a report: held-out results, in-sample results, the model, the methods."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from oncostrata.analyses.base import Locked
from oncostrata.analyses.signatures.report import SignatureSections
from oncostrata.analyses.treatment_benefit.endpoint import ENDPOINT, NAME
from oncostrata.analyses.treatment_benefit.report import figures, labels, listings
from oncostrata.analyses.treatment_benefit.report.in_words import patient_section, rule_in_words
from oncostrata.analyses.treatment_benefit.report.methods import methods_paragraph
from oncostrata.analyses.treatment_benefit.report.predicted import predicted_survival
from oncostrata.evaluation.discovery import StoredDiscovery
from oncostrata.evaluation.verdicts import level
from oncostrata.methods.effect import Effect
from oncostrata.methods.treatment_benefit.rule import Rule
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings
from oncostrata.reports.gene_groups import score_test_figure, score_test_section
from oncostrata.reports.kit import Sections, interval, render
from oncostrata.reports.plots import endpoint_of, variances
from oncostrata.reports.regression_tables import hazards_listing, subgroup_section

__all__ = ["main_figure", "patient_section", "sections"]


def sections(
    model: Locked,
    settings: TreatmentBenefitSettings,
    tables: Mapping[str, pd.DataFrame],
    patients: pd.DataFrame,
    symbols: Mapping[str, str],
    *,
    training: bool,
) -> Sections:
    rule = Rule.from_dict(model)
    observational = ENDPOINT.key("validation_reports", "propensity") in tables

    main, on_a_label = tables[ENDPOINT.key("validation_reports")], settings.outcome == "label"
    drawn = tables[ENDPOINT.key("validation_reports", "shares" if on_a_label else "curves")]
    ratio = "odds ratio" if on_a_label else "hazard ratio"
    subgroups = tables[ENDPOINT.key("validation_reports", "subgroups")]

    def part(name: str) -> Markup:
        return render(
            f"treatment_benefit/{name}.html",
            table=lambda asset, suffix="": tables[ENDPOINT.key(asset, suffix)],
            has=lambda asset, suffix: ENDPOINT.key(asset, suffix) in tables,
            rule=rule,
            endpoint=endpoint_of(drawn),
            ratio=ratio,
            curve_name="Aalen-Johansen" if "competing" in drawn else "Kaplan-Meier",
            subgroups=name == "held_out" and subgroup_section(subgroups, f"interaction {ratio}", held_out=False),
            hazards_listing=hazards_listing,
            labels=labels,
            settings=settings,
            symbols=symbols,
            signature=settings.signature and SignatureSections(NAME, tables, ENDPOINT.words.positive_z),
            training=training,
            observational=observational,
            figures=figures,
            listings=listings,
            discovery=lambda: StoredDiscovery.read(NAME, tables),
            score_test_section=score_test_section,
            predicted_survival=predicted_survival,
            level=level(settings.alpha),
            held_out_ratio=_held_out_ratio,
        )

    if on_a_label:
        groups = labels.recommended(main, endpoint_of(drawn), training=training)
    else:
        groups = listings.recommended(main, training=training)
    remark = rule_in_words(rule, symbols) or ("The score includes the clinical covariates." if rule.clinical else "")
    return Sections(
        held_out=part("held_out"),
        in_sample=part("in_sample") if training and not on_a_label else Markup(),
        model=part("model"),
        methods=methods_paragraph(rule, settings, training=training, observational=observational),
        groups=f"{groups} {remark}".strip(),
        descriptive=Markup() if on_a_label else part("descriptive"),
    )


def main_figure(asset: str, tables: Mapping[str, pd.DataFrame]) -> Figure | None:
    if ENDPOINT.key(asset) not in tables:
        return None
    main = tables[ENDPOINT.key(asset)]
    match asset:
        case "filtered_features":
            return variances(main)
        case "fitted_models" if ENDPOINT.key(asset, "curve") in tables:
            variants = tables[ENDPOINT.key(asset, "variants")]
            return figures.lambda_curve(
                tables[ENDPOINT.key(asset, "curve")], variants["variant"][variants["used"]].item()
            )
        case "fitted_models":
            return figures.scores(tables[ENDPOINT.key(asset, "scores")])
        case "cross_validation" if ENDPOINT.key(asset, "score_test") in tables:
            return score_test_figure(StoredDiscovery.read(NAME, tables))
        case "cross_validation" if len(permuted := tables.get(ENDPOINT.key(asset, "permutations"), ())):
            return figures.permutations(permuted, tables[ENDPOINT.key(asset, "test")]["z"].item())
        case "cross_validation" | "predictions":
            return figures.scores(main)
        case "validation_reports" if ENDPOINT.key(asset, "shares") in tables:
            return labels.shares_figure(tables[ENDPOINT.key(asset, "shares")])
        case "validation_reports":
            threshold = main["threshold"][main["used"]].iloc[0]
            return figures.survival(tables[ENDPOINT.key(asset, "curves")], "held_out", threshold, figures.BY_ARM)
    return None


def _held_out_ratio(effect: Effect) -> str:
    return interval(*np.exp([effect.estimate, effect.lower, effect.upper]))
