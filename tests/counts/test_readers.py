import csv
import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.simulated.counts import write_star_file
from oncostrata._support.errors import InputError
from oncostrata._support.parallel import SERIAL
from oncostrata.assays.base import Raw, Request
from oncostrata.assays.counts import assay
from oncostrata.assays.matrix import assay as matrix_assay
from oncostrata.formats.counts.names import sample_name
from oncostrata.formats.counts.table import read_counts
from oncostrata.formats.counts.transcripts import read_transcript_genes
from oncostrata.formats.matrix.reader import MatrixShape, read_matrix
from oncostrata.study.settings.data import DataSpec
from tests.counts.files import write, write_map

COUNTS = pd.Series([0, 12, 3400, 7, 150, 1], index=[f"ENSG0000000000{number}.4" for number in range(6)])
PROGRAMS = ["STAR", "GDC", "HTSeq", "featureCounts", "RSEM", "Salmon", "kallisto"]


def read(paths, folder, layout=None, **keys):
    """Genes x samples, and the notes."""
    names = [sample_name(path) for path in paths]
    samples = pd.DataFrame({"sample": names, "source": names, "path": paths})
    spec = DataSpec(kind="counts", files="*", **keys)
    tables, notes = assay.read(Request(samples, spec, layout, folder / "parts", SERIAL))
    return assay.as_frame(Raw(tables.__getitem__, tables["intensities"])).set_index("feature"), notes


def save(folder, text, name="counts.csv"):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("saved", ["as written", "by a spreadsheet"])
def test_each_quantifier_gives_one_sample_of_genes(tmp_path, program, saved):
    path = write(program, tmp_path, "P.1", COUNTS)
    if saved != "as written":
        lines = [line.replace("\t", "|") for line in path.read_text().splitlines()]
        path.write_bytes(gzip.compress("\r\n".join(["My counts", "", *lines, "||"]).encode("utf-16")))
    write_map(tmp_path / "map.tsv", COUNTS.index)
    counts, _ = read([path], tmp_path, tmp_path / "map.tsv")
    assert list(counts.index) == list(COUNTS.index)
    np.testing.assert_allclose(counts["P.1"], COUNTS, rtol=1e-14)
    for samples_in in ("columns", "rows"):
        assert assay.samples_in(path, DataSpec(kind="counts", file="it", samples_in=samples_in)) == ["P.1"]


@pytest.mark.parametrize("program", sorted(set(PROGRAMS) - {"GDC"}))
@pytest.mark.parametrize("saved_by", ["write.csv", "write.table", "pandas", "pandas without its index"])
def test_a_samples_file_may_have_passed_through_r_or_pandas(tmp_path, program, saved_by):
    path = write(program, tmp_path, "P1", COUNTS)
    has_header = program not in ("STAR", "HTSeq")
    table = pd.read_csv(path, sep="\t", comment="#", header=0 if has_header else None)
    if saved_by.startswith("pandas"):
        table.to_csv(path, index=saved_by == "pandas")
    else:
        table = table.rename(columns=str if has_header else lambda at: f"V{at + 1}", index=lambda at: str(at + 1))
        form = {"sep": " ", "index_label": False} if saved_by == "write.table" else {}
        table.to_csv(path, quoting=csv.QUOTE_NONNUMERIC, **form)
    write_map(tmp_path / "map.tsv", COUNTS.index)
    counts, _ = read([path], tmp_path, tmp_path / "map.tsv")
    assert counts["P1"].to_dict() == pytest.approx(COUNTS.to_dict())


@pytest.mark.parametrize("name", ["Total reads", "Total mapped reads:", "TOTAL", "Library\xa0size"])
@pytest.mark.parametrize("form", ["{total}{genes}", "{genes}{total}"])
def test_a_total_beside_one_samples_counts_is_no_gene(tmp_path, name, form):
    path = write("HTSeq", tmp_path, "P1", COUNTS)
    reads = pd.read_csv(path, sep="\t", header=None)[1].sum()
    path.write_text(form.format(total=f"{name}\t{reads}\n", genes=path.read_text()), "utf-8")
    assert read([path], tmp_path)[0]["P1"].to_dict() == COUNTS.to_dict()


@pytest.mark.parametrize("program", sorted(set(PROGRAMS) - {"HTSeq"}))
def test_one_samples_file_is_no_matrix(tmp_path, program):
    with pytest.raises(InputError, match=r"one sample's file.*kind: counts"):
        matrix_assay.samples_in(write(program, tmp_path, "P", COUNTS), DataSpec(kind="matrix", file="it"))


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("a/S1ReadsPerGene.out.tab.gz", "S1"),
        ("S1/ReadsPerGene.out.tab", "S1"),
        ("S1/quant.genes.sf", "S1"),
        ("a/S1.isoforms.results", "S1"),
        ("a/GSM1_S.1_raw_counts.txt.gz", "GSM1_S.1"),
        ("a/viscount.txt", "viscount"),
    ],
)
def test_a_sample_is_named_for_its_file_or_folder(path, name):
    assert sample_name(Path(path)) == name


def test_the_strand_is_chosen_or_asked_for(tmp_path):
    paths = {strand: tmp_path / f"{strand}.tab" for strand in ("unstranded", "forward", "reverse")}
    for strand, path in paths.items():
        write_star_file(path, COUNTS, strand=strand)
        counts, notes = read([path], tmp_path)
        assert list(counts[strand]) == list(COUNTS)
        assert f"STAR's {strand} column was read" in notes[-1]
    with pytest.raises(InputError, match=r"reverse.tab: 2% .* not forward like .*strand: unstranded"):
        read([paths["forward"], paths["reverse"]], tmp_path)
    counts, notes = read([paths["forward"], paths["reverse"]], tmp_path, strand="forward")
    assert list(counts["reverse"]) == [0, 0, 68, 0, 3, 0]
    assert "do not look so: 'reverse'" in notes[-1]
    unclear = save(tmp_path, "g\t100\t70\t30\nh\t10\t7\t3\n", "S_ReadsPerGene.out.tab")
    with pytest.raises(InputError, match=r"not clear .* 70% .*strand: unstranded"):
        read([unclear], tmp_path)


def test_files_may_differ_in_order_but_not_in_genes(tmp_path):
    first = write("HTSeq", tmp_path, "A", COUNTS)
    counts, _ = read([first, write("RSEM", tmp_path, "B", COUNTS[::-1])], tmp_path)
    assert list(counts["B"]) == list(COUNTS)
    with pytest.raises(InputError, match=r"C.htseq.counts: .* lacks 'ENSG00000000005.4'"):
        read([first, write("HTSeq", tmp_path, "C", COUNTS[:-1])], tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\t5\nb\tNA\nc\t7\nd\t1\n", r"line 2.*'NA' is not a number"),
        ("a\tNA\nb\t5\nc\t7\nd\t1\n", r"line 1.*'NA' is not a number"),
        ("G1\tabout 5\nG2\t5\nG3\t7\n", r"line 1.*'about 5' is not a number"),
        ("G1\t\nG2\t5\nG3\t7\n", r"line 1.*'' is not a number"),
        ("a\t5\nb\t1.234\nc\t700\n", r"'1.234' is ambiguous"),
        ("a\t5\nb\t-2\nc\t7\n", r"line 2: '-2' is no count"),
        ("a\t5\nb\t2\na\t7\n", r"Ids are repeated: 'a'"),
        ("a\t5.25\nb\t2.5\nc\t7.125\n", r"not counts.*kind: matrix"),
        ("gene\tA\tB\na\t5\t1\nb\t2\t4\n", r"not one sample's counts.*under `file`"),
        ("", r"not one sample's counts"),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read([save(tmp_path, text, "S.txt")], tmp_path)


def test_transcripts_without_a_gene_are_counted_or_refused(tmp_path):
    path = write("Salmon", tmp_path, "S", COUNTS)
    counts, notes = read([path], tmp_path)
    assert len(counts) == 18
    assert "The features are transcripts" in notes[0]
    write_map(tmp_path / "map.tsv", COUNTS.index[1:])
    assert "left out (3)" in read([path], tmp_path, tmp_path / "map.tsv")[1][1]
    write_map(tmp_path / "map.tsv", COUNTS.index[4:])
    with pytest.raises(InputError, match="Only 6 of the 18 transcripts"):
        read([path], tmp_path, tmp_path / "map.tsv")


@pytest.mark.parametrize(
    "text",
    [
        "t1,g1\nt2,g1\nt3,g2\n",
        "TXNAME,GENEID\nt1,g1\nt4,#N/A\nt2,g1\nt5,-\nt3,g2\n",
        ",t1,g1\n1,t2,g1\n2,t3,g2\n",
        "Gene name,Gene stable ID,Transcript stable ID\nA,g1,t1\nA,g1,t2\nB,g2,t3\n",
        '##gtf\n1\tx\tgene\t1\t9\t.\t+\t.\tgene_id "g1";\n'
        + "".join(
            f'1\tx\texon\t1\t9\t.\t+\t.\tgene_id "g{g}"; transcript_id "t{t}";\n' for g, t in ("11", "11", "12", "23")
        ),
    ],
)
def test_transcripts_genes_come_from_a_table_or_a_gtf(tmp_path, text):
    assert read_transcript_genes(save(tmp_path, text)).to_numpy().tolist() == [["t1", "g1"], ["t2", "g1"], ["t3", "g2"]]


@pytest.mark.parametrize(
    "text",
    [
        "gene,A,B\nN_unmapped,900,800\ng,0,500\nh,7,0\n__no_feature,50,NA\n",
        "gene,symbol,length,A,B\ng,G,1200,0,500\nh,H,900,7,0\n",
        "gene,A,B\ng,0,200\nh,7,0\ng,0,300\n",
        "Row Labels,A,B\ng,0,500\nh,7,0\nGrand Total,7,500\n",
        "gene,A,B\nlib.size,7,500\ng,0,500\nh,7,0\n",
        "gene,A,B\ng,0,500\nh,7,0\nTotal counts,7,500\nMean,3.5,250\n",
        '# Program:featureCounts v2.0.6; Command:"featureCounts" "-p" \nGeneid\tChr\tStart\tEnd\tStrand\tLength\t'
        "bam/AAligned.sortedByCoord.out.bam\tbam/B.sorted.bam\ng\t1\t5\t9\t+\t5\t0\t500\nh\t1\t15\t19\t-\t5\t7\t0\n",
    ],
)
def test_a_table_gives_genes_and_samples_alone(tmp_path, text):
    assert read_counts(save(tmp_path, text)).counts.to_dict() == {"A": {"g": 0, "h": 7}, "B": {"g": 500, "h": 0}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene,A,B\ng,5.21,7.9\nh,0,11.4\n", r"not counts.*logarithms, write `kind: matrix`"),
        ("gene,A,B\ng,-1,700\nh,0,11\n", r"not counts: some are negative"),
        ("gene,A,B\ng,999000.5,0.25\nh,999.5,999999.75\n", r"sums to a million.*scale: abundance"),
        ("gene,A,B\ng,5,\nh,0,110\n", r"gene 'g', sample 'B': A count is missing"),
        ("gene;A;B\ng;5;1.234\nh;0;110\n", "'1.234' is ambiguous"),
        ("A,B,gene\n5,3,g\n0,110,h\n", r"'A', may hold counts and not ids.*feature_column"),
        ("TP53,5,3\nEGFR,0,110\nKRAS,1,2\n", "first row holds counts"),
    ],
)
def test_a_table_of_something_else_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_counts(save(tmp_path, text))


def test_a_table_of_one_sample_names_it(tmp_path):
    spec = DataSpec(kind="counts", files="*")
    assert assay.samples_in(save(tmp_path, ",P7\ng,5\nh,110\n"), spec) == ["P7"]
    assert assay.samples_in(save(tmp_path, "gene,count\ng,5\nh,110\n", "P8.csv"), spec) == ["P8"]


def test_a_table_too_wide_to_be_one_samples_file_is_read(tmp_path):
    table = pd.DataFrame(np.arange(40_000).reshape(2, -1), index=["A", "B"]).rename_axis("sample")
    table.to_csv(path := tmp_path / "wide.csv")
    assert assay.samples_in(path, DataSpec(kind="counts", file="it", samples_in="rows")) == ["A", "B"]
    assert matrix_assay.samples_in(path, DataSpec(kind="matrix", file="it", samples_in="rows")) == ["A", "B"]


def test_an_abundance_of_zero_is_a_measurement(tmp_path):
    path = save(tmp_path, "gene,A,B\ng,0,0.5\nh,1023,NA\n")
    values = read_matrix(path, MatrixShape(scale="abundance")).values
    np.testing.assert_array_equal(values, [[0, np.log2(1.5)], [10, np.nan]])
    with pytest.raises(InputError, match="1 values are negative"):
        read_matrix(save(tmp_path, "gene,A,B\ng,-1.5,3\n"), MatrixShape(scale="abundance"))


@pytest.mark.parametrize("scale", ["log2", "linear", "abundance"])
def test_counts_are_no_matrix(scale):
    with pytest.raises(InputError, match=r"counts of reads.*Write `kind: counts`"):
        read_matrix(Path(__file__).parents[1] / "fixtures/counts/simulated-sparse.csv", MatrixShape(scale=scale))


@pytest.mark.parametrize("intensities", ["MAS5", "set to zero below zero"])
def test_whole_intensities_stay_a_linear_matrix(tmp_path, intensities):
    rng = np.random.default_rng(0)
    values = rng.lognormal(4, 2, (2000, 10)) + (0 if intensities == "MAS5" else rng.normal(0, 40, (2000, 10)))
    table = pd.DataFrame(values.clip(0).round().astype(int)).add_prefix("S").rename(index="GENE{}".format)
    table.to_csv(tmp_path / "matrix.csv")
    assert (table == 0).any(axis=None)
    logs = read_matrix(tmp_path / "matrix.csv", MatrixShape(scale="linear")).values
    np.testing.assert_allclose(np.exp2(logs).fillna(0), table)


def test_real_files_read_as_pandas_reads_them(shared, tmp_path):
    paths = sorted(path for path in (shared / "data/rnaseq-files").rglob("*") if path.is_file())
    assert len(paths) == 6
    for path in paths:
        theirs = pd.read_csv(path, sep="\t", comment="#", index_col=0, float_precision="round_trip")
        column = theirs.columns.intersection(["expected_count", "NumReads", "unstranded"])[0]
        ours, _ = read([path], tmp_path, strand="unstranded")
        assert ours.iloc[:, 0].to_dict() == theirs.loc[~theirs.index.str.startswith("N_"), column].to_dict()
        assert ours.columns[0] in ("ERR188021", "ERR188088", "ERR188288", "test_set_1.final")


@pytest.mark.parametrize("name", ["kidney-mirna/counts.csv.gz", "bile-duct-counts/rna_counts.csv.gz"])
def test_real_counts_are_no_linear_matrix(shared, name):
    with pytest.raises(InputError, match="Write `kind: counts`"):
        read_matrix(shared / "data" / name, MatrixShape(scale="linear"))
