"""The sentences that depend on settings or results."""

from collections.abc import Sequence

import pandas as pd

from oncostrata.analyses.base import Locked
from oncostrata.analyses.two_stage.evaluation import COMPARATORS
from oncostrata.evaluation.permutation import STOP_AFTER
from oncostrata.evaluation.verdicts import DOUBLED
from oncostrata.methods.two_stage.settings import TwoStageSettings
from oncostrata.reports.kit import counted


def scheme(folds: int, patients: int) -> str:
    return "leave-one-out cross-validation" if folds == patients else f"stratified {folds}-fold cross-validation"


def comparison_findings(methods: pd.DataFrame, own: str) -> list[str]:
    """What a reader of the comparison must not miss: that nothing beat a guess, or something simpler did as well."""
    accuracy = methods.set_index("method")["accuracy"]
    rivals = accuracy[accuracy.index.isin(list(COMPARATORS))].sort_values(ascending=False, kind="stable")
    findings = []
    if len(rivals) > 1 and max(rivals.max(), accuracy[own]) <= accuracy["larger_class"]:
        findings.append(f"No method did better than {COMPARATORS['larger_class']} ({accuracy['larger_class']:.1%}).")
    if better := [f"{COMPARATORS[name]} ({value:.1%})" for name, value in rivals.items() if value > accuracy[own]]:
        findings.append(
            f"A simpler method did better than the two-stage classifier ({accuracy[own]:.1%}): {_joined(better)}."
        )
    elif equal := [COMPARATORS[name] for name, value in rivals.items() if value == accuracy[own]]:
        findings.append(
            f"A simpler method did as well as the two-stage classifier ({accuracy[own]:.1%}): {_joined(equal)}."
        )
    return findings


def equation(model: Locked) -> str:
    intercept, *slopes = model["coefficients"]
    terms = (
        f" {'-' if slope < 0 else '+'} {abs(slope):.4f} \N{MULTIPLICATION SIGN} {term}"
        for term, slope in zip(model["terms"][1:], slopes, strict=True)
    )
    return f"log odds of positive = {intercept:.4f}{''.join(terms)}"


def fitting_methods(settings: TwoStageSettings, baseline: str) -> str:
    if counts := settings.cutoff_counts:
        cutoff = f"{counts[0]} patients in the negative class, {counts[1]} in the positive"
    else:
        cutoff = f"{100 * settings.cutoff_share:g}% of the class, rounded up"
    reproducibility = (
        "Genes were dropped by falling within-gene variance to the cut that maximised reproducibility times the share "
        "of genes kept."
        if settings.reproducibility_filter
        else "No reproducibility filter was applied."
    )
    origin = "the gene's training median" if baseline == "median" else "zero"
    counted_as = "their gains, or their losses," if settings.alterations == "by_direction" else "their alterations"
    return (
        f"Control features ({settings.control_prefix}) were dropped. "
        f"The two-stage classifier follows Kim (2011). {reproducibility} A log2 value more than "
        f"{settings.alteration:g} from {origin} was an alteration. Genes were kept if {counted_as} reached the "
        f"cut-off ({cutoff}) in exactly one class and Welch's t-test gave p < {settings.significance:g}. The fewest "
        f"principal components of their correlation matrix that explained {100 * settings.explained_variance:g}% of "
        f"the variance, less any with an eigenvalue under {settings.min_eigenvalue:g}, were rotated by varimax with "
        f"Kaiser normalisation into standardised scores. A tree was grown on the scores, best first by Pearson's "
        f"chi-square, with at least {counted(settings.min_leaf, 'patient')} in a leaf, to the smallest size from "
        f"{settings.min_leaves} to {settings.max_leaves} leaves whose leave-one-out error was within "
        f"{counted(settings.leaf_tolerance, 'patient')} of the best; its leaves, ranked by their share of the positive "
        f"class, gave an index. Scores and index were offered to a stepwise logistic regression (entry by score test "
        f"at p < {settings.entry_p:g}, removal by Wald test at p > {settings.removal_p:g}), fitted by Firth's method "
        f"if an entry separated the classes. A probability above {settings.threshold:g} predicted the positive class."
    )


def cross_validation_methods(settings: TwoStageSettings, validation: str, pairs: int) -> str:
    test = (
        f"Its p-value came from repeating all of this on up to {settings.permutations} permutations of the labels, "
        f"stopping once {STOP_AFTER} had reached the observed accuracy, and was judged at {settings.alpha:g}."
        if settings.permutations
        else "It was not tested against chance."
    )
    auc = f" The AUC was estimated by leaving out {counted(pairs, 'pair')} of patients in turn." if pairs else ""
    return (
        f"Accuracy was estimated by {validation}, with gene selection and every later step refitted in each fold. "
        f"{test}{auc} The comparators were refitted in the same folds, the lasso with its penalty tuned by "
        f"{settings.lasso_folds} inner folds. Intervals for proportions are Wilson's."
    )


def validation_methods(settings: TwoStageSettings) -> str:
    return (
        "All of this was done in the training cohort. The locked classifier was applied here without refitting, and "
        f"its log odds were tested by a Wald test in a logistic regression, at {settings.alpha:g}. {DOUBLED} Intervals "
        "for proportions are Wilson's."
    )


def _joined(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"
