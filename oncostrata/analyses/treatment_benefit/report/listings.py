"""Stored tables, worded and rounded for a reader."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from oncostrata.analyses.treatment_benefit.report.labels import POLICIES
from oncostrata.methods.treatment_benefit.rule import Rule
from oncostrata.reports.kit import interval, number, p_value, share_of

MOST_SELECTED = 25
_COMPARISONS = {
    "recommended": "Recommended: treated vs control",
    "not_recommended": "Not recommended: treated vs control",
    "followed": "Followed vs not followed",
}


def comparisons(table: pd.DataFrame, source: str, *, tests: bool) -> pd.DataFrame:
    """The threshold in use comes first. Without ``tests`` there are neither intervals nor p-values."""
    rows = table[table["source"] == source].sort_values("used", ascending=False, kind="stable")
    return pd.DataFrame(
        {
            "Threshold": f"{row.threshold} (used)" if row.used else row.threshold,
            "Comparison": _COMPARISONS[row.comparison],
            "Events / patients": f"{row.events}/{row.patients} vs {row.other_events}/{row.other_patients}",
            "Hazard ratio (95% CI)" if tests else "Hazard ratio": interval(row.hazard_ratio, row.lower, row.upper),
        }
        | ({"Log-rank p": p_value(row.log_rank_p)} if tests else {})
        for row in rows.itertuples()
    )


def recommended(table: pd.DataFrame, *, training: bool) -> str:
    """For whom treatment is recommended, and what it did for them and for the rest."""
    rows = table[(table["source"] == "held_out") & table["used"]].set_index("comparison")
    sizes = rows["patients"] + rows["other_patients"]
    sentence = (
        f"{'Held out' if training else 'By the locked model'}, treatment is recommended for "
        f"{share_of(sizes['recommended'], sizes['followed'])}: those with a score below "
        f"{'zero' if rows['threshold'].iloc[0] == 'zero' else 'the training median'}."
    )
    ratios = [
        f"{interval(*rows.loc[comparison, ['hazard_ratio', 'lower', 'upper']])} {where}"
        for comparison, where in (("recommended", "in them"), ("not_recommended", "in the rest"))
        if sizes[comparison]
    ]
    return f"{sentence} The unadjusted hazard ratio of treated against control is {' and '.join(ratios)}."


def restricted_means(table: pd.DataFrame, source: str) -> pd.DataFrame:
    rows = table[table["source"] == source].set_index("policy")
    years = rows["mean_years"]
    return pd.DataFrame(
        {
            "Policy": rows.index.map(POLICIES),
            "Patients who had it": rows["patients"],
            "Mean years": [interval(value, None, None) for value in years],
            "The rule's gain": [
                "" if policy == "rule" else number(years["rule"] - years[policy]) for policy in years.index
            ],
        }
    )


def arms(table: pd.DataFrame, *, observational: bool) -> pd.DataFrame:
    listing = pd.DataFrame(
        {
            "Arm": table["arm"],
            "Patients": table["patients"],
            "Events": table["events"],
            "Median follow-up (years)": table["median_follow_up_years"].map(
                lambda years: number(years, 1) if np.isfinite(years) else "not estimable"
            ),
        }
    )
    return (
        listing.assign(**{"Effective size": table["effective_size"].map("{:.1f}".format)}) if observational else listing
    )


def balance(table: pd.DataFrame, *, observational: bool) -> pd.DataFrame:
    names = {"treated_mean": "Treated", "control_mean": "Control", "difference": "Standardised difference"}
    if observational:
        names["weighted_difference"] = "After weighting"
    return pd.DataFrame({"Covariate": table["term"], **{name: table[key].map(number) for key, name in names.items()}})


def by_arm(table: pd.DataFrame) -> pd.DataFrame:
    tests = {"p": table["p"].map(p_value), "Family-wise p": table["family_wise_p"].map(p_value)}
    return pd.DataFrame({"Arm": table["arm"], "Patients": table["patients"], **tests})


def selection(table: pd.DataFrame, rule: Rule, symbols: Mapping[str, str]) -> pd.DataFrame:
    rows = table.head(MOST_SELECTED)
    listing = pd.DataFrame(
        {
            "Feature": rows["feature"],
            "Folds": rows["share"].map("{:.0%}".format),
            "In the final model": rows["feature"].isin([term.name for term in rule.features]),
        }
    )
    return _with_symbols(listing, symbols)


def full_model(rule: Rule, symbols: Mapping[str, str]) -> pd.DataFrame:
    """Everything that scoring a patient by hand takes; the features by falling size of coefficient."""
    terms = [*rule.clinical, *sorted(rule.features, key=lambda term: -abs(term.coefficient))]
    rows = [("treatment", f"{rule.treatment:#.5g}", "")]
    rows += [(term.name, f"{term.coefficient:#.5g}", f"{term.mean:#.6g}") for term in terms]
    listing = pd.DataFrame(rows, columns=["Term", "Coefficient", "Training mean"])
    return _with_symbols(listing, {term.name: symbols[term.name] for term in rule.features if term.name in symbols})


def main_effects(rule: Rule) -> pd.DataFrame:
    assert rule.main_effects is not None
    rows = list(zip((term.name for term in rule.clinical), rule.main_effects.clinical, strict=True))
    if rule.features:
        rows.append(("the features' part of the score", rule.main_effects.features))
    return pd.DataFrame([(name, f"{value:#.5g}") for name, value in rows], columns=["Term", "Coefficient"])


def variants(table: pd.DataFrame, terms: pd.DataFrame) -> pd.DataFrame:
    selected = terms[terms["kind"] == "feature"]
    in_use = selected["term"][selected["variant"].isin(table["variant"][table["used"]])]
    shared = selected["variant"][selected["term"].isin(in_use)].value_counts()
    return pd.DataFrame(
        {
            "Variant": table["variant"] + table["used"].map({True: " (used)", False: ""}),
            "Lambda": [f"{value:.3g}" if value else "" for value in table["lambda"]],
            "Features": table["features"],
            "Also in the one used": [int(shared.get(variant, 0)) for variant in table["variant"]],
            "Cross-validated deviance": table["deviance"],
        }
    )


def variants_followed(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Variant": row.variant,
            "Recommended treatment": f"{row.recommended_share:.0%}",
            "Hazard ratio (95% CI)": interval(row.hazard_ratio, row.lower, row.upper),
            "Log-rank p": p_value(row.log_rank_p),
        }
        for row in table.itertuples()
    )


def _with_symbols(listing: pd.DataFrame, symbols: Mapping[str, str]) -> pd.DataFrame:
    genes = [symbols.get(feature, "") for feature in listing.iloc[:, 0]]
    if any(genes):
        listing.insert(1, "Gene", genes)
    return listing
