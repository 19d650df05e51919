"""Which of a folder's files `init` takes, and which of a portal's samples. All the data here is made up."""

import gzip
import json
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml

from oncostrata.checks.study import check_cohort
from oncostrata.clinical.coding import code_clinical
from oncostrata.formats.counts.sample_file import read_sample
from oncostrata.formats.counts.table import read_counts
from oncostrata.formats.genes.annotation import read_annotation
from oncostrata.importing.scaffold import init_cohort
from oncostrata.samples.listing import list_samples
from oncostrata.study.folder import load_study
from tests.cohorts.studies import reasons, refusal
from tests.geo.series import series_matrix
from tests.platform.studies import cli

SAMPLES = ["S1", "S2", "S3", "S4"]
GENES = [f"ENSG{number:011}" for number in range(30)]
SHEET = "id,days,status\n" + "".join(f"{sample},{100 + at},{at % 2}\n" for at, sample in enumerate(SAMPLES))
SUMMARIES = ["__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique"]

_random = np.random.default_rng(1)
COUNTS = pd.DataFrame(_random.negative_binomial(1, 0.005, (30, 4)), pd.Index(GENES, name="gene_id"), SAMPLES)
COUNTS.iloc[:3] = 0
LENGTHS = (COUNTS * 0 + _random.uniform(500, 4000, (30, 1))) * _random.uniform(0.95, 1.05, (30, 4))
LOGS = COUNTS * 0 + _random.normal(8, 1, (30, 4))
Z_SCORES = LOGS.sub(LOGS.mean(axis=1), axis=0).div(LOGS.std(axis=1, ddof=0), axis=0)
CALLS = COUNTS % 5 - 2
TPM = COUNTS / COUNTS.sum() * 1e6


def started(folder, files):
    """The cohort file that `init` writes, and its text. A table is given as a frame."""
    for name, content in files.items():
        text = content if isinstance(content, str) else content.to_csv(sep="\t")
        (path := folder / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    text = init_cohort(folder, "new", folder / "in").read_text().replace("../../in/*", "all").replace("../../in/", "")
    return yaml.safe_load(text), text


def checked(folder, name="new"):
    result = check_cohort(load_study(folder), name, analyses=False)
    assert not result.problems
    return result


def cbioportal(tables):
    patients = "".join(f"P{sample}\t1:DECEASED\t6\n" for sample in SAMPLES)
    return tables | {
        "data_clinical_patient.txt": "PATIENT_ID\tOS_STATUS\tOS_MONTHS\n" + patients,
        "data_clinical_sample.txt": "PATIENT_ID\tSAMPLE_ID\n" + "".join(f"P{name}\t{name}\n" for name in SAMPLES),
    }


@pytest.mark.parametrize("portal", [False, True])
@pytest.mark.parametrize(
    ("best", "other", "keys"),
    [
        (COUNTS, LENGTHS, {"kind": "counts"}),
        (COUNTS, TPM, {"kind": "counts"}),
        (LOGS.round(1), LENGTHS, {"measures": "expression"}),
        (LOGS.round(1), Z_SCORES, {"measures": "expression"}),
        (Z_SCORES, CALLS.astype(float).map("{:.20f}".format), {"measures": "expression"}),
        (CALLS, LOGS / 20, {"measures": "copy_number"}),
    ],
)
def test_the_values_decide_where_names_say_nothing(tmp_path, portal, best, other, keys):
    tables = {"a.txt": other, "b.txt": best}
    data = started(tmp_path, cbioportal(tables) if portal else tables | {"sheet.csv": SHEET})[0]["data"]
    assert data["file"] == "b.txt"
    assert keys.items() <= data.items()


@pytest.mark.parametrize("name", ["star_counts.tsv", "log2_counts.tsv", "a.tsv"])
def test_logged_counts_are_counts_and_come_before_logged_abundances(tmp_path, name):
    files = {name: np.log2(COUNTS + 1).round(6), "star_tpm.tsv": np.log2(TPM + 1), "sheet.csv": SHEET}
    data = started(tmp_path, files)[0]["data"]
    assert (data["kind"], data["file"]) == ("counts", name)
    checked(tmp_path)


def test_z_scores_with_a_wild_value_need_no_key(tmp_path):
    wild = Z_SCORES.copy()
    wild.iloc[5, 0] = 812.37
    assert "scale" not in started(tmp_path, cbioportal({"data_mrna_zscores.txt": wild}))[0]["data"]
    checked(tmp_path)


def test_of_nf_cores_merged_tables_the_genes_counts_are_taken(tmp_path):
    transcripts = COUNTS.rename(lambda gene: gene.replace("ENSG", "ENST"))
    tables = {"gene_counts": COUNTS, "gene_counts_length_scaled": COUNTS * 1.5, "gene_lengths": LENGTHS}
    tables |= {"gene_tpm": TPM, "transcript_counts": transcripts * 10}
    files = {f"salmon.merged.{name}.tsv": table for name, table in tables.items()}
    figures = "Sample\ta\tb\tc\td\n" + "".join(f"{sample}\t1\t2\t3\t4\n" for sample in SAMPLES)
    files |= {f"multiqc/figures_{number}.txt": figures for number in range(15)}
    content, _ = started(tmp_path, files | {"clinical.csv": SHEET})
    assert (content["data"]["file"], content["clinical"]["file"]) == ("salmon.merged.gene_counts.tsv", "clinical.csv")


def test_lengths_are_never_taken_and_abundances_are_named(tmp_path):
    content, _ = started(tmp_path / "alone", {"gene_lengths.tsv": LENGTHS, "sheet.csv": SHEET})
    assert (content["data"]["file"], content["clinical"]["file"]) == (None, "sheet.csv")
    data = started(tmp_path, {"gene_lengths.tsv": LENGTHS, "gene_tpm.tsv": TPM, "sheet.csv": SHEET})[0]["data"]
    assert (data["file"], data["scale"]) == ("gene_tpm.tsv", "abundance")


def test_tables_that_nothing_tells_apart_are_left_to_the_user(tmp_path):
    content, text = started(tmp_path, {"before.tsv": LOGS, "after.tsv": LOGS.round(2), "sheet.csv": SHEET})
    assert content["data"]["file"] is None
    assert "needed: one of before.tsv, after.tsv" in text


@pytest.mark.parametrize(
    ("alteration", "measures", "asked"),
    [("COPY_NUMBER_ALTERATION", "copy_number", False), ("PROTEIN_LEVEL", "expression", True)],
)
def test_cbioportals_description_says_what_a_table_holds(tmp_path, alteration, measures, asked):
    meta = f"genetic_alteration_type: {alteration}\r\ndata_filename: data_a.txt\r\n"
    content, text = started(tmp_path, cbioportal({"data_a.txt": LOGS - 8, "meta_a.txt": meta}))
    assert (content["data"]["measures"], "# To settle" in text) == (measures, asked)


def test_biotypes_are_passed_over_and_refused(tmp_path):
    biotypes = pd.DataFrame(500, pd.Index(["protein_coding", "lncRNA", "rRNA"], name="Geneid"), SAMPLES)
    places = pd.DataFrame({"Chr": "1", "Start": 5, "End": 90, "Strand": "+", "Length": 86}, biotypes.index)
    files = {f"featurecounts/{name}.featureCounts.tsv": places.join(biotypes[name]) for name in SAMPLES}
    content, _ = started(tmp_path, files | {"genes.tsv": COUNTS, "sheet.csv": SHEET, "merged.tsv": biotypes})
    assert content["data"]["file"] == "genes.tsv"
    assert "biotypes, not genes" in refusal(read_sample, tmp_path / "in/featurecounts/S1.featureCounts.tsv")
    assert "biotypes, not genes" in refusal(read_counts, tmp_path / "in/merged.tsv")


def htseq(sample, header="", attributes=lambda row: ()):
    rows = [[gene, *attributes(row), count] for row, (gene, count) in enumerate(COUNTS[sample].items())]
    rows += [[name, *("" for _ in attributes(0)), 7] for name in SUMMARIES]
    return header + "".join("\t".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("header", ["\t{}.bam\n", "gene\t{}\n"])
def test_htseqs_files_with_a_header_are_a_sample_each(tmp_path, header):
    files = {f"{name}.counts.tsv": htseq(name, header.format(name)) for name in SAMPLES}
    started(tmp_path, files | {"sheet.csv": SHEET})
    assert checked(tmp_path).counts == {"samples": 4, "genes": 30}


@pytest.mark.parametrize("header", ["", "\t\t\tS1.bam\n", "gene\tname\tchromosome\tcount\n"])
@pytest.mark.parametrize("chromosomes", [["X", "1", "7", "MT", "2"], ["1"]])
def test_htseqs_chromosomes_are_no_counts(tmp_path, header, chromosomes):
    path = tmp_path / "S1.tsv"
    path.write_text(htseq("S1", header, lambda row: (f"G{row}", chromosomes[row % len(chromosomes)])))
    sample = read_sample(path)
    assert (sample.ids.to_pylist(), sample.counts.tolist()) == (GENES, [list(COUNTS["S1"])])


def test_htseqs_table_of_two_samples_is_not_taken_for_one(tmp_path):
    rows = COUNTS[["S1", "S2"]].mod(22).to_csv(sep="\t", header=False)
    (path := tmp_path / "two.tsv").write_text(rows + "".join(f"{name}\t3\t4\n" for name in SUMMARIES))
    assert "not one sample's counts" in refusal(read_sample, path)


def test_ncbis_gene_table_is_annotation_and_the_series_is_the_sheet(tmp_path):
    counts = (
        COUNTS.iloc[:, :3].set_axis(["GSM1", "GSM2", "GSM3"], axis=1).set_axis(pd.RangeIndex(70, 100, name="GeneID"))
    )
    genes = pd.DataFrame({"Symbol": GENES, "ChrStart": 1, "ChrStop": 900, "Length": 900}, counts.index)
    series = series_matrix().partition("!series_matrix_table_begin")[0] + "!series_matrix_table_begin\n"
    series += '"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"\n!series_matrix_table_end\n'
    files = {"raw_counts.tsv": counts, "norm_counts_TPM.tsv": counts / counts.sum() * 1e6, "series.txt": series}
    content, text = started(tmp_path, files | {"Human.GRCh38.p13.annot.tsv.gz": genes})
    assert (content["data"]["file"], content["data"]["annotation"]) == (
        "raw_counts.tsv",
        "Human.GRCh38.p13.annot.tsv.gz",
    )
    assert content["clinical"] == {"file": "clinical.csv", "sample": "geo_accession"}
    assert "--raw" not in text


def test_recount3s_sums_are_found_and_said_to_be_coverage(tmp_path):
    sums = "##annotation=G026\n##date.generated=2020-01-01 00:00:00\n" + (100 * COUNTS).to_csv(sep="\t")
    runs = "rail_id\texternal_id\n" + "".join(f"{at}\t{name}\n" for at, name in enumerate(SAMPLES))
    content, _ = started(tmp_path, {"sra.gene_sums.SRP0.G026.gz": sums, "sra.sra.SRP0.MD.gz": runs})
    assert (content["data"]["kind"], content["clinical"]["sample"]) == ("counts", "external_id")
    assert any("base coverage" in note for note in checked(tmp_path).warnings)
    (tmp_path / "grouped.tsv").write_text("##annotation=G026\ngene_id\tS1\tS2\ng1\t14.700\t50\ng2\t5.700\t900\n")
    assert "groups thousands" in refusal(read_counts, tmp_path / "grouped.tsv")


def test_a_gene_tables_ids_need_not_come_first(tmp_path):
    (path := tmp_path / "genes.csv").write_text("Type,Symbol,GeneID\ncoding,A,7\ncoding,B,8\ncoding,C,9\n")
    assert read_annotation(path).to_dict() == {"7": "A", "8": "B", "9": "C"}


def test_xenas_sheets_give_one_primary_tumour_where_ids_are_no_barcodes(tmp_path):
    rows = zip(SAMPLES, "aabb", strict=True)
    survival = "sample\tOS.time\tOS\t_PATIENT\n" + "".join(f"{name}\t90\t1\t{patient}\n" for name, patient in rows)
    types = "sample\ttissue_type.samples\nS1\tNormal\nS2\tTumor\nS3\tTumor\nS4\tTumor\n"
    started(tmp_path, {"star_tpm.tsv": LOGS, "survival.tsv": survival, "clinical.tsv": types})
    cohort = load_study(tmp_path).cohort("new")
    assert list(list_samples(cohort).samples["sample"]) == ["S2", "S3"]
    assert reasons(code_clinical(cohort)) == {"S1": "normal tissue", "S4": "the same patient as S3"}


@pytest.fixture
def fault(shared, tmp_path):
    """A copy of one of the made-up studies that come with the real data, and the cohort that `init` adds to it."""

    def copy(name):
        study = shutil.copytree(shared / "faults/inputs" / name, tmp_path / name, copy_function=shutil.copyfile)
        for folder in (study / "cohorts", study):
            folder.chmod(0o755)
        if (study / "in").exists():
            init_cohort(study, "new", study / "in")
        return load_study(study)

    return copy


@pytest.mark.parametrize(
    ("name", "key", "ending", "samples"),
    [
        ("cbio-cna", "measures", "copy_number", 6),
        ("geo-ncbi-annot", "annotation", "annot.tsv", 4),
        ("htseq-header", "files", "*.tsv',)", 4),
        ("nfcore-biotypes", "files", "quant.genes.sf',)", 4),
        ("nfcore-merged", "file", "gene_counts.tsv", 4),
        ("recount3", "file", "G026.gz", 4),
        ("xena-target", "file", "star_tpm.tsv", 8),
    ],
)
def test_init_on_a_download(fault, name, key, ending, samples):
    study = fault(name)
    assert str(getattr(study.cohort("new").spec.data, key)).endswith(ending)
    assert checked(study.folder).counts["samples"] == samples


@pytest.mark.parametrize(
    ("name", "samples"), [("cdr-na", 6), ("gdc-docs-example", 4), ("htseq-chromosome", 2), ("xena-target", 8)]
)
def test_a_downloads_own_cohort_file(fault, name, samples):
    assert checked(fault(name).folder, "c").counts["samples"] == samples


def test_the_tumour_is_taken_and_not_its_organoid(fault):
    assert list(list_samples(fault("gdc-specimen-type").cohort("new")).samples["source"]) == ["f1", "f5"]


def test_another_matrix_of_the_same_genes_is_no_sheet(tmp_path):
    wide = pd.DataFrame(_random.normal(8, 1, (30, 60)), GENES).add_prefix("T")
    content, _ = started(tmp_path, {"expression.tsv": wide, "protein.tsv": wide[:9], "sheet.csv": SHEET})
    assert (content["data"]["file"], content["clinical"]["file"]) == ("expression.tsv", "sheet.csv")


def test_the_gdcs_follow_up_gives_four_years_and_is_a_source(fault):
    study = fault("gdc-follow-up")
    years = code_clinical(study.cohort("c")).patients.set_index("sample")["time_years"]
    assert list(years[["TCGA-ZZ-9000", "TCGA-ZZ-9002"]]) == [4, 4]
    cli(study.folder, "run", "c", "--until", "clinical_table")
    (manifest,) = study.folder.glob("store/_versions/clinical_table/c/*/_manifest.json")
    assert "../../in/clinical.cart/follow_up.tsv" in json.loads(manifest.read_text())["sources"]
