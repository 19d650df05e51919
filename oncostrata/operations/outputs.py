"""Where an operation may write the file that it was asked for."""

from pathlib import Path

from oncostrata.resources.store import Store
from oncostrata.study.folder import LoadedStudy


def require_safe_output(study: LoadedStudy, store: Store, output: Path) -> None:
    """Refuse a place inside the store, and a file that a cohort reads."""
    store.require_outside(output)
    study.require_not_a_source(output)
