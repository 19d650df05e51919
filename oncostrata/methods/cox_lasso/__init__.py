"""Lasso Cox regression with glmnet's conventions, and its cross-validation."""

from oncostrata.methods.cox_lasso.cross_validation import CoxCrossValidation, cox_lasso_cv
from oncostrata.methods.cox_lasso.path import CoxPath, cox_lasso_path

__all__ = ["CoxCrossValidation", "CoxPath", "cox_lasso_cv", "cox_lasso_path"]
