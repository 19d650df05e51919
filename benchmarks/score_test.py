"""What the coexpression verdict says of the public cohorts."""

import argparse
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from benchmarks.studies import DATA, Outcome, curved, fit_genes, held_out_z, read_matrix, run_score_test
from benchmarks.timing import print_table
from oncostrata.methods.coexpression import build_dictionary
from oncostrata.methods.outcomes import Labels, Survival


def verdict(features: np.ndarray, outcome: Outcome, folds: int) -> list[float]:
    """The score test's p, the genes that it names, the held-out z, and the genes of the model."""
    dictionary = build_dictionary(features)
    test = run_score_test(dictionary, outcome, 0, executor=None)
    named, kept = int((test.family_wise_p <= 0.05).sum()), len(fit_genes(dictionary, outcome, 0).positions)
    return [test.p, named, held_out_z(dictionary, outcome, 0, folds), kept]


def _cohort(prefix: str, outcome: Sequence[str], covariates: Sequence[str] = ()) -> tuple[np.ndarray, Outcome]:
    table = pd.read_csv(DATA / f"{prefix}clinical.csv", index_col=0, na_values="Unknown")
    table = table.dropna(subset=[*outcome, *covariates])
    if "site" in table:
        table = table[table["site"].isin(["MI", "HLM"])]
    matrix = read_matrix(f"{prefix}expression.csv.gz").loc[table.index]
    features = matrix.loc[:, ~matrix.columns.str.startswith("AFFX")].fillna(matrix.mean()).to_numpy()
    terms = pd.get_dummies(table[list(covariates)], drop_first=True) if covariates else table[[]]
    clinical, first = terms.to_numpy(dtype=float), table[outcome[0]].to_numpy()
    if len(outcome) == 1:
        return features, Labels(first == "CR/PR", clinical)
    return features, Survival(first.astype(float), table[outcome[1]].to_numpy(dtype=bool), clinical)


def public_cohorts() -> Iterator[tuple[str, np.ndarray, Outcome]]:
    lung = _cohort("lung-dcc/", ["os_months", "os_status"], ["age", "sex", "stage"])
    yield "lung-dcc, MI and HLM, beyond age, sex and stage", *lung
    for name in ("gse4335", "gse3143"):
        yield name, *_cohort(f"breast-four/{name}_", ["time", "event"])
    for name in ("vdxs", "nkis"):
        yield name, *_cohort(f"breast-four/{name}_", ["t.dmfs", "e.dmfs"])
    yield "urothelial-response", *_cohort("urothelial-response/", ["binaryResponse"])
    adjusted = _cohort("urothelial-response/", ["binaryResponse"], ["TMB", "Baseline.ECOG.Score"])
    yield "the same, beyond mutation burden and ECOG score", *adjusted


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    rows = [[name, "{} x {}".format(*X.shape), *verdict(X, curved(y), folds=5)] for name, X, y in public_cohorts()]
    columns = ["cohort", "patients x features", "p", "genes named", "held-out z", "genes in the model"]
    print_table("The score test on public cohorts", columns, rows)


if __name__ == "__main__":
    main()
