"""Ridge and lasso, for Cox and logistic regression, with glmnet's conventions."""

from oncostrata.methods.penalised.fit import PenalisedFit, PenalisedPath, fit_penalised, penalised_path

__all__ = ["PenalisedFit", "PenalisedPath", "fit_penalised", "penalised_path"]
