import shutil
from pathlib import Path

import pandas as pd
import pytest
import typer
import yaml
from hypothesis import example, given
from hypothesis import strategies as st
from typer.testing import CliRunner

from oncostrata._support.errors import InputError
from oncostrata.clinical.coding import code_clinical
from oncostrata.importing.scaffold import init_cohort
from oncostrata.importing.template import scalar
from oncostrata.orchestration.cli import start
from oncostrata.samples.listing import list_samples
from oncostrata.study.folder import load_study
from tests.affymetrix.layouts import zipped
from tests.geo.series import series_matrix
from tests.sheets.forms import save

EXAMPLES = Path(__file__).parents[2] / "examples"
MATRIX = "probe,007,P2,P3\n" + "".join(f"g{row},7.5,8.5,9.5\n" for row in range(20))
SHEET = 'row,Patient: id,status,note\n1,007,Dead,"two\nvalidates: x"\n2,P2,Alive,\n3,P3,Dead,\n'


def command(*arguments):
    app = typer.Typer()
    app.command()(start.init)
    app.command()(start.import_geo)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return folder


def samples_of(study, name):
    return list_samples(load_study(study).cohort(name)).samples["sample"].tolist()


def test_a_bare_init_among_loose_files(tmp_path, monkeypatch):
    study = fill(tmp_path / "My trial", {"a.csv": MATRIX, "b #1.csv": SHEET, "notes.txt": "Read me\n"})
    monkeypatch.chdir(study)
    output = command("init")
    assert "Wrote cohorts/My-trial/cohort.yaml" in output
    assert "file: ../../a.csv" in output
    assert samples_of(study, "My-trial") == ["007", "P2", "P3"]
    text = (study / "cohorts/My-trial/cohort.yaml").read_text()
    assert "#   status: Alive (1), Dead (2)\n" in text
    assert '#   note: "two\\nvalidates: x" (1); 2 empty\n' in text
    with pytest.raises(InputError, match="exists already"):
        command("init")


def test_the_comments_become_a_valid_cohort_file(tmp_path):
    path = init_cohort(fill(tmp_path, {"a.csv": MATRIX, "b.csv": SHEET}), "trial")
    text = path.read_text()
    for key in ("design", "time", "event", "treatment", "covariates", "  age", "label", "train", "  t"):
        text = text.replace(f"# {key}", key)
    path.write_text(text.replace("[CODE], c", "[A], c").replace("[CODE], n", "[A], n"))
    assert list(load_study(tmp_path).cohort("trial").spec.train.analyses) == ["treatment_benefit", "two_stage"]


def test_a_bare_init_starts_each_waiting_cohort_folder(tmp_path):
    rows = "id," + ",".join(f"g{gene}" for gene in range(30)) + "".join(f"\n{n}{',1.5' * 30}" for n in ("P2", "P3"))
    fill(tmp_path / "cohorts", {"a/x.csv": rows, "a/s.csv": SHEET, "b/series.txt": series_matrix()})
    command("init", "--study", tmp_path)
    assert samples_of(tmp_path, "a") == ["P2", "P3"]
    assert samples_of(tmp_path, "b") == ["GSM1", "GSM2", "GSM3"]


def test_scanner_files_from_another_folder(tmp_path):
    files = {
        "cel [1]/007.CEL": "",
        "cel [1]/P2.CEL": "",
        "P3.cel.gz": "",
        "._P3.cel": "",
        "chip.CDF": "",
        "s.csv": SHEET,
    }
    command("init", "trial", "--from", fill(tmp_path / "data", files), "--study", tmp_path / "study")
    assert samples_of(tmp_path / "study", "trial") == ["007", "P2", "P3"]
    assert load_study(tmp_path / "study").cohort("trial").spec.data.layout == str(tmp_path / "data/chip.CDF")


def test_a_zip_of_library_files_is_the_layout(tmp_path):
    fill(tmp_path, {"007.CEL": "", "P2.CEL": "", "s.csv": SHEET, "broken.zip": "PK"})
    (tmp_path / "a backup.zip").write_bytes(zipped({"s.csv": SHEET}))
    (tmp_path / "library.zip").write_bytes(zipped({"chip/chip.PGF": "", "chip/chip.clf": ""}))
    init_cohort(tmp_path, "trial")
    assert load_study(tmp_path).cohort("trial").spec.data.layout == "../../library.zip"


def test_an_empty_folder_gets_a_template_that_says_what_is_needed(tmp_path):
    assert "needed: the matrix" in command("init", "trial", "--study", tmp_path)
    with pytest.raises(InputError, match="needs 'file'"):
        load_study(tmp_path).cohort("trial")


def test_a_file_that_cannot_be_read_is_named(tmp_path):
    save(tmp_path, b"\xd0\xcf\x11\xe0", "sheet.xls")
    assert "Excel 97-2003" in command("init", "--study", fill(tmp_path, {"a.csv": MATRIX}))


@pytest.mark.parametrize(("name", "source"), [("../outside", None), ("trial", "absent")])
def test_a_bad_name_or_source_writes_nothing(tmp_path, name, source):
    with pytest.raises(InputError):
        init_cohort(tmp_path / "study", name, source and tmp_path / source)
    assert list(tmp_path.iterdir()) == []


@given(st.text())
@example("null")
@example("a\u2028b: \x85#")
def test_any_text_is_one_line_of_yaml(text):
    assert len(scalar(text).splitlines()) == 1
    assert yaml.load(f"a: [{scalar(text)}]", yaml.BaseLoader) == {"a": [text]}


@pytest.mark.parametrize(("folder", "count"), [("lung-dcc", 426), ("colorectal-cgh", 40), ("u95a-spikein", 6)])
def test_init_on_real_folders(shared, tmp_path, folder, count):
    init_cohort(tmp_path, folder, shared / "data" / folder)
    assert len(samples_of(tmp_path, folder)) == count


def test_import_geo_with_a_real_series(shared, geo, tmp_path):
    name = "GSE42872_series_matrix.txt.gz"
    geo.files[f"series/GSE42nnn/GSE42872/matrix/{name}"] = (shared / "data/geo-series" / name).read_bytes()
    assert f"file: {name}" in command("import-geo", "GSE42872", "--base-url", geo.url, "--study", tmp_path)
    assert samples_of(tmp_path, "GSE42872") == [f"GSM{1052615 + step}" for step in range(6)]


@pytest.mark.parametrize(
    ("name", "cohorts"),
    [("jbr10-dcc", ["dcc", "jbr10"]), ("gastric-cgh", ["gastric"]), ("lung-dcc", ["training", "validation"])],
)
def test_the_examples_load(name, cohorts):
    study = load_study(EXAMPLES / name)
    assert (study.names, study.problems) == (cohorts, [])


def test_the_jbr10_example_codes_the_real_rows(shared, geo, tmp_path):
    """The real clinical rows, under made-up accessions, as the characteristics of a series."""
    rows = pd.read_csv(shared / "data/lung-jbr10/clinical.csv", index_col=0, dtype=str)
    fields = [[f"{key}: {value}" for key, value in row.dropna().items()] for _, row in rows.iterrows()]
    text = series_matrix([f"GSM{n}" for n in rows.index], pd.DataFrame(fields).fillna("").T.to_numpy())
    study = shutil.copytree(EXAMPLES / "jbr10-dcc", tmp_path / "study")
    options = ["--name", "jbr10", "--series-file", save(tmp_path, text), "--base-url", geo.url, "--study", study]
    command("import-geo", "GSE12345", *options)
    patients = code_clinical(load_study(study).cohort("jbr10")).patients
    assert (len(patients), patients["treated"].sum()) == (90, 49)
    assert patients["event"].sum() == rows["OS Status"][rows["DCC Sample"].isna()].eq("Dead").sum()
    assert (patients.groupby(["stage", "treated"], observed=False)["event"].sum() > 0).all()
