"""A Bioconductor cdf package: its source tarball, or the ``.rda`` file in its data folder.

The file holds an environment of (pm, mm) matrices of 1-based cells, and one with NROW and NCOL. Nothing in the file
is evaluated.
"""

import tarfile
from io import BytesIO
from pathlib import Path

import numpy as np

from oncostrata._support.errors import InputError, refuse
from oncostrata.formats.affymetrix.layout import Layout, build_layout
from oncostrata.formats.affymetrix.limits import COPY_AGAIN, MAX_R_DATA_BYTES, claimed, claimed_sides
from oncostrata.formats.affymetrix.r_environments import MISSING_INTEGER, Environments, read_environments
from oncostrata.formats.tables.recognition import R_UNPACKERS

_REMEDY = "Give the source package of the chip's cdf, such as hgu133acdf_2.18.0.tar.gz, or the .rda in it"


def read_package(content: bytes, path: Path) -> Layout:
    try:
        content = _unpack(content, path)
        if content[257:262] == b"ustar":
            content = _unpack(_data_file(content, path), path)
        if not content.startswith(b"RD"):
            raise refuse("The packed content is not R data", _REMEDY, file=path)
        if (environments := read_environments(content)) is None:
            from oncostrata.formats.affymetrix.r_data import parse_environments  # rdata is slow to import

            environments = parse_environments(content, path)
        return _layout(environments, path)
    except InputError:
        raise
    except Exception as error:  # on damaged data the parser fails with assertions, index errors and the like
        cause = f"The R package or data is truncated or damaged ({type(error).__name__}), or is no chip's layout"
        raise refuse(cause, COPY_AGAIN, file=path) from error


def _unpack(content: bytes, path: Path) -> bytes:
    for magic, unpacker in R_UNPACKERS.items():
        if content.startswith(magic):
            with unpacker(BytesIO(content)) as file:
                content = file.read(MAX_R_DATA_BYTES + 1)
            break
    if len(content) > MAX_R_DATA_BYTES:
        raise refuse(f"The R data unpacks to more than the limit of {MAX_R_DATA_BYTES:,} bytes", _REMEDY, file=path)
    return content


def _data_file(tarball: bytes, path: Path) -> bytes:
    with tarfile.open(fileobj=BytesIO(tarball), mode="r:") as archive:
        for member in archive:
            name = Path(member.name.lower())
            if member.isfile() and (name.match("data/[!.]*.rda") or name.match("data/[!.]*.rdata")):
                claimed(member.size, "bytes of R data", path, most=MAX_R_DATA_BYTES)
                if file := archive.extractfile(member):
                    return file.read()
    raise refuse("The archive has no .rda file in a data folder", _REMEDY, file=path)


def _layout(environments: Environments, path: Path) -> Layout:
    sizes = [found for found in environments.values() if found.keys() == {"NROW", "NCOL"}]
    chips = [name for name, found in environments.items() if found.keys() != {"NROW", "NCOL"}]
    if len(chips) != 1 or len(sizes) != 1:
        raise refuse("The R data does not hold one environment of probe sets and one of chip size", _REMEDY, file=path)
    rows, columns = claimed_sides(int(sizes[0]["NROW"].values[0]), int(sizes[0]["NCOL"].values[0]), path)
    matrices = environments[chips[0]]
    if any(matrix.rows is None for matrix in matrices.values()):
        raise ValueError("a probe set is no matrix")
    perfect = [matrix.values[: matrix.rows] for matrix in matrices.values()]
    owners = np.repeat(np.array(list(matrices), object), [len(part) for part in perfect])
    cells = np.concatenate(perfect, dtype=float)
    present = np.isfinite(cells) & (cells != MISSING_INTEGER)
    y, x = np.divmod(cells[present].clip(0, 2**31).astype(np.int64) - 1, columns)
    return build_layout(path, chips[0], (rows, columns), owners[present], x, y)
