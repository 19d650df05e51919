"""The clinical sheet, coded as the cohort file declares."""

import pandas as pd

from oncostrata.assets.engine.declaration import SHEET, Result
from oncostrata.assets.engine.step import Step
from oncostrata.assets.shared.admission import require_admitted
from oncostrata.assets.shared.pools import pooled_patients
from oncostrata.assets.shared.preflight import with_every_problem
from oncostrata.assets.shared.sheet_archive import without_other_worksheets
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
        if follow_ups := follow_up_name(step.cohort):
            step.source_file(follow_ups)
        tables = clinical_tables(step.cohort)
        # Only the ids of the cohort's own worksheet were admitted: another may still hold an erased patient.
        sheet = without_other_worksheets(path, spec) if erasure_files(step.store) else path.read_bytes()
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
