"""The figures of a cohort's current report, drawn again from the store. Nothing is published or recorded."""

from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata._support.scratch import scratch_folder
from oncostrata.assets.engine.declaration import REPORT
from oncostrata.assets.engine.freshness import Freshness
from oncostrata.assets.engine.step import Step
from oncostrata.assets.graph import ASSETS
from oncostrata.assets.validation_reports import compile_report
from oncostrata.formats.tables.export import write_table
from oncostrata.reports.exhibits import Exhibit, collecting, file_stem, in_page_order
from oncostrata.reports.kit import figure_vector
from oncostrata.resources.lineage.chain import REPORTS
from oncostrata.resources.store import Store
from oncostrata.study.folder import Study


def write_figures(study: Study, store: Store, name: str, folder: Path) -> dict[str, Exhibit]:
    """Write each figure as SVG and PDF, its values as CSV, and all the captions. Returns them by their files' stem."""
    store.require_outside(folder)
    # Another report's figures have the same names, and any left over would pass for this one's.
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise refuse("This is not an empty folder", "Name a new folder with -o", file=folder)
    exhibits = {file_stem(number): each for number, each in enumerate(_exhibits(study, store, name), 1)}
    folder.mkdir(parents=True, exist_ok=True)
    for stem, exhibit in exhibits.items():
        for kind in ("svg", "pdf"):
            (folder / f"{stem}.{kind}").write_bytes(figure_vector(exhibit.figure, kind))
        if exhibit.table is not None:
            write_table(exhibit.table, folder / f"{stem}.csv")
    captions = [exhibit.caption for exhibit in exhibits.values()]
    if any(study.cohort(each).spec.simulated for each in (name, study.cohort(name).training)):
        captions = [f"Simulated data. {caption}" for caption in captions]
    write_table(pd.DataFrame({"figure": list(exhibits), "caption": captions}), folder / "captions.csv")
    return exhibits


def _exhibits(study: Study, store: Store, name: str) -> list[Exhibit]:
    cohort, freshness = study.cohort(name), Freshness(study, store)
    if not (state := freshness.state(REPORTS, name)).current:
        cause = f"The report of cohort {name!r} is {state.kind}, so these would not be its figures"
        raise refuse(cause, f"Run `oncostrata run {name}` first")
    upstream = {
        key: found for key in freshness.available(ASSETS[REPORTS], cohort) if (found := freshness.partition(*key))
    }
    with scratch_folder(store.work, "figures-") as scratch, ExitStack() as cleanup, collecting() as collected:
        result = compile_report(Step(study, store, cohort, upstream, scratch, cleanup), record=False)
    return in_page_order(result.attachments[REPORT].decode(), collected)
