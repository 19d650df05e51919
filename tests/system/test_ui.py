"""The ways into the UI: through nginx as the manual sets it up, and through `dagster dev`."""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import requests

from oncostrata.resources.registry import Registry
from oncostrata.resources.store import Store
from tests.conftest import unavailable
from tests.platform.studies import due, write_cohort, write_pair
from tests.system.conftest import PROXY_HOST
from tests.system.processes import free_port, running, wait_for
from tests.system.served import Served, configure

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/how-to/operations.md").read_text()


@contextmanager
def nginx(folder, port, served):
    if not (program := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")):
        unavailable("nginx")
    certificate = f"req -x509 -newkey rsa:2048 -nodes -subj /CN={PROXY_HOST} -keyout study.key -out study.crt"
    subprocess.run(["openssl", *certificate.split()], cwd=folder, check=True, capture_output=True)
    [site] = re.findall(r"```nginx\n(.*?)```", MANUAL, re.DOTALL)
    ours = {
        "443 ": f"127.0.0.1:{port} ",
        "/etc/ssl": folder,
        ":3000": f":{served.port}",
        ":3001": f":{served.report_port}",
    }
    site = re.sub("|".join(ours), lambda found: str(ours[found[0]]), site)
    temporary = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    # In one process it stays the test's user, who alone can enter the folder.
    main = "daemon off; master_process off; pid nginx.pid; events {}"
    (folder / "nginx.conf").write_text(f"{main} http {{ access_log off; {temporary}\n{site} }}")
    with running([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]), socket.socket() as probe:
        wait_for(lambda: probe.connect_ex(("127.0.0.1", port)) == 0, "nginx", 60)
        yield


def test_behind_nginx_a_cohort_is_materialised_its_report_read_and_its_model_promoted(tmp_path, page):
    write_pair(study := tmp_path / "study")
    write_cohort(study, "broken", dta={})
    (study / "study.yaml").write_text("settle_seconds: 1")
    (study / "resources.py").write_text("raise SystemExit('a file of the user was imported')")
    url = f"https://{PROXY_HOST}:{(port := free_port())}"
    exports = re.findall(rf"export (ONCOSTRATA_\w+_URL)=https://{PROXY_HOST}(.*)", MANUAL)
    answers = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: answers.append(frame)))
    with Served(study, **{name: url + path for name, path in exports}) as served, nginx(tmp_path, port, served):
        assert [page.goto(f"{url}/{path}").status for path in ("", "reports/")] == [401, 401]
        page.goto(served.link)
        assert "token" not in page.url
        assert [(each["secure"], each["httpOnly"]) for each in page.context.cookies()] == [(True, True)]
        page.goto(f"{url}/asset-groups")
        page.get_by_role("button", name="Materialize all").click()
        dialog = page.get_by_role("dialog")
        dialog.get_by_text("Select a partition").click()
        page.get_by_role("menuitem", name="trial").click()
        dialog.get_by_text("Launch runs to materialize").click()
        dialog.get_by_role("button", name="Launch 1 run").click()
        [run] = served.wait(served.runs, "the run")
        page.goto("about:blank")
        assert served.ended(run) == "SUCCESS", served.log(run)
        assert "trial" not in {cohort for _, cohort in due(study)}
        served.agrees()

        # A run's log comes over a websocket.
        page.goto(f"{url}/runs/{run['runId']}")
        served.wait(lambda: page.wait_for_timeout(200) or "RunSuccessEvent" in str(answers), "the log")
        page.goto(f"{url}/assets/validation_reports?view=partitions&partition=trial")
        page.goto(page.locator(f"a[href^='{url}/reports/trial/']").first.get_attribute("href"))
        assert "verdict" in page.inner_text("body").lower()

        page.goto(f"{url}/assets/clinical_table")
        page.goto(page.locator(f"a[href='{url}/reports/']").first.get_attribute("href"))
        page.get_by_role("link", name="Promote").click()
        configure(page, "your name", lambda text: text.replace("# your name", "Ada\n      unvalidated: true"))
        promotion = served.launch_from(page)
        assert served.ended(promotion) == "SUCCESS", served.log(promotion)
        assert Registry(Store(study / "store"), "trial").promotion().who == "Ada"
        page.goto(f"{url}/reports/")
        assert "Ada promoted it" in page.inner_text(".in-use")
        page.locator("#cohort-trial h3 a").click()
        page.wait_for_url(f"{url}/reports/trial")
        assert served.stop() == 0


def test_dagster_dev_works_in_the_checkout(tmp_path):
    write_pair(tmp_path)
    (tmp_path / "home").mkdir()
    (tmp_path / "home/dagster.yaml").write_text("telemetry: {enabled: false}")
    port, environment = free_port(), {"ONCOSTRATA_STUDY": str(tmp_path), "DAGSTER_HOME": str(tmp_path / "home")}
    command = [sys.executable, "-m", "dagster", "dev", "-w", "workspace.yaml", "-h", "127.0.0.1", "-p", port]

    def assets():
        with suppress(requests.ConnectionError):
            query = {"query": "{assetNodes {partitionKeys}}"}
            return requests.post(f"http://127.0.0.1:{port}/graphql", json=query, timeout=120).json()["data"][
                "assetNodes"
            ]

    with running(command, cwd=ROOT, env=os.environ | environment):
        assert wait_for(assets, "the UI")[0]["partitionKeys"] == ["second", "trial"]
