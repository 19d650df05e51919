"""`init` on folders shaped like the portals' downloads, and the public ones against pandas."""

import numpy as np
import pandas as pd

from oncostrata.clinical.coding import code_clinical
from oncostrata.formats.matrix.reader import read_matrix
from oncostrata.formats.tables.sheet import read_sheet
from oncostrata.importing.scaffold import init_cohort
from oncostrata.samples.listing import list_samples
from oncostrata.study.folder import load_study
from tests.cohorts.studies import matrix, reasons


def started(study, source):
    init_cohort(study, "portal", source)
    cohort = load_study(study).cohort("portal")
    assert list(cohort.spec.train.analyses) == ["prognosis"]
    return cohort, code_clinical(cohort).patients.set_index("sample"), list_samples(cohort)


def download(folder, files):
    for name, text in files.items():
        (folder / "download" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "download" / name).write_text(text)
    return folder / "download"


def test_xenas_files_have_no_extension(tmp_path):
    samples = ["TCGA-AA-0001-01", "TCGA-AA-0001-11", "TCGA-AA-0002-01"]
    rows = [f"{sample}\t{sample[:12]}\t{sample[8:12]}\t{n % 2}\t730.5" for n, sample in enumerate(samples)]
    files = {
        "AA_clinicalMatrix": "\n".join(["sampleID\t_PATIENT\tpatient_id\tOS\tOS.time", *rows]),
        "HiSeqV2": matrix(*samples).replace(",", "\t"),
    }
    cohort, patients, listing = started(tmp_path, download(tmp_path, files))
    assert cohort.spec.data.file.endswith("HiSeqV2")
    assert list(listing.samples["sample"]) == samples[::2]
    assert list(patients["time_years"]) == [2, 2, 2]


def test_a_cbioportal_study_without_barcodes(tmp_path):
    files = {
        "data_clinical_patient.txt": "PATIENT_ID\tOS_STATUS\tOS_MONTHS\nP1\t1:DECEASED\t6\nP2\t0:LIVING\t24\n",
        "data_clinical_sample.txt": "PATIENT_ID\tSAMPLE_ID\nP1\tb\nP1\ta\nP2\tc\n",
        "data_mrna_seq_rsem.txt": "Hugo_Symbol\ta\tb\tc\nTP53\t0\t812.5\t77.1\nESR1\t3.2\t5120.9\t9.4\n",
        "data_mrna_seq_rsem_zscores.txt": matrix(*"abc").replace(",", "\t"),
    }
    cohort, patients, listing = started(tmp_path, download(tmp_path, files))
    assert (cohort.spec.data.file.rpartition("/")[2], cohort.spec.data.scale) == ("data_mrna_seq_rsem.txt", "abundance")
    assert list(listing.samples["source"]) == ["a", "c"]
    assert reasons(listing) == {"b": "the same patient as a, which comes first by name"}
    assert patients.to_dict("list") == {"time_years": [0.5, 2], "event": [True, False]}


def test_the_gdcs_sheets_give_what_pandas_gives(shared, tmp_path):
    """The public sheets, with made-up counts in the files that they name."""
    files = {path.name: path.read_text() for path in (shared / "data/gdc-sheets").iterdir()}
    listed = pd.read_csv(next((shared / "data/gdc-sheets").glob("gdc_sample_sheet*")), sep="\t")
    counts = "".join(f"ENSG{gene:011}.1\t{gene}\n" for gene in range(30)) + "__no_feature\t5\n"
    paths = listed["File ID"] + "/" + listed["File Name"].str.removesuffix(".gz")
    cohort, patients, listing = started(tmp_path, download(tmp_path, files | dict.fromkeys(paths, counts)))
    assert cohort.spec.data.kind == "counts"
    tumours = listed["Sample Type"] == "Primary Tumor"
    found = dict(zip(listing.samples["sample"], listing.samples["file"].str.split("download/").str[1], strict=True))
    assert found == dict(zip(listed["Case ID"][tumours], paths[tumours], strict=True))
    assert list(reasons(listing).values()).count("normal tissue") == (~tumours).sum()
    sheet = pd.read_csv(shared / "data/gdc-sheets/clinical.tsv", sep="\t", na_values="--")
    sheet = sheet.drop_duplicates("submitter_id").set_index("submitter_id")
    dead = sheet["vital_status"] == "Dead"
    assert patients["event"].to_dict() == dead.to_dict()
    days = sheet["days_to_death"].where(dead, sheet["days_to_last_follow_up"])
    np.testing.assert_allclose(patients["time_years"] * 365.25, days)


def test_the_cbioportal_study_gives_what_pandas_gives(shared, tmp_path):
    folder = shared / "data/cbioportal-study"
    _, patients, listing = started(tmp_path, folder)
    sheets = {}
    for name in ("patients", "samples"):
        path = folder / f"data_clinical_{name}.txt"
        sheets[name] = pd.read_csv(path, sep="\t", skiprows=4, dtype=str, keep_default_na=False)
        assert read_sheet(path).to_dict("list") == sheets[name].to_dict("list")
    months = pd.to_numeric(sheets["patients"]["OS_MONTHS"], errors="coerce")
    np.testing.assert_allclose(patients["time_years"] * 12, months)
    assert list(patients["event"].fillna(False)) == list(sheets["patients"]["OS_STATUS"] == "1:DECEASED")
    values = pd.read_csv(folder / "data_expression_median.txt", sep="\t", index_col=0).drop(columns="Entrez_Gene_Id")
    read = read_matrix(folder / "data_expression_median.txt").values
    np.testing.assert_allclose(read.loc[values.index, values.columns], values)
    owners = sheets["samples"].set_index("SAMPLE_ID")["PATIENT_ID"]
    assert listing.samples.set_index("source")["sample"].to_dict() == owners[values.columns].to_dict()
