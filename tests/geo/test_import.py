import gzip
from contextlib import contextmanager

import pytest

from oncostrata._support import progress
from oncostrata._support.errors import InputError
from oncostrata.formats.genes.annotation import read_annotation
from oncostrata.formats.geo.series_matrix import read_series
from oncostrata.formats.tables.sheet import read_sheet
from oncostrata.importing.geo import archive as archive_module
from oncostrata.importing.geo import server
from oncostrata.samples.listing import list_samples
from oncostrata.study.folder import load_study
from tests.geo.series import FOLDER, MATRIX, RAW, SAMPLES, archive, packed, platform_file, series_matrix
from tests.sheets.forms import save

ANNOTATION = "platforms/GPLnnn/GPL96/annot/GPL96.annot.gz"
CELS = {f"{sample}_tumour.CEL.gz": sample.encode() for sample in SAMPLES}


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_series_becomes_a_cohort_that_loads(geo, run, study):
    geo.files[ANNOTATION] = packed(platform_file("DDR1"))
    assert run(annotation=True) == [study / "cohorts/GSE12345"]
    cohort = load_study(study).cohort("GSE12345")
    assert list_samples(cohort).samples["sample"].tolist() == list(SAMPLES)
    assert read_annotation(cohort.resolve(cohort.spec.data.annotation)).tolist() == ["DDR1"]
    assert "#   arm: ACT (2), OBS (1)\n" in cohort.path.read_text()


@pytest.mark.parametrize("ending", ["\n", "\r\n", " \n"])
def test_characteristics_go_by_key(tmp_path, ending):
    lines = [
        ["age: 61", "Stage: II", "age: 70; sex: F"],
        ["stage: I", 'note: a 5" scar\rand\ta ratio: 2', "smoker"],
        ["title: Dr", "note: twice", ""],
    ]
    samples = read_series(save(tmp_path, series_matrix(characteristics=lines).replace("\n", ending))).samples
    assert samples.drop(columns=["geo_accession", "title", "platform_id"]).to_dict("list") == {
        "age": ["61", "", "70"],
        "Stage": ["I", "II", ""],
        "sex": ["", "", "F"],
        "note": ["", 'a 5" scar and a ratio: 2; twice', ""],
        "characteristics": ["", "", "smoker"],
        "title (characteristic)": ["Dr", "", ""],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (series_matrix(characteristics=[["age: 61", "age: 70"]]), "has 2 values for 3 samples"),
        (series_matrix()[:150], "ends before"),
        (series_matrix(platform="../GPL96"), "names no platform"),
        (series_matrix().replace("GSE12345", "GSE1"), "is of 'GSE1', not GSE12345"),
        ("id,a\nf,1\n", "not a GEO series matrix"),
    ],
    ids=range(5),
)
def test_a_bad_series_file_writes_nothing(run, study, tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        run(series_files=[save(tmp_path, text)])
    assert not study.exists()


def test_a_submitters_text_stays_text(geo, run, study):
    title, code = 'x"\u2028validates: other # \x1b', "=A1 #, [b]"
    geo.files[MATRIX] = packed(series_matrix(characteristics=[[f"@key: {code}"] * 3], title=title))
    (home,) = run()
    spec = load_study(study).cohort("GSE12345").spec
    assert (spec.description, spec.validates) == ('GSE12345: x" validates: other # \x1b', None)
    assert read_sheet(home / "clinical.csv")["'@key"].tolist() == ["'" + code] * 3


def test_several_platforms_share_one_archive(geo, run):
    del geo.files[MATRIX]
    for platform, samples in {"GPL96": SAMPLES[:2], "GPL97": SAMPLES[2:]}.items():
        name = f"{FOLDER}/matrix/GSE12345-{platform}_series_matrix.txt.gz"
        geo.files[name] = packed(series_matrix(samples, platform=platform))
    geo.files[RAW] = archive(CELS | {"GSM10.CEL.gz": b"another series"})
    first, second = run(raw=True, name="lung")
    assert (first.name, second.name) == ("lung-GPL96", "lung-GPL97")
    assert names_in(first / "raw") + names_in(second / "raw") == list(CELS)
    assert read_sheet(second / "clinical.csv")["geo_accession"].tolist() == ["GSM3"]


def test_only_scanner_files_and_the_layout_leave_the_archive(geo, run, study, notes):
    others = {"GSM1.CHP.gz": b"", "GSM2.chp": b"", "GSM1.EXP.gz": b"", "GSM1.txt.gz": packed("calls")}
    geo.files[RAW] = archive({"GSM1_a.CEL.gz": b"1", "cel/GSM2.cel": b"2", "GPL96_chip.cdf.gz": b"", **others})
    (home,) = run(raw=True)
    assert names_in(home / "raw") == ["GPL96_chip.cdf.gz", "GSM1_a.CEL.gz", "GSM2.cel"]
    assert notes == [
        "GSE12345: left in the archive: 2 CHP, 1 EXP, 1 TXT.",
        "GSE12345: the archive has no scanner file for 'GSM3'.",
    ]
    samples = list_samples(load_study(study).cohort("GSE12345")).samples
    assert samples[["sample", "file"]].to_numpy().tolist() == [["GSM1", "raw/GSM1_a.CEL.gz"], ["GSM2", "raw/GSM2.cel"]]


def test_agilent_files_are_known_by_content_and_the_dye_is_asked_for(geo, run, study):
    geo.files[RAW] = archive({f"{sample}.txt.gz": packed("TYPE\ttext\n") for sample in SAMPLES})
    run(raw=True)
    with pytest.raises(InputError, match="Kind two_colour needs 'test_dye'"):
        load_study(study).cohort("GSE12345")


def test_a_series_without_a_table_then_its_raw_files(geo, run, notes):
    geo.files |= {MATRIX: packed(series_matrix(table=False)), RAW: archive(CELS)}
    (home,) = run()
    assert "no data table; run the command again with --raw" in notes[0]
    (home / "cohort.yaml").write_text("mine")
    (home / "clinical.csv").write_text("geo_accession,arm\nGSM1,mine\n")
    run(raw=True)
    assert (home / "cohort.yaml").read_text() == "mine"
    assert read_sheet(home / "clinical.csv")["arm"].item() == "mine"
    assert "raw/*.CEL.gz" in (home / "suggested.yaml").read_text()
    assert [path for path, _ in geo.asked].count(MATRIX) == 1


def test_files_from_disk_need_no_server(geo, run, tmp_path):
    (home,) = run(
        series_files=[save(tmp_path, series_matrix(), "series.txt")],
        raw_file=save(tmp_path, archive(CELS), "raw.tar"),
        annotation_file=save(tmp_path, platform_file("DDR1"), "symbols.txt"),
    )
    assert names_in(home) == ["clinical.csv", "cohort.yaml", "raw", "symbols.txt"]
    assert geo.asked == []


def test_annotation_of_another_platform_is_refused(run, tmp_path):
    with pytest.raises(InputError, match="is for GPL570, not GPL96"):
        run(annotation_file=save(tmp_path, platform_file("DDR1").replace("GPL96", "GPL570")))


def test_annotation_falls_back_on_the_platforms_own_table(geo, run, notes):
    run(annotation=True)
    assert "no gene symbols" in notes[0]
    geo.files["platforms/GPLnnn/GPL96/soft/GPL96_family.soft.gz"] = packed(platform_file("TP53") + "^SAMPLE = GSM1\n")
    (home,) = run(annotation=True)
    assert gzip.decompress((home / "GPL96.txt.gz").read_bytes()).decode() == platform_file("TP53")


@pytest.mark.parametrize(
    ("faults", "ranges"),
    [
        (["cut", 503, "cut", "cut"], [None, "bytes=20-", "bytes=20-", "bytes=40-", "bytes=60-"]),
        (["cut", "no ranges"], [None, "bytes=20-"]),
        (["cut", 416], [None, "bytes=20-", None]),
        ([403, 403], [None, None, None]),
        (["cut", "short range"], [None, "bytes=20-", "bytes=40-"]),
        (["cut without length"], [None, "bytes=20-"]),
        (["no length"], [None]),
    ],
)
def test_a_broken_download_resumes(geo, run, study, faults, ranges):
    geo.faults[MATRIX] = list(faults)
    run()
    assert [asked for path, asked in geo.asked if path == MATRIX] == ranges
    assert [path.read_bytes() for path in (study / "downloads").iterdir()] == [geo.files[MATRIX]]


@pytest.mark.parametrize("title", [None, "Changed on the server"])
def test_the_next_run_resumes_unless_the_file_changed(geo, run, study, title):
    geo.faults[MATRIX] = ["cut", 500, 500]
    with pytest.raises(InputError, match=r"failed 3 times.*again to resume"):
        run()
    if title:
        geo.files[MATRIX] = packed(series_matrix(title=title))
    run()
    assert geo.asked[-1] == (MATRIX, "bytes=20-")
    assert (study / "downloads" / MATRIX.rpartition("/")[2]).read_bytes() == geo.files[MATRIX]


@pytest.mark.parametrize(("fault", "requests"), [("no length", 1), ("cut without length", 2)])
def test_an_archive_of_unstated_length_is_judged_by_its_end(geo, run, fault, requests):
    geo.files[RAW], geo.faults[RAW] = archive(CELS), [fault]
    (home,) = run(raw=True)
    assert names_in(home / "raw") == list(CELS)
    assert [path for path, _ in geo.asked].count(RAW) == requests


def test_progress_counts_every_byte(geo, run):
    steps = []

    @contextmanager
    def display(_label, total):
        yield lambda count: steps.append((count, total))

    with progress.shown_by(display):
        run()
    assert sum(count for count, _ in steps) == steps[0][1] == len(geo.files[MATRIX])


def test_what_the_server_lacks_or_garbles(geo, run, study, monkeypatch):
    with pytest.raises(InputError, match=r"series/GSEnnn/GSE999/matrix/: The server answers 404"):
        run("GSE999")
    geo.files[RAW] = b"<!DOCTYPE html><p>Please log in"
    with pytest.raises(InputError, match="a web page in place of the file"):
        run(raw=True)
    monkeypatch.setattr(server, "MAX_DOWNLOAD_BYTES", 10)
    with pytest.raises(InputError, match="limit of 10 bytes"):
        run(raw=True)
    assert names_in(study / "downloads") == ["GSE12345_series_matrix.txt.gz"]


@pytest.mark.parametrize("options", [{"accession": "GSM1"}, {"accession": "GSE1/../2"}, {"name": "../outside"}])
def test_bad_accessions_and_names_ask_for_nothing(geo, run, options):
    with pytest.raises(InputError, match=r"not a series' accession|cannot be a cohort's name"):
        run(**options)
    assert geo.asked == []


@pytest.mark.parametrize("kind", ["climbs", "climbs on windows", "absolute", "link"])
def test_an_archive_cannot_write_outside_its_folder(geo, run, tmp_path, kind):
    member = {
        "climbs": {"../../GSM1.CEL": b"x"},
        "climbs on windows": {"..\\GSM1.CEL": b"x"},
        "absolute": {str(tmp_path / "GSM1.CEL"): b"x"},
        "link": {"GSM1.CEL": str(tmp_path)},
    }[kind]
    geo.files[RAW] = archive(CELS | member)
    with pytest.raises(InputError, match=r"points outside|is a link"):
        run(raw=True)
    assert list(tmp_path.rglob("*.CEL*")) == []


@pytest.mark.parametrize("limit", ["MAX_MEMBERS", "MAX_UNPACKED_BYTES", "MAX_SCANNER_BYTES"])
def test_an_archives_limits(geo, run, tmp_path, monkeypatch, limit):
    monkeypatch.setattr(archive_module, limit, 2)
    geo.files[RAW] = archive(CELS)
    with pytest.raises(InputError, match="limit of 2 "):
        run(raw=True)
    assert list(tmp_path.rglob("*.CEL*")) == []


@pytest.mark.parametrize(("length", "message"), [(100, "cannot be read as a tar"), (1540, "truncated or damaged")])
def test_a_truncated_archive(run, tmp_path, length, message):
    with pytest.raises(InputError, match=message):
        run(raw_file=save(tmp_path, archive(CELS)[:length]))
