"""`Study`: a study folder, for a program."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd

from oncostrata._support.errors import InputError, Problem, Problems
from oncostrata.importing.frames import add_cohort
from oncostrata.importing.scaffold import writing
from oncostrata.operations.audit import audit_study
from oncostrata.operations.check import check_cohorts
from oncostrata.operations.run import run_study
from oncostrata.operations.status import study_status
from oncostrata.orchestration.cli.options import open_study, say
from oncostrata.orchestration.execution import execute_in_dagster
from oncostrata.orchestration.notebook.cohort import StudyCohort
from oncostrata.orchestration.notebook.showing import showing_progress
from oncostrata.study.folder import load_study

Cohorts = str | StudyCohort | Iterable[str | StudyCohort]


def _names(cohorts: Iterable[Cohorts]) -> list[str]:
    groups = ([each] if isinstance(each, str | StudyCohort) else each for each in cohorts)
    return [each if isinstance(each, str) else each.name for group in groups for each in group]


class Study:
    """A study folder, with what the commands do as methods. For research, not for treating patients.

    It keeps nothing in memory: what it is given becomes files, so the commands, the UI and the audit see an ordinary
    study. ``study[name]`` has a cohort's tables, report, figures and model.

    Parameters
    ----------
    folder : path
        An existing study. `Study.create` makes a new one.

    Examples
    --------
    >>> study = Study("my-study")
    >>> list(study), list(study["trial"].metrics.columns)
    (['trial'], ['analysis', 'metric', 'value', 'lower', 'upper'])
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder).expanduser().resolve()
        if not self.folder.is_dir():
            raise InputError(Problem("There is no such study folder", "Start one with Study.create", self.folder))

    @classmethod
    def create(cls, folder: str | PathLike[str]) -> Self:
        """A new study. One that is there already is opened as it is, so that a notebook can be run again."""
        with writing(home := Path(folder).expanduser()):
            (home / "cohorts").mkdir(parents=True, exist_ok=True)
        return cls(home)

    def add(
        self, name: str, data: Any = None, clinical: Any = None, *, replace: bool = False, **keys: Any
    ) -> StudyCohort:
        """Write a cohort file, and a file for each table that is given.

        ``data`` is a data frame either way round, an AnnData or a path, and ``clinical`` a data frame or a path; by
        default it is the data's own table of samples. ``keys`` are those of a cohort file, where those under ``data``
        and ``clinical`` may be given by themselves, and a data frame may stand for any file. The same call again
        changes nothing. One that differs needs ``replace``.
        """
        add_cohort(self.folder, name, {"data": data, "clinical": clinical, **keys}, replace=replace)
        return StudyCohort(self.folder, name)

    def check(self, *cohorts: Cohorts) -> pd.DataFrame:
        """Print what `oncostrata check` does, and give each cohort's counts. A problem raises `InputError`."""
        study, _ = open_study(self.folder)
        with showing_progress():
            results = check_cohorts(study, _names(cohorts), say)
        Problems([*study.folder_problems, *(problem for each in results for problem in each.problems)]).raise_if_any()
        return pd.DataFrame({each.name: pd.Series(each.counts, dtype="Int64") for each in results})

    def run(self, *cohorts: Cohorts, until: str | None = None, force: bool = False) -> None:
        """Compute what is out of date, as `oncostrata run` does. If a cohort fails, the others still run, and then
        `InputError` is raised. An interrupt keeps the steps that were finished."""
        with showing_progress():
            failures = run_study(
                *open_study(self.folder),
                _names(cohorts),
                until=until,
                force=force,
                execute=execute_in_dagster,
                tell=say,
            )
        Problems(
            Problem(text, file=f"{name} failed") for name, texts in failures.items() for text in texts
        ).raise_if_any()

    def status(self) -> pd.DataFrame:
        """A row for each cohort and asset: current, stale, failed or missing, and why."""
        states = study_status(*open_study(self.folder, needs_cohorts=False))
        rows = [(name, each.asset, each.state.kind, each.state.reason) for name, assets in states for each in assets]
        return pd.DataFrame(rows, columns=["cohort", "asset", "state", "reason"])

    def audit(self, *, reproduce: bool = False) -> bool:
        """Whether the audit passes. It prints and writes what `oncostrata audit` does."""
        with showing_progress():
            return audit_study(self.folder, reproduce=reproduce, tell=say).passed

    def __getitem__(self, name: str) -> StudyCohort:
        if name not in (study := load_study(self.folder)).names:
            study.cohort(name)  # raises, with the nearest name
        return StudyCohort(self.folder, name)

    def __iter__(self) -> Iterator[str]:
        return iter(load_study(self.folder).names)

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r})"
