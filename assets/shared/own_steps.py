"""The assets that one analysis declares for itself, between its features and its model."""

from collections.abc import Sequence

from oncostrata.analyses.base import analysis
from oncostrata.assets.engine.declaration import Result
from oncostrata.assets.engine.step import Step
from oncostrata.assets.shared.analysis_inputs import cohort_data, main_figure, tables_of
from oncostrata.study.specs import OwnStep


def own_step(name: str, declared: OwnStep, after: Sequence[str], step: Step) -> Result:
    data, _ = cohort_data(step, name)
    upstream = tables_of(name, step.stored(after))
    tables = getattr(analysis(name), declared.name)(data, step.cohort.spec.train.analyses[name], upstream)
    return Result(tables, {**declared.counts(tables)}, plot=main_figure(name, declared.name, upstream, tables))
