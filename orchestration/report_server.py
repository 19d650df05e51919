"""Serves the stored reports, since a browser will not follow a file:// link out of the UI."""

from http import HTTPStatus
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from oncostrata._support.errors import InputError
from oncostrata.assets.engine.declaration import REPORT
from oncostrata.assets.engine.freshness import Freshness
from oncostrata.orchestration.report_index import index_page
from oncostrata.orchestration.wording import with_ui_remedies
from oncostrata.reports.kit import render
from oncostrata.reports.links import with_links
from oncostrata.resources.disk import subfolders
from oncostrata.resources.lineage.chain import REPORTS
from oncostrata.resources.registry import Registry
from oncostrata.resources.store import Partition, Store
from oncostrata.study.folder import load_even_if_broken

_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


def report_application(study_folder: Path, ui_url: str) -> Starlette:
    """``/`` is the front page; ``/<cohort>`` is the current report and ``/<cohort>/<version>`` any one."""

    def answer(request: Request) -> Response:
        path = request.path_params["path"]
        parts = [part for part in path.split("/") if part]
        # Links are relative, since a proxy may put the reports under a path of its own.
        root = "../" * path.count("/")
        try:
            store = Store(study_folder / "store")
            if parts:
                page = _report(study_folder, store, root, *parts[:2])
            else:
                page = index_page(load_even_if_broken(study_folder), store, ui_url).encode()
        except InputError as error:
            return PlainTextResponse(with_ui_remedies(str(error)), HTTPStatus.CONFLICT, _HEADERS)
        if page is None:
            return PlainTextResponse("There is no such report.", HTTPStatus.NOT_FOUND, _HEADERS)
        return HTMLResponse(page, headers=_HEADERS)

    return Starlette(routes=[Route("/{path:path}", answer)])


def _report(study_folder: Path, store: Store, root: str, cohort: str, version: str | None = None) -> bytes | None:
    # The request only chooses among the store's own folders; it never becomes a path.
    cohorts = {folder.name: folder for folder in subfolders(store.folder / "_versions" / REPORTS)}
    if cohort not in cohorts:
        return None
    versions = {folder.name: folder for folder in subfolders(cohorts[cohort])}
    if version is None:
        partition = store.current(REPORTS, cohort)
    else:
        partition = Partition.open(versions[version]) if version in versions else None
    path = partition.attachment(REPORT) if partition else None
    if partition is None or path is None:
        return None
    # The stored report never changes, so what is true only now is added as it is served.
    page = with_links(path.read_bytes(), cohorts, root)
    return page.replace(b"<main>", b"<main>" + _today(study_folder, store, partition).encode(), 1)


def _today(study_folder: Path, store: Store, report: Partition) -> str:
    own, current = report.manifest, store.current(REPORTS, report.manifest.cohort)
    state = Freshness(load_even_if_broken(study_folder), store).state(REPORTS, own.cohort)
    return render(
        "cohort/today.html",
        newer=current and current.manifest.version != own.version and own.cohort,
        state=state,
        in_use=own.model_version and Registry(store, own.model_cohort).in_use(own.model_version),
    )
