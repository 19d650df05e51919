"""Which columns and rows of a matrix are samples and features, in the layouts that other programs write."""

import numpy as np
import pandas as pd
import pytest

from oncostrata._support.errors import InputError
from oncostrata.formats.genes.annotation import read_annotation
from oncostrata.formats.matrix.reader import MatrixShape, matrix_samples, read_matrix
from tests.geo.series import series_matrix
from tests.sheets.forms import FORMS, as_text, save

GENES = [f"G{number}" for number in range(1, 13)]
CLEAN = pd.DataFrame(
    np.random.default_rng(0).normal(8, 1, (12, 4)).round(3),
    index=pd.Index(GENES, name="feature"),
    columns=["P1", "P2", "P3", "P4"],
)
COLUMNS = [["gene", *GENES], *([name, *map(str, CLEAN[name])] for name in CLEAN)]


def rows_of(columns):
    return [list(row) for row in zip(*columns, strict=True)]


def assert_clean(path, shape=None, expected=CLEAN):
    read = read_matrix(path, shape)
    pd.testing.assert_frame_equal(read.values, expected, check_exact=True)
    assert matrix_samples(path, shape) == list(expected.columns)
    return " ".join(read.notes)


@pytest.mark.parametrize("name", ["MB", "KB", "Pos", "Start", "End"])
@pytest.mark.parametrize("replaced", ["P1", "P3", "P4"])
def test_a_sample_named_like_annotation_is_kept_and_the_guess_is_noted(tmp_path, name, replaced):
    renamed = CLEAN.rename(columns={replaced: name})
    notes = assert_clean(save(tmp_path, renamed.to_csv()), expected=renamed)
    assert f"named like annotation: {name!r}" in notes


def test_positions_in_megabases_stay_annotation_beside_a_sample_called_kb(tmp_path):
    renamed = CLEAN.rename(columns={"P2": "KB"})
    table = renamed.copy()
    table.insert(0, "Mb", np.linspace(6.5, 9.5, 12))
    assert "annotation, not as values: 'Mb'" in assert_clean(save(tmp_path, table.to_csv()), expected=renamed)


def test_a_listed_sample_is_one_whatever_its_name_and_its_neighbours(tmp_path):
    table = CLEAN.round().rename(columns={"P2": "Start"})
    table.insert(3, "remark", "checked")
    read = read_matrix(save(tmp_path, table.to_csv()), samples=["P1", "Start", "P3", "P4"])
    np.testing.assert_array_equal(read.values, CLEAN.round())
    assert read.notes[-1] == "Read as annotation, not as values: 'remark'."


@pytest.mark.parametrize(
    ("names", "cell"),
    [
        (["Detection Pval"], "0.01"),
        (["ABS_CALL"], "P"),
        (["Detection.Pval.{number}"], "0.2"),
        (["{sample}.Detection Pval", "{sample}.Avg_NBEADS"], "1"),
        (["background"], "5.5"),
    ],
)
@pytest.mark.parametrize("shape", [None, MatrixShape(annotation_columns=1)], ids=["guessed", "declared"])
def test_columns_after_each_sample_are_left_out(tmp_path, names, cell, shape):
    columns = COLUMNS[:1]
    for number, sample in enumerate(COLUMNS[1:]):
        columns += [sample, *([name.format(sample=sample[0], number=number), *[cell] * 12] for name in names)]
    notes = assert_clean(save(tmp_path, as_text(rows_of(columns), "\t")), shape)
    assert f"describe the sample before them: {names[0].format(sample='P1', number=0)!r}" in notes


@pytest.mark.parametrize("names", [["Unnamed: 0"], ["X"], ["...1"], ["index"], ["", "Unnamed: 0"]])
@pytest.mark.parametrize("spelling", ["{}", "{}.0"])
def test_row_numbers_are_no_ids(tmp_path, names, spelling):
    counters = [[name, *map(spelling.format, range(12))] for name in names]
    assert_clean(save(tmp_path, as_text(rows_of(counters + COLUMNS))))


def test_values_in_the_first_column_are_no_ids(tmp_path):
    columns = [*COLUMNS[1:], COLUMNS[0], ["Unnamed: 0", *map(str, range(12))]]
    with pytest.raises(InputError, match="'P1', holds values and not ids"):
        read_matrix(save(tmp_path, as_text(rows_of(columns))))


def test_row_numbers_before_numeric_ids(tmp_path):
    entrez = [str(7157 + 3 * number) for number in range(12)]
    columns = [["", *map(str, range(12))], ["Entrez_Gene_Id", *entrez], *COLUMNS[1:]]
    assert_clean(save(tmp_path, as_text(rows_of(columns))), expected=CLEAN.set_axis(pd.Index(entrez, name="feature")))


def test_numbers_with_gaps_need_the_cohort_file_to_say_what_they_are(tmp_path):
    numbers = [str(3 + 2 * number) for number in range(12)]
    path = save(tmp_path, as_text(rows_of([["", *numbers], *COLUMNS])))
    with pytest.raises(InputError, match=r'row numbers.*feature_column: "gene" or feature_column: "column 1"'):
        read_matrix(path)
    assert_clean(path, MatrixShape(feature_column="gene"))
    assert read_matrix(path, MatrixShape(feature_column="column 1")).values.index.tolist() == numbers


@pytest.mark.parametrize("form", ["tabs", "commas", "excel"])
@pytest.mark.parametrize("count", [2, 150])
def test_gct_descriptions_are_no_features(tmp_path, form, count):
    header, *body = rows_of([COLUMNS[0], ["weight", *["7.5", "8.5"] * 6], *COLUMNS[1:]])
    described = [[f"relapse{number}", "na", "1", "0", "0", "1"] for number in range(count)]
    path = save(tmp_path, FORMS[form]([["#1.3"], ["12", "4", "1", str(count)], header, *described, *body]))
    assert "describe the samples were left out: 'relapse0', 'relapse1'" in assert_clean(path)


def test_clusters_weights_are_no_feature(tmp_path):
    header, *body = rows_of([COLUMNS[0], ["NAME", *GENES], ["GWEIGHT", *"1" * 12], *COLUMNS[1:]])
    assert_clean(save(tmp_path, as_text([header, ["EWEIGHT", "", "", *"1111"], *body], "\t")))


@pytest.mark.parametrize("shape", [None, MatrixShape(feature_column="Reporter REF")], ids=["guessed", "declared"])
@pytest.mark.parametrize("with_calls", [False, True])
def test_the_second_header_line_of_mage_tab(tmp_path, shape, with_calls):
    columns = [["Hybridization REF", "Reporter REF", *GENES]]
    for name, *cells in COLUMNS[1:]:
        columns += [[name, "RMA", *cells], *[[name, "CHPDetectionPvalue", *["0.04"] * 12]] * with_calls]
    assert_clean(save(tmp_path, as_text(rows_of(columns), "\t")), shape)


def test_mage_tab_with_two_measurements_of_each_sample(tmp_path):
    text = "Hybridization REF\tA\tA\nComposite Element REF\traw_counts\tRPKM\nTP53\t12\t3.5\n"
    with pytest.raises(InputError, match="several columns of values: 'raw_counts', 'RPKM'"):
        matrix_samples(save(tmp_path, text))


def test_a_last_row_is_left_out_only_if_it_sums_up_the_others(tmp_path):
    renamed = CLEAN.rename({"G12": "Mean"})
    assert "kept as a feature" in assert_clean(save(tmp_path, renamed.to_csv()), expected=renamed)
    with_mean = pd.concat([CLEAN, CLEAN.mean().round(2).to_frame("Mean").T])
    assert "was left out" in assert_clean(save(tmp_path, with_mean.to_csv()))


def test_log10_ratios(tmp_path):
    path = save(tmp_path, "id,A\nlost,-0.3010299956639812\nkept,0\ngained,0.17609125905568124\n")
    values = read_matrix(path, MatrixShape(scale="log10", measures="copy_number")).values
    np.testing.assert_allclose(values["A"], np.log2([1 / 2, 2 / 2, 3 / 2]), rtol=1e-14)


@pytest.mark.parametrize(
    ("processing", "warned"),
    [("Normalized log10 ratio (Cy5/Cy3)", True), ("log base 10", True), ("log10 ratios converted to log2", False)],
)
def test_a_series_that_says_log10_is_not_silently_taken_for_log2(tmp_path, processing, warned):
    begin = "!series_matrix_table_begin"
    path = save(tmp_path, series_matrix().replace(begin, f'!Sample_data_processing\t"{processing}"\n{begin}'))
    assert ("write `scale: log10`" in " ".join(read_matrix(path).notes)) == warned
    assert read_matrix(path, MatrixShape(scale="log10")).notes == ["The values were converted from log10 to log2."]


@pytest.mark.parametrize("name", ["HUGO.gene.symbol", "Hugo_Symbol", "Approved symbol", "NCBI.gene.symbol"])
def test_other_names_of_the_symbol_column(tmp_path, name):
    path = save(tmp_path, f"probe,Alternative.symbols,{name},Cytoband\n205225_at,ER|ESRA,ESR1,6q25.1\n")
    assert read_annotation(path).to_dict() == {"205225_at": "ESR1"}
