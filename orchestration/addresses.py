"""Where the UI and the reports listen, and how the processes of `oncostrata ui` find each other."""

import os
from pathlib import Path

HOST = "127.0.0.1"
UI_PORT = 3000
REPORT_PORT = 3001
LOCATION = "oncostrata"

STUDY_VARIABLE = "ONCOSTRATA_STUDY"
TOKEN_VARIABLE = "ONCOSTRATA_TOKEN"
UI_URL_VARIABLE = "ONCOSTRATA_UI_URL"
REPORT_URL_VARIABLE = "ONCOSTRATA_REPORT_URL"
UI_FOLDER_VARIABLE = "ONCOSTRATA_UI_FOLDER"
LIFELINE, RELOAD_REQUEST = "lifeline", "reload"
"""Files in the `ui_folder`."""


def front_page_url() -> str:
    """Ends in a slash. It is empty where no reports are served, as under `dagster dev`."""
    url = os.environ.get(REPORT_URL_VARIABLE)
    return f"{url.rstrip('/')}/" if url else ""


def ui_folder() -> Path | None:
    """The private temporary folder of the `oncostrata ui` that started this process."""
    return Path(folder) if (folder := os.environ.get(UI_FOLDER_VARIABLE)) else None
