import pytest
import yaml

from oncostrata._support.errors import InputError
from oncostrata.checks.study import check_cohort
from oncostrata.orchestration.cli.options import open_study
from tests.geo.series import FOLDER, MATRIX, packed, series_matrix

NAME = "GSE12345_raw_counts_GRCh38.p13_NCBI.tsv.gz"
GENERATED = f"download/?type=rnaseq_counts&acc=GSE12345&format=file&file={NAME}"
BY_ACCESSION = "GeneID\tGSM1\tGSM2\tGSM3\n100287102\t0\t2\t1\n653635\t310\t455\t290\n7157\t1200\t980\t2100\n"
BY_TITLE = BY_ACCESSION.replace("GSM", "tumour GSM")


def sequenced(*supplementary):
    text = series_matrix(table=False, types=["Expression profiling by high throughput sequencing"], type="SRA")
    lines = "".join(f'!Series_supplementary_file\t"suppl/{name}"\n' for name in supplementary)
    return packed(text.replace("!Series_supplementary_file", lines + "!Series_supplementary_file"))


def imported(study):
    content = yaml.safe_load((study / "cohorts/GSE12345/cohort.yaml").read_text())
    checked = check_cohort(open_study(study)[0], "GSE12345")
    assert (checked.problems, checked.counts) == ([], {"samples": 3, "genes": 3})
    return content["data"], content["clinical"]["sample"]


def test_ncbis_counts_come_first(geo, run, study):
    geo.files |= {MATRIX: sequenced("GSE12345_counts.txt.gz"), GENERATED: packed(BY_ACCESSION)}
    run()
    assert imported(study) == ({"kind": "counts", "file": NAME}, "geo_accession")


@pytest.mark.parametrize("ncbi", [None, b"<html>No such file</html>"])
def test_the_submitters_counts_are_matched_by_title(geo, run, study, ncbi):
    geo.files[MATRIX] = sequenced("GSE12345_counts.txt.gz", "GSE12345_normalized_counts.txt.gz")
    geo.files |= {f"{FOLDER}/suppl/GSE12345_counts.txt.gz": packed(BY_TITLE), GENERATED: ncbi}
    run()
    assert imported(study) == ({"kind": "counts", "file": "GSE12345_counts.txt.gz"}, "title")


def test_of_several_tables_the_user_chooses(geo, run, study, notes):
    geo.files[MATRIX] = sequenced("GSE12345_gene_counts.txt.gz", "GSE12345_exon_counts.txt.gz")
    geo.files[f"{FOLDER}/suppl/GSE12345_gene_counts.txt.gz"] = packed(BY_TITLE)
    run(name="open")
    assert all(words in notes[0] for words in ("--counts", "gene_counts", "exon_counts"))
    with pytest.raises(InputError, match=r"Did you mean 'GSE12345_gene_counts\.txt\.gz'"):
        run(counts="GSE12345_gene_counts.txt")
    run(counts="GSE12345_gene_counts.txt.gz")
    assert imported(study)[0]["kind"] == "counts"


def test_files_from_disk_need_no_server(geo, run, study, tmp_path):
    (matrix := tmp_path / "GSE12345_series_matrix.txt.gz").write_bytes(sequenced())
    (table := tmp_path / "counts.tsv").write_text(BY_ACCESSION)
    run(series_files=[matrix], name="without")
    run(series_files=[matrix], counts_file=table)
    assert imported(study)[0] == {"kind": "counts", "file": "counts.tsv"}
    assert not geo.asked


def test_arrays_have_no_counts(run):
    with pytest.raises(InputError, match="was not sequenced"):
        run(counts="ncbi")
