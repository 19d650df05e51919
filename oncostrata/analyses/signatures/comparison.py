"""What a verdict on a given signature adds: its coverage, and its rank among random signatures."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from oncostrata.analyses.base import CohortData, Evaluation, metrics_table
from oncostrata.analyses.signatures.matching import stored_matches
from oncostrata.analyses.signatures.report import ranking_sentence
from oncostrata.methods.contributions import Contributions
from oncostrata.methods.filtering import is_control
from oncostrata.methods.random_signatures import Ranking, rank_among_random

_CONSTANT = 1e-9


def with_comparison(
    name: str,
    evaluation: Evaluation,
    data: CohortData,
    contributions: Contributions,
    upstream: Mapping[str, pd.DataFrame],
    control_prefix: str,
) -> Evaluation:
    """The ``evaluation`` of the analysis ``name``, whose model without features leaves these ``contributions``."""
    matches, ranking = stored_matches(name, upstream), _ranking(data, contributions, control_prefix)
    metrics = [
        ("signature_coverage", matches.coverage),
        ("random_signatures", len(ranking.random_z)),
        ("random_signatures_p", ranking.p),
    ]
    statistics = {"signature": ["given", *["random"] * len(ranking.random_z)], "z": [ranking.z, *ranking.random_z]}
    compared = "" if data.untestable else ranking_sentence(ranking)
    basis = " ".join(filter(None, (evaluation.verdict.basis, compared, matches.warning)))
    return replace(
        evaluation,
        verdict=replace(evaluation.verdict, basis=basis),
        metrics=pd.concat([evaluation.metrics, metrics_table(metrics)], ignore_index=True),
        tables=evaluation.tables | {f"{name}_random_signatures": pd.DataFrame(statistics)},
    )


def _ranking(data: CohortData, contributions: Contributions, control_prefix: str) -> Ranking:
    signature, matrix = data.signature, data.within_batches()
    assert signature is not None
    own, values = signature.values(matrix), matrix.to_numpy(dtype=float)
    outside = ~matrix.index.isin(signature.features) & ~is_control(matrix.index, control_prefix)
    others = values[outside & (np.ptp(values, axis=1) > _CONSTANT)]
    # A gene that a validator lacks stands at one value, so the signature is smaller there.
    weights = signature.weights[np.ptp(own, axis=0) > _CONSTANT]
    return rank_among_random(signature.score(own), weights, others, contributions, seed=data.seed)
