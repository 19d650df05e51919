"""The two-stage classifier on real expression data, with a signal that is known to be strong."""

import numpy as np
import pandas as pd

from oncostrata._support.parallel import SERIAL
from oncostrata.analyses.two_stage.resampling import Resampling, leave_pair_out
from oncostrata.methods.two_stage.performance import concordance
from oncostrata.methods.two_stage.settings import TwoStageSettings


def test_receptor_status_is_predicted_in_vdxs_and_permuted_status_is_not(shared):
    folder = shared / "data/breast-four"
    status = pd.read_csv(folder / "vdxs_clinical.csv", index_col=0)["er"].dropna()
    matrix = pd.read_csv(folder / "vdxs_expression.csv.gz", index_col=0)
    values, labels = matrix[status.index].to_numpy().T.copy(), (status == 1).to_numpy()

    def auc(labels, pairs):
        settings = TwoStageSettings(alterations="by_direction", auc_pairs=pairs).measuring("expression")
        return concordance(*leave_pair_out(Resampling(values, labels, settings), executor=SERIAL)[1].T)

    random = np.random.default_rng(0)
    true, permuted = auc(labels, 200), np.mean([auc(random.permutation(labels), 25) for _ in range(20)])
    assert true >= 0.85
    assert abs(permuted - 0.5) < 0.1
