import pytest
from hypothesis import given
from hypothesis import strategies as st

from oncostrata.clinical.matching import Array, match_names, r_name
from oncostrata.samples.listing import NO_ARRAY, NO_ROW, list_samples, sample_id
from oncostrata.samples.new_samples import list_new_samples
from tests.cohorts.studies import CELS, MATRIX, SURVIVAL, clinical, cohort, matrix, reasons, refusal


def sheet(*ids):
    return "id,site\n" + "".join(f"{sample},MI\n" for sample in ids)


def pairs(listing, column="source"):
    return dict(zip(listing.samples["sample"], listing.samples[column], strict=True))


@pytest.fixture
def with_files(tmp_path):
    def with_files(names, rows=None, *keys, more="", data=CELS):
        files = {f"cel/{name}": "" for name in names} | {"sheet.csv": rows or ""}
        return list_samples(cohort(tmp_path, data + (clinical(*keys) if rows else "") + more, files))

    return with_files


@pytest.fixture
def with_matrix(tmp_path):
    def with_matrix(columns, rows, *keys):
        files = {"matrix.csv": matrix(*columns), "sheet.csv": rows}
        return list_samples(cohort(tmp_path, MATRIX + clinical(*keys), files))

    return with_matrix


@pytest.mark.parametrize(
    ("name", "expected"),
    [("cel/007.CEL.gz", "007"), ("A-1.2.cel", "A-1.2"), ("swirl.1.spot.GZ", "swirl.1"), ("x", "x")],
)
def test_a_file_names_its_sample(name, expected):
    assert sample_id(name) == expected


def test_ids_stay_as_written(with_files, with_matrix):
    ids = ["1E5", "007", "7", "Moff 1835I", "A-1.2", "A-1"]
    for listing in (with_files([f"{name}.CEL.gz" for name in ids], sheet(*ids)), with_matrix(sorted(ids), sheet(*ids))):
        assert list(listing.samples["sample"]) == list(listing.samples["source"]) == ids
        assert listing.notes == []


def test_accents_in_a_file_name_from_macos(with_files):
    assert list(pairs(with_files(["Mu\u0308ller.CEL"], sheet("Müller")))) == ["Müller"]


def test_geo_file_names(with_files):
    listing = with_files(["GSM123_lung_4.CEL.gz", "GSM1234.CEL", "gsm9-b.cel"], sheet("GSM12", "GSM123", "GSM9"))
    assert pairs(listing, "file") == {"GSM123": "cel/GSM123_lung_4.CEL.gz", "GSM9": "cel/gsm9-b.cel"}
    assert reasons(listing) == {"GSM12": NO_ARRAY, "GSM1234": NO_ROW}


def test_two_files_for_one_row_until_one_is_excluded(with_files):
    files = ["GSM1_a.CEL", "GSM1_b.CEL"]
    assert "line 2, column 'id': 'GSM1' matches several arrays" in refusal(with_files, files, sheet("GSM1"))
    listing = with_files(files, sheet("GSM1"), more="exclude: {GSM1_a: scanned twice}")
    assert (pairs(listing), reasons(listing)) == ({"GSM1": "GSM1_b"}, {"GSM1_a": "scanned twice"})


def test_a_column_names_each_file(with_files):
    files = ["a.CEL.gz", "b.1.CEL", "one/c.CEL", "two/c.CEL", "d.CEL"]
    rows = "id,scan\np,a.CEL\nq,b.1\nr,cel/two/c.CEL\ns,cel\\one\\c.CEL\nt,D:\\scans\\d.cel\nu,\n"
    listing = with_files(files, rows, "file_column: scan")
    expected = {"p": "a.CEL.gz", "q": "b.1.CEL", "r": "two/c.CEL", "s": "one/c.CEL", "t": "d.CEL"}
    assert pairs(listing, "file") == {sample: f"cel/{file}" for sample, file in expected.items()}
    assert reasons(listing) == {"u": NO_ARRAY}
    assert "lines 2, 3, column 'scan': Several rows name the array 'a'" in refusal(
        with_files, files, rows.replace("b.1", "a.CEL"), "file_column: scan"
    )


def test_ids_that_r_rewrote(with_matrix):
    listing = with_matrix(["X6", "A.1", "Moff.18", "X7.CEL.gz", "B-2"], sheet("6", "A-1", "Moff 18", "7", "B.2"))
    assert pairs(listing) == {"6": "X6", "A-1": "A.1", "Moff 18": "Moff.18", "7": "X7.CEL.gz", "B.2": "B-2"}
    assert "R had rewritten were matched (5)" in listing.notes[0]


def test_an_ambiguous_rewriting_matches_nothing(with_matrix):
    listing = with_matrix(["A.1", "X6", "B-1"], sheet("A-1", "A 1", "6", "X6", "B 1"))
    assert pairs(listing) == {"X6": "X6"}
    assert reasons(listing) == dict.fromkeys(["A-1", "A 1", "6", "B 1"], NO_ARRAY) | {"A.1": NO_ROW, "B-1": NO_ROW}
    assert "ambiguous which of 'A-1', 'A 1' is 'A.1'" in listing.notes[0]


@given(st.lists(st.text("X1a-. _", min_size=1, max_size=3), min_size=1, max_size=8, unique=True))
def test_rewritten_ids_are_never_paired_wrongly(ids):
    arrays = [Array(r_name(name), f"{position}") for position, name in enumerate(ids)]
    for name, found in match_names(ids, arrays, scanner_files=False).arrays.items():
        assert len(found) > 1 or ids[int(found[0].file)] == name


def test_no_match_at_all_shows_both_sides(with_matrix):
    message = refusal(with_matrix, ["007", "008"], sheet("7", "8"))
    assert "The sheet has '7', '8'; the arrays are '007', '008'" in message
    assert "look alike: '7 / 007'" in message
    assert "look alike: '7.0 / 7'" in refusal(with_matrix, ["7", "8"], sheet("7.0", "8.0"))


def test_two_cohorts_share_a_matrix(with_matrix):
    rows = "id,site\na,MI\nb,HLM\nc,MI\n"
    for site, expected in (("MI", ["a", "c"]), ("HLM", ["b"])):
        listing = with_matrix("abcd", rows, f"only: {{site: {site}}}")
        assert (list(pairs(listing)), reasons(listing)) == (expected, {"d": NO_ROW})


def test_outcomes_play_no_part(with_matrix):
    assert list(pairs(with_matrix("ab", "id,time,status\na,-1,Lost\nb,x,\n", SURVIVAL))) == ["a", "b"]


def test_dyes(with_files):
    data = "data: {kind: two_colour, files: cel/*, test_dye: DYE}\n"
    files, rows = ["a.gpr", "b.gpr"], "id,dye\na,cy5\nb,Cy3\nc,\n"
    assert pairs(with_files(files, rows, data=data.replace("DYE", "Cy3")), "dye") == {"a": "Cy3", "b": "Cy3"}
    data = data.replace("DYE", "{column: dye}")
    assert pairs(with_files(files, rows, data=data), "dye") == {"a": "Cy5", "b": "Cy3"}
    assert "line 3, column 'dye': Unknown dye 'x'" in refusal(with_files, files, rows.replace("Cy3", "x"), data=data)


def test_without_a_sheet(with_files):
    listing = with_files(["b.CEL", "a.CEL", "c.CEL"], more="exclude: {c: scratched}")
    assert (pairs(listing, "file"), reasons(listing)) == ({"a": "cel/a.CEL", "b": "cel/b.CEL"}, {"c": "scratched"})
    assert "'a' is repeated, in 'cel/a.CEL', 'cel/a.CEL.gz'" in refusal(with_files, ["a.CEL.gz"])


@pytest.mark.parametrize("rows", [None, sheet("GSM10")])
def test_a_mistyped_exclusion_is_refused(with_files, rows):
    message = refusal(with_files, ["GSM10.CEL"], rows, more="exclude: [GSM1O]")
    assert "exclude: There is no sample 'GSM1O'. Did you mean 'GSM10'?" in message


def test_an_id_column_that_turns_to_text_late(with_matrix):
    rows = sheet(*(f"{number:06}" for number in range(45_000)), "late")
    assert list(pairs(with_matrix(["000007", "late"], rows))) == ["000007", "late"]


def test_a_new_array_that_two_rows_name_takes_neither_patients_covariates(tmp_path):
    spec = cohort(tmp_path, CELS + clinical("file_column: scan")).spec
    new = tmp_path / "new.csv"
    new.write_text("id,scan\nP1,a.CEL\nP2,b.CEL\nP3,b.CEL\n")
    assert list_new_samples([tmp_path / "a.CEL"], spec, sheet=new)["sample"].tolist() == ["P1"]
    message = refusal(list_new_samples, [tmp_path / "b.CEL"], spec, sheet=new)
    assert "Several rows name the array 'b'" in message
    assert "lines 3, 4" in message
