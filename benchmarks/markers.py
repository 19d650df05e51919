"""False positives among markers in a sheet: the diethylstilbestrol trial with its arms permuted."""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from oncostrata._support.parallel import SERIAL
from oncostrata.analyses.base import CohortData
from oncostrata.analyses.regression.training import Training
from oncostrata.analyses.treatment_benefit.analysis import held_out_test, training_of
from oncostrata.evaluation.marker_effects import marker_effects
from oncostrata.evaluation.score_test import score_test
from oncostrata.methods.coexpression import feature_contributions
from oncostrata.methods.coexpression.dictionary import build_dictionary
from oncostrata.methods.covariates import Covariate
from oncostrata.methods.treatment_benefit.settings import TreatmentBenefitSettings

ALPHA = 0.05
MARKERS = ["age", "pf", "sz", "sg", "ap"]


def permuted_p_values(
    sheet: pd.DataFrame, markers: list[str], permutations: int, learner: str | None
) -> Iterator[dict[str, float]]:
    """For each permutation: the smallest family-wise p, the first marker's own p and, with a learner, the verdict's."""
    matrix = sheet.assign(pf=sheet["pf"] != "Normal.Activity")[markers].astype(float).T
    patients = pd.DataFrame({"sample": sheet.index, "time_years": sheet["time"] / 12, "event": sheet["status"] == 1})
    settings = TreatmentBenefitSettings.model_validate({"learner": learner} if learner else {})
    for seed in range(permutations):
        arms = np.random.default_rng([seed, 99]).permutation(sheet["Treatment"] == 1)
        data = CohortData(matrix, patients.assign(treated=arms), design="randomised", seed=seed, executor=SERIAL)
        training, declared = training_of(data, settings), list(map(Covariate, markers))
        effects = marker_effects(matrix, declared, training.outcome, seed=seed)
        found = {"any family-wise p": effects["family_wise_p"].min(), "first marker's Wald p": effects["p"][0]}
        if learner:
            found["verdict"] = _verdict_p(training)
        yield found


def _verdict_p(training: Training) -> float:
    if training.settings.learner == "coexpression":
        dictionary = build_dictionary(training.values, executor=SERIAL)
        contributions = feature_contributions(dictionary, training.outcome, seed=training.data.seed)
        # Cross-validation can only raise this p, so it need not be run for a verdict that is negative already.
        if (p := score_test(dictionary, contributions, seed=training.data.seed, executor=SERIAL).p) > ALPHA:
            return p
    return held_out_test(training).p or 1.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sheet", help="the trial as the R package pact has it")
    parser.add_argument("permutations", nargs="?", type=int, default=1000, help="of the arms (default: %(default)s)")
    parser.add_argument("learner", nargs="?", default="coexpression", help="of the verdict (default: %(default)s)")
    args = parser.parse_args()
    sheet = pd.read_csv(args.sheet)
    for markers in (MARKERS, MARKERS[:1]):
        with threadpool_limits(1):
            p_values = pd.DataFrame(permuted_p_values(sheet, markers, args.permutations, args.learner))
        for test, count in (p_values <= ALPHA).sum().items():
            print(f"{', '.join(markers)}; {test}: {count} of {args.permutations} at or below {ALPHA}", flush=True)


if __name__ == "__main__":
    main()
