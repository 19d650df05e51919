"""Batches, patients, curves and missing covariates in the library, on simulated cohorts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, ndtr

from benchmarks.simulated.structures import structured_cohort
from oncostrata import InputError, PrognosisModel, ResponseModel, TreatmentBenefitModel
from oncostrata._support.parallel import SERIAL
from oncostrata.analyses.analysis_set import COINCIDES, Candidates, analysis_set
from oncostrata.analyses.outcomes import modelled
from oncostrata.clinical.groupings import barcode_groupings, names_a_batch, names_a_patient
from oncostrata.methods.covariates import encode, learn_covariates, with_imputation
from oncostrata.methods.outcomes import Design, Labels

ESTIMATORS = {
    "prognosis": (lambda **keys: PrognosisModel(folds=3, **keys), ["time_years", "event"]),
    "response": (lambda **keys: ResponseModel(folds=3, **keys), "label"),
    "benefit": (
        lambda **keys: TreatmentBenefitModel(learner="coexpression", **keys),
        ["time_years", "event", "treated"],
    ),
}


def tables(cohort, outcome):
    patients = cohort.patients.set_index("sample")
    return cohort.matrix.T.join(patients.filter(["batch", "patient", *cohort.covariates])), patients[outcome]


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 9), st.booleans()), min_size=4, max_size=30),
    st.integers(0, 99),
)
def test_folds_signs_and_permutations_respect_batches_and_patients(rows, seed):
    batches, patients, strata = map(np.array, zip(*rows, strict=True))
    design, rng = Design(np.empty((len(rows), 0)), batches, patients), np.random.default_rng(seed)
    for shared in (design.folds(strata, 3, rng), design.signs(1, rng)[0]):
        assert (pd.Series(shared).groupby(patients).nunique() == 1).all()
    order, repeated = design.permutation(rng), np.bincount(patients)[patients] > 1
    assert sorted(order) == list(range(len(rows)))
    assert (batches[order] == batches).all()
    assert (patients[order] == patients)[repeated].all()


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_batchs_own_levels_change_neither_the_fit_nor_any_test(name):
    model, outcome = ESTIMATORS[name]
    X, y = tables(structured_cohort("centres", 0, effect=0.8, samples=160), outcome)
    moved = X.copy()
    moved.iloc[:, :-1] += np.random.default_rng(0).normal(0, 3, (4, X.shape[1] - 1))[X["batch"].astype(int)]
    first, second = (model(batch="batch").fit(each, y, executor=SERIAL) for each in (X, moved))
    pd.testing.assert_series_equal(first.coef_, second.coef_, atol=1e-4)
    # Only a value beyond the model's limits counts for less, and those leave room for the batches of training.
    assert second.validate(moved, y).z == pytest.approx(first.validate(X, y).z, rel=0.02)
    unlimited = model(batch="batch").set_params(learner="coexpression").fit(X, y, executor=SERIAL)
    assert unlimited.validate(moved, y).z == pytest.approx(unlimited.validate(X, y).z, abs=1e-6)
    p = [model(batch="batch").cross_validate(each, y, outer_folds=3, executor=SERIAL)[1] for each in (X, moved)]
    assert p[0] == pytest.approx(p[1], abs=0.002)
    assert len(first.selected_features_) > 0
    assert np.isfinite(first.decision_function(X.drop(columns="batch"))).all()


@pytest.mark.parametrize(
    ("structure", "keys"),
    [
        ("centres", {"batch": "batch"}),
        ("curved age", {"covariates": ["age"]}),
        ("three biopsies", {"patient": "patient"}),
        ("missing covariate", {"covariates": ["grade"]}),
    ],
)
def test_noise_passes_only_where_the_structure_is_ignored(structure, keys):
    """At a true 5%, more than 2 of 8 has a chance of 0.6%. benchmarks/designs.py counts 400 for every analysis."""
    heeding = ignoring = 0
    for seed in range(8):
        X, y = tables(structured_cohort(structure, seed), "label")
        options = {"outer_folds": 3, "executor": SERIAL}
        heeding += ResponseModel(learner="coexpression", **keys).cross_validate(X, y, **options)[1] <= 0.05
        ignoring += ResponseModel(learner="coexpression").cross_validate(X.filter(like="gene"), y, **options)[1] <= 0.05
    assert heeding <= 2
    assert ignoring >= 6


def test_an_evident_curve_is_locked_and_a_straight_covariate_stays_a_line():
    X, y = tables(structured_cohort("curved age", 0, samples=300), ["time_years", "event"])
    model = PrognosisModel(folds=3, covariates=["age"]).fit(X, y, executor=SERIAL)
    young, middle, old = model.decision_function(X.iloc[[0] * 3].assign(age=[32, 55, 78]))
    assert [young - middle, old - middle] == pytest.approx([2.5 * (23 / 25) ** 2] * 2, abs=0.7)
    X, y = tables(structured_cohort("missing covariate", 0), ["time_years", "event"])
    ridge = PrognosisModel(learner="ridge", folds=3, covariates=["grade"]).fit(X, y, executor=SERIAL)
    assert ridge.predictor_.clinical.names == ("grade",)


def test_a_missing_covariate_is_imputed_from_the_others_alone_and_has_no_part_in_the_verdict():
    X, y = tables(structured_cohort("missing covariate", 0), ["time_years", "event"])
    X["size"] = 2 * X["grade"].fillna(0.5) + np.random.default_rng(0).normal(size=len(X))
    model, lacks = PrognosisModel(folds=3, covariates=["grade", "size"]).fit(X, y, executor=SERIAL), X["grade"].isna()
    by_hand = X["grade"].mask(lacks, np.polynomial.Polynomial.fit(X["size"][~lacks], X["grade"][~lacks], 1)(X["size"]))
    np.testing.assert_allclose(model.decision_function(X), model.decision_function(X.assign(grade=by_hand)))
    assert model.decision_function(X[lacks][:1]) == model.decision_function(X)[lacks][0]
    assert model.validate(X, y) == model.validate(X[~lacks], y[~lacks])
    assert (np.isnan(model.cross_validate(X, y, outer_folds=3, executor=SERIAL)[0].score[0]) == lacks).all()


def test_an_estimator_refuses_what_it_would_not_use_and_what_is_no_feature():
    X, y = tables(structured_cohort("centres", 0), ["time_years", "event"])
    with pytest.raises(InputError, match="'weight', which would not be used"):
        PrognosisModel(batch="batch").fit(X, y.assign(weight=0.5))
    with pytest.raises(InputError, match="'Site' of X are named like a batch"):
        PrognosisModel().fit(X.assign(Site=X.pop("batch").astype(int)), y)


def test_a_tumour_and_its_normal_tissue_both_stay_and_count_as_one_patient():
    table = pd.DataFrame({"patient": np.arange(20).repeat(3), "label": [True, True, False] * 20})
    candidates = Candidates(patients=table.assign(sample=table.index.astype(str)), covariates=(), training=True)
    patients = analysis_set("response", None, candidates).patients
    assert list(patients["label"]) == [True, False] * 20
    label, design = patients["label"].to_numpy(), Design(np.empty((40, 0)), patients=patients["patient"].to_numpy())
    assert Labels(label, design).effect(label * 1.0).z ** 2 == pytest.approx(2 * 20 * np.log(2), rel=1e-4)


def test_a_tcga_site_is_adjusted_for_only_if_it_goes_with_both():
    cohort = structured_cohort("centres", 0)
    barcodes = [f"TCGA-0{site}-{row:04d}-01A" for row, site in enumerate(cohort.patients["batch"])]
    candidates = Candidates(
        patients=cohort.patients.drop(columns="batch"),
        covariates=(),
        training=True,
        matrix=cohort.matrix,
        known=barcode_groupings(cohort.patients["sample"], barcodes),
    )
    chosen = analysis_set("prognosis", None, candidates)
    assert chosen.patients["batch"].nunique() == 4
    assert chosen.groupings[["factor", "adjusted"]].to_numpy().tolist() == [["TCGA site", True]]
    design = Design(np.empty((200, 0)), cohort.patients["batch"].to_numpy())
    level = pd.DataFrame(design.within_batches(cohort.matrix.to_numpy().T).T, columns=cohort.matrix.columns)
    assert "batch" not in analysis_set("prognosis", None, replace(candidates, matrix=level)).patients


def test_a_batch_that_coincides_with_the_outcome_leaves_nothing_to_test():
    cohort = structured_cohort("plain", 0, effect=2, samples=60)
    patients = cohort.patients.assign(batch=cohort.patients["label"])
    assert (
        analysis_set("response", None, Candidates(patients=patients, covariates=(), training=True)).untestable
        == COINCIDES
    )
    X, y = tables(replace(cohort, patients=patients), "label")
    model = ResponseModel(batch="batch", folds=3)
    assert model.cross_validate(X, y, outer_folds=3, executor=SERIAL)[1] is None
    assert model.fit(X, y, executor=SERIAL).selected_features_ == []


@pytest.mark.parametrize(
    ("header", "kind"),
    [
        *((header, "batch") for header in ("site", "Centre", "hospitalID", "plate_2", "tissue_source_site", "seq.run")),
        *((header, "patient") for header in ("Patient ID", "USUBJID", "case_submitter_id", "Source Name", "donor:ch1")),
        *((header, "batch") for header in ("cancer_center", "primary_hospital", "antibody_batch", "sites", "Batches")),
        *((header, None) for header in ("pT", "metastatic sites")),
        *((header, None) for header in ("Primary Site", "biopsy_site", "patient_age", "platelets", "case status")),
    ],
)
def test_a_columns_name_suggests_what_it_groups(header, kind):
    assert (names_a_batch(header), names_a_patient(header)) == (kind == "batch", kind == "patient")


def test_a_gene_that_is_named_like_an_id_is_a_feature():
    X, y = tables(structured_cohort("plain", 0, samples=60), "label")
    calls = X.round().rename(columns={"gene0": "PID1"})
    assert "PID1" in ResponseModel(folds=3).fit(calls, y, executor=SERIAL).selected_features_


@pytest.mark.parametrize("learner", ["ridge", "coexpression"])
def test_a_covariate_that_differs_only_between_centres_keeps_its_planted_effect(learner):
    rng, site = np.random.default_rng(0), np.arange(800) % 4
    X = pd.DataFrame(rng.standard_normal((800, 5))).add_prefix("gene").assign(site=site, squamous=site % 2)
    y = pd.DataFrame({"time": rng.exponential(np.exp(-1.5 * X["squamous"])), "event": 1})
    label = rng.random(800) < expit(1.5 * X["squamous"] - 1)
    options = {"learner": learner, "covariates": ["squamous"], "batch": "site", "folds": 3}
    for model, outcome in ((PrognosisModel(**options), y), (ResponseModel(**options), label)):
        model.fit(X, outcome, executor=SERIAL)
        squamous, other = (model.decision_function(X[:1].assign(squamous=value)).item() for value in (1, 0))
        assert squamous - other == pytest.approx(1.5, abs=0.35)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(label.mean(), abs=0.01)


def test_a_numeric_stage_is_adjusted_for_as_its_levels_would_be():
    rng, stage = np.random.default_rng(0), np.arange(200) % 4 + 1
    patients = pd.DataFrame({"stage": stage, "label": rng.random(200) < np.where(stage == 4, 0.8, 0.3)})
    score = (stage == 4) + 0.5 * rng.standard_normal(200)
    as_number, as_levels = (
        modelled(table, ["label"], ["stage"])[1].effect(score) for table in (patients, patients.astype({"stage": str}))
    )
    assert as_number.z == pytest.approx(as_levels.z, abs=1e-6)


def test_the_imputation_gives_away_nobody_in_a_rare_level():
    patients = pd.DataFrame({"age": np.linspace(50, 70, 61), "stage": ["I"] * 30 + ["II"] * 30 + ["IV"]})
    patients.loc[60, "age"] = 23.0
    covariates = with_imputation(learn_covariates(patients, ["age", "stage"]), patients)
    imputed = encode(covariates, patients.assign(age=np.nan))[:, 0]
    assert imputed[59] - imputed[0] == pytest.approx(10)
    assert imputed[60] > 50


def test_the_lassos_permutations_are_not_trusted_alone_where_benefit_follows_a_covariate():
    """Some features follow the same curve of age as the benefit does, and permuted arms would lose that curve."""
    quick = {"permutations": 19, "outer_folds": 3, "inner_folds": 3, "fold_draws": 1, "executor": SERIAL}
    floored = []
    for seed in range(8):
        cohort = structured_cohort("curved age", seed)
        y = cohort.patients.set_index("sample")
        model = TreatmentBenefitModel(covariates=["age"], n_lambdas=20)
        held_out, p = model.cross_validate(
            cohort.matrix.T.join(y["age"]), y[["time_years", "event", "treated"]], **quick
        )
        floored.append(p == ndtr(-held_out.statistic))
    assert 0 < sum(floored) < 8
    plain = [structured_cohort("plain", seed).patients.assign(age=np.arange(200.0)) for seed in range(40)]
    needs = ("time", "event", "treatment")
    assert sum(modelled(each, needs, ["age"])[1].varies_with_covariates() for each in plain) <= 6
