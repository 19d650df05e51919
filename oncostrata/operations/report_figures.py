"""The figures and tables of a cohort's current report, made again from the store. Nothing is published or recorded."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata._support.scratch import require_empty_folder, scratch_folder
from oncostrata.assets.engine.declaration import REPORT
from oncostrata.assets.engine.freshness import Freshness
from oncostrata.assets.engine.step import Step
from oncostrata.assets.graph import ASSETS
from oncostrata.assets.validation_reports import compile_report
from oncostrata.formats.tables.export import write_table
from oncostrata.reports.exhibits import Exhibit, collecting, in_page_order
from oncostrata.reports.kit import figure_vector
from oncostrata.resources.lineage.chain import REPORTS
from oncostrata.resources.store import Store
from oncostrata.study.folder import LoadedStudy


def write_figures(study: LoadedStudy, store: Store, name: str, folder: Path) -> dict[str, Exhibit]:
    """Write each figure as SVG and PDF, its values and each table as CSV, and the captions. Returns them by stem."""
    store.require_outside(folder)
    require_empty_folder(folder, "-o")
    exhibits = current_exhibits(study, store, name)
    folder.mkdir(parents=True, exist_ok=True)
    for stem, exhibit in exhibits.items():
        if exhibit.figure is not None:
            for kind in ("svg", "pdf"):
                (folder / f"{stem}.{kind}").write_bytes(figure_vector(exhibit.figure, kind))
        if exhibit.table is not None:
            write_table(exhibit.table, folder / f"{stem}.csv")
    captions = [exhibit.caption for exhibit in exhibits.values()]
    write_table(pd.DataFrame({"figure": list(exhibits), "caption": captions}), folder / "captions.csv")
    return exhibits


def current_exhibits(study: LoadedStudy, store: Store, name: str) -> dict[str, Exhibit]:
    """By their files' stem, with captions that can stand alone."""
    cohort, freshness = study.cohort(name), Freshness(study, store)
    if not (state := freshness.state(REPORTS, name)).current:
        cause = f"The report of cohort {name!r} is {state.kind}, so these would not be its figures"
        raise refuse(cause, f"Run `oncostrata run {name}` first")
    upstream = {
        key: found for key in freshness.available(ASSETS[REPORTS], cohort) if (found := freshness.partition(*key))
    }
    with scratch_folder(store.work, "figures-") as scratch, ExitStack() as cleanup, collecting() as collected:
        result = compile_report(Step(study, store, cohort, upstream, scratch, cleanup), record=False)
    exhibits = in_page_order(result.attachments[REPORT].decode(), collected)
    if any(study.cohort(each).spec.simulated for each in (name, cohort.training)):
        return {stem: replace(each, caption=f"Simulated data. {each.caption}") for stem, each in exhibits.items()}
    return exhibits
