import threading
import zlib
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import requests

from oncostrata.importing.geo import import_geo, server
from tests.geo.series import MATRIX, packed, series_matrix


class Handler(BaseHTTPRequestHandler):
    """Serves ``server.files`` with listings and ranges. ``server.faults`` holds, by path, what goes wrong in turn."""

    def do_GET(self):
        path, files = self.path.lstrip("/"), self.server.files
        self.server.asked.append((path, self.headers["Range"]))
        fault = self.server.faults[path].pop(0) if self.server.faults.get(path) else None
        names = [name.removeprefix(path) for name in files if path.endswith("/") and name.startswith(path)]
        body = "".join(f'<a href="{name}">{name}</a>' for name in names).encode() if names else files.get(path)
        if body is None or isinstance(fault, int):
            self.send_error(fault or 404)
            return
        tag, start = f'"{zlib.crc32(body)}"', 0
        if self.headers["Range"] and self.headers["If-Range"] == tag and fault != "no ranges":
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        if start >= len(body):
            self.send_error(416)
            return
        stop = start + 20 if fault == "short range" else len(body)
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{stop - 1}/{len(body)}")
        self.send_header("ETag", tag)
        if fault not in ("no length", "cut without length"):
            self.send_header("Content-Length", str(stop - start))
        self.end_headers()
        self.wfile.write(body[start : start + 20 if fault in ("cut", "cut without length") else stop])

    def log_message(self, *_arguments):
        pass


@pytest.fixture(autouse=True)
def geo(monkeypatch):
    """A stand-in for GEO on loopback. A request for any other address fails the test before it is sent."""
    with HTTPServer(("127.0.0.1", 0), Handler) as stand_in:
        stand_in.files, stand_in.faults, stand_in.asked = {}, {}, []
        stand_in.url = f"http://127.0.0.1:{stand_in.server_port}"
        send = requests.Session.send

        def send_to_loopback(session, request, **options):
            assert request.url.startswith(stand_in.url + "/")
            return send(session, request, **options | {"proxies": {}})

        monkeypatch.setattr(requests.Session, "send", send_to_loopback)
        monkeypatch.setattr(server, "RETRY_WAITS", (0, 0))
        thread = threading.Thread(target=stand_in.serve_forever, args=(0.005,))
        thread.start()
        yield stand_in
        stand_in.shutdown()
        thread.join()


@pytest.fixture
def study(tmp_path):
    return tmp_path / "study"


@pytest.fixture
def notes():
    return []


@pytest.fixture
def run(geo, study, notes):
    geo.files[MATRIX] = packed(series_matrix(characteristics=[["arm: ACT", "arm: OBS", "arm: ACT"]]))

    def run(accession="gse12345", **options):
        return import_geo(accession, study, base_url=geo.url, tell=notes.append, **options)

    return run
