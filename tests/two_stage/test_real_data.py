import numpy as np
import pandas as pd
import pytest

from benchmarks.refitting import refitted_probability
from oncostrata._support.parallel import SERIAL
from oncostrata.analyses.two_stage.resampling import Resampling, fixed_probability
from oncostrata.methods.imputation import apply_imputation, fit_imputation
from oncostrata.methods.two_stage.settings import TwoStageSettings


@pytest.fixture
def colorectal(shared):
    folder = shared / "data/colorectal-cgh"
    ratios = pd.read_csv(folder / "log2ratios.tsv", sep="\t", index_col=0)
    stage = pd.read_csv(folder / "clinical.tsv", sep="\t", index_col=0)["stage"].dropna()
    matrix = apply_imputation(fit_imputation(ratios, max_missing=0.2, neighbours=10, executor=SERIAL), ratios)
    return np.ascontiguousarray(matrix[stage.index].to_numpy().T), (stage >= 2).to_numpy()


def test_shuffled_stages_fool_the_fixed_accuracy_but_not_the_refitted(colorectal):
    values, labels = colorectal
    random = np.random.default_rng(0)
    shuffles = [Resampling(values, random.permutation(labels), TwoStageSettings()) for _ in range(20)]
    refitted, fixed = (
        np.mean([shuffle.accuracy(method(shuffle, executor=SERIAL)) for shuffle in shuffles])
        for method in (refitted_probability, fixed_probability)
    )
    assert refitted <= labels.mean() < fixed
