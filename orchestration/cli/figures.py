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
    """Write each figure of a cohort's report as SVG and PDF, with its values as CSV."""
    import pandas as pd

    from oncostrata._support.errors import refuse
    from oncostrata.formats.tables.export import write_table
    from oncostrata.operations.report_figures import report_figures
    from oncostrata.reports.exhibits import file_stem
    from oncostrata.reports.kit import counted, figure_vector

    loaded, store = open_study(study)
    store.require_outside(output)
    # Another report's figures have the same names, and any left over would pass for this one's.
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise refuse("This is not an empty folder", "Name a new folder with -o", file=output)
    exhibits = {file_stem(number): each for number, each in enumerate(report_figures(loaded, store, cohort), 1)}
    output.mkdir(parents=True, exist_ok=True)
    for stem, exhibit in exhibits.items():
        for kind in ("svg", "pdf"):
            (output / f"{stem}.{kind}").write_bytes(figure_vector(exhibit.figure, kind))
        if exhibit.table is None:
            say(f"Warning: the analysis gives no table for {stem}.", error=True)
        else:
            write_table(exhibit.table, output / f"{stem}.csv")
    label = "Simulated data. " * any(
        loaded.cohort(name).spec.simulated for name in (cohort, loaded.cohort(cohort).training)
    )
    captions = {"figure": list(exhibits), "caption": [label + exhibit.caption for exhibit in exhibits.values()]}
    write_table(pd.DataFrame(captions), output / "captions.csv")
    say(f"Wrote {counted(len(exhibits), 'figure')} to {output}.")
