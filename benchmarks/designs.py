"""Counts positive verdicts where only the cohort's structure links the features with the outcome."""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.refitting import refitted_probability
from benchmarks.simulated.parts import beside_noise, in_centres, null_pool
from benchmarks.simulated.structures import Structure, StructuredCohort, structured_cohort
from benchmarks.studies import ALPHA, DATA
from oncostrata._support.parallel import SERIAL
from oncostrata.analyses.analysis_set import Candidates, analysis_set
from oncostrata.analyses.base import CohortData, Locked, analysis
from oncostrata.analyses.layers import Layer
from oncostrata.analyses.regression.alternatives.scores import alternative_scores
from oncostrata.analyses.regression.training import Training
from oncostrata.analyses.two_stage.held_out import training_of
from oncostrata.analyses.two_stage.resampling import accuracy_test
from oncostrata.evaluation.evidence import ExternalEvidence, Validation
from oncostrata.evaluation.multiplicity import holm
from oncostrata.evaluation.score_test import score_test
from oncostrata.evaluation.verdicts import Verdict
from oncostrata.methods.coexpression import build_dictionary, feature_contributions
from oncostrata.study import plugins

_LASSO = {"folds": 5, "outer_folds": 3, "inner_folds": 3, "fold_draws": 1, "n_lambdas": 20, "permutations": 19}
ANALYSES: dict[str, tuple[str, dict[str, Any]]] = {
    "prognosis": ("prognosis", {"folds": 5, "outer_folds": 5}),
    "response": ("response", {"folds": 5, "outer_folds": 5}),
    "benefit, coexpression": ("treatment_benefit", {"learner": "coexpression", "fold_draws": 1}),
    "benefit, lasso": ("treatment_benefit", _LASSO),
    "two-stage": ("two_stage", {"folds": 3, "permutations": 19}),
}
RISKS = ("prognosis", "response")
NULLS: tuple[Structure, ...] = ("centres", "curved age", "three biopsies", "missing covariate")
Draw = Callable[[int], StructuredCohort]


class Analysis:
    """One analysis, run as its assets run it."""

    def __init__(self, title: str) -> None:
        self.name, options = ANALYSES[title]
        self.settings: Any = plugins.ANALYSES[self.name].settings(**options)
        self.method: Any = analysis(self.name)

    def data(self, cohort: StructuredCohort, seed: int, *, training: bool) -> CohortData:
        """A column ``site`` is a grouping that nobody declared, as TCGA's is."""
        known = cohort.patients.set_index("sample").filter(["site"])
        candidates = Candidates(
            patients=cohort.patients, covariates=cohort.covariates, training=training, matrix=cohort.matrix, known=known
        )
        patients = analysis_set(self.name, self.settings, replace(candidates, seed=seed)).patients
        matrix = cohort.matrix[list(patients["sample"])]
        data = CohortData(matrix, patients, cohort.covariates, "randomised", seed=seed, executor=SERIAL)
        return replace(data, pooled_variances=matrix.var(axis=1)) if "/" in matrix.columns[0] else data

    def training_p(self, cohort: StructuredCohort, seed: int) -> float:
        """The training test's. The verdict is positive no more often, since the model may also lack features."""
        data = self.data(cohort, seed, training=True)
        if self.name == "two_stage":
            training = training_of(data, self.settings)
            accuracy = training.accuracy(refitted_probability(training, executor=SERIAL))
            return accuracy_test(training, accuracy, executor=SERIAL).p
        if self.settings.training_test == "permutation test":
            return float(self.method.cross_validate(data, self.settings)[f"{self.name}_test"]["p"].item())
        values, outcome = self.method.planning_data(data, self.settings)
        dictionary = build_dictionary(values, executor=SERIAL)
        p = score_test(dictionary, feature_contributions(dictionary, outcome, seed=seed), seed=seed, executor=SERIAL).p
        # Cross-validation can only raise this p, so it need not be run for a verdict that is negative already.
        return (
            p if p > ALPHA else self.method.cross_validate(data, self.settings)[f"{self.name}_score_test"]["p"].item()
        )

    def fooled_model(self, draw: Draw) -> tuple[Locked, dict[str, pd.DataFrame]]:
        """The first with features that is trained in ignorance of the structure, and so has learnt it."""
        for seed in range(10_000, 10_100):
            cohort = draw(seed)
            ignorant = cohort.patients.drop(columns=["batch", "patient", "site"], errors="ignore")
            data, upstream = CohortData(cohort.matrix, ignorant, (), "randomised", executor=SERIAL), {}
            steps = [step.name for step in plugins.ANALYSES[self.name].steps]
            for table, frame in self.method.filter_features(data, self.settings).items():
                upstream[f"filtered_features/{table}"] = frame
            for step in steps:
                tables = getattr(self.method, step)(data, self.settings, upstream)
                upstream |= {f"{step}/{table}": frame for table, frame in tables.items()}
            model = self.method.fit(data, self.settings, upstream)[0]
            if self.method.weights(model).any():
                return model, upstream
        raise AssertionError("No model has features")

    def validations(self, draw: Draw, seeds: range) -> Iterator[Validation]:
        model, upstream = self.fooled_model(draw)
        for seed in seeds:
            data = self.data(draw(seed), seed, training=False).with_every_covariate()
            if self.name == "two_stage":
                upstream["predictions/two_stage"] = self.method.predict(model, data.matrix, None)
                verdict: Verdict = self.method.evaluate(model, data, self.settings, upstream, training=False).verdict
                effect = verdict.effect
            else:
                # The verdict's own test, without the tables and bootstraps that stand beside it.
                score = self.method.predict(model, data.matrix, None)["score"].to_numpy()
                effect = self.method.ENDPOINT.modelled(data, self.settings)[1].effect(score / score.std())
            yield Validation(str(seed), len(data.patients), effect.z if effect else None, effect)


def shuffled_within_site(matrix: pd.DataFrame, patients: pd.DataFrame, seed: int) -> StructuredCohort:
    rng, order = np.random.default_rng([seed, 42]), np.arange(len(patients))
    for rows in patients.groupby("site").indices.values():
        order[rows] = rng.permutation(rows)
    return StructuredCohort(matrix.iloc[:, order].set_axis(matrix.columns, axis=1), patients, ())


def real_cohorts() -> Iterator[tuple[str, Draw]]:
    """The 300 features of highest variance, to save time. Nobody declares the sites."""
    glioma = pd.read_csv(DATA / "tcga-layers/gbmlgg_clinical.csv.gz")
    glioma = glioma.rename(columns={"survival_months": "os_months", "os_event": "os_status"})
    lung = pd.read_csv(DATA / "lung-dcc/clinical.csv").query("site in ['HLM', 'MSKCC']")
    for name, prefix, whole in (("gbmlgg", "tcga-layers/gbmlgg_", glioma), ("lung-dcc", "lung-dcc/", lung)):
        matrix = pd.read_csv(DATA / f"{prefix}expression.csv.gz", index_col=0)
        sheet = whole[whole.iloc[:, 0].isin(matrix.columns)].dropna(subset=["os_months", "os_status"])
        outcomes = {"time_years": sheet["os_months"] / 12, "event": sheet["os_status"] == 1, "site": sheet["site"]}
        patients = pd.DataFrame({"sample": sheet.iloc[:, 0], **outcomes}).reset_index(drop=True)
        kept = matrix.loc[matrix.var(axis=1).nlargest(300).index, patients["sample"]]
        yield f"{name}, shuffled within site", partial(shuffled_within_site, kept, patients)


def count(method: Analysis, draw: Draw, trials: int) -> str:
    training = sum(method.training_p(draw(seed), seed) <= ALPHA for seed in range(trials))
    validated = sum(ExternalEvidence([each]).validated for each in method.validations(draw, range(trials)))
    return f"{training} in training and {validated} in a validator, of {trials}"


def pools_and_layers(title: str, trials: int) -> Iterator[str]:
    method = Analysis(title)
    yield f"a pool: {sum(method.training_p(null_pool(seed), seed) <= ALPHA for seed in range(trials))} of {trials}"
    found = Counter[str]()
    for seed in range(trials):
        data = method.data(beside_noise(seed), seed, training=True)
        calls = data.matrix.index[data.matrix.index.str.startswith("mutations:")]
        training = Training.of(method.method.ENDPOINT, replace(data, layers={"noise": Layer(calls)}), method.settings)
        tests = alternative_scores(method.method.ENDPOINT, training)[f"{method.name}_layers_tests"]
        found.update(tests["layer"][holm(tests["p"].to_numpy()) <= ALPHA])
    yield f"a layer of noise adds in {found['noise']}, and the layer of signal in {found['data']}, of {trials}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["nulls", "real", "validators", "power", "parts"])
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--analysis", action="append", choices=list(ANALYSES), help="by default all")
    options = parser.parse_args()
    trials, prognosis = options.trials, Analysis("prognosis")
    with threadpool_limits(1):
        if options.part == "real":
            for name, draw in real_cohorts():
                print(f"{name}: {count(prognosis, draw, trials)}", flush=True)
        elif options.part == "validators":
            found = list(prognosis.validations(partial(structured_cohort, "centres", samples=100), range(10 * trials)))
            validated = sum(ExternalEvidence(found[start::trials]).validated for start in range(trials))
            print(f"With ten null validators, {validated} of {trials} models are validated externally")
        for title in options.analysis or ANALYSES:
            for structure in NULLS if options.part == "nulls" else ():
                # The classifier takes no covariates, and claims nothing beyond them.
                if title != "two-stage" or not structured_cohort(structure, 0).covariates:
                    found_in = count(Analysis(title), partial(structured_cohort, structure), trials)
                    print(f"{title}; {structure}: {found_in}", flush=True)
            for line in pools_and_layers(title, trials) if options.part == "parts" and title in RISKS else ():
                print(f"{title}; {line}", flush=True)
            for centres in (1, 4, 20) if options.part == "power" else ():
                effect = 0.5 if title.startswith("benefit") else 0.25
                draw = partial(in_centres, effect=effect, centres=centres)
                hits = sum(Analysis(title).training_p(draw(seed), seed) <= ALPHA for seed in range(trials))
                print(f"{title}; an effect of {effect} within {centres} centres: {hits} of {trials}", flush=True)


if __name__ == "__main__":
    main()
