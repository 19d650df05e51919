"""The clinical sheet, coded as the cohort file declares."""

import pandas as pd

from oncostrata.assets.engine.declaration import SHEET, Result
from oncostrata.assets.engine.step import Step
from oncostrata.assets.shared.admission import require_admitted
from oncostrata.assets.shared.pools import pooled_patients
from oncostrata.assets.shared.preflight import with_every_problem
from oncostrata.assets.shared.sheet_archive import stored_copy
from oncostrata.clinical.coding import code_clinical
from oncostrata.resources.erasures import erasure_files
from oncostrata.study.folder import Cohort
from oncostrata.study.gdc_files import follow_up_name


def clinical_table(step: Step) -> Result:
    if step.cohort.spec.pools:
        return pooled_patients(step)
    spec = step.cohort.spec.clinical
    assert spec is not None
    require_admitted(step.store, step.cohort)
    with with_every_problem(step):
        path = step.source_file(spec.file)
        step.source_files(list(filter(None, (spec.joined_file, follow_up_name(step.cohort)))))
        tables = clinical_tables(step.cohort)
        sheet = stored_copy(path, spec, after_erasure=bool(erasure_files(step.store)))
    patients = tables["patients"]
    counts = {name: int(patients[name].sum()) for name in ("event", "treated", "label") if name in patients}
    return Result(
        dict(tables),
        metadata={"patients": len(patients), "left out": len(tables["exclusions"]), **counts},
        attachments={SHEET: sheet},
    )


def clinical_tables(cohort: Cohort) -> dict[str, pd.DataFrame]:
    coded = code_clinical(cohort)
    tables = {"patients": coded.patients, "exclusions": coded.exclusions, "notes": pd.DataFrame({"note": coded.notes})}
    return tables if coded.undeclared.empty else tables | {"undeclared": coded.undeclared.reset_index()}
