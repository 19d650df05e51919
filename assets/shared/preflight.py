"""Every problem of a cohort at once, before the heavy work."""

from collections.abc import Iterator
from contextlib import contextmanager

from oncostrata._support.errors import InputError, Problems
from oncostrata.assets.engine.step import Step
from oncostrata.checks.study import check_cohort


def require_sound_cohort(step: Step, *, analyses: bool = True) -> None:
    Problems(check_cohort(step.study, step.cohort.name, analyses=analyses).problems).raise_if_any()


@contextmanager
def with_every_problem(step: Step) -> Iterator[None]:
    """On a first problem, look for the cohort's others too, so that one round of mending is enough."""
    try:
        yield
    except InputError as error:
        problems = Problems(error.problems)
        with problems.gathering():
            require_sound_cohort(step)
        problems.raise_if_any()
