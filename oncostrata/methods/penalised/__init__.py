"""Ridge, the lasso and the elastic net, for Cox and logistic regression, with glmnet's conventions."""

from oncostrata.methods.penalised.fit import fit_penalised, penalised_path

__all__ = ["fit_penalised", "penalised_path"]
