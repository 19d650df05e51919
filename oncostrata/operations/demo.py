"""The demo's results beside what was planted in it."""

import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata.resources.store import Store
from oncostrata.simulation.demo import recovered_truth
from oncostrata.study.folder import LoadedStudy


def against_planted_truth(study: LoadedStudy, store: Store) -> list[str]:
    def main_table(asset: str, cohort: str) -> pd.DataFrame:
        partition = store.current(asset, cohort)
        if partition is None or partition.manifest.empty:
            cause = f"This demo has been changed, and has no {asset} of cohort {cohort!r} to compare with the truth"
            raise refuse(cause, "Open it with `oncostrata ui`, or name a new folder", file=study.folder)
        return partition.table(next(iter(partition.manifest.tables)))

    return recovered_truth(study.folder, main_table)
