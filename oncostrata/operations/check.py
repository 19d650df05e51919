"""Finds a study's problems, and tells of each cohort as soon as it has been read."""

from collections.abc import Callable, Sequence

from oncostrata._support.reading import reading_once
from oncostrata.checks.study import CohortCheck, check_study
from oncostrata.study.folder import LoadedStudy


@reading_once()
def check_cohorts(study: LoadedStudy, cohorts: Sequence[str], tell: Callable[[str], None]) -> list[CohortCheck]:
    """Without ``cohorts``, all of the study's. The folder's own problems are told too, but are in no result."""
    for problem in study.folder_problems:
        tell(f"Problem: {problem}")
    results = []
    for result in check_study(study, cohorts):
        lines = [f"{what}: {number}" for what, number in result.counts.items()] + result.notes
        lines += [f"Warning: {text}" for text in result.warnings] + [f"Problem: {text}" for text in result.problems]
        tell("\n  ".join([result.name, *lines]))
        results.append(result)
    return results
