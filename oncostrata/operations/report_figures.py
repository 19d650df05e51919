"""The figures of a cohort's current report, drawn again from the store. Nothing is published or recorded."""

from contextlib import ExitStack

from oncostrata._support.errors import refuse
from oncostrata._support.scratch import scratch_folder
from oncostrata.assets.engine.declaration import REPORT
from oncostrata.assets.engine.freshness import Freshness
from oncostrata.assets.engine.step import Step
from oncostrata.assets.graph import ASSETS
from oncostrata.assets.validation_reports import compile_report
from oncostrata.reports.exhibits import Exhibit, collecting, in_page_order
from oncostrata.resources.lineage.chain import REPORTS
from oncostrata.resources.store import Store
from oncostrata.study.folder import Study


def report_figures(study: Study, store: Store, name: str) -> list[Exhibit]:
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
