"""The steps of normalisation that turn features into genes, and keep those that other cohorts measure too."""

import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata.assays.sharing import is_shared
from oncostrata.assets.engine.fingerprints import reference_cohort
from oncostrata.assets.engine.step import Step
from oncostrata.genes.choice import GENE_CHOICE, choose_features, chosen, following
from oncostrata.genes.naming import Naming, require_genes

SHARING = "sharing"


def fit_choice(step: Step, matrix: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The table that `features: genes` adds to a cohort's reference."""
    if step.cohort.spec.data.features != "genes":
        return {}
    named = Naming.of(step.cohort.spec.data, step.source_file).genes_of(matrix.index)
    require_genes(named, step.cohort.path)
    return {GENE_CHOICE: choose_features(named, matrix)}


def choice_in_force(step: Step) -> dict[str, pd.DataFrame]:
    """The table by which this cohort's features become genes, if they do."""
    ours, theirs = step.cohort.spec.data, step.training.spec.data
    trained = step.trained("normalization_reference").table(GENE_CHOICE) if theirs.features == "genes" else None
    if ours.features != "genes":
        return {GENE_CHOICE: trained} if trained is not None and ours.on_platform_of(theirs) else {}
    own = step.input("normalization_reference", reference_cohort(step.study, step.cohort).name).table(GENE_CHOICE)
    return {GENE_CHOICE: following(own, trained) if step.validates and trained is not None else own}


def shared_rows(step: Step, matrix: pd.DataFrame, choice: pd.DataFrame | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that every cohort under ``shared_with`` measures; and for each ``cohort``, how many of all the
    ``features`` are ``shared``."""
    data = step.cohort.spec.data
    genes = pd.Series(matrix.index, matrix.index) if choice is None else chosen(choice)
    ours = pd.DataFrame({"feature": genes.index, "gene": genes.to_numpy()})
    shared = pd.DataFrame(
        {
            name: is_shared(
                ours, data, step.input("measured_features", name).table("features"), step.study.cohort(name).spec.data
            )
            for name in data.shared_with
        }
    )
    kept = matrix[matrix.index.isin(ours.loc[shared.all(axis=1), "gene"])]
    if kept.empty:
        raise refuse(
            f"None of the cohort's features, such as {listed(matrix.index, 3)}, is also in {listed(data.shared_with)}",
            "Across platforms, set `features: genes` in each cohort file",
            file=step.cohort.path,
            place="data.shared_with",
        )
    return kept, pd.DataFrame({"cohort": list(shared), "features": len(ours), "shared": shared.sum().to_numpy()})
