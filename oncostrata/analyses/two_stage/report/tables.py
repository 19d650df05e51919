"""Stored tables, made ready for reading."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from markupsafe import Markup

from oncostrata.analyses.two_stage.evaluation import COMPARATORS
from oncostrata.reports import kit

METHOD_NAMES = {
    "refitted": "Two-stage, everything refitted",
    "locked": "Two-stage, locked",
    "fixed": "Genes and scores fixed on all patients",
    "in_sample": "The final model on its own training patients",
} | {method: name[0].upper() + name[1:] for method, name in COMPARATORS.items()}

SCORES_IN_A_TABLE = 7
_CLASS_NAMES = {False: "negative", True: "positive"}


def percent(share: float) -> str:
    return kit.NO_VALUE if pd.isna(share) else f"{share:.1%}"


def gene_names(features: pd.Series, symbols: Mapping[str, str]) -> list[str]:
    return [f"{feature} ({symbols[feature]})" if symbols.get(feature) else feature for feature in features]


def comparison(methods: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame({"Method": methods["method"].map(METHOD_NAMES)})
    for measure in ("accuracy", "sensitivity", "specificity"):
        limits = 100 * methods[[measure, f"{measure}_lower", f"{measure}_upper"]].to_numpy()
        table[f"{measure.capitalize()}, %"] = [kit.interval(value, lower, upper, 1) for value, lower, upper in limits]
    return table.assign(Brier=[kit.number(score, 3) for score in methods["brier"]])


def confusion(patients: pd.DataFrame) -> pd.DataFrame:
    counts = np.bincount(2 * patients["label"] + patients["predicted"], minlength=4).reshape(2, 2)
    table = pd.DataFrame(counts, columns=["Predicted negative", "Predicted positive"])
    table.insert(0, "True class", list(_CLASS_NAMES.values()))
    return table


def risk_groups(patients: pd.DataFrame, leaves: pd.DataFrame) -> pd.DataFrame:
    """Kim's Table 3.3."""
    groups = [patients[patients["index"] == index] for index in leaves["index"]]
    return pd.DataFrame(
        {
            "Index": leaves["index"],
            "Rule": leaves["rule"],
            "Negative": [(~group["label"]).sum() for group in groups],
            "Positive": [group["label"].sum() for group in groups],
            "Share positive": [percent(group["label"].mean()) for group in groups],
            "Misclassified by the full model": [(group["label"] != group["predicted"]).sum() for group in groups],
        }
    )


def sweep(points: pd.DataFrame) -> pd.DataFrame:
    """Kim's Table 2.2."""
    return pd.DataFrame(
        {
            "Cut-off": [
                f"({point.cutoff_negative}, {point.cutoff_positive})" + (", used" if point.used else "")
                for point in points.itertuples()
            ],
            "Filter": np.where(points["filtered"], "on", "off"),
            "Genes, negative": points["genes_negative"],
            "Genes, positive": points["genes_positive"],
            "Genes, all": points["genes"],
            **{name.capitalize(): points[name].map(percent) for name in ("sensitivity", "specificity", "accuracy")},
        }
    )


def thin_results(folds: pd.DataFrame) -> pd.DataFrame:
    outcomes = {
        "No gene: the training prevalence is predicted": folds["genes"] == 0,
        "One gene: it is the only score": folds["genes"] == 1,
        "Genes, but no split: no index": (folds["genes"] > 0) & (folds["leaves"] == 1),
        "Genes, but no term entered the regression": (folds["genes"] > 0) & (folds["terms"] == 0),
        "Separation: fitted by Firth's method": folds["separated"],
    }
    return pd.DataFrame({"Result": list(outcomes), "Folds": [found.sum() for found in outcomes.values()]})


def selected_genes(genes: pd.DataFrame, selection: pd.DataFrame, symbols: Mapping[str, str]) -> pd.DataFrame:
    kept = genes[genes["kept"]].sort_values("p", kind="stable")
    frequency = kept["feature"].map(selection.set_index("feature")["frequency"])
    return pd.DataFrame(
        {
            "Gene": gene_names(kept["feature"], symbols),
            **_alteration_counts(kept),
            "Difference, log2": kept["difference"].map(kit.number),
            "Welch p": kept["p"].map(kit.p_value),
            "Folds that chose it": frequency.astype(float).fillna(0).map(percent),
        }
    )


def _alteration_counts(genes: pd.DataFrame) -> dict[str, pd.Series]:
    kinds = ("gains", "losses") if "gains_negative" in genes else ("altered",)
    return {f"{kind.capitalize()}, {name}": genes[f"{kind}_{name}"] for kind in kinds for name in _CLASS_NAMES.values()}


def loadings(table: pd.DataFrame, genes: pd.DataFrame, symbols: Mapping[str, str]) -> list[pd.DataFrame]:
    """Kim's Table 2.3: genes grouped by the score on which they load most, with that loading in bold."""
    values = table.drop(columns="feature")
    sizes = values.abs().to_numpy()
    strongest = sizes.argmax(axis=1)
    cells = values.map("{:+z.2f}".format).astype(object)
    for row, column in enumerate(strongest):
        cells.iat[row, column] = Markup("<b>{}</b>").format(cells.iat[row, column])
    facts = genes.set_index("feature").loc[table["feature"]].reset_index()
    after = facts[["frequent_in", "gains", "losses"]].set_axis(["Frequent in", "Gains", "Losses"], axis=1)
    order = np.lexsort((-sizes.max(axis=1), strongest))
    names = pd.DataFrame({"Gene": gene_names(table["feature"], symbols)})
    return [part.iloc[order] for part in _in_page_widths(names, cells, after)]


def score_coefficients(table: pd.DataFrame) -> list[pd.DataFrame]:
    cells = table.drop(columns="feature").map(lambda value: kit.number(value, 4))
    cells = cells.rename(columns={"mean": "Mean", "deviation": "SD"})
    return _in_page_widths(table[["feature"]].set_axis(["Gene"], axis=1), cells, table[[]])


def coefficients(terms: pd.DataFrame) -> pd.DataFrame:
    """Kim's Table 3.1. Under separation the coefficients serve to score, and estimate nothing."""
    if terms["firth"].any():
        return pd.DataFrame(
            {
                "Term": terms["term"],
                "Coefficient": [kit.number(value, 4) for value in terms["coefficient"]],
                "Odds ratio": ["", *["not estimable"] * (len(terms) - 1)],
            }
        )
    ratios = [kit.interval(*row) for row in terms[["odds_ratio", "lower", "upper"]].to_numpy()]
    return pd.DataFrame(
        {
            "Term": terms["term"],
            "Coefficient": [kit.number(value, 4) for value in terms["coefficient"]],
            "Standard error": terms["standard_error"].map(kit.number),
            "Wald chi-square": terms["wald_chi_square"].map(kit.number),
            "p": terms["p"].map(kit.p_value),
            "Odds ratio (95% interval)": ["", *ratios[1:]],
        }
    )


def patient_rows(patients: pd.DataFrame, scores: list[str]) -> list[pd.DataFrame]:
    """Kim's Table 3.2, with the named scores."""
    before = pd.DataFrame({"Patient": patients["sample"], "Class": patients["label"].map(_CLASS_NAMES)})
    wrong = np.where(patients["label"] == patients["predicted"], "", " *")
    after = pd.DataFrame(
        {
            "Index": patients["index"],
            "Probability": patients["probability"].map(kit.number),
            "Predicted": patients["predicted"].map(_CLASS_NAMES) + wrong,
        }
    )
    return _in_page_widths(before, patients[scores].map(kit.number), after)


def _in_page_widths(before: pd.DataFrame, wide: pd.DataFrame, after: pd.DataFrame) -> list[pd.DataFrame]:
    """``wide`` in as many tables as fit a printed page, each between the same outer columns."""
    starts = range(0, max(wide.shape[1], 1), SCORES_IN_A_TABLE)
    return [pd.concat([before, wide.iloc[:, start : start + SCORES_IN_A_TABLE], after], axis=1) for start in starts]
