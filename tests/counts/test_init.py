import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

from oncostrata.checks.study import check_cohort
from oncostrata.importing.scaffold import init_cohort
from oncostrata.orchestration.cli.options import open_study
from tests.counts.files import write, write_map

TABLE = Path(__file__).parents[1] / "fixtures/counts/simulated-sparse.csv"
COUNTS = pd.read_csv(TABLE, index_col=0)


def started(study):
    """The data section that `init` writes, and what `check` counts with it."""
    pd.DataFrame({"age": range(50, 60), "id": COUNTS.columns}).to_csv(study / "sheet.csv", index=False)
    content = yaml.safe_load(init_cohort(study, "new").read_text())
    assert content["clinical"] == {"file": "../../sheet.csv", "sample": "id"}
    checked = check_cohort(open_study(study)[0], "new")
    assert not checked.problems
    return content["data"], checked.counts


@pytest.mark.parametrize("program", ["STAR", "GDC", "HTSeq", "featureCounts", "RSEM", "Salmon", "kallisto"])
def test_init_writes_a_cohort_of_samples_files(tmp_path, program):
    for sample in COUNTS:
        write(program, tmp_path / "raw", sample, COUNTS[sample])
    write_map(tmp_path / "tx2gene.tsv", COUNTS.index)
    data, counts = started(tmp_path)
    assert (data["kind"], len(data["files"])) == ("counts", 1)
    assert ("transcripts" in data) == (program in ("Salmon", "kallisto"))
    assert counts == {"samples": 10, "genes": 200}


@pytest.mark.parametrize("form", ["plain", "in rows", "featureCounts"])
def test_init_knows_a_table_of_counts_by_its_content(tmp_path, form):
    if form == "featureCounts":
        genes = pd.DataFrame({"Chr": "1", "Start": 5, "End": 90, "Strand": "+", "Length": 86}, index=COUNTS.index)
        genes.join(COUNTS.add_suffix(".bam")).rename_axis("Geneid").to_csv(tmp_path / "values.csv")
    else:
        (COUNTS.T if form == "in rows" else COUNTS).to_csv(tmp_path / "values.csv")
    data, counts = started(tmp_path)
    assert (data["kind"], data["file"]) == ("counts", "../../values.csv")
    assert counts == {"samples": 10, "genes": 200}


def test_whole_intensities_stay_a_matrix(tmp_path):
    (COUNTS + 20).to_csv(tmp_path / "mas5.csv")
    assert yaml.safe_load(init_cohort(tmp_path, "new").read_text())["data"]["kind"] == "matrix"


@pytest.mark.parametrize("name", ["kidney-mirna/counts.csv.gz", "bile-duct-counts/rna_counts.csv.gz"])
def test_init_knows_real_counts_under_any_name(shared, tmp_path, name):
    shutil.copy(shared / "data" / name, tmp_path / "values.csv.gz")
    assert yaml.safe_load(init_cohort(tmp_path, "new").read_text())["data"]["kind"] == "counts"
