"""Signature files as supplements give them."""

import pandas as pd
import pytest

from oncostrata._support.errors import InputError
from oncostrata.formats.genes.signature import read_signature
from oncostrata.methods.signature_spec import SignatureSpec

MODULES = "module,gene,weight\nfirst,A,1\n,B,2\nsecond,C,3\n,D,4\n"


def read(path, **keys):
    return read_signature(path, SignatureSpec(file=str(path), **keys))


def written(folder, text):
    (folder / "signature.csv").write_text(text, newline="")
    return folder / "signature.csv"


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("symbol,weight\rAURKA,1.5\rESR1,-0.25", {}),
        ("Table S3. The signature\n\nGene Symbol;Coef\nAURKA;1,5\n;\nESR1;-0,25\n", {}),
        ("probe\tHGNC symbol\tAlias symbols\tbeta\n1_at\tAURKA\tSTK6\t+1.5\n2_at\tESR1\tER\t\N{EN DASH}0.25\n", {}),
        ('"","coefficient"\n"AURKA",1.5\n"ESR1",-0.25\n"ACTB",NA\n"GAPDH",0\n', {}),
        ("gene,weight\nAURKA,1.5\nESR1,-0.25\nWeights are log hazard ratios,\n", {}),
        ('"","s1"\n"(Intercept)",-4.2\n"AURKA",1.5\n"ESR1",-0.25\n"TP53",.\n', {"weight": "s1"}),
        ("gene,weight\nAURKA,1.5\nESR1,-0.25\nTotal,1.25\n", {}),
        ("gene,weight\nAURKA,1.5\nTable 2 (continued),\ngene,weight\nESR1,-0.25\n", {}),
        ("module,gene,weight\nfirst,AURKA,1.5\nNA,ESR1,-0.25\nsecond,C,3\nNA,D,4\n", {"module": "first"}),
        ("name,weight,rho\nAURKA,9,1.5\nESR1,9,-0.25\n", {"feature": "Name", "weight": "RHO"}),
    ],
)
def test_every_form_gives_the_same_weights(tmp_path, text, keys):
    assert read(written(tmp_path, text), **keys).weights.to_dict() == {"AURKA": 1.5, "ESR1": -0.25}


def test_a_workbook_is_read(tmp_path):
    with pd.ExcelWriter(tmp_path / "supplement.xlsx") as book:
        pd.DataFrame({"patient": ["a"], "age": [50]}).to_excel(book, sheet_name="S1", index=False)
        pd.DataFrame({"Gene": ["AURKA"], "Weight": [1.5]}).to_excel(book, sheet_name="S2", index=False)
    assert read(tmp_path / "supplement.xlsx").weights.to_dict() == {"AURKA": 1.5}


def test_one_module_is_taken_with_the_rows_below_its_name(tmp_path):
    assert read(written(tmp_path, MODULES), module="Second").weights.to_dict() == {"C": 3, "D": 4}


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("gene\nAURKA\nESR1\n", {}, "no column that is called weight"),
        ("gene,correlation\nAURKA,0.3\n", {}, "If one of 'correlation' holds weights"),
        ("AURKA,1\nESR1,-1\n", {}, "give the file a header"),
        ("gene,coef,beta\nAURKA,1,2\n", {}, "Each of 'coef', 'beta' could be"),
        ("gene,weight,weight\nAURKA,1,2\n", {}, "could be the column of weights"),
        ("gene,weight\nAURKA,1\nESR1,down\n", {}, "line 3, column 'weight': 'down' is not a number"),
        ('gene,weight\nAURKA,"1,234"\n', {}, "is ambiguous"),
        ("gene,weight\nAURKA,0\n", {}, "No row has a weight"),
        ("gene,weight\n", {}, "No row has a weight"),
        ("gene,coef,gene.1,coef.1\nAURKA,1,MYC,2\n", {}, "Each of 'gene', 'gene.1' could be"),
        ("First,\ngene,coef\nAURKA,1\n,\nSecond,\ngene,coef\nMYC,2\n", {}, "Another table starts under 'Second'"),
        (MODULES, {}, "divides the file into 2 signatures"),
        (MODULES, {"module": "secnd"}, "Did you mean 'second'"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, text, keys, message):
    with pytest.raises(InputError, match=message):
        read(written(tmp_path, text), **keys)


@pytest.mark.parametrize(
    ("name", "refusal", "keys", "genes"),
    [
        ("ggi_weights", "", {}, 104),
        ("paik2004_sig_oncotypedx", "", {}, 16),
        ("wang2005_sig_gene76", "", {}, 76),
        ("veer2002_sig_gene70", "If one of 'correlation'", {"weight": "correlation"}, 70),
        ("desmedt2008_genemodules", "7 signatures", {"module": "AURKA"}, 229),
        ("sotiriou2006_sig_ggi", "no column that is called weight", None, None),
    ],
)
def test_published_files_load_or_say_what_they_lack(shared, name, refusal, keys, genes):
    path = shared / "data" / "signatures" / f"{name}.csv"
    if refusal:
        with pytest.raises(InputError, match=refusal):
            read(path)
    if genes:
        assert len(read(path, **keys).weights) == genes
