"""Ridge finds the signal that glmnet's ridge finds in public cohorts."""

import numpy as np
import pandas as pd

from oncostrata.methods.folds import stratified_folds
from oncostrata.methods.measures import auc, c_index
from oncostrata.methods.outcomes import Labels, Survival
from oncostrata.methods.penalised import fit_penalised


def read(shared, prefix):
    """The clinical rows and the expression of the patients who have both; a missing value is its gene's mean."""
    clinical = pd.read_csv(shared / "data" / f"{prefix}clinical.csv", index_col=0)
    genes = pd.read_csv(shared / "data" / f"{prefix}expression.csv.gz", index_col=0).T.loc[clinical.index]
    return clinical, genes.where(genes.notna(), np.tile(genes.mean(), (len(genes), 1)))


def test_lung_genes_validate_at_other_sites(shared):
    clinical, genes = read(shared, "lung-dcc/")
    known = clinical["stage"] != "Unknown"
    clinical, features = clinical[known], genes[known].to_numpy()
    covariates = pd.get_dummies(clinical[["age", "sex", "stage"]], drop_first=True).to_numpy(float)
    outcome = Survival(clinical["os_months"].to_numpy(), clinical["os_status"].to_numpy(bool), covariates)
    rows = clinical["site"].isin(["MI", "HLM"]).to_numpy()
    training, validation = outcome.take(rows), outcome.take(~rows)
    alone = Survival(training.time, training.event, covariates[rows, :0])
    score = features[~rows] @ fit_penalised(features[rows], alone).features
    assert c_index(score, validation.time, validation.event) >= 0.635
    assert validation.effect(score).z >= 2.5
    assert validation.effect(features[~rows] @ fit_penalised(features[rows], training).features).z >= 2.5


def test_breast_genes_validate_on_another_platform(shared):
    (first, training), (second, validation) = (read(shared, f"breast-four/{name}_") for name in ("gse4335", "gse3143"))
    names = training.columns.intersection(validation.columns)
    training, validation = (
        ((genes - genes.mean()) / genes.std()).to_numpy() for genes in (training[names], validation[names])
    )
    outcome = Survival(first["time"].to_numpy(), first["event"].to_numpy(bool), training[:, :0])
    score = validation @ fit_penalised(training, outcome).features
    assert c_index(score, second["time"].to_numpy(), second["event"].to_numpy()) >= 0.65


def test_urothelial_genes_predict_response_in_held_out_patients(shared):
    clinical, genes = read(shared, "urothelial-response/")
    known = clinical["binaryResponse"].notna()
    features = genes[known].to_numpy()
    outcome = Labels((clinical["binaryResponse"][known] == "CR/PR").to_numpy(), features[:, :0])
    folds, log_odds = stratified_folds(outcome.strata, 10, np.random.default_rng(0)), np.empty(len(outcome))
    for fold in range(10):
        fit = fit_penalised(features[folds != fold], outcome.take(folds != fold))
        log_odds[folds == fold] = fit.intercept + features[folds == fold] @ fit.features
    assert auc(log_odds, outcome.label) >= 0.66
