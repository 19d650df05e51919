import numpy as np
import pandas as pd
import pytest

from oncostrata.formats.genes.annotation import read_annotation
from oncostrata.formats.geo.series_matrix import read_series
from oncostrata.formats.matrix.reader import read_matrix
from oncostrata.formats.tables.sheet import read_sheet

SERIES = "geo-series/GSE42872_series_matrix.txt.gz"


def by_pandas(path, **options):
    return pd.read_csv(path, sep="," if ".csv" in path.name else "\t", **options)


@pytest.mark.parametrize(
    "name",
    [
        "breast-cdna-cgh/clones.tsv",
        "breast-cdna-cgh/samples.tsv",
        "breast-taxane/clinical.csv",
        "colorectal-cgh/clinical.tsv",
        "colorectal-cgh/clones.tsv",
        "genepix-cgh/targets.txt",
        "kim-2011/table-2.3.csv",
        "kim-2011/table-3.2.csv",
        "lung-dcc/clinical.csv",
        "lung-jbr10/clinical.csv",
        "sdrf/E-MTAB-386.sdrf.txt",
        "swirl/SwirlSample.txt",
        "u95a-spikein/sampleinfo.txt",
    ],
)
def test_sheets_agree_with_pandas(shared, name):
    expected = by_pandas(shared / "data" / name, dtype=str, keep_default_na=False).map(str.strip)
    assert read_sheet(shared / "data" / name).to_numpy().tolist() == expected.to_numpy().tolist()


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("breast-cdna-cgh/log2ratios.tsv", (6095, 46)),
        ("breast-taxane/expression.csv.gz", (1689, 614)),
        ("colorectal-cgh/log2ratios.tsv", (2031, 40)),
        ("lung-dcc/expression.csv.gz", (150, 444)),
        (SERIES, (33297, 6)),
    ],
)
def test_matrices_agree_with_pandas(shared, name, shape):
    read = read_matrix(shared / "data" / name)
    expected = by_pandas(shared / "data" / name, index_col=0, comment="!", float_precision="round_trip")
    assert (read.values.shape, read.notes) == (shape, [])
    assert read.values.index.tolist() == expected.index.astype(str).tolist()
    assert read.values.columns.tolist() == expected.columns.tolist()
    np.testing.assert_array_equal(read.values, expected)


def test_gpl96(shared):
    symbols = read_annotation(shared / "data/gpl96/GPL96.txt.gz")
    assert symbols[["1007_s_at", "201746_at"]].tolist() == ["DDR1", "TP53"]
    assert symbols.str.contains(" /// ").any()
    assert "AFFX-TrpnX-M_at" not in symbols


def test_series_characteristics(shared):
    series = read_series(shared / "data" / SERIES)
    assert (series.platform, series.has_table, series.has_cel_files) == ("GPL6244", True, True)
    assert series.samples["cell line"].tolist() == ["A375"] * 6
