"""Simulated trials as counts, from their files to a new patient's score."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.simulated.counts import simulate_counts, write_star_file
from oncostrata._support.errors import InputError
from oncostrata.operations.new_patients import predict
from oncostrata.orchestration.cli.options import open_study
from oncostrata.resources.registry import Registry
from oncostrata.simulation.trial import simulate_trial
from tests.counts.files import transcripts_of, write, write_map
from tests.platform.packs import assert_scores_as_predict
from tests.platform.studies import QUICK, cli, copied, current, due, report, table, update, write_cohort

FILES = {"STAR": "raw/*.tab", "Salmon": "raw/*/quant.sf"}


def write_counts(folder, name, program, *, seed=1, patients=60, data=(), **keys):
    trial = simulate_trial(patients=patients, features=150, seed=seed, prefix=name[0].upper(), interaction=3.0)
    counts = simulate_counts(trial.matrix, seed=seed)
    counts.loc["silent"] = 0
    source = {"files": FILES[program]} if program in FILES else {"file": "counts.csv"}
    data = {"kind": "counts", **source, **dict(data)}
    home = write_cohort(
        folder, name, simulated=True, design="randomised", data=data, clinical=trial.clinical_block, **keys
    )
    trial.sheet.to_csv(home / "clinical.csv", index=False)
    write_map(home / "map.tsv", counts.index)
    counts.to_csv(home / "counts.csv")
    for sample in counts if program in FILES else ():
        write(program, home / "raw", sample, counts[sample])
    return counts


def scores(folder, cohort, *files):
    version = current(folder, "fitted_models", "trial").manifest.model_version
    sheet = folder / "cohorts" / cohort / "clinical.csv"
    return predict(*open_study(folder), cohort, files, clinical=sheet, version=version).set_index("sample")


@pytest.fixture(scope="module", params=["table", "STAR", "Salmon"])
def trained(request, tmp_path_factory):
    folder, program = tmp_path_factory.mktemp("counts"), request.param
    data = {"transcripts": "map.tsv"} if program == "Salmon" else {}
    train = {"treatment_benefit": QUICK | {"permutations": 0}}
    counts = write_counts(folder, "trial", program, data=data, train=train)
    update(folder, until="predictions")
    return folder, program, counts


def test_a_sample_alone_gets_its_score_in_the_cohort_to_the_last_bit(trained, tmp_path):
    folder, program, counts = trained
    assert table(folder, "normalized_matrix", "trial", "matrix")["feature"].tolist() == (
        sorted(counts.index[:-1]) if program == "Salmon" else list(counts.index[:-1])
    )
    expected = table(folder, "predictions", "trial", "treatment_benefit").set_index("sample")["score"]
    model = Registry(open_study(folder)[1], "trial").model(
        current(folder, "fitted_models", "trial").manifest.model_version
    )
    assert len(model.locked().features) > 1
    (folder / "cohorts/trial/map.tsv").rename(tmp_path / "the model has its own")
    for sample in counts.columns[:3]:
        shuffled = counts[sample].sample(frac=1, random_state=0)
        (transcripts_of(shuffled)[::-1] if program == "Salmon" else shuffled).to_csv(tmp_path / "alone.csv")
        own_file = write("Salmon" if program == "Salmon" else "STAR", tmp_path, sample, shuffled)
        for path in (tmp_path / "alone.csv", own_file):
            assert scores(folder, "trial", path)["score"].to_dict() == {sample: expected[sample]}
    (tmp_path / "the model has its own").rename(folder / "cohorts/trial/map.tsv")
    assert not any(
        set(counts.columns) & set(kept.astype(str).to_numpy().ravel()) for kept in model.reference().values()
    )
    assert not any(set(counts.columns) & set(kept.columns) for kept in model.reference().values())


def test_a_packed_model_scores_counts_as_predict_does(trained, tmp_path):
    folder, program, _ = trained
    home = copied(folder, tmp_path / "study") / "cohorts/trial"
    files = sorted(home.glob(FILES.get(program, "counts.csv")))
    assert_scores_as_predict(tmp_path / "study", "trial", files, home / "clinical.csv", tmp_path, private=["map.tsv"])


def test_a_poor_new_library_is_flagged_or_refused(trained, tmp_path):
    folder, program, counts = trained
    sample = counts.columns[0]
    shallow = counts[sample] // 300
    quality = scores(folder, "trial", write("HTSeq", tmp_path, sample, shallow))["quality"].item()
    assert all(words in quality for words in ("few reads", "few genes", "far from the other samples"))
    with pytest.raises(InputError, match="No read of"):
        scores(folder, "trial", write("HTSeq", tmp_path, sample, 0 * shallow))
    with pytest.raises(InputError, match=r"only 0 of the 150 genes|Only 0 of the 151 transcripts"):
        scores(folder, "trial", write("HTSeq", tmp_path, sample, shallow.rename(str.swapcase).add_prefix("x")))
    if program == "STAR":
        write_star_file(path := tmp_path / f"{sample}.tab", counts[sample], strand="forward")
        with pytest.raises(InputError, match="not reverse like that of the model's cohort"):
            scores(folder, "trial", path)


def test_a_validator_in_another_format_is_normalised_against_training(tmp_path):
    counts = write_counts(tmp_path, "trial", "table", train={"treatment_benefit": QUICK})
    other = write_counts(tmp_path, "second", "Salmon", seed=2, data={"annotation": "map.tsv"}, validates="trial")
    assert "453 transcripts were summed to 151 genes" in cli(tmp_path, "check")
    update(tmp_path)
    logs = np.log(counts[(counts > 0).all(axis=1)])
    factors = np.exp(np.log(other.loc[logs.index].where(other > 0)).sub(logs.mean(axis=1), axis=0).median())
    matrix = table(tmp_path, "normalized_matrix", "second", "matrix").set_index("feature")
    np.testing.assert_allclose(matrix, np.log2(other / factors + 1).loc[matrix.index], atol=1e-10)
    expected = table(tmp_path, "predictions", "second", "treatment_benefit").set_index("sample")["score"]
    alone = scores(tmp_path, "second", tmp_path / "cohorts/second/raw" / other.columns[0] / "quant.sf")
    assert alone["score"].to_dict() == expected[other.columns[:1]].to_dict()
    page = report(tmp_path, "second")
    assert "median-of-ratios" in page
    assert " array" not in page.lower()

    assert not due(tmp_path)
    write_map(tmp_path / "cohorts/second/map.tsv", other.index[1:])
    assert ("raw_intensities", "second") in due(tmp_path)


def test_a_cohort_names_a_table_or_files(tmp_path):
    write_cohort(tmp_path, "both", data={"kind": "counts", "file": "a.csv", "files": "*.tab"})
    assert "needs either 'file' or 'files'" in cli(tmp_path, "check", status=1)


def test_genes_meet_across_ensembl_versions(tmp_path):
    counts = write_counts(tmp_path, "trial", "table", train={"treatment_benefit": QUICK})
    other = write_counts(tmp_path, "second", "table", seed=2, validates="trial")
    for name, values, version in (("trial", counts, 4), ("second", other, 5)):
        ids = pd.Index([f"ENSG{number:011d}.{version}" for number in range(len(values))])
        values.set_axis(ids).to_csv(tmp_path / "cohorts" / name / "counts.csv")
    update(tmp_path, until="normalized_matrix")
    first, second = (table(tmp_path, "normalized_matrix", name, "matrix")["feature"] for name in ("trial", "second"))
    assert len(first) == 150
    assert first.equals(second)


@pytest.mark.parametrize("program", ["table", "Salmon"])
def test_a_validator_with_its_own_reference_scores_new_samples_as_its_own(tmp_path, program):
    study, data = tmp_path / "study", {"features": "genes"}
    write_counts(study, "trial", "table", data=data, train={"prognosis": {}})
    data |= {"align": "scale"} | ({"transcripts": "map.tsv"} if program == "Salmon" else {})
    counts = write_counts(study, "second", program, seed=2, data=data, validates="trial")
    update(study, until="predictions")
    inputs = current(study, "normalized_matrix", "second").manifest.inputs
    assert ("normalization_reference", "second") in {(read.asset, read.cohort) for read in inputs}
    stored = table(study, "predictions", "second", "prognosis").set_index("sample")["score"]
    new = write("Salmon" if program == "Salmon" else "STAR", tmp_path, "S003", counts["S003"])
    scored = assert_scores_as_predict(study, "second", [new], study / "cohorts/second/clinical.csv", tmp_path)
    assert scored["prognosis_score"].item() == pytest.approx(stored["S003"], abs=1e-3)
