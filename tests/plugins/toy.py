"""An assay and an analysis that the product does not know: JSON files of readings, and a difference of class means."""

import json

import numpy as np
import pandas as pd
from markupsafe import Markup
from scipy.stats import mannwhitneyu

from oncostrata._support.errors import Problem
from oncostrata.analyses.base import Evaluation, complete_cases, metrics_table
from oncostrata.assays.base import Inspection, Normalized
from oncostrata.evaluation.nested import Fold, cross_validate, refitted_test
from oncostrata.evaluation.verdicts import Verdict
from oncostrata.formats.tables.parquet import matrix_table, write_parquet
from oncostrata.reports.kit import Sections, table_html
from tests.plugins.toy_specs import MeterKeys


class Meter:
    def inspect(self, paths, spec, layout, sources):
        return Inspection([Problem("The file is empty", file=path) for path in paths if not path.stat().st_size])

    def read(self, request):
        files = zip(request.samples["sample"], request.samples["path"], strict=True)
        values = pd.DataFrame({sample: json.loads(path.read_text()) for sample, path in files})
        part = write_parquet(matrix_table(values), request.folder / "intensities.parquet")
        return {"intensities": [part], "arrays": request.samples[["sample"]]}, []

    def fit(self, raws, spec, *, scratch, executor):
        level = raws[0].intensities[0].read_matrix().agg(MeterKeys.of(spec).centre).mean()
        reference = {"level": pd.DataFrame({"level": [level]})}
        return reference, [self.apply(raws[0], reference, spec, executor=executor)]

    def apply(self, raw, reference, spec, *, executor):
        values = raw.intensities[0].read_matrix()
        matrix = values - values.agg(MeterKeys.of(spec).centre) + reference["level"]["level"].item()
        return Normalized(matrix, pd.DataFrame({"sample": values.columns}))

    def as_frame(self, raw):
        return raw.intensities[0].read().to_pandas()

    def describe(self, spec):
        return "Each sample was moved to the training level."


def _difference(values, labels):
    return values[labels].mean(axis=0) - values[~labels].mean(axis=0)


class Halves:
    def folds(self, outcome, rng):
        return [Fold(half) for half in np.array_split(rng.permutation(len(outcome)), 2)]

    def refit(self, fold, features, outcome):
        training = np.delete(np.arange(len(outcome)), fold.held_out)
        centred = features - features[training].mean(axis=0)
        return centred[fold.held_out] @ _difference(features[training], outcome[training])

    def redrawn(self, outcome, rng):
        return rng.permutation(outcome)

    def statistic(self, folds, results, outcome):
        return float(_difference(np.concatenate(results), outcome[np.concatenate([fold.held_out for fold in folds])]))


class Contrast:
    def eligible(self, patients, covariates, settings, *, training):
        return complete_cases(patients, {"label": "label"})

    def filter_features(self, data, settings):
        return {"contrast": pd.DataFrame({"feature": data.matrix.index, "kept": True})}

    def fit(self, data, settings, upstream):
        weights = _difference(data.matrix.to_numpy().T, data.patients["label"].to_numpy(bool))
        table = pd.DataFrame({"feature": data.matrix.index, "weight": weights})
        return dict(table.to_numpy().tolist()), {"contrast": table}

    def cross_validate(self, data, settings):
        values, labels = data.matrix.to_numpy().T, data.patients["label"].to_numpy(bool)
        found = cross_validate(Halves(), values, labels, np.random.default_rng(data.seed), executor=data.executor)
        observed = Halves().statistic(*found, labels)
        test = refitted_test(Halves(), values, labels, observed=observed, repeats=settings.permutations, seed=data.seed)
        return {"contrast": pd.DataFrame({"p": [test.p]})}

    def evaluate(self, model, data, settings, upstream, *, training):
        scores, labels = upstream["predictions/contrast"]["score"], data.patients["label"].to_numpy(bool)
        in_validator = mannwhitneyu(scores[labels], scores[~labels], alternative="greater").pvalue
        p = upstream["cross_validation/contrast"]["p"].item() if training else float(in_validator)
        return Evaluation(Verdict(p <= 0.05, p, "The toy has spoken.", f"p = {p:.2g}."), metrics_table([("p", p)]))

    def features(self, model):
        return list(model)

    def weights(self, model):
        return pd.Series(model)

    def predict(self, model, matrix, patients):
        score = sum(weight * matrix.loc[feature].to_numpy() for feature, weight in model.items())
        return pd.DataFrame({"sample": matrix.columns, "score": score})

    def sections(self, model, settings, tables, patients, symbols, *, training):
        return Sections(Markup(), Markup(), table_html(tables["fitted_models/contrast"], "Toy weights"), "Means.")

    def main_figure(self, asset, tables):
        return None


METER, CONTRAST = Meter(), Contrast()
