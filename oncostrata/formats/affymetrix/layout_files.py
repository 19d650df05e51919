"""A layout from any of the files that users have it in."""

import re
from pathlib import Path

from oncostrata._support.reading import remembered
from oncostrata.formats.affymetrix import cdf, library_files
from oncostrata.formats.affymetrix.bioconductor import read_package
from oncostrata.formats.affymetrix.layout import Layout
from oncostrata.formats.affymetrix.probe_table import read_probe_table
from oncostrata.formats.tables.files import decode, read_bytes

_R_DATA_STARTS = (b"RDX2\n", b"RDX3\n", b"RDA2\n", b"RDA3\n", b"BZh", b"\xfd7zXZ")


@remembered(2)
def read_layout(path: Path) -> Layout:
    """Read a text or binary CDF, a probe table, a Bioconductor cdf package or its ``.rda``, or a zip archive of
    a chip's PGF, CLF and MPS files."""
    content = read_bytes(path)
    name = re.sub(r"(?i)([._]probe[._]tab)?(\.(cdf|txt|tsv|csv))?(\.gz)?$", "", path.name)
    if content.startswith(cdf.MAGIC):
        return cdf.read_binary_cdf(content, path, name)
    if content.startswith(_R_DATA_STARTS) or content[257:262] == b"ustar":
        return read_package(content, path)
    if content.startswith(b"PK\x03\x04"):
        return library_files.read_library(content, path)
    text = decode(content, path)
    if "[CDF]" in text[:200].upper():
        return cdf.read_text_cdf(text, path)
    library_files.refuse_single_file(text, path)
    return read_probe_table(text, path, name)
