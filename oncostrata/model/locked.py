"""A locked model: the one way from a file to a score, for a cohort's predictions and for new patients alike."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

import pandas as pd

from oncostrata._support.errors import Problems, listed, refuse
from oncostrata._support.reading import reading_once
from oncostrata.analyses import cautions, coverage, scoring
from oncostrata.analyses.base import Locked, Tables, scorer
from oncostrata.assays.base import MARKER_RANGES, Normalized
from oncostrata.formats.genes.ids import named_like
from oncostrata.model.comparable import OffScale, constant_features, features_off_scale, numbers_off_scale
from oncostrata.model.new_layers import LayerFiles, NewLayers
from oncostrata.model.pipeline import Pipeline, new_samples, normalize, quality_flags
from oncostrata.model.summaries import COVARIATE_RANGES
from oncostrata.samples.layer_rows import in_layer, layer_of_rows, with_lacking
from oncostrata.samples.new_samples import with_covariates
from oncostrata.samples.sheet_patients import for_new_patients, list_new_patients
from oncostrata.study import plugins
from oncostrata.study.settings.cohort import CohortFile
from oncostrata.study.settings.data import DataSpec
from oncostrata.study.settings.layers import FIRST_LAYER, feature_prefix

NO_SCORE = "no score, since"
"""How the ``quality`` column introduces the reason for withholding one."""


@dataclass(frozen=True)
class Scores:
    tables: Tables
    """By analysis, a row for each patient who could be scored."""
    imputed: pd.DataFrame
    """`cautions.imputed_weight`, with ``scored``."""
    absent: pd.DataFrame
    """`coverage.absent_features`."""
    matrix: pd.DataFrame
    """The values that were scored."""


@dataclass(frozen=True)
class Scored:
    """New patients' files, scored."""

    table: pd.DataFrame
    """A row for each sample: each analysis's columns, ``model_version``, and ``quality`` with any doubts.

    ``attrs["notes"]`` says what was left out of the files, converted or guessed in reading them.
    """
    analyses: Tables
    """By analysis, its own columns by sample, for those who have a score."""
    parts: Callable[[], Tables]
    """Likewise what each score is the sum of, if the analysis can say. Only a patient's page needs them."""


@dataclass(frozen=True)
class LockedModel:
    version: str
    analyses: Mapping[str, Locked]
    training: Pipeline

    @property
    def features(self) -> list[str]:
        return scoring.model_features(self.analyses)

    @property
    def profile(self) -> pd.DataFrame:
        """Each feature's mean and standard deviation in training."""
        return self.training.reference["profile"]

    def in_training_ids(
        self, matrix: pd.DataFrame, measured: pd.DataFrame | None
    ) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """Both with their ids spelled as in training, where they differ by a version or the like."""
        ids, layers = pd.Index(self.profile["feature"]), self.training.spec.layers

        def renamed(rows: pd.DataFrame) -> pd.DataFrame:
            if not layers:
                return named_like(rows, ids)
            ours, theirs = layer_of_rows(rows.index, layers), layer_of_rows(ids, layers)
            parts = [named_like(rows[ours == FIRST_LAYER], ids[theirs == FIRST_LAYER])]
            for layer in layers:
                prefix = feature_prefix(layer)
                own = rows[ours == layer].rename(methodcaller("removeprefix", prefix))
                parts.append(in_layer(layer, named_like(own, ids[theirs == layer].str.removeprefix(prefix))))
            return pd.concat(parts)

        return renamed(matrix), None if measured is None else renamed(measured)

    def at_training_means(self, matrix: pd.DataFrame, lacking: pd.DataFrame) -> pd.DataFrame:
        """In each layer that a sample lacks."""
        return with_lacking(matrix, lacking, self.profile.set_index("feature")["mean"]) if len(lacking) else matrix

    def off_scale(
        self, matrix: pd.DataFrame, measured: pd.DataFrame | None, marker_ranges: pd.DataFrame | None
    ) -> OffScale:
        """Layer by layer, so that one on another scale is not lost among the others."""
        layers = self._scaled_layers(matrix, measured, self.training.spec.data)
        return sum(
            (features_off_scale(self.analyses, own, known, self.profile, marker_ranges) for own, known, _ in layers),
            OffScale(),
        )

    def _scaled_layers(
        self, matrix: pd.DataFrame, measured: pd.DataFrame | None, first: DataSpec
    ) -> Iterator[tuple[pd.DataFrame, pd.DataFrame | None, DataSpec]]:
        """Each layer that has a scale, in the samples that have it."""
        layers = self.training.spec.layers
        names = layer_of_rows(matrix.index, layers)
        for name, data in {FIRST_LAYER: first, **layers}.items():
            own, known = matrix[names == name] if layers else matrix, measured
            if name != FIRST_LAYER and measured is not None:
                known = measured.loc[measured.index.isin(own.index), own.columns]
                own, known = own.loc[:, known.any()], known.loc[:, known.any()]
            if not (data.assay.yes_or_no or own.empty):
                yield own, known, data

    def measured_rows(self, matrix: pd.DataFrame, measured: pd.DataFrame | None, data: DataSpec) -> pd.DataFrame:
        """Without the features that were filled with one value. Refuses data that lacks too much of the model."""
        constant = [
            feature
            for own, known, its in self._scaled_layers(matrix, measured, data)
            for feature in constant_features(self.analyses, own, known, self.profile, its)
        ]
        coverage.require_coverage(self.analyses, matrix, self.profile, data.min_coverage, constant)
        return matrix.drop(index=constant) if constant else matrix

    def score_matrix(
        self,
        matrix: pd.DataFrame,
        patients: pd.DataFrame,
        *,
        measured: pd.DataFrame | None = None,
        max_imputed: float = 1.0,
        min_coverage: float = 1.0,
    ) -> Scores:
        """For normalised features x samples. Features that it lacks stand at their training mean, if the others carry
        ``min_coverage`` of the model's weight. A patient gets no score without a covariate that the model uses, or if
        more than ``max_imputed`` of the weight lies on features that ``measured`` says were imputed, or if those and
        the absent ones together pass both limits."""
        absent = coverage.require_coverage(self.analyses, matrix, self.profile, min_coverage)
        matrix = coverage.completed(matrix, absent)
        measured = pd.DataFrame(columns=matrix.columns, dtype=bool) if measured is None else measured
        measured = measured.loc[:, measured.columns.isin(patients["sample"])]
        imputed = cautions.imputed_weight(self.analyses, measured, self.profile, set(absent["feature"]))
        in_gaps = imputed["share"] - imputed["analysis"].map(absent.groupby("analysis")["share"].sum()).fillna(0.0)
        imputed["scored"] = (imputed["share"] < 1) & (
            (imputed["share"] <= max_imputed)
            | (
                (in_gaps <= max_imputed + coverage.ROUNDING)
                & (imputed["share"] <= 1 - min_coverage + coverage.ROUNDING)
            )
        )
        tables = {}
        for name, locked in self.analyses.items():
            withheld = imputed.loc[(imputed["analysis"] == name) & ~imputed["scored"], "sample"]
            scorable = scoring.scorable(name, locked, patients, self.training.spec.model_covariates)
            tables[name] = scoring.score(
                name, locked, self.version, matrix, scorable[~scorable["sample"].isin(withheld)]
            )
        return Scores(tables, imputed, absent, matrix)

    @reading_once()
    def score_files(
        self,
        files: Sequence[Path],
        *,
        clinical: Path | None = None,
        test_dye: str | None = None,
        pipeline: Pipeline | None = None,
        sample_sheet: Path | None = None,
        layers: LayerFiles | None = None,
    ) -> Scored:
        pipeline, layers = pipeline or self.training, layers or {}
        require_files([*files, *(path for paths in layers.values() for path in paths)])
        require_a_scale(pipeline)
        if pipeline.spec.data.sheet:
            return self._score_sheets(files, clinical, replace(pipeline, spec=for_new_patients(pipeline.spec)))
        sheets: dict[str, Any] = {"sheet": clinical, "sample_sheet": sample_sheet}
        samples, pipeline = new_samples(pipeline, files, test_dye=test_dye, **sheets)
        if samples.empty:
            raise refuse("The files name no sample", "Check that they are the right ones", file=files[0])
        patients = self._patients(pipeline.spec, samples, clinical)
        used = set(layer_of_rows(pd.Index(self.features), pipeline.spec.layers))
        further = NewLayers.read(pipeline, layers, used, list(samples["sample"]), **sheets)
        return self._score_samples(samples, patients, pipeline, further)

    def _score_sheets(self, files: Sequence[Path], clinical: Path | None, pipeline: Pipeline) -> Scored:
        """A patient who lacks a marker keeps their row, without a score."""
        everyone = list_new_patients(files, pipeline.spec.data)
        samples = everyone[everyone["lacking"] == ""]
        patients = pd.concat(
            self._patients(pipeline.spec, batch, clinical or batch["path"].iloc[0])
            for _, batch in samples.groupby("path", sort=False)
        )
        return self._score_samples(samples, patients, pipeline, NewLayers(), everyone)

    def _score_samples(
        self,
        samples: pd.DataFrame,
        patients: pd.DataFrame,
        pipeline: Pipeline,
        further: NewLayers,
        everyone: pd.DataFrame | None = None,
    ) -> Scored:
        """``everyone`` has the result's rows, if there are more than ``samples``, with what each is ``lacking``."""
        batches, notes = normalize(samples, pipeline)
        # Each table is scored apart, so that a feature which one lacks does not change the scores of another.
        scores, doubts = zip(*(self._score_batch(batch, patients, pipeline, further) for batch in batches), strict=True)
        reasons = pd.concat([*(flags[["sample", "reason"]] for flags in further.flags), *doubts]).drop_duplicates()
        if everyone is not None:
            samples, unscored = everyone, everyone[everyone["lacking"] != ""]
            reasons = pd.concat([reasons, unscored.assign(reason=f"{NO_SCORE} there is a " + unscored["lacking"])])
        told = samples["sample"].map(reasons.groupby("sample")["reason"].agg("; ".join).to_dict()).astype(object)
        analyses = {name: _by_sample([each.tables[name] for each in scores]) for name in self.analyses}
        result = _side_by_side(samples[["sample"]], analyses)
        result = result.assign(model_version=self.version, quality=told.where(told.notna(), "ok"))
        result.attrs["notes"] = samples.attrs.get("notes", []) + notes + further.notes
        return Scored(result, analyses, partial(self._parts, scores, patients))

    def _parts(self, scores: Sequence[Scores], patients: pd.DataFrame) -> Tables:
        found = {}
        for name, locked in self.analyses.items():
            matrices = [each.matrix[list(each.tables[name]["sample"])] for each in scores if len(each.tables[name])]
            if matrices and (parts := getattr(scorer(name), "parts", None)):
                found[name] = pd.concat([parts(locked, matrix, patients) for matrix in matrices])
        return found

    def _patients(self, spec: CohortFile, samples: pd.DataFrame, sheet: Path | None) -> pd.DataFrame:
        needed = list(self.training.spec.model_covariates)
        if not needed or spec.clinical is None:
            return samples[["sample"]]
        if undeclared := [name for name in needed if name not in spec.clinical.covariates]:
            raise refuse(f"The model uses the covariate {listed(undeclared)}", "Declare it in the named cohort's file")
        if sheet is None:
            columns = [spec.clinical.sample, *(spec.clinical.covariates[name].column for name in needed)]
            remedy = f"Add --clinical SHEET (in Python, `clinical=`), with the columns {listed(columns)}"
            raise refuse("The model uses clinical covariates", remedy)
        with_them = (name for name in self.analyses if plugins.ANALYSES[name].uses_covariates)
        imputes = all(scoring.imputes_covariates(name, self.analyses[name]) for name in with_them)
        return with_covariates(samples, sheet, spec.clinical, [] if imputes else needed)

    def _score_batch(
        self, batch: Normalized, patients: pd.DataFrame, pipeline: Pipeline, further: NewLayers
    ) -> tuple[Scores, pd.DataFrame]:
        """The scores, and ``sample`` and ``reason`` for each doubt about one."""
        data, reference = pipeline.spec.data, pipeline.reference
        patients = patients[patients["sample"].isin(batch.matrix.columns)]
        matrix, measured, lacking = further.beside(batch)
        matrix, measured = self.in_training_ids(matrix, measured)
        matrix = unaligned = self.measured_rows(matrix, measured, data)
        if pipeline.cohort_means is not None:
            offsets = scoring.alignment(pipeline.cohort_means, pipeline.cohort_deviations, self.profile)
            matrix = scoring.aligned(matrix, offsets)
        matrix = self.at_training_means(matrix, lacking)
        ranges = self.training.reference.get(COVARIATE_RANGES)
        marker_ranges = reference.get(MARKER_RANGES) if self.training.spec.data.assay.reads_sheet else None
        off_scale = numbers_off_scale(patients, ranges)
        off_scale += self.off_scale(matrix, measured, marker_ranges)
        Problems(off_scale.problems).raise_if_any()
        distant = pd.DataFrame(off_scale.patients, columns=["sample", "reason"], dtype=str)
        comparable = patients[~patients["sample"].isin(distant["sample"])]
        scores = self.score_matrix(
            matrix, comparable, measured=measured, max_imputed=data.max_imputed, min_coverage=data.min_coverage
        )
        flags = quality_flags(batch, pipeline)
        if (own_ranges := reference.get(MARKER_RANGES)) is not None:
            values = unaligned if marker_ranges is None else matrix  # The ranges are a validator's, or training's.
            present = own_ranges[own_ranges["marker"].isin(matrix.index)]
            flags = cautions.outlying_covariates(values.T.reset_index(names="sample"), present)
        without_layer = lacking.assign(reason="lacks the layer " + lacking["layer"])
        doubts = [flags, without_layer, cautions.worth_a_remark(scores.imputed)]
        doubts.append(cautions.missing_covariates(patients, self.training.spec.model_covariates))
        if ranges is not None:
            doubts.append(cautions.outlying_covariates(patients, ranges))
        withheld = scores.imputed[~scores.imputed["scored"]]
        doubts += [
            distant,
            distant.assign(reason=f"{NO_SCORE} that is not on the training cohort's scale"),
            withheld,
            withheld.assign(reason=f"{NO_SCORE} over {data.max_imputed:.0%} of the weight was imputed"),
        ]
        return scores, pd.concat([table[["sample", "reason"]] for table in doubts])


def doubts(scores: pd.DataFrame) -> list[str]:
    """What to warn of in a table of scores."""
    doubtful = scores[scores["quality"] != "ok"]
    return [*scores.attrs["notes"], *(f"{row.sample}: {row.quality}" for row in doubtful.itertuples())]


def require_a_scale(pipeline: Pipeline) -> None:
    if pipeline.spec.pools:
        cause = "A pool's model takes values that were standardised within their cohort, which one patient's cannot be"
        raise refuse(
            cause, "Name a validator of the pool: its means and spreads serve for patients measured like its own"
        )


def require_files(files: Sequence[Path]) -> None:
    for path in files:
        if not path.is_file():
            cause, remedy = ("It is a folder", f"Write {path}/*") if path.is_dir() else ("There is no such file", "")
            raise refuse(cause, remedy, file=path)


def _by_sample(batches: Sequence[pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat([batch for batch in batches if len(batch)] or batches[:1])
    return table.drop(columns="model_version").set_index("sample")


def _side_by_side(samples: pd.DataFrame, analyses: Tables) -> pd.DataFrame:
    for name, table in analyses.items():
        if len(table) < len(samples):
            table = table.astype(dict.fromkeys(table.select_dtypes(bool), "boolean"))
        prefix = f"{name}_" if plugins.ANALYSES[name].prefixes_columns else ""
        samples = samples.join(table.add_prefix(prefix), on="sample")
    return samples
