"""The tables that store the treatment-benefit analysis's fits and cross-validation."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from oncostrata.analyses.base import Tables
from oncostrata.analyses.treatment_benefit.endpoint import NAME
from oncostrata.evaluation.linear import HeldOut
from oncostrata.evaluation.permutation import PermutationTest
from oncostrata.methods.covariates import Covariate, clinical_terms
from oncostrata.methods.treatment_benefit.lasso import LassoFit
from oncostrata.methods.treatment_benefit.rule import Rule
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings, Variant

_TERM_COLUMNS = ["variant", "term", "coefficient", "lambda", "kind", "mean"]


def fitted(
    lassos: Mapping[Variant, LassoFit],
    covariates: tuple[Covariate, ...],
    features: pd.Index,
    scores: Mapping[Variant, pd.DataFrame],
    settings: TreatmentBenefitSettings,
) -> Tables:
    terms, curves, variants = [], [], []
    for variant, lasso in lassos.items():
        path = lasso.cross_validation
        terms += [(variant, *row, path.best_lambda) for row in _terms(lasso, clinical_terms(covariates), features)]
        counts = np.count_nonzero(path.path.coefficients[:, lasso.blocks["feature"]], axis=1)
        curve = {"lambda": path.lambdas, "deviance": path.deviance, "standard_error": path.standard_error}
        chosen = np.arange(len(counts)) == path.best_index
        curves.append(pd.DataFrame({"variant": variant, **curve, "features": counts, "chosen": chosen}))
        variants.append({"used": variant == settings.variant, "stopped": path.stopped or ""})
    curve_table = pd.concat(curves, ignore_index=True)
    best = curve_table[curve_table["chosen"]].drop(columns="chosen").reset_index(drop=True)
    by_patient = pd.concat(scores, names=["variant"]).reset_index("variant").reset_index(drop=True)
    term_table = pd.DataFrame(terms, columns=["variant", "term", "coefficient", "kind", "mean", "lambda"])
    return {
        NAME: term_table[_TERM_COLUMNS],
        f"{NAME}_curve": curve_table,
        f"{NAME}_variants": best.join(pd.DataFrame(variants)),
        f"{NAME}_scores": by_patient,
    }


def _terms(lasso: LassoFit, clinical: list[str], features: pd.Index) -> Iterator[tuple[str, float, str, float]]:
    """Name, coefficient, kind and training mean; of the features, only those that the lasso kept."""
    yield "treatment", lasso.coefficients("treatment")[0], "treatment", np.nan
    for suffix, label in (("", "{}"), ("_main", "main effect of {}")):
        coefficients = lasso.coefficients(f"clinical{suffix}")
        for name, coefficient, mean in zip(clinical, coefficients, lasso.clinical_means, strict=False):
            yield label.format(name), coefficient, f"clinical{suffix}", mean
        for position, mean, coefficient in zip(*lasso.selected(f"feature{suffix}"), strict=True):
            yield label.format(features[position]), coefficient, f"feature{suffix}", mean


def rule_terms(rule: Rule) -> pd.DataFrame:
    """The main table of `fitted`, for a rule that has no penalty."""
    rows = [("treatment", rule.treatment, "treatment", np.nan)]
    rows += [(term.name, term.coefficient, "clinical", term.mean) for term in rule.clinical]
    rows += [(term.name, term.coefficient, "feature", term.mean) for term in rule.features]
    if main := rule.main_effects:
        pairs = zip(rule.clinical, main.clinical, strict=True)
        rows += [(f"main effect of {term.name}", each, "clinical_main", term.mean) for term, each in pairs]
        rows += [
            (f"main effect of {term.name}", main.features * term.coefficient, "feature_main", term.mean)
            for term in rule.features
        ]
    table = pd.DataFrame(rows, columns=["term", "coefficient", "kind", "mean"])
    return table.assign(variant=rule.variant).reindex(columns=_TERM_COLUMNS)


def held_out_scores(held_out: HeldOut, samples: pd.Index, settings: TreatmentBenefitSettings) -> pd.DataFrame:
    """A patient's values are means over the draws of the folds, in none of which the model saw that patient."""
    score, median = held_out.score.mean(axis=0), held_out.training_median.mean(axis=0)
    return pd.DataFrame(
        {
            "sample": samples.astype(str),
            "score": score,
            "recommended": score < (median if settings.threshold == "median" else 0),
            "feature_score": held_out.feature_score.mean(axis=0),
            "training_median": median,
        }
    )


def cross_validated(held_out: HeldOut, test: PermutationTest | None, features: pd.Index) -> Tables:
    selection = pd.DataFrame({"feature": features.astype(str), "share": held_out.selection_share})
    permuted = np.array(test.statistics if test else (), dtype=float)
    summary = {
        "z": held_out.statistic,
        "p": test.p if test else np.nan,
        "repeats": len(permuted),
        "folds": held_out.folds,
        "empty_folds": held_out.empty_folds,
        "failed_folds": held_out.failed_folds,
    }
    return {
        f"{NAME}_test": pd.DataFrame([summary]),
        f"{NAME}_draws": pd.DataFrame({"draw": np.arange(len(held_out.z)) + 1, "z": held_out.z}),
        f"{NAME}_permutations": pd.DataFrame({"repeat": np.arange(len(permuted)) + 1, "z": permuted}),
        f"{NAME}_selection": selection[selection["share"] > 0].sort_values(
            "share", ascending=False, kind="stable", ignore_index=True
        ),
    }
