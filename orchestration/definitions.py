"""What Dagster loads: the study that ONCOSTRATA_STUDY names, or the one in the working folder."""

import os
from pathlib import Path

from oncostrata.orchestration.addresses import STUDY_VARIABLE
from oncostrata.orchestration.factory import build_definitions
from oncostrata.orchestration.termination import end_with_the_ui

end_with_the_ui()
defs = build_definitions(Path(os.environ.get(STUDY_VARIABLE, ".")))
