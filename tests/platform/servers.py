from contextlib import contextmanager

from oncostrata.orchestration.guard import Guard
from oncostrata.orchestration.report_server import report_application
from oncostrata.orchestration.servers import listen, serving

TOKEN = "0123456789abcdef"


@contextmanager
def reports_served(study, public_url=None):
    """The report server as `ui` starts it. Yields its own address."""
    with listen(0, "--report-port") as listener:
        url = "http://{}:{}".format(*listener.getsockname())
        application = report_application(study, "http://127.0.0.1:3000")
        with serving(Guard(application, public_url or url, TOKEN, "oncostrata-3000"), listener):
            yield url
