"""One sample's counts as each quantifier writes them."""

import numpy as np
import pandas as pd

from benchmarks.simulated.counts import write_star_file


def transcripts_of(counts):
    """Three transcripts a gene, with fractional counts whose sum depends on its order."""
    shares = {"a": 0.1, "b": 0.7, "c": 0.2}
    return pd.concat([(counts * share).rename(lambda gene, end=end: f"{gene}-{end}") for end, share in shares.items()])


def write_map(path, genes):
    path.write_text("".join(f"{gene}-{end}\t{gene}\n" for gene in genes for end in "abc"))


def write(program, folder, sample, counts):
    def table(name, columns, above="", below="", header=True):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(above + pd.DataFrame(columns).to_csv(sep="\t", index=False, header=header) + below)
        return path

    ids, values, other = counts.index, counts.to_numpy(), np.arange(len(counts)) + 0.5
    if program == "STAR":
        write_star_file(path := folder / f"{sample}_ReadsPerGene.out.tab", counts, strand="reverse")
        return path
    if program == "GDC":
        above = "# gene-model: GENCODE v36\ngene_id\tgene_name\tgene_type\tunstranded\tstranded_first\tstranded_second"
        above += "\ttpm_unstranded\nN_unmapped\t\t\t9\t9\t9\t\n"
        columns = dict(enumerate([ids, "NAME", "lncRNA", values, values // 2, values - values // 2, other]))
        return table(f"{sample}.rna_seq.augmented_star_gene_counts.tsv", columns, above, header=False)
    if program == "HTSeq":
        below = "__no_feature\t900\n__ambiguous\t80\n__too_low_aQual\t0\n__not_aligned\t7\n__alignment_not_unique\t5\n"
        return table(f"{sample}.htseq.counts", {0: ids, 1: values}, below=below, header=False)
    if program == "featureCounts":
        columns = {"Geneid": ids, "Chr": "1;1", "Start": "5;90", "End": "50;99", "Strand": "+;+", "Length": 56}
        above = '# Program:featureCounts v2.0.6; Command:"featureCounts" "-a" "genes.gtf" "-o" "out" \n'
        return table(f"{sample}.featureCounts.txt", columns | {f"bam/{sample}.bam": values}, above)
    if program == "RSEM":
        columns = {"gene_id": ids, "transcript_id(s)": "t1,t2", "length": other, "effective_length": other}
        return table(f"{sample}.genes.results", columns | {"expected_count": values, "TPM": other, "FPKM": other})
    parts = transcripts_of(counts)
    if program == "Salmon":
        columns = {"Name": parts.index, "Length": 900, "EffectiveLength": 700.5, "TPM": 1.5}
        return table(f"{sample}/quant.sf", columns | {"NumReads": parts.to_numpy()})
    columns = {"target_id": parts.index, "length": 900, "eff_length": 700.5, "est_counts": parts.to_numpy(), "tpm": 1.5}
    return table(f"{sample}/abundance.tsv", columns)
