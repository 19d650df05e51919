from threading import Thread

import requests

from oncostrata.orchestration.report_server import report_server
from tests.platform.studies import current, report, set_cell


def test_reports_and_nothing_else_are_served(study):
    set_cell(study, "second", 0, "Age", "44.4")
    version = current(study, "validation_reports", "trial").manifest.version
    with report_server(study, 0) as server:
        Thread(target=server.serve_forever).start()
        host, port = server.server_address

        def get(path):
            return requests.get(f"http://{host}:{port}/{path}", timeout=60)

        try:
            assert host == "127.0.0.1"
            assert get("trial").text == get(f"trial/{version}").text.replace('href="../', 'href="')
            linked = '<a href="second" title="Its current report">'
            stored = report(study, "trial").replace('<a data-report="second">', linked).partition("<main>")[2]
            assert linked in stored
            assert get("trial").text.endswith(stored)
            assert "clinical_table: stale" in get("").text
            assert [get(path).status_code for path in ("absent", "trial/absent", "cohorts/trial")] == [404] * 3
        finally:
            server.shutdown()
