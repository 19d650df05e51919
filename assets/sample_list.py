"""Which file, or column of a table, holds each of the cohort's samples."""

from typing import Any

import pandas as pd

from oncostrata._support.digests import data_digest
from oncostrata.assets.engine.declaration import Result
from oncostrata.assets.engine.fingerprints import FILE_LIST
from oncostrata.assets.engine.step import Step
from oncostrata.assets.shared.admission import require_admitted
from oncostrata.assets.shared.pools import pooled_samples
from oncostrata.assets.shared.preflight import with_every_problem
from oncostrata.clinical.groupings import barcode_groupings
from oncostrata.samples.listing import list_samples
from oncostrata.study.folder import Cohort


def sample_list(step: Step) -> Result:
    if (spec := step.cohort.spec).pools:
        return pooled_samples(step)
    require_admitted(step.store, step.cohort)
    with with_every_problem(step):
        step.source_files([name for name in (*spec.sheet_files, spec.data.file) if name])
        # The list holds the files' names. One that is moved away for a moment must not go missing from it for good.
        names = step.cohort.data_names()
        step.watch.add(map(step.cohort.resolve, names))
        step.settings[FILE_LIST] = data_digest(names)
        tables = sample_tables(step.cohort)
    return Result(tables, metadata={"samples": len(tables["samples"]), "left out": len(tables["exclusions"])})


def sample_tables(cohort: Cohort) -> dict[str, Any]:
    found = list_samples(cohort)
    tables = {"samples": found.samples, "exclusions": found.exclusions, "notes": pd.DataFrame({"note": found.notes})}
    barcodes = barcode_groupings(found.samples["sample"], found.samples["source"])
    return tables if barcodes.empty else tables | {"barcodes": barcodes.reset_index()}
