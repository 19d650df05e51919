from datetime import date

import numpy as np
import pandas as pd
import pytest

from oncostrata._support.errors import InputError
from oncostrata.assays.affymetrix.rma_files import rma
from oncostrata.formats.affymetrix import read_cel_header, read_layout, read_probes
from oncostrata.methods.rma import apply_rma, fit_rma
from oncostrata.simulation.affymetrix import write_arrays


def expression(features=500, samples=12):
    random = np.random.default_rng(0)
    values = random.normal(8, 1.5, (features, 1)) + random.normal(0, 0.5, (features, samples))
    return pd.DataFrame(values).rename(index="gene{}".format, columns="s{:02}".format)


def test_rma_recovers_the_differences_between_samples(tmp_path):
    matrix = expression()
    write_arrays(tmp_path, matrix, seed=1)
    recovered = rma(tmp_path / "cel/*.CEL.gz", tmp_path / "layout.CDF.gz")
    assert matrix.corrwith(recovered, axis=1).median() > 0.9
    assert matrix.corrwith(recovered).min() > 0.95


def test_the_chip_depends_on_the_features_and_the_scans_on_the_seed(tmp_path):
    matrix = expression(30, 2)
    for name, rows, seed in (("first", matrix, 1), ("again", matrix[::-1], 1), ("other", matrix, 2)):
        write_arrays(tmp_path / name, rows, seed=seed)
    assert len({path.read_bytes() for path in tmp_path.glob("*/layout.CDF.gz")}) == 1
    first, again, other = ((tmp_path / name / "cel/s00.CEL.gz").read_bytes() for name in ("first", "again", "other"))
    assert first == again != other


def test_scan_dates_reach_the_headers(tmp_path):
    write_arrays(tmp_path, expression(30, 2), seed=1, scan_dates={"s00": date(2021, 3, 4), "s01": "1999-12-31T08:00"})
    dates = [read_cel_header(path).scan_date for path in sorted(tmp_path.glob("cel/*"))]
    assert dates == ["2021-03-04T12:00:00", "1999-12-31T08:00:00"]
    with pytest.raises(InputError, match="no samples named 'absent'"):
        write_arrays(tmp_path, expression(30, 2), seed=1, bad_arrays=["absent"])


def test_a_bad_array_stands_out_in_training_and_alone(tmp_path):
    write_arrays(tmp_path, expression(), seed=1, bad_arrays=["s03", "s11"])
    layout = read_layout(tmp_path / "layout.CDF.gz")
    arrays = np.array([read_probes(path, layout)[1] for path in sorted(tmp_path.glob("cel/*"))])
    fit = fit_rma([lambda: arrays[:10]], layout.offsets, scratch=tmp_path)
    assert list(np.flatnonzero(fit.quality["nuse_median"] > 1.05)) == [3]
    good, bad = (apply_rma([lambda row=row: arrays[[row]]], fit.reference)[1].iloc[0] for row in (10, 11))
    assert good["nuse_median"] < 1.05 < bad["nuse_median"]
