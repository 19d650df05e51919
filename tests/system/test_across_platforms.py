"""Public cohorts validated on another platform, from their files as they are, beside glmnet's ridge regression."""

import pandas as pd
import pytest

from tests.platform.studies import cli, report, table, update, write_cohort

TOLERANCE = 0.02


def outcome(file, sample, time, unit, event, **keys):
    event = {"column": event, "event": [1], "censored": [0]}
    return {"file": str(file), "sample": sample, "time": {"column": time, "unit": unit}, "event": event, **keys}


def by_symbol(data, name):
    home = data / "breast-four"
    matrix = {"file": str(home / f"{name}_expression.csv.gz"), "features": "genes"}
    return matrix, outcome(home / f"{name}_clinical.csv", "sample", "time", "months", "event")


def by_annotation(data, name):
    home = data / "breast-four"
    matrix = by_symbol(data, name)[0] | {"annotation": str(home / f"{name}_annotation.csv")}
    return matrix, outcome(home / f"{name}_clinical.csv", "sample", "t.dmfs", "days", "e.dmfs")


def by_sequencer(data, name):
    home, tumours = data / "kidney-mirna", {"sample_type": ["Primary Tumor"]}
    sheet = outcome(home / "KIRC_clinicalMatrix.gz", "sampleID", "OS.time", "days", "OS", only=tumours)
    return {"file": str(home / f"miRNA_{name}_gene.gz")}, sheet


@pytest.mark.parametrize(
    ("files", "trainer", "validator", "glmnet"),
    [
        (by_symbol, "gse4335", "gse3143", 0.656),
        (by_annotation, "vdxs", "nkis", 0.651),
        (by_sequencer, "GA", "HiSeq", 0.655),
    ],
)
def test_a_prognostic_model_crosses_platforms(shared, tmp_path, files, trainer, validator, glmnet):
    data, sheet = files(shared / "data", trainer)
    data = {"kind": "matrix", **data, "shared_with": [validator]}
    sheet |= {"batch": [], "detect_batches": False}  # glmnet's fit knew nothing of TCGA's sites either.
    write_cohort(tmp_path, trainer, data=data, clinical=sheet, train={"prognosis": {}})
    data, sheet = files(shared / "data", validator)
    write_cohort(
        tmp_path, validator, data={"kind": "matrix", **data, "align": "scale"}, clinical=sheet, validates=trainer
    )
    checked = cli(tmp_path, "check")
    update(tmp_path, validator)

    assert f"shared with {trainer}: {len(table(tmp_path, 'normalized_matrix', trainer))}\n" in checked
    assert (
        table(tmp_path, "validation_reports", validator).set_index("metric")["value"]["c_index"] >= glmnet - TOLERANCE
    )
    assert "100.0%" in report(tmp_path, validator)
    cli(tmp_path, "promote", trainer, "--unvalidated")
    stored = table(tmp_path, "predictions", validator).iloc[0]
    matrix = pd.read_csv(data["file"], sep="\t" if files is by_sequencer else ",", index_col=0, dtype=str)
    matrix[[stored["sample"]]].to_csv(tmp_path / "one.csv")
    cli(tmp_path, "predict", validator, tmp_path / "one.csv", "-o", tmp_path / "scores.csv")
    assert pd.read_csv(tmp_path / "scores.csv")["prognosis_score"].item() == pytest.approx(stored["score"], abs=1e-9)
