"""Tables of gene names in the layouts in which they download, and the rules from features to genes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oncostrata._support.errors import InputError
from oncostrata.formats.genes.gene_names import read_gene_names
from oncostrata.genes.choice import choose_features, chosen, following
from oncostrata.genes.naming import AMBIGUOUS, NO_GENE, SEVERAL_GENES, UNKNOWN, Naming
from oncostrata.genes.signatures import NOT_MEASURED, match_signature

# Made-up genes. BETA is an approved symbol and an alias too, and BOTH is an alias of two genes.
TABLES = {
    "complete set": "hgnc_id\tsymbol\tname\tstatus\talias_symbol\tprev_symbol\tentrez_id\tensembl_gene_id\n"
    'HGNC:1\tALPHA-1\tfirst, of two\tApproved\t"BETA|BOTH"\tOLD\t11\tENSG01\n'
    "HGNC:2\tBETA\tsecond\tApproved\tBOTH\t\t22\tENSG02\n",
    "custom download": "HGNC ID\tApproved symbol\tStatus\tPrevious symbols\tAlias symbols\t"
    "NCBI Gene ID\tEnsembl gene ID\n"
    "HGNC:1\tALPHA-1\tApproved\tOLD\tBETA, BOTH\t11\tENSG01\nHGNC:2\tBETA\tApproved\t\tBOTH\t22\tENSG02\n"
    "HGNC:3\tOLD\tSymbol Withdrawn\t\t\t\t\n",
    "gene_info": "#tax_id\tGeneID\tSymbol\tLocusTag\tSynonyms\tdbXrefs\tSymbol_from_nomenclature_authority\n"
    "9606\t11\tALPHA-1\t-\tBETA|BOTH|OLD\tMIM:22|HGNC:HGNC:1|Ensembl:ENSG01\tALPHA-1\n"
    "9606\t22\tBETA\t-\tBOTH\tEnsembl:ENSG02\t-\n63221\t33\tOLD\t-\t-\t-\t-\n",
}


def naming(folder, layout="gene_info", annotation=None):
    (folder / "genes.txt").write_text(TABLES[layout])
    return Naming(annotation, read_gene_names(folder / "genes.txt"))


@pytest.mark.parametrize("layout", TABLES)
def test_every_kind_of_name_reaches_its_gene_or_a_reason(tmp_path, layout):
    gene = naming(tmp_path, layout).gene
    for name in ("ALPHA-1", "alpha.1", "OLD", "11", "ENSG01.7", "HGNC:1", "?|11", "OLD /// ALPHA-1"):
        assert gene(name) == ("ALPHA-1", ""), name
    assert gene("BETA") == gene("22") == ("BETA", "")
    losses = {"BOTH": AMBIGUOUS, "OLD /// BETA": SEVERAL_GENES, "GAMMA": UNKNOWN, "---": NO_GENE}
    assert {name: gene(name) for name in losses} == {name: ("", loss) for name, loss in losses.items()}


@pytest.mark.parametrize("name", ["hgnc_symbols.csv.gz", "ncbi_genes.tsv.gz"])
def test_the_real_tables(shared, name):
    gene = Naming(table=read_gene_names(shared / "data/genes" / name)).gene
    assert [gene(name)[0] for name in ("STK6", "GOLPH2", "HLA_G", "TP53")] == ["AURKA", "GOLM1", "HLA-G", "TP53"]
    assert gene("NAT3") == ("", AMBIGUOUS)


def test_a_failed_lookup_is_no_gene(tmp_path):
    (tmp_path / "names.csv").write_text("symbol,entrez\nESR1,2099\n#N/A,11\n")
    assert read_gene_names(tmp_path / "names.csv").ids == {"2099": ("ESR1",)}


def test_another_table_is_refused(tmp_path):
    (tmp_path / "genes.csv").write_text("probe,symbol\np1,BETA\n")
    with pytest.raises(InputError, match="No column of aliases"):
        read_gene_names(tmp_path / "genes.csv")


@given(st.permutations(["high", "varied", "flat"]))
def test_intensities_are_chosen_by_mean_and_ratios_by_variance_in_any_order(order):
    ratios = pd.DataFrame([[0.4, 0.6], [-2, 2], [-0.1, -0.1]], ["high", "varied", "flat"]).loc[order]
    named = Naming(dict.fromkeys(order, "BETA")).genes_of(order)
    by_mean, by_variance = choose_features(named, ratios + 8), choose_features(named, ratios)
    assert chosen(by_mean).to_dict() == {"high": "BETA"}
    assert chosen(by_variance).to_dict() == chosen(following(by_mean, by_variance)).to_dict() == {"varied": "BETA"}


def test_a_signature_finds_its_features(tmp_path):
    names = naming(tmp_path, annotation={"p1": "OLD", "p2": "ALPHA-1", "p3": "BOTH"})
    probes = pd.DataFrame(np.array([[9.0], [7], [8]]), ["p1", "p2", "p3"])
    found = match_signature(["11", "p2", "BETA", "BOTH"], probes, names)
    assert list(found["feature"]) == ["p1", "p2", "", ""]
    assert list(found["loss"]) == ["", "", NOT_MEASURED, AMBIGUOUS]
    assert list(match_signature(["OLD"], probes.iloc[:1].set_axis(["ALPHA-1"]), names)["feature"]) == ["ALPHA-1"]
