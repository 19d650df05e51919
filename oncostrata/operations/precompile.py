"""Fills numba's cache for the solver and RMA by running each on a toy problem.

That spares the first run the wait, as in an image from which many containers start.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from oncostrata._support.parallel import SERIAL
from oncostrata.methods.cox_lasso import cox_lasso_cv
from oncostrata.methods.rma import apply_rma, fit_rma


def main() -> None:
    random = np.random.default_rng(0)
    cox_lasso_cv(random.normal(size=(20, 5)), random.exponential(size=20), np.ones(20, bool), folds=2, n_lambdas=3)
    intensities = (random.normal(100, 10, (3, 1100)) + random.exponential(200, (3, 1100))).astype(np.float32)
    with TemporaryDirectory() as scratch:
        fitted = fit_rma([intensities.copy], np.arange(0, 1101, 11), scratch=Path(scratch), executor=SERIAL)
    apply_rma([intensities.copy], fitted.reference, executor=SERIAL)


if __name__ == "__main__":
    main()
