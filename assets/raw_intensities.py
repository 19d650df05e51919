"""The samples' files, read by their assay."""

from concurrent.futures import ThreadPoolExecutor

import pandas as pd

from oncostrata.assays.base import Request, assay
from oncostrata.assets.engine.declaration import Result
from oncostrata.assets.engine.step import Step
from oncostrata.assets.shared.pools import pooled_values
from oncostrata.assets.shared.preflight import require_sound_cohort


def raw_intensities(step: Step) -> Result:
    if step.cohort.spec.pools:
        return pooled_values(step)
    spec, samples = step.cohort.spec.data, step.input("sample_list").table("samples")
    joined = spec.sheet.clinical.joined_file if spec.sheet else None
    with ThreadPoolExecutor(1) as beside:  # parsing the layout and the headers uses one core
        hashing = beside.submit(step.source_files, [*samples["file"].unique(), *filter(None, [joined])])
        require_sound_cohort(step, analyses=False)
        hashing.result()
    layout = step.source_file(spec.layout_file) if spec.layout_file else None
    located = samples.assign(path=samples["file"].map(step.cohort.resolve))
    tables, notes = assay(spec.kind).read(Request(located, spec, layout, step.scratch, step.executor))
    tables["files"] = samples[["sample", "file"]].assign(sha256=samples["file"].map(step.sources))
    tables["notes"] = pd.DataFrame({"note": notes})
    warnings = {"warnings": " ".join(notes)} if notes else {}
    return Result(tables, metadata={"arrays": len(samples), **warnings})
