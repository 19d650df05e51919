"""The correction for genes' lengths, against tximport on the simulated files that validation/lengths.R wrote."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from oncostrata._support.errors import InputError
from oncostrata.assays.base import Raw, Request
from oncostrata.assays.counts import assay
from oncostrata.study.settings.data import DataSpec

FOLDER = Path(__file__).parents[1] / "fixtures/counts/isoforms"
FILES = {path.parent.name: path for path in sorted(FOLDER.glob("*/quant.sf"))}
SPEC = DataSpec(kind="counts", files=("any",), transcripts="tx2gene.csv")


def read(folder, files, reference=None, spec=SPEC):
    samples = pd.DataFrame({"sample": list(files), "source": list(files), "path": list(files.values())})
    (parts := folder / str(len(list(folder.iterdir())))).mkdir()
    layout = FOLDER / "tx2gene.csv" if spec.transcripts else None
    tables, _ = assay.read(Request(samples, spec, layout, parts, reference=reference))
    return Raw(tables.__getitem__, tables["intensities"])


def fitted(folder, files, spec=SPEC):
    reference, (result,) = assay.fit([read(folder, files, spec=spec)], spec, scratch=folder, executor=None)
    return reference, result


def as_written_by(program, path, folder):
    quant = pd.read_csv(path, sep="\t")
    if program == "kallisto":
        quant.columns = ["target_id", "length", "eff_length", "tpm", "est_counts"]
    else:
        quant.columns = ["transcript_id", "length", "effective_length", "TPM", "expected_count"]
        quant.insert(1, "gene_id", pd.read_csv(FOLDER / "tx2gene.csv")["gene"])
    if program == "RSEM genes":
        genes = quant.assign(bases=quant["TPM"] * quant["effective_length"]).groupby("gene_id").sum(numeric_only=True)
        quant = genes.assign(effective_length=(genes["bases"] / genes["TPM"]).fillna(0)).reset_index()
    quant[::-1].to_csv(target := folder / f"{path.parent.name}.tsv", sep="\t", index=False)
    return target


@pytest.mark.parametrize("program", ["Salmon", "kallisto", "RSEM", "RSEM genes"])
def test_counts_are_tximports_length_scaled_tpm(tmp_path, program):
    files = FILES if program == "Salmon" else {n: as_written_by(program, path, tmp_path) for n, path in FILES.items()}
    _, result = fitted(tmp_path, files, SPEC.model_copy(update={"transcripts": None}) if "genes" in program else SPEC)
    counts = (2**result.matrix - 1) * result.metrics["size_factor"].to_numpy()
    assert len(counts) == 30
    expected = pd.read_csv(FOLDER / "tximport.csv", index_col=0).loc[counts.index]
    np.testing.assert_allclose(counts, expected, rtol=1e-6, atol=1e-9)


def test_one_sample_alone_gets_the_values_that_it_has_in_its_cohort(tmp_path):
    reference, cohort = fitted(tmp_path, FILES)
    alone = assay.apply(read(tmp_path, {"S3": FILES["S3"]}, reference), reference, SPEC, executor=None)
    assert alone.matrix["S3"].equals(cohort.matrix["S3"])


def test_a_reference_without_lengths_takes_plain_sums(tmp_path):
    reference, _ = fitted(tmp_path, FILES)
    reference = {**reference, "genes": reference["genes"].drop(columns="length")}
    result = assay.apply(read(tmp_path, {"S3": FILES["S3"]}, reference), reference, SPEC, executor=None)
    sums = pd.read_csv(FILES["S3"], sep="\t")["NumReads"].groupby(pd.read_csv(FOLDER / "tx2gene.csv")["gene"]).sum()
    np.testing.assert_allclose((2 ** result.matrix["S3"] - 1) * result.metrics["size_factor"].item(), sums, atol=1e-9)


def test_reads_without_a_length_are_refused(tmp_path):
    quant = pd.read_csv(FILES["S1"], sep="\t")
    quant.loc[quant["NumReads"].idxmax(), "EffectiveLength"] = np.nan
    quant.to_csv(tmp_path / "quant.sf", sep="\t", index=False)
    with pytest.raises(InputError, match="has reads but no length"):
        read(tmp_path, {"S1": tmp_path / "quant.sf"})
