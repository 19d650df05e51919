"""`figures`: a report's figures as a journal wants them."""

from pathlib import Path
from typing import Annotated

import typer

from oncostrata.orchestration.cli.options import StudyOption, open_study, say


def figures(
    cohort: Annotated[str, typer.Argument(metavar="COHORT")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="A new or empty folder.")],
    study: StudyOption = Path(),
) -> None:
    """Write each figure of a cohort's report as SVG and PDF, with its values as CSV, and each table as CSV."""
    from oncostrata.operations.report_figures import write_figures
    from oncostrata.reports.kit import counted

    exhibits = write_figures(*open_study(study), cohort, output)
    for stem, exhibit in exhibits.items():
        if exhibit.table is None:
            say(f"Warning: the analysis gives no table for {stem}.", error=True)
    tables = sum(exhibit.figure is None for exhibit in exhibits.values())
    say(f"Wrote {counted(len(exhibits) - tables, 'figure')} and {counted(tables, 'table')} to {output}.")
