"""Debian's Firefox, driven over WebDriver BiDi. Playwright drives only a build of its own."""

import json
import os
import shutil
from contextlib import contextmanager
from itertools import count
from subprocess import DEVNULL

from websockets.sync.client import connect

from tests.conftest import unavailable
from tests.system.processes import running, wait_for

OFFLINE = {"network.dns.disabled": True, "network.proxy.type": 0, "network.trr.mode": 5}


class Firefox:
    def __init__(self, socket):
        self.socket, self.numbers = socket, count()
        self.call("session.new", capabilities={})
        self.tab = self.call("browsingContext.create", type="tab")["context"]
        self.call("browsingContext.setViewport", context=self.tab, viewport={"width": 1280, "height": 800})

    def call(self, method, **parameters):
        self.socket.send(json.dumps({"id": next(self.numbers), "method": method, "params": parameters}))
        answer = json.loads(self.socket.recv(timeout=120))
        assert answer["type"] == "success", answer
        return answer["result"]

    def go(self, url):
        self.call("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def value(self, expression):
        options = {"target": {"context": self.tab}, "awaitPromise": False}
        answer = self.call("script.evaluate", expression=f"JSON.stringify({expression})", **options)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])


@contextmanager
def firefox(folder):
    if not (program := shutil.which("firefox-esr")):
        unavailable("Firefox")
    (profile := folder / "profile").mkdir()
    (profile / "user.js").write_text("".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in OFFLINE.items()))
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", 0]
    with running(command, env=os.environ | {"HOME": str(folder)}, stdout=DEVNULL):
        file = profile / "WebDriverBiDiServer.json"
        wait_for(lambda: file.exists() and file.read_text().strip().endswith("}"), "Firefox", 120)
        with connect(f"ws://127.0.0.1:{json.loads(file.read_text())['ws_port']}/session", proxy=None) as socket:
            yield Firefox(socket)
