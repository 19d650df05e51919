"""RMA of CEL files in one call, with no study folder."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from functools import partial
from glob import glob
from os import PathLike, fspath
from pathlib import Path
from tempfile import gettempdir

import numpy as np
import pandas as pd

from oncostrata._support.errors import Problem, Problems, refuse
from oncostrata.clinical.matching import sample_id
from oncostrata.formats.affymetrix import Layout, check_arrays, read_layout, read_probes
from oncostrata.methods.rma import fit_rma

ARRAYS_PER_BLOCK = 8
_GIVE_FILES = "Give a list of CEL files, or a pattern such as cel/*.CEL.gz"

File = str | PathLike[str]


def rma(
    files: File | Iterable[File],
    layout: File | Layout,
    *,
    executor: Executor | None = None,
    scratch: File | None = None,
) -> pd.DataFrame:
    """The log2 RMA expression of CEL files, as Bioconductor's ``affy::rma`` gives it. Bad files raise `InputError`.

    Parameters
    ----------
    files : list of paths, or one glob pattern
        A sample is named after its file.
    layout : path
        A CDF, a probe table, a Bioconductor cdf package, or a zip archive of PGF, CLF and MPS files.
    executor, scratch : Executor, path, optional
        The folder ``scratch``, by default the system's temporary one, holds 4 bytes per probe and array meanwhile. On
        a cluster it must be shared.

    Returns
    -------
    DataFrame of probe sets x samples

    Examples
    --------
    >>> rma("cel/*.CEL.gz", "HG-U133A.CDF").index.name
    'feature'
    """
    paths = _paths(files)
    if not isinstance(layout, str | PathLike | Layout):
        remedy = "Give the path of the chip's CDF, probe table, Bioconductor cdf package or zipped PGF and CLF"
        raise refuse(f"`layout` is {layout!r:.60}, not a file", remedy)
    if not isinstance(layout, Layout):
        layout = read_layout(Path(layout))
    problems, notes = check_arrays(paths, layout)
    samples = [sample_id(path) for path in paths]
    counts = Counter(samples)
    problems.extend(
        Problem(f"{counts[sample]} files have the sample id {sample!r}", "Rename or leave out all but one", path)
        for sample, path in zip(samples, paths, strict=True)
        if counts[sample] > 1
    )
    problems.raise_if_any()
    for note in notes:
        warnings.warn(note, stacklevel=2)
    blocks = [
        partial(_read_block, paths[start : start + ARRAYS_PER_BLOCK], layout)
        for start in range(0, len(paths), ARRAYS_PER_BLOCK)
    ]
    fit = fit_rma(blocks, layout.offsets, scratch=Path(scratch or gettempdir()), executor=executor, names=samples)
    return pd.DataFrame(fit.summaries, index=pd.Index(layout.probe_sets, name="feature"), columns=samples, copy=False)


def _paths(files: File | Iterable[File]) -> list[Path]:
    if not isinstance(files, str | PathLike):
        given = list(files) if isinstance(files, Iterable) else [files]
        if wrong := [file for file in given if not isinstance(file, str | PathLike)]:
            raise refuse(f"`files` holds {wrong[0]!r:.60}, not a path", _GIVE_FILES)
        return [Path(file) for file in given]
    if Path(files).is_file():
        return [Path(files)]
    matches = sorted(glob(fspath(files), recursive=True))  # noqa: PTH207 (Path.glob takes no absolute pattern)
    if not matches or Path(files).is_dir():
        raise refuse("No file matches", _GIVE_FILES, file=Path(files))
    return [Path(match) for match in matches]


def _read_block(paths: Sequence[Path], layout: Layout) -> np.ndarray:
    block, problems = np.empty((len(paths), len(layout.cells)), np.float32), Problems()
    for row, path in enumerate(paths):
        with problems.gathering():
            block[row] = read_probes(path, layout)[1]
    problems.raise_if_any()
    return block
