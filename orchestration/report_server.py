"""Serves the stored reports, since a browser will not follow a file:// link out of the UI."""

from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from oncostrata._support.errors import InputError
from oncostrata.assets.engine.declaration import REPORT
from oncostrata.assets.engine.freshness import Freshness, State
from oncostrata.orchestration.addresses import HOST
from oncostrata.orchestration.report_index import index_page
from oncostrata.reports.kit import render
from oncostrata.reports.links import with_links
from oncostrata.resources.disk import subfolders
from oncostrata.resources.lineage.chain import REPORTS
from oncostrata.resources.registry import Registry
from oncostrata.resources.store import Partition, Store
from oncostrata.study.folder import load_study


def report_server(study_folder: Path, port: int) -> ThreadingHTTPServer:
    return ThreadingHTTPServer((HOST, port), partial(_Handler, study_folder))


class _Handler(BaseHTTPRequestHandler):
    """``/`` lists the cohorts; ``/<cohort>`` is the current report and ``/<cohort>/<version>`` any one."""

    def __init__(self, study_folder: Path, *arguments: Any) -> None:
        self.study_folder = study_folder
        super().__init__(*arguments)

    def do_GET(self) -> None:
        path = urlsplit(self.path).path
        parts = [part for part in path.split("/") if part]
        # Links are relative, since a proxy may put the reports under a path of its own.
        root = "../" * (path.count("/") - 1)
        try:
            store = Store(self.study_folder / "store")
            if parts:
                page = _report(self.study_folder, store, root, *parts[:2])
            else:
                page = index_page(load_study(self.study_folder), store).encode()
        except InputError as error:
            self.send_error(HTTPStatus.CONFLICT, explain=str(error))
            return
        if page is None:
            self.send_error(HTTPStatus.NOT_FOUND, explain="There is no such report")
            return
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(page)))
        self.end_headers()
        self.wfile.write(page)

    def log_message(self, *_arguments: Any) -> None:
        """Requests are not worth a line in the terminal."""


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
    try:
        state = Freshness(load_study(study_folder), store).state(REPORTS, own.cohort)
    except InputError as error:
        state = State("failed", str(error))
    return render(
        "cohort/today.html",
        newer=current and current.manifest.version != own.version and own.cohort,
        state=state,
        in_use=own.model_version and Registry(store, own.model_cohort).in_use(own.model_version),
    )
