"""Simulated cohorts on different platforms, from `check` to `predict`."""

import numpy as np
import pandas as pd
import pytest

from oncostrata import load_model
from oncostrata._support.errors import InputError
from oncostrata.operations.new_patients import predict
from oncostrata.orchestration.cli.options import open_study
from oncostrata.simulation.affymetrix import write_arrays
from tests.platform.studies import cli, copied, current, due, editing, report, table, update, write_cohort

GENES = [f"G{number}" for number in range(40)]
LACKING = ["G0", "G30", "G31"]
CLINICAL = {
    "file": "clinical.csv",
    "sample": "id",
    "time": {"column": "years", "unit": "years"},
    "event": {"column": "died", "event": [1], "censored": [0]},
}
ON_GENES = {"kind": "matrix", "file": "values.csv", "annotation": "genes.csv", "features": "genes"}


def write(folder, name, seed, data, **keys):
    """The cohort's folder and its genes' standardised values, of which the first six raise the hazard."""
    rng, samples = np.random.default_rng(seed), [f"{name}{number}" for number in range(60)]
    truth = pd.DataFrame(rng.normal(size=(len(GENES), 60)), GENES, samples)
    home = write_cohort(folder, name, simulated=True, data=data, clinical=CLINICAL, **keys)
    years = rng.exponential(5 * np.exp(-truth[:6].sum() / 2)) + 0.01
    sheet = pd.DataFrame({"id": samples, "years": years.clip(max=9).round(3), "died": (years < 9).astype(int)})
    sheet.to_csv(home / "clinical.csv", index=False)
    return home, truth


def annotate(home, symbols):
    pd.Series(symbols, name="symbol").rename_axis("id").to_csv(home / "genes.csv")


@pytest.fixture(scope="module")
def validated(tmp_path_factory):
    """Intensities with a second, dim probe for each gene; and log ratios of other probes, with one gap."""
    folder = tmp_path_factory.mktemp("platforms")
    home, truth = write(folder, "first", 1, ON_GENES, train={"prognosis": {"folds": 3, "outer_folds": 3}})
    values = pd.concat(
        [(truth[::-1] + 4).set_axis(GENES).add_prefix("dim_", axis=0), (truth + 9).add_prefix("a_", axis=0)]
    )
    values.to_csv(home / "values.csv")
    annotate(home, {probe: probe.split("_")[1] for probe in values.index} | {"dim_G1": "G1 /// G2"})
    home, truth = write(folder, "second", 2, ON_GENES | {"align": "scale", "min_coverage": 0.6}, validates="first")
    values = (truth.drop(index=LACKING) / 5).add_prefix("b_", axis=0)
    values.loc["b_G2", "second1"] = np.nan
    values.to_csv(home / "values.csv")
    annotate(home, {probe: probe[2:] for probe in values.index})
    update(folder)
    cli(folder, "promote", "first", "--unvalidated")
    return folder


@pytest.fixture
def study(validated, tmp_path):
    return copied(validated, tmp_path / "study")


def values_of(folder, cohort):
    return pd.read_csv(folder / "cohorts" / cohort / "values.csv", index_col=0)


def scored(folder, cohort, values):
    values.to_csv(folder / "new.csv")
    return predict(*open_study(folder), cohort, [folder / "new.csv"]).iloc[0]


def test_check_counts_genes_and_losses(validated):
    printed = cli(validated, "check")
    for line in ("genes: 40", "several genes: 1", "stands for its gene: 39", "genes shared with first: 37"):
        assert f"{line}\n" in printed


def test_scores_coverage_and_correlation_follow_from_the_coefficients(validated):
    trained = table(validated, "normalized_matrix", "first").set_index("feature")
    np.testing.assert_allclose(trained, values_of(validated, "first").filter(like="a_", axis=0))
    terms = table(validated, "fitted_models", "first").set_index("term").loc[GENES]
    weights, limits = terms["coefficient"], (terms["lower_limit"], terms["upper_limit"])
    standardised, present = weights * trained.std(axis=1), trained.index.difference(LACKING)
    clipped = trained.clip(*limits, axis=0)
    found = table(validated, "predictions", "second", "coverage").iloc[0]
    assert found["coverage"] == pytest.approx(standardised[present].abs().sum() / standardised.abs().sum())
    assert found["correlation"] == pytest.approx((weights @ clipped).corr(weights[present] @ clipped.loc[present]))
    assert f"measures {found['coverage']:.1%} of its weight" in report(validated, "second")

    own = table(validated, "normalized_matrix", "second").set_index("feature")
    assert abs(own.loc["G2", "second1"]) < 1, "a gap is filled on this platform's scale"
    measured = own.copy()
    measured.loc["G2", "second1"] = np.nan
    z = own.sub(measured.mean(axis=1), axis=0).div(measured.std(axis=1), axis=0)
    scores = table(validated, "predictions", "second").set_index("sample")["score"]
    aligned = z.reindex(GENES, fill_value=0).mul(trained.std(axis=1), axis=0).add(trained.mean(axis=1), axis=0)
    expected = weights @ aligned.clip(*limits, axis=0).sub(terms["mean"], axis=0)
    np.testing.assert_allclose(scores, expected[scores.index], atol=1e-10)


@pytest.mark.parametrize("cohort", ["first", "second"])
def test_one_sample_scores_as_in_its_cohort_without_the_annotation(study, cohort):
    (study / "cohorts" / cohort / "genes.csv").unlink()
    alone = values_of(study, cohort)[[f"{cohort}1"]]
    alone[alone.index.str.startswith("dim_")] = 12.0  # Alone, these would be chosen.
    result = scored(study, cohort, alone)
    assert result["prognosis_score"] == pytest.approx(table(study, "predictions", cohort)["score"][1], abs=1e-12)
    if cohort == "second":
        assert "imputed 1 of the model's 40 features: 'G2'" in result["quality"]
        assert "took the training mean for 3 of" in result["quality"]


def test_a_packed_model_scores_as_the_validator(validated, tmp_path):
    cli(validated, "pack", "second", "-o", tmp_path / "model.zip")
    scores = load_model(tmp_path / "model.zip").score(validated / "cohorts/second/values.csv")
    np.testing.assert_allclose(scores["prognosis_score"], table(validated, "predictions", "second")["score"], atol=1e-9)


def test_too_little_coverage_is_refused(study):
    with pytest.raises(InputError, match=r"`min_coverage` is 0\.6"):
        scored(study, "second", values_of(study, "second").iloc[-5:, :1])
    with editing(study, "second") as cohort:
        del cohort["data"]["min_coverage"]
    assert "shared_with: [second]" in cli(study, "check")
    with pytest.raises(InputError, match="lacks 3 of the model's 40 features"):
        update(study)


def test_shared_with_reads_which_features_there_are_and_no_value(study):
    with editing(study, "first") as cohort:
        cohort["data"]["shared_with"] = ["second"]
    update(study, until="fitted_models")
    assert set(table(study, "normalized_matrix", "first")["feature"]) == set(GENES) - set(LACKING)
    inputs = current(study, "normalized_matrix", "first").manifest.inputs
    assert [read.asset for read in inputs if read.cohort == "second"] == ["measured_features"]
    inputs = current(study, "normalized_matrix", "first").manifest.inputs
    assert [(read.asset, read.cohort) for read in inputs if read.cohort != "first"] == [("measured_features", "second")]

    values, file = values_of(study, "second"), study / "cohorts/second/values.csv"
    (values * 2).to_csv(file)
    assert ("fitted_models", "first") not in due(study)
    assert {cohort for _, cohort in update(study, until="fitted_models")} == {"second"}
    values.loc["b_G5", values.columns[:30]] = np.nan
    values.to_csv(file)
    assert ("fitted_models", "first") in update(study, until="fitted_models")
    assert "G5" not in set(table(study, "normalized_matrix", "first")["feature"])


def test_a_validator_on_the_same_platform_takes_the_training_choice(study):
    home, truth = write(study, "third", 3, {"kind": "matrix", "file": "values.csv"}, validates="first")
    pd.concat([(truth + 9).add_prefix("a_", axis=0), (10 - truth).add_prefix("dim_", axis=0)]).to_csv(
        home / "values.csv"
    )
    update(study, "third", until="normalized_matrix")
    np.testing.assert_allclose(table(study, "normalized_matrix", "third").set_index("feature"), truth + 9)


def test_counts_validate_arrays_with_the_training_cohorts_gene_names(study):
    ids = [f"ENSG{number:011d}" for number in range(len(GENES))]
    pd.DataFrame({"symbol": GENES, "ensembl": ids}).to_csv(study / "cohorts/first/names.csv", index=False)
    with editing(study, "first") as cohort:
        cohort["data"]["gene_names"] = "names.csv"
    data = {"kind": "counts", "file": "values.csv", "features": "genes", "align": "scale"}
    home, truth = write(study, "third", 3, data, validates="first")
    counts = (2 ** (truth + 9)).round().astype(int)
    counts.loc["G39"] //= 500  # Too rare to train on, but measured.
    counts.set_axis([f"{name}.4" for name in ids]).to_csv(home / "values.csv")
    update(study, "third", until="predictions")
    scores = table(study, "predictions", "third").set_index("sample")["score"]
    assert scores.corr(truth[:6].sum()) > 0.5
    assert table(study, "predictions", "third", "coverage")["coverage"].item() == 1


def test_another_chip_is_refused_until_both_are_by_gene(tmp_path):
    data = {"kind": "affymetrix", "files": "cel/*.CEL.gz", "layout": "layout.CDF.gz", "annotation": "genes.csv"}
    for seed, (name, keys) in enumerate(
        {"first": {"train": {"prognosis": {}}}, "second": {"validates": "first"}}.items()
    ):
        home, truth = write(tmp_path, name, seed, data, **keys)
        probes = {("both" if gene == "G0" else name) + f"_{gene}_at": gene for gene in GENES}
        write_arrays(home, (truth + 8).set_axis(list(probes)), seed=seed)
        annotate(home, probes)
    with pytest.raises(InputError, match=r"another chip.*`features: genes`"):
        update(tmp_path, "second", until="normalized_matrix")
    for name in ("first", "second"):
        with editing(tmp_path, name) as cohort:
            cohort["data"]["features"] = "genes"
    update(tmp_path, "second", until="normalized_matrix")
    matrix = table(tmp_path, "normalized_matrix", "second").set_index("feature")
    assert matrix.corrwith(truth, axis=1).median() > 0.8


def test_shared_with_must_name_another_cohort(study):
    with editing(study, "first") as cohort:
        cohort["data"]["shared_with"] = "secnod"
    assert "Did you mean 'second'?" in cli(study, "check", "first", status=1)


def test_absent_genes_are_counted_where_nothing_can_be_imputed(tmp_path):
    counts = {"kind": "counts", "file": "values.csv", "features": "genes", "min_coverage": 0.6}
    home, truth = write(tmp_path, "first", 1, counts, train={"prognosis": {"folds": 3, "outer_folds": 3}})
    (2 ** (truth + 9)).round().to_csv(home / "values.csv")
    home, truth = write(tmp_path, "second", 2, counts, validates="first")
    (2 ** (truth.drop(index=LACKING) + 9)).round().to_csv(home / "values.csv")
    update(tmp_path, until="predictions")
    imputed = table(tmp_path, "predictions", "second", "imputed")
    assert list(imputed["features"]) == [len(LACKING)] * 60
