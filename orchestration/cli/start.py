"""The commands that start a study or a cohort."""

import os
from pathlib import Path
from typing import Annotated

import typer

from oncostrata.orchestration.cli.options import StudyOption, say

_NEXT = "Next: fill in any columns and codes that are missing there, then run `oncostrata check`."


def init(
    name: Annotated[
        str | None, typer.Argument(help="The cohort's name. By default, that of its files' folder.")
    ] = None,
    source: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Where its files are. By default cohorts/NAME, or else the study."),
    ] = None,
    study: StudyOption = Path(),
) -> None:
    """Write a commented cohort file for the arrays, counts or matrix, and the sheet, in a folder."""
    from oncostrata.importing.scaffold import init_cohort, names_to_start

    for cohort in [name] if name is not None else names_to_start(study, source):
        path = init_cohort(study, cohort, source)
        say(f"Wrote {_shown(path)}")
        _say_findings(path)
    say(_NEXT)


def import_geo(
    accession: Annotated[str, typer.Argument(help="The series, such as GSE14814.")],
    name: Annotated[str | None, typer.Option(help="The cohort's name. By default, the accession.")] = None,
    raw: Annotated[bool, typer.Option("--raw", help="Use the scanner files, not the submitter's values.")] = False,
    annotation: Annotated[bool, typer.Option("--annotation", help="Also fetch the platform's gene symbols.")] = False,
    series_file: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A series matrix on disk; repeat for each platform.")
    ] = None,
    raw_file: Annotated[Path | None, typer.Option(metavar="FILE", help="The raw archive on disk.")] = None,
    annotation_file: Annotated[Path | None, typer.Option(metavar="FILE", help="The platform file on disk.")] = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="A mirror of GEO's file server.")] = None,
    study: StudyOption = Path(),
    counts: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A sequenced series' table: ncbi, or a supplementary file's name."),
    ] = None,
    counts_file: Annotated[Path | None, typer.Option(metavar="FILE", help="That table on disk.")] = None,
) -> None:
    """Make a cohort of a GEO series: its data, a clinical sheet and a cohort file to fill in."""
    from oncostrata.importing import geo

    folders = geo.import_geo(
        accession,
        study,
        name=name,
        raw=raw,
        annotation=annotation,
        series_files=series_file or (),
        raw_file=raw_file,
        annotation_file=annotation_file,
        counts=counts,
        counts_file=counts_file,
        base_url=geo.GEO_URL if base_url is None else base_url,
        tell=say,
    )
    for folder in folders:
        say(f"Imported into {_shown(folder / 'cohort.yaml')}")
        _say_findings(folder / "cohort.yaml")
    say(_NEXT)


def tutorial_data(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("data"),
    wheel: Annotated[
        Path | None, typer.Option(metavar="FILE", help="SurvSet's wheel on disk, in place of the download.")
    ] = None,
) -> None:
    """Download the tutorial's two public breast cancer cohorts, each as a matrix and a clinical sheet."""
    from oncostrata.importing.tutorial_data import fetch_tutorial_data

    fetch_tutorial_data(folder, wheel=wheel, tell=say)


def _shown(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def _say_findings(path: Path) -> None:
    from oncostrata.importing.scaffold import findings

    for line in findings(path):
        say(f"  {line}")
