"""What the commands share: the study and plain output."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from oncostrata.resources.store import Store
    from oncostrata.study.folder import LoadedStudy

Cohorts = Annotated[list[str] | None, typer.Argument(metavar="[COHORT]...", help="By default all.")]
StudyOption = Annotated[Path, typer.Option("--study", metavar="DIR", help="The study folder.")]


def say(text: str = "", *, error: bool = False) -> None:
    """Print users' text as text: no markup, and no control characters that a terminal would obey."""
    typer.echo("".join(c if c.isprintable() or c in "\n\t" else repr(c)[1:-1] for c in text), err=error)


def open_study(folder: Path, *, needs_cohorts: bool = True) -> "tuple[LoadedStudy, Store]":
    from oncostrata._support.errors import InputError
    from oncostrata.resources.store import Store
    from oncostrata.study.folder import load_study

    study = load_study(folder)
    if needs_cohorts and not study.names:
        raise InputError(*study.problems)
    return study, Store(study.folder / "store")
