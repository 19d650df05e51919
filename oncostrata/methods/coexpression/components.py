"""The genes' principal components beyond the covariates, along which the score test looks for a diffuse signal."""

import numpy as np

from oncostrata.methods.coexpression.dictionary import Dictionary, blocks
from oncostrata.methods.contributions import Adjustment

# A smaller share of the variance is single precision's rounding error.
_LEAST_SHARE = 1e-9


def principal_components(dictionary: Dictionary, adjustment: Adjustment) -> tuple[np.ndarray, np.ndarray]:
    """Components x patients, each of weighted variance 1, and their shares of the adjusted genes' variance."""
    parts = (adjustment.of_columns(dictionary.columns(block)).astype(float) for block in blocks(dictionary.genes))
    # The cross-products of the genes or of the patients, whichever are fewer.
    if dictionary.genes <= len(dictionary):
        genes = np.vstack(list(parts))
        variances, vectors = _leading((genes * adjustment.shares) @ genes.T)
        components = (vectors / np.sqrt(variances)).T @ genes
    else:
        products, roots = sum(part.T @ part for part in parts), np.sqrt(adjustment.shares)[:, None]
        variances, vectors = _leading(roots * products * roots.T)
        components = (roots * vectors / variances).T @ products
    return components, variances / variances.sum()


def _leading(products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    variances, vectors = np.linalg.eigh(products)
    kept = variances > _LEAST_SHARE * variances.sum()
    return variances[kept], vectors[:, kept]
