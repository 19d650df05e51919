"""A trial's data sets: CDISC's ADaM, and the files of SAS, Stata and SPSS. All but the CDISC pilot are simulated."""

import gzip
import pickle

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from oncostrata import InputError
from oncostrata.formats.tables.sheet import read_sheet
from tests.platform.studies import cli, due, editing, table, update, write_cohort

SUBJECTS = [f"S-{number:03}" for number in range(40)]
MARKERS = {"kind": "sheet", "markers": {"level": {"column": "LEVEL"}}}


def adam(folder, *, days_in_unit=1.0, **columns):
    folder.mkdir()
    rng, start = np.random.default_rng(0), pd.Timestamp("2020-01-01")
    subjects = pd.DataFrame({"USUBJID": SUBJECTS, "SUBJID": range(100, 140), "LEVEL": rng.normal(size=40), "AGE": 60})
    times = pd.DataFrame({"USUBJID": SUBJECTS * 2, "PARAMCD": ["PFS"] * 40 + ["OS"] * 40, "AGE": 60} | columns)
    times["PARAM"] = times["PARAMCD"].map({"PFS": "Progression-Free Survival", "OS": "Overall Survival"})
    times["CNSR"], days = [0] * 40 + [0, 0, 1, 2] * 10, np.arange(100, 180)
    times["STARTDT"], times["ADT"] = start.date(), (start + pd.to_timedelta(days - 1, "D")).date
    pyreadstat.write_xport(subjects[::-1], folder / "adsl.xpt", file_format_version=5)
    pyreadstat.write_xport(times.assign(AVAL=days / days_in_unit), folder / "adtte.xpt", file_format_version=5)
    return subjects


@pytest.mark.parametrize("days_in_unit", [1, 30.4375])
def test_init_picks_the_endpoint_its_unit_and_every_reason_of_censoring(tmp_path, days_in_unit):
    subjects = adam(tmp_path / "adam", days_in_unit=days_in_unit)
    cli(tmp_path, "init", "trial", "--from", tmp_path / "adam")
    assert "another: PFS, OS" in (tmp_path / "cohorts/trial/cohort.yaml").read_text()
    with editing(tmp_path, "trial") as cohort:
        assert cohort["clinical"]["event"]["name"] == "overall survival"
        cohort["data"] = MARKERS
    update(tmp_path, until="raw_intensities"), update(tmp_path, until="clinical_table")
    patients = table(tmp_path, "clinical_table", "trial")
    assert patients["event"].tolist() == [True, True, False, False] * 10
    np.testing.assert_allclose(patients["time_years"], np.arange(140, 180) / 365.25)
    np.testing.assert_allclose(table(tmp_path, "raw_intensities", "trial")[SUBJECTS].iloc[0], subjects["LEVEL"])

    pyreadstat.write_xport(
        subjects.assign(LEVEL=np.arange(40.0) % 9), tmp_path / "adam/adsl.xpt", file_format_version=5
    )
    assert ("raw_intensities", "trial") in due(tmp_path)
    update(tmp_path, until="raw_intensities")
    assert table(tmp_path, "raw_intensities", "trial")[SUBJECTS[7]].item() == 7


@pytest.mark.parametrize("ids", ["USUBJID", "SUBJID"])
def test_init_finds_a_matrix_by_either_id(tmp_path, ids):
    subjects = adam(tmp_path / "adam")
    values = pd.DataFrame(np.random.default_rng(1).normal(8, 1, (30, 40)), [f"G{n}" for n in range(30)], subjects[ids])
    values.to_csv(tmp_path / "adam/expression.csv", index_label="gene")
    cli(tmp_path, "init", "trial", "--from", tmp_path / "adam")
    said = cli(tmp_path, "check")
    assert "samples: 40" in said
    assert "events: 20" in said


def test_joined_sheets_must_agree_in_what_is_used(tmp_path):
    adam(tmp_path / "adam", AGE=[60] * 79 + [61])
    clinical = {"file": "../../adam/adtte.xpt", "join": "adsl.xpt", "sample": "USUBJID", "only": {"PARAMCD": "OS"}}
    write_cohort(tmp_path, "a", data=MARKERS, clinical=clinical)
    cli(tmp_path, "check")
    write_cohort(tmp_path, "a", data=MARKERS, clinical=clinical | {"covariates": {"age": {"column": "age"}}})
    assert "differ in 'AGE', for 'S-039'" in cli(tmp_path, "check", status=1)


def test_the_cdisc_pilot_finds_its_known_effect(shared, tmp_path):
    """152 of its 254 patients had a skin reaction, far more of them on the drug than on placebo."""
    cli(tmp_path, "init", "pilot", "--from", shared / "data/containers/sas")
    with editing(tmp_path, "pilot") as cohort:
        cohort["data"]["markers"] = {"dose": {"column": "TRT01PN"}, "weight": {"column": "WEIGHTBL"}}
    update(tmp_path)
    assert table(tmp_path, "clinical_table", "pilot")["event"].agg(["sum", "size"]).tolist() == [152, 254]
    assert table(tmp_path, "validation_reports", "pilot", "verdicts")["positive"].item()


@pytest.mark.parametrize(
    "name", ["sas/adsl.sas7bdat", "sas/adtte.xpt", "spss-stata/brcancer.dta", "spss-stata/electric.sav"]
)
def test_a_real_file_reads_gzipped_and_not_truncated(shared, tmp_path, name):
    content = (source := shared / "data/containers" / name).read_bytes()
    (path := tmp_path / "sheet").write_bytes(gzip.compress(content))
    pd.testing.assert_frame_equal(read_sheet(path), read_sheet(source))
    for size in (*np.linspace(100, len(content) - 100, 30).astype(int), len(content) - 80, len(content) - 9):
        path.write_bytes(content[:size])
        with pytest.raises(InputError, match="truncated"):
            read_sheet(path)


def test_a_label_that_may_mean_unknown_is_not_read_as_its_number(tmp_path):
    sheet = pd.DataFrame({"id": SUBJECTS, "LEVEL": [9, *np.arange(39) % 4]})
    pyreadstat.write_sav(sheet, tmp_path / "a.sav", variable_value_labels={"LEVEL": {9: "9 unbekannt"}})
    clinical = {"file": "../../a.sav", "sample": "id"}
    write_cohort(tmp_path, "a", data=MARKERS, clinical=clinical)
    assert "'9 unbekannt' is not a number" in cli(tmp_path, "check", status=1)
    for code in ("9 unbekannt", 9):
        write_cohort(tmp_path, "a", data=MARKERS, clinical=clinical | {"missing": code})
        assert "samples: 39" in cli(tmp_path, "check")


def test_a_transport_file_in_windows_1252(tmp_path):
    pyreadstat.write_xport(pd.DataFrame({"town": ["Z_rich", "Bern"]}), path := tmp_path / "a.xpt")
    path.write_bytes(path.read_bytes().replace(b"Z_rich", "Zürich".encode("cp1252")))
    assert read_sheet(path)["town"].tolist() == ["Zürich", "Bern"]


@pytest.mark.parametrize(("content", "name"), [(pickle.dumps([1]), "pickle"), (b"**COMPRESSED** " * 9, "CPORT")])
def test_another_format_is_refused_by_its_name(tmp_path, content, name):
    (tmp_path / "sheet.xpt").write_bytes(content)
    with pytest.raises(InputError, match=name):
        read_sheet(tmp_path / "sheet.xpt")
