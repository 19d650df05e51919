"""`kind: mutations`, from a MAF or a table of 0 and 1."""

import gzip

import pandas as pd
import pytest

from oncostrata import InputError
from tests.platform.studies import cli, table, update, write_cohort

HEADER = "Hugo_Symbol\tVariant_Classification\tTumor_Sample_Barcode\tNote\n"
MAF = HEADER + (
    "TP53\tMissense_Mutation\tS1\t\nTP53\tNonsense_Mutation\tS1\t\nKRAS\tMissense_Mutation\tS2\t\n"
    "KRAS\tSilent\tS3\t\nUnknown\tIGR\tS2\t\n"
)
CALLS = {"S1": {"KRAS": 0, "TP53": 1}, "S2": {"KRAS": 1, "TP53": 0}, "S3": {"KRAS": 0, "TP53": 0}}
NONE = {"KRAS": 0, "TP53": 0}


def calls(folder, content, **keys):
    data = {"kind": "mutations", "file": "calls", **keys}
    home = write_cohort(folder, "trial", data=data, clinical={"file": "sheet.csv", "sample": "id"})
    (home / "sheet.csv").write_text("id\nS1\nS2\nS3\nS4\n")
    (home / "calls").write_bytes(content if isinstance(content, bytes) else content.encode())
    update(folder, until="normalized_matrix")
    return table(folder, "normalized_matrix", "trial").set_index("feature").to_dict()


@pytest.mark.parametrize(
    "content",
    [
        MAF,
        gzip.compress(MAF.encode()),
        MAF.replace("\t", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        "#version 2.4\n\n"
        + MAF.replace("Missense_Mutation", "missense mutation").replace("Hugo_Symbol", "HUGO_SYMBOL"),
        "Somatic calls\n" + MAF + HEADER + "\nTP53\tSplice_Site\tS1\t\n",
        "gene,S1,S2,S3\nKRAS,0,1,0\nTP53,1,0,0\n",
    ],
    ids=["plain", "gzip", "spreadsheet", "spellings", "joined", "table"],
)
def test_a_sample_without_a_variant_that_counts_is_no_missing_sample(tmp_path, content):
    assert calls(tmp_path, content) == CALLS


@pytest.mark.parametrize(
    ("content", "keys"), [("#sequenced_samples: S1 S2 S3 S4\n" + MAF, {}), (MAF, {"sequenced": "all"})]
)
def test_a_sample_without_any_row_counts_if_it_is_known_to_be_sequenced(tmp_path, content, keys):
    assert calls(tmp_path, content, **keys) == CALLS | {"S4": NONE}


def test_the_classes_that_count_can_be_chosen(tmp_path):
    assert calls(tmp_path, MAF, variants=["Silent"]) == {"S1": {"KRAS": 0}, "S2": {"KRAS": 0}, "S3": {"KRAS": 1}}


def test_a_class_of_ones_own_may_be_absent_from_a_file(tmp_path):
    assert calls(tmp_path, MAF, variants=["Silent", "frameshift"])["S3"] == {"KRAS": 1}


@pytest.mark.parametrize(
    ("content", "keys", "message"),
    [
        (MAF.replace("Silent", "odd"), {}, "line 5.*'odd' alters the protein"),
        (MAF + "TP53\tMiss", {}, "line 7.*has 2 cells"),
        (MAF.replace("\tS2\t", "\t\t"), {}, "no Tumor_Sample_Barcode"),
        (MAF.replace("Variant_Classification", "Effect"), {}, "no column Variant_Classification"),
        (MAF, {"variants": ["Misense"]}, "No variant has the class 'Misense'"),
        (MAF.replace("\tS", "\tT").replace("Tilent", "Silent"), {"sequenced": "all"}, "No row matches"),
        ("gene,S1,S2,S3\nKRAS,0,-2,0\nTP53,1,0,0\n", {}, "holds 0 and 1"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, content, keys, message):
    with pytest.raises(InputError, match=message):
        calls(tmp_path, content, **keys)


def test_tcga_lamls_maf_reads_to_the_counts_that_pandas_gives(shared, tmp_path):
    file = shared / "data/containers/maf-gistic-seg/tcga_laml.maf.gz"
    write_cohort(tmp_path, "laml", data={"kind": "mutations", "file": str(file)})
    assert "samples: 193" in cli(tmp_path, "check")
    update(tmp_path)
    maf = pd.read_csv(file, sep="\t")
    altering = maf[~maf["Variant_Classification"].isin(["Silent", "Intron", "IGR", "RNA", "5'Flank"])]
    expected = pd.crosstab(altering["Hugo_Symbol"], altering["Tumor_Sample_Barcode"]).clip(upper=1)
    found = table(tmp_path, "normalized_matrix", "laml").set_index("feature")
    assert set(found) == set(maf["Tumor_Sample_Barcode"])
    assert found.to_dict() == expected.reindex(columns=found.columns, fill_value=0).to_dict()
    assert found.sum(axis=1)[["FLT3", "DNMT3A", "NPM1"]].tolist() == [52, 48, 33]  # as maftools shows them
