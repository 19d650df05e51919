"""Simulated cohorts with expression, mutations and copy number, of which the last is noise."""

import zipfile

import numpy as np
import pandas as pd
import pytest

from oncostrata import InputError, load_model
from oncostrata.importing.scaffold import init_cohort
from oncostrata.study.folder import load_study
from tests.platform.studies import cli, copied, due, editing, report, table, update
from tests.regression import cohorts

LAYERS = {
    "mutations": {"kind": "mutations", "file": "calls.maf"},
    "copies": {"kind": "matrix", "file": "gistic.csv", "measures": "copy_number"},
}


def write(folder, name, seed, patients=150, ids=(str, str, str), **keys):
    """TP53 quadruples the hazard. The first ten patients lack the copy number."""
    (X, y), rng = cohorts.simulate(seed, patients), np.random.default_rng([seed, 1])
    calls = pd.DataFrame(rng.random((patients, 4)) < [0.4, 0.3, 0.2, 0.1], X.index, ["TP53", "KRAS", "EGFR", "ALK"])
    y["time"] /= 4 ** calls["TP53"].astype(int)
    home = cohorts.write(folder, name, X.rename(ids[0]), y.rename(ids[0]), layers=LAYERS, **keys)
    variants = calls.assign(TTN=True).rename(ids[1]).stack().loc[lambda called: called].index.to_frame()
    variants.columns = ["Tumor_Sample_Barcode", "Hugo_Symbol"]
    kinds = np.where(variants["Hugo_Symbol"] == "TTN", "Silent", "Missense_Mutation")
    variants.assign(Variant_Classification=kinds).to_csv(home / "calls.maf", sep="\t", index=False)
    copies = pd.DataFrame(rng.integers(-2, 3, (12, patients)), [f"gene{row}" for row in range(12)], X.index)
    copies.iloc[:, 10:].rename(columns=ids[2]).to_csv(home / "gistic.csv")
    return calls


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("layers") / "study"
    write(folder, "trial", 1, train={"prognosis": {"outer_folds": 5}})
    write(folder, "second", 2, validates="trial")
    update(folder)
    cli(folder, "promote", "trial")
    return folder


@pytest.fixture
def study(built, tmp_path):
    return copied(built, tmp_path / "study")


def predict(study, cohort, *layers, command="predict", status=0):
    home, output = study / "cohorts/second", study.parent / "scores.parquet"
    options = [each for layer in layers for each in ("--layer", f"{layer}={home / LAYERS[layer]['file']}")]
    arguments = [cohort, home / "matrix.csv", "--clinical", home / "clinical.csv", *options, "-o", output]
    printed = cli(study if command == "predict" else None, command, *arguments, status=status)
    return printed if status else pd.read_parquet(output).set_index("sample")


@pytest.mark.parametrize("cohort", ["trial", "second"])
def test_the_report_says_which_layers_add(built, cohort):
    found = table(built, "validation_reports", cohort, "prognosis_layers").set_index("layer")
    assert found["adds"].to_dict() == {"data": True, "mutations": True, "copies": False}
    assert found["difference"]["mutations"] > 0.02
    assert "What does each layer add?" in report(built, cohort)
    assert "2 further layers" in report(built, cohort)


def test_a_lacking_layer_stands_at_its_training_mean(built):
    matrix = table(built, "normalized_matrix", "trial").set_index("feature").filter(like="copies:", axis=0)
    means = pd.read_csv(built / "cohorts/trial/gistic.csv", index_col=0).mean(axis=1)
    np.testing.assert_allclose(matrix["S1-0"], means)
    assert table(built, "fitted_models", "trial").set_index("term")["coefficient"]["mutations:TP53"] > 0.7
    assert len(table(built, "predictions", "second", "imputed")) == 10


def test_new_patients_get_the_validations_scores_from_the_study_and_from_a_pack(study, tmp_path):
    stored = table(study, "predictions", "second").set_index("sample")["score"]
    cli(study, "pack", "trial", "-o", tmp_path / "model.zip")
    for scores in (
        predict(study, "trial", *LAYERS),
        predict(study, "second", *LAYERS),
        predict(study, tmp_path / "model.zip", *LAYERS, command="score"),
    ):
        np.testing.assert_allclose(scores["prognosis_score"][stored.index], stored, atol=1e-12)
        assert list(scores.index[scores["quality"].str.contains("lacks the layer copies")]) == list(scores.index[:10])
    assert predict(study, "trial", "mutations")["quality"].str.contains("lacks the layer copies").all()
    assert load_model(tmp_path / "model.zip").card.inputs.layers == {"mutations": "mutations", "copies": "matrix"}
    with zipfile.ZipFile(tmp_path / "model.zip") as pack:
        assert not [name for name in pack.namelist() if b"S1-" in pack.read(name) or b"gistic" in pack.read(name)]


def test_one_patient_whose_maf_names_few_genes_is_scored_as_in_the_cohort(study):
    stored = table(study, "predictions", "second").set_index("sample")["score"]
    home = study / "cohorts/second"
    pd.read_csv(home / "matrix.csv", index_col=0)[["S2-20"]].to_csv(home / "matrix.csv")
    maf = pd.read_csv(home / "calls.maf", sep="\t")
    maf[maf["Tumor_Sample_Barcode"] == "S2-20"].to_csv(home / "calls.maf", sep="\t", index=False)
    assert predict(study, "trial", *LAYERS)["prognosis_score"].item() == pytest.approx(stored["S2-20"], abs=1e-12)


def test_a_validators_layer_on_another_scale_is_refused_until_it_is_aligned(study):
    path, before = study / "cohorts/second/gistic.csv", table(study, "predictions", "second")["score"]
    (pd.read_csv(path, index_col=0) / 4).to_csv(path)
    with pytest.raises(InputError, match="another scale"):
        update(study, "second")
    with editing(study, "second") as cohort:
        cohort["layers"]["copies"]["align"] = "scale"
    update(study, "second")
    after = table(study, "predictions", "second")["score"]
    assert after.corr(before) > 0.99
    np.testing.assert_allclose(after[:10], before[:10])
    np.testing.assert_allclose(predict(study, "second", *LAYERS)["prognosis_score"], after)


def test_an_edited_layer_makes_its_cohort_stale_and_a_removed_one_is_retired(study):
    assert not due(study)
    with (study / "cohorts/trial/calls.maf").open("a") as maf:
        maf.write("S1-3\tBRAF\tMissense_Mutation\n")
    assert {("normalized_matrix", "trial"), ("fitted_models", "trial"), ("predictions", "second")} <= due(study)
    assert ("raw_intensities", "trial") not in due(study)
    for name in ("trial", "second"):
        with editing(study, name) as cohort:
            del cohort["layers"]["mutations"]
        (study / "cohorts" / name / "calls.maf").unlink()
    update(study)
    cli(study, "prune")
    cli(study, "audit", "--reproduce")


def test_forgetting_a_patient_reaches_every_layer(study):
    before = predict(study, "trial", *LAYERS)["prognosis_score"]
    assert "calls.maf" in cli(study, "forget", "S1-77", "--cohort", "trial", "--yes")
    files = [path for path in (study / "store").rglob("*") if path.is_file()]
    assert not [path for path in files if b"S1-77" in path.read_bytes()]
    assert not list((study / "store/_versions/raw_intensities").glob("trial*/*"))
    assert predict(study, "trial", *LAYERS)["prognosis_score"].tolist() == before.tolist()
    with pytest.raises(InputError, match="A patient was erased"):
        update(study, "trial+mutations")


def barcode(ending):
    return lambda name: f"TCGA-AA-{int(name[3:]):04}{ending}"


@pytest.mark.parametrize("first", ["", "-01A-11R-A29S-07"])
def test_layers_meet_across_barcodes(tmp_path, first):
    calls = write(tmp_path, "trial", 1, 30, ids=(barcode(first), barcode("-01A-11D-A29H-01"), barcode("-01")))
    update(tmp_path, until="normalized_matrix")
    assert table(tmp_path, "normalized_matrix", "trial").set_index("feature").loc["mutations:TP53"].tolist() == list(
        calls["TP53"]
    )
    assert table(tmp_path, "normalized_matrix", "trial", "layers")["lacking"].tolist() == [0, 10]


def test_layers_meet_by_the_column_of_patients(tmp_path):
    calls = write(
        tmp_path, "trial", 1, 30, ids=(str, "P{}".format, str), clinical=cohorts.CLINICAL | {"patient": "who"}
    )
    sheet = pd.read_csv(path := tmp_path / "cohorts/trial/clinical.csv")
    sheet.assign(who="P" + sheet["sample"]).to_csv(path, index=False)
    update(tmp_path, until="normalized_matrix")
    assert table(tmp_path, "normalized_matrix", "trial").set_index("feature").loc["mutations:KRAS"].tolist() == list(
        calls["KRAS"]
    )


def test_init_finds_the_layers(built, tmp_path):
    source = copied(built / "cohorts/trial", tmp_path / "files")
    (source / "cohort.yaml").unlink()
    init_cohort(tmp_path, "found", source)
    spec = load_study(tmp_path).cohort("found").spec
    assert spec.data.file.endswith("matrix.csv")
    found = {name: (layer.kind, layer.measures) for name, layer in spec.layers.items()}
    assert found == {"mutations": ("mutations", "mutations"), "copy_number": ("matrix", "copy_number")}


def test_init_finds_cbioportals_layers(shared, tmp_path):
    source = copied(shared / "data/cbioportal-study", tmp_path / "portal")
    source.chmod(0o700)
    samples = pd.read_csv(source / "data_expression_median.txt", sep="\t", nrows=1).columns[2:]
    maf = {"Hugo_Symbol": "TP53", "Variant_Classification": "Splice_Site", "Tumor_Sample_Barcode": samples}
    pd.DataFrame(maf).to_csv(source / "data_mutations.txt", sep="\t", index=False)
    copies = pd.DataFrame(np.random.default_rng(0).integers(-2, 3, (5, len(samples))), list("ABCDE"), samples)
    copies.rename_axis("Hugo_Symbol").to_csv(source / "data_cna.txt", sep="\t")
    init_cohort(tmp_path, "portal", source)
    assert set(load_study(tmp_path).cohort("portal").spec.layers) == {"mutations", "copy_number"}
    update(tmp_path, until="normalized_matrix")
    assert table(tmp_path, "normalized_matrix", "portal", "layers")["lacking"].tolist() == [0, 0]
