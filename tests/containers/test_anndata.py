"""AnnData files as input and as output. All but scanpy's two are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from oncostrata import InputError
from oncostrata.formats.genes.annotation import read_annotation
from oncostrata.formats.matrix.reader import MatrixShape, read_matrix
from oncostrata.formats.tables.sheet import read_sheet
from tests.platform.studies import cli, table, update, write_trial


@pytest.fixture
def data(anndata):
    samples = pd.DataFrame({"arm": pd.Categorical(["a", None, "b"]), "age": pd.array([50, None, 61], "Int64")})
    samples.index = pd.Index(["chr", "007", "start"], name="barcode")
    features = pd.DataFrame({"gene_symbols": ["TP53", "ESR1"]}, ["ENSG1", "ENSG2"])
    return anndata.AnnData(np.array([[1.5, 2], [0, np.nan], [5, 6]], "float32"), samples, features)


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.parametrize("samples_in", ["rows", "columns"])
def test_it_gives_matrix_sheet_and_annotation(data, tmp_path, stored, samples_in):
    expected, data.X = data.to_df().T, stored(data.X)
    data.write_h5ad(path := tmp_path / "a.h5ad", compression="gzip")
    values = read_matrix(path, MatrixShape(samples_in=samples_in)).values
    pd.testing.assert_frame_equal(values, expected, check_dtype=False, check_names=False)
    assert read_sheet(path).to_dict("list") == {
        **dict.fromkeys(("column 1", "barcode"), ["chr", "007", "start"]),  # noqa: RUF024
        **{"arm": ["a", "", "b"], "age": ["50", "", "61"]},
    }
    assert read_annotation(path).to_dict() == {"ENSG1": "TP53", "ENSG2": "ESR1"}


def test_of_several_matrices_none_is_guessed(data, tmp_path):
    data.raw, data.layers["doubled"] = data[:, :1].copy(), 2 * data.X
    data.write_h5ad(path := tmp_path / "a.h5ad")
    with pytest.raises(InputError, match="several matrices: 'X', 'doubled', 'raw'"):
        read_matrix(path)
    with pytest.raises(InputError, match="Did you mean 'doubled'"):
        read_matrix(path, MatrixShape(matrix="double"))
    assert read_matrix(path, MatrixShape(matrix="Doubled")).values.loc["ENSG2", "start"] == 12
    assert list(read_matrix(path, MatrixShape(matrix="raw")).values.index) == ["ENSG1"]


@pytest.mark.parametrize("name", ["10x_pbmc68k_reduced.h5ad", "10x_pbmc68k_reduced_legacy.h5ad"])
def test_real_single_cells_are_refused_by_name(anndata, shared, name):
    with pytest.raises(InputError, match=r"These are single cells.*Sum the cells' counts"):
        read_matrix(shared / "data/containers/h5ad" / name)


def test_cells_without_barcodes_are_refused_and_their_sums_are_not(anndata, tmp_path):
    cells = pd.DataFrame({"cell_type": "T"}, [f"well{number}" for number in range(300)])
    for name, mean in (("cells.h5ad", 0.2), ("sums.h5ad", 9.0)):
        counts = np.random.default_rng(0).poisson(mean, (300, 50)).astype(float)
        anndata.AnnData(counts, cells).write_h5ad(tmp_path / name)
    assert len(read_sheet(tmp_path / "sums.h5ad")) == 300
    with pytest.raises(InputError, match=r"single cells: 8.% of the values are zero"):
        read_matrix(tmp_path / "cells.h5ad")


def test_a_truncated_file_another_format_and_a_link_are_refused(data, tmp_path):
    import h5py

    data.write_h5ad(path := tmp_path / "a.h5ad")
    for size in (20, 3000, path.stat().st_size - 1):
        (cut := tmp_path / "cut.h5ad").write_bytes(path.read_bytes()[:size])
        with pytest.raises(InputError, match="truncated"):
            read_matrix(cut)
    with h5py.File(tmp_path / "a.loom", "w") as file:
        file["col_attrs/id"] = [1]
    with pytest.raises(InputError, match="a loom file, not AnnData"):
        read_matrix(tmp_path / "a.loom")
    with h5py.File(path, "a") as file:
        file["layers/other"] = h5py.ExternalLink(tmp_path / "a.loom", "col_attrs/id")
    with pytest.raises(InputError, match="'other' is a link"):
        read_matrix(path)


def test_export_writes_the_matrix_with_the_clinical_table(anndata, tmp_path):
    trial = write_trial(study := tmp_path / "study", "trial", seed=1)
    update(study)
    cli(study, "export", "normalized_matrix", "trial", "-o", tmp_path / "trial.h5ad")
    written, patients = anndata.read_h5ad(tmp_path / "trial.h5ad"), table(study, "clinical_table", "trial")
    np.testing.assert_allclose(written.to_df().loc[trial.matrix.columns, trial.matrix.index].T, trial.matrix, atol=1e-3)
    for name in ("time_years", "event", "stage"):
        assert written.obs.loc[patients["sample"], name].tolist() == patients[name].tolist()
    assert written.uns["oncostrata"]["simulated"]
    np.testing.assert_array_equal(read_matrix(tmp_path / "trial.h5ad").values.T, written.X)
    assert "holds a matrix" in cli(study, "export", "clinical_table", "trial", "-o", tmp_path / "a.h5ad", status=1)
