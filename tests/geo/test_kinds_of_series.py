"""What a series says of its samples and values reaches the sheet and the cohort file."""

import pytest
import yaml

from oncostrata.formats.geo.series_matrix import read_series
from oncostrata.importing.scaffold import init_cohort
from tests.geo.series import MATRIX, RAW, SAMPLES, archive, packed, series_matrix
from tests.platform.studies import table, update
from tests.sheets.forms import save

EXPRESSION = "Expression profiling by array"
COPY_NUMBER = "Genome variation profiling by genome tiling array"
METHYLATION = "Methylation profiling by array"
AGILENT = archive({f"{sample}.txt.gz": packed("TYPE\ttext\n") for sample in SAMPLES})


def data_section(home):
    return yaml.safe_load((home / "cohort.yaml").read_text())["data"]


def columns(tmp_path, text):
    samples = read_series(save(tmp_path, text)).samples
    return samples.drop(columns=["geo_accession", "title", "platform_id"]).to_dict("list")


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["event (1: dead, 0: alive): 1", "event (1: dead, 0: alive): 0"], {"event (1: dead, 0: alive)": ["1", "0"]}),
        (["er [neg: 0; pos: 1]: 1; age: 5", "age: 6"], {"er [neg: 0; pos: 1]": ["1", ""], "age": ["5", "6"]}),
        (["tumour:normal ratio: 2", "tumour:normal ratio:"], {"tumour:normal ratio": ["2", ""]}),
        (["pathology: grade: 3", "pathology: grade: 1"], {"pathology: grade": ["3", "1"]}),
        (["arm: cisplatin: 5 mg", "arm: placebo: 0 mg"], {"arm": ["cisplatin: 5 mg", "placebo: 0 mg"]}),
        (["taken: 10:30", "taken:10:45"], {"taken": ["10:30", "10:45"]}),
    ],
)
def test_a_key_may_hold_a_colon(tmp_path, texts, expected):
    assert columns(tmp_path, series_matrix(SAMPLES[:2], [texts])) == expected


def test_descriptions_are_kept_and_their_common_keys_become_columns(tmp_path):
    texts = ["age: 61; relapse: yes", "age: 70; relapse: no", "Note: hybridised twice"]
    assert columns(tmp_path, series_matrix(characteristics=[["age: old"] * 3], description=texts)) == {
        "age": ["old"] * 3,
        "description": texts,
        "age (description)": ["61", "70", ""],
        "relapse": ["yes", "no", ""],
    }


@pytest.mark.parametrize(
    ("types", "molecule", "measures"),
    [
        ([COPY_NUMBER], "genomic DNA", "copy_number"),
        (["Genome variation profiling by SNP array", "SNP genotyping by SNP array"], "genomic DNA", "copy_number"),
        ([EXPRESSION, COPY_NUMBER], "genomic DNA", "copy_number"),
        ([EXPRESSION, COPY_NUMBER], "total RNA", "expression"),
        ([METHYLATION], "genomic DNA", None),
        ([COPY_NUMBER, METHYLATION], "genomic DNA", None),
    ],
)
def test_the_type_of_a_series_says_what_is_measured(geo, run, notes, types, molecule, measures):
    geo.files[MATRIX] = packed(series_matrix(types=types, molecule_ch1=molecule))
    (home,) = run()
    assert data_section(home)["measures"] == (measures or "expression")
    assert ("Check `measures`" in (home / "cohort.yaml").read_text()) == (measures is None)


def test_two_colour_expression_arrays_are_not_taken_for_copy_number(geo, run):
    text = series_matrix(types=[EXPRESSION], channel_count="2", data_processing="log10 ratios")
    geo.files |= {MATRIX: packed(text), RAW: AGILENT}
    data = data_section(*run(raw=True))
    assert (data["kind"], data["measures"], data.get("scale")) == ("two_colour", "expression", None)


@pytest.mark.parametrize(
    ("processing", "scale", "doubted"),
    [
        ("Lowess-normalised Log10 ratio (Cy5/Cy3)", "log10", False),
        ("log(10) of test over reference", "log10", False),
        ("logarithm to the base 10; log10ratio", "log10", False),
        ("base-10 log ratios", "log10", False),
        ("RMA, log2; genes were ranked by -log10(p)", None, False),
        ("catalog 10 of the maker; log 100 scans", None, False),
        ("log10 ratios were converted to log2", None, True),
        (["log10 ratio", "log10 ratio", "ratio"], None, True),
    ],
)
def test_log10_is_written_where_the_series_says_so(geo, run, processing, scale, doubted):
    geo.files[MATRIX] = packed(series_matrix(data_processing=processing))
    (home,) = run()
    assert data_section(home).get("scale") == scale
    assert ("mentions log10" in (home / "cohort.yaml").read_text()) == doubted


def test_a_series_in_log10_is_stored_in_log2(geo, run, study):
    text = series_matrix(data_processing="log10 intensity").replace("7.5\t8.5\t9.5", "1.0\t2.0\t3.0")
    geo.files[MATRIX] = packed(text)
    run()
    update(study, until="normalized_matrix")
    matrix = table(study, "normalized_matrix", "GSE12345").set_index("feature")
    assert (2 ** matrix.loc["1007_s_at"]).tolist() == pytest.approx([10, 100, 1000])


def test_init_reads_a_series_as_the_import_does(tmp_path):
    save(tmp_path, series_matrix(types=[COPY_NUMBER], data_processing="log10 ratio"), "series.txt")
    data = data_section(init_cohort(tmp_path, "trial").parent)
    assert (data["measures"], data["scale"]) == ("copy_number", "log10")


def test_one_colour_agilent_arrays_use_the_submitters_values(geo, run, notes):
    geo.files |= {MATRIX: packed(series_matrix(channel_count="1", scans="txt")), RAW: AGILENT}
    (home,) = run(raw=True)
    assert data_section(home)["kind"] == "matrix"
    assert not (home / "raw").exists()
    assert "one-colour" in " ".join(notes)


def test_a_series_without_a_raw_archive_is_imported_all_the_same(run, notes):
    (home,) = run(raw=True)
    assert data_section(home)["file"] == "GSE12345_series_matrix.txt.gz"
    assert "GEO has no GSE12345_RAW.tar" in notes[0]
    assert "uses the submitter's values" in notes[1]


@pytest.mark.parametrize("raw", [False, True])
def test_a_sequencing_series_is_sent_to_its_table_of_counts(geo, run, notes, raw):
    types = ["Expression profiling by high throughput sequencing", EXPRESSION]
    geo.files[MATRIX] = packed(series_matrix(table=False, types=types, type="SRA", scans="txt"))
    run(raw=raw)
    (note,) = notes
    assert "table of counts" in note
    assert "GSE12345_values.txt.gz" in note
    assert "--raw" not in note
    assert RAW not in dict(geo.asked)
