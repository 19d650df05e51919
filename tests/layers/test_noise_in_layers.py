"""A simulated layer of noise that follows the outcome through how it was measured, or in whom."""

import numpy as np
import pandas as pd
import pytest

from oncostrata import InputError
from tests.platform.studies import cli, editing, table, update
from tests.regression import cohorts

PROGNOSIS = {"prognosis": {"outer_folds": 3}}


def write(folder, name, X, y, layer, **keys):
    home = cohorts.write(folder, name, X, y, layers={"extra": {"kind": "matrix", "file": "extra.csv"}}, **keys)
    layer.T.rename_axis("feature").to_csv(home / "extra.csv")


def noise(ids, seed, shift=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(len(ids), 60)) + 8 + shift, ids).add_prefix("m")


def adjusted_for(study, cohort):
    return set(table(study, "validation_reports", cohort, "confounding").query("adjusted")["factor"])


def test_a_layers_own_plates_are_batches_and_its_controls_no_features(tmp_path):
    (X, y), plates = cohorts.simulate(2, 160, 0), np.arange(160) % 4
    y["time"] /= np.array([1, 1, 3, 3])[plates]
    X.index = y.index = pd.Index([f"TCGA-AA-{number:04}" for number in range(160)], name="sample")
    aliquots = [f"{patient}-01A-11R-A00{plate}-07" for patient, plate in zip(X.index, plates, strict=True)]
    layer = noise(aliquots, 0, np.random.default_rng(1).normal(size=(4, 60))[plates])
    write(tmp_path, "trial", X, y, layer.rename(columns={"m0": "AFFX-BioB-5_at"}), train=PROGNOSIS)
    update(tmp_path)
    assert adjusted_for(tmp_path, "trial") == {"TCGA plate in the layer extra"}
    assert not table(tmp_path, "validation_reports", "trial", "verdicts")["positive"].any()
    assert not table(tmp_path, "fitted_models", "trial")["term"].str.contains("AFFX").any()


def test_lacking_a_layer_is_no_biomarker(tmp_path):
    for seed, (name, role) in enumerate({"trial": {"train": PROGNOSIS}, "second": {"validates": "trial"}}.items()):
        X, y = cohorts.simulate(seed, 240, 0)
        y["site"] = np.where(np.arange(240) < 120, "A", "B")
        lacks = (y["site"] == "A") & (np.arange(240) % 5 < 2)
        y.loc[lacks, "time"] /= 4
        layer = noise(X.index, seed, np.outer(y["site"] == "A", np.random.default_rng(9).normal(size=60)))
        write(tmp_path, name, X, y, layer[~lacks], clinical=cohorts.CLINICAL | {"batch": "site"}, **role)
    with editing(tmp_path, "second") as second:
        second["data"]["max_imputed"] = 0.9
    update(tmp_path)
    for name in ("trial", "second"):
        assert adjusted_for(tmp_path, name) == {"batch", "set of layers"}
        assert not table(tmp_path, "validation_reports", name, "verdicts")["positive"].any()


def test_a_layer_of_a_few_patients_or_with_the_whole_models_setting_is_refused(tmp_path):
    X, y = cohorts.simulate(3, 60)
    write(tmp_path, "trial", X, y, noise(X.index[:9], 0), train=PROGNOSIS)
    with pytest.raises(InputError, match="has 9 of the samples of `data`, and needs 10"):
        update(tmp_path)
    cohorts.write(tmp_path, "second", *cohorts.simulate(4, 60), validates="trial")
    assert "lacks the layer 'extra'" in cli(tmp_path, "check", "second")
    with editing(tmp_path, "trial") as trial:
        trial["layers"]["extra"]["min_coverage"] = 0.5
    assert "concerns the whole model" in cli(tmp_path, "check", status=1)
