"""The time and memory in which each reader refuses a simulated file that is past one of its limits."""

import argparse
import bz2
import io
import lzma
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from isal import igzip
from openpyxl import Workbook

MIB = 1 << 20
MOST_SECONDS, MOST_MEGABYTES = 5, 500

Writer = Callable[[Path], object]

# The peak is read from /proc, since getrusage counts what the parent held when it forked.
READ = """
import pkgutil, re, sys, time
from pathlib import Path
from oncostrata._support.errors import InputError
from oncostrata.methods.signature_spec import SignatureSpec
read, path = pkgutil.resolve_name("oncostrata." + sys.argv[1]), Path(sys.argv[2])
others = {"unpack": (path.parent / "raw", ["GSM1"], "GPL1"), "read_signature": (SignatureSpec(file="any"),)}
start, cause = time.perf_counter(), "NOT REFUSED"
try:
    read(path, *others.get(read.__name__, ()))
except InputError as error:
    cause = error.problems[0].cause
seconds = time.perf_counter() - start
print(seconds, int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) / 1000, cause)
"""


def packed(start: str, repeated: str, mebibytes: int, compress: Callable[[bytes], bytes] = igzip.compress) -> Writer:
    """Packed blocks may follow one another, so a large file takes no time to write."""
    return lambda path: path.write_bytes(
        compress(start.encode()) + compress(repeated.encode() * (MIB // len(repeated) + 1)) * mebibytes
    )


def workbook(rows: Callable[[], bytes]) -> Writer:
    def write(path: Path) -> None:
        book, plain = Workbook(), io.BytesIO()
        book.active["A1"] = "id"
        book.save(plain)
        with zipfile.ZipFile(plain) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name in source.namelist():
                archive.writestr(name, source.read(name).replace(b"</sheetData>", rows() + b"</sheetData>"))

    return write


def library(path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("chip.clf", "")
        with archive.open("chip.pgf", "w") as member:
            for _ in range(1025):
                member.write(bytes(MIB))


def parquet(path: Path) -> None:
    pq.write_table(pa.table({str(column): pa.nulls(1_000_000) for column in range(1001)}), path)


def anndata(path: Path) -> None:
    """HDF5 stores nothing of an array that was never written to."""
    import h5py

    with h5py.File(path, "w") as file:
        file.create_dataset("X", (1000, 2_000_000), "f8", chunks=True)
        for table in ("obs", "var"):
            file.create_group(table).create_dataset("_index", data=[b"a"]).parent.attrs["_index"] = "_index"


def many_members(path: Path) -> None:
    path.write_bytes(tarfile.TarInfo("other").tobuf() * 200_001)


def aliases(path: Path) -> None:
    levels = (f"a{level + 1}: &a{level + 1} [{f'*a{level}, ' * 9}]" for level in range(12))
    path.write_text("\n".join(["a0: &a0 x", *levels]))


SHEET, MATRIX = "formats.tables.sheet:read_sheet", "formats.matrix.reader:read_matrix"
COUNTS, GTF = "formats.counts.sample_file:read_sample", "formats.counts.transcripts:read_transcript_genes"
LAYOUT, SCAN = "formats.affymetrix.layout_files:read_layout", "formats.two_colour.reader:read_scan"
YAML = "study.settings.yaml_file:YamlFile"
R_START = "X\n\0\0\0\2\0\4\2\2\0\2\3\0"
WORD = "x" * 1000
GTF_LINE = '1\ts\texon\t1\t9\t.\t+\t.\tgene_id "G"; transcript_id "T";'
SAMPLES = "gene," + ",".join(f"s{number}" for number in range(1000)) + "\n"

CASES: dict[str, tuple[str, Writer]] = {
    "sheet, size": (SHEET, packed("id,note\n", f"a,{WORD}\n", 513)),
    "sheet, lines": (SHEET, packed("id,age\n", "a,1\n", 500)),
    "sheet, cells": (SHEET, packed(SAMPLES, "a" + ",1" * 1000 + "\n", 500)),
    "sheet, one line": (SHEET, packed("id,age\n", "x", 500)),
    "sheet, columns": (SHEET, packed("id", ",x", 60)),
    "sheet, one cell": (SHEET, packed("id,age\n", "x", 60)),
    "annotation": ("formats.genes.annotation:read_annotation", packed("id,symbol\n", f"a,{WORD}\n", 513)),
    "gene names": ("formats.genes.gene_names:read_gene_names", packed("symbol,alias\n", f"a,{WORD}\n", 513)),
    "signature": ("formats.genes.signature:read_signature", packed("gene,weight\n", f"{WORD},1\n", 513)),
    "workbook, packing": (SHEET, workbook(lambda: b"<row><c><v>1</v></c></row>" * 4_000_000)),
    "workbook, rows": (SHEET, workbook(lambda: b'<row r="99999999"><c><v>1</v></c></row>')),
    "workbook, cells": (
        SHEET,
        workbook(lambda: b"".join(b'<row r="%d"><c r="XFD%d"><v>1</v></c></row>' % (n, n) for n in range(2, 9999))),
    ),
    "Parquet, sheet": (SHEET, parquet),
    "Parquet, matrix": (MATRIX, parquet),
    "matrix, size": (MATRIX, packed("gene,a,b\n", f"{WORD},1.5,2.5\n", 4097)),
    "matrix, cells": (MATRIX, packed(SAMPLES, "g" + ",1" * 1000 + "\n", 2000)),
    "matrix, one line": (MATRIX, packed("gene,a\n", "x", 4000)),
    "matrix, series": (MATRIX, packed('!Series_title\t"a"\n', f'!Series_summary\t"{WORD}"\n', 1000)),
    "series matrix": ("formats.geo.series_matrix:read_series", packed("", f'!Series_summary\t"{WORD}"\n', 513)),
    "R data, gzip": (MATRIX, packed(R_START, "\0", 2049)),
    "R data, xz": (MATRIX, packed(R_START, "\0", 2049, lzma.compress)),
    "R data, bzip2": (MATRIX, packed(R_START, "\0", 2049, bz2.compress)),
    "R data, texts": (SHEET, packed(R_START + "\0\0\0\x10\x7f\0\0\0", "\0\0\0\x09\0\0\0\0", 10)),
    "AnnData": (MATRIX, anndata),
    "SPSS": (SHEET, packed("$FL2", "\0", 513)),
    "sample's counts, size": (COUNTS, packed("", f"{WORD}\t1\n", 257)),
    "sample's counts, lines": (COUNTS, packed("", "g1\t1\n", 250)),
    "GTF, size": (GTF, packed("", f"{GTF_LINE} {WORD}\n", 4097)),
    "GTF, lines": (GTF, packed("", f"{GTF_LINE}\n", 4000)),
    "GTF, one line": (GTF, packed(GTF_LINE, "x", 4000)),
    "CEL": ("formats.affymetrix.cel:read_cel", packed("[CEL]\n", "0\t0\t1\n", 1025)),
    "layout, text": (LAYOUT, packed("[CDF]\n", "Cell1=1\n", 1025)),
    "layout, R data": (LAYOUT, packed("RDX2\n", "\0", 1000, bz2.compress)),
    "layout, zip": (LAYOUT, library),
    "two-colour scan, size": (SCAN, packed("ATF\t1.0\n", f"{WORD}\n", 1025)),
    "two-colour scan, lines": (SCAN, packed("ATF\t1.0\n", "1\t1\t1\n", 1000)),
    "GEO's archive": ("importing.geo.archive:unpack", many_members),
    "cohort file, size": (YAML, packed("", "# a\n", 1000)),
    "cohort file, aliases": (YAML, aliases),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="Only the cases whose names start with one of these.")
    words = tuple(parser.parse_args().words or [""])
    missed = False
    for name, (reader, write) in CASES.items():
        if not name.startswith(words):
            continue
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, "input"))
            output = subprocess.check_output([sys.executable, "-c", READ, reader, path], text=True)
        seconds, megabytes, cause = output.strip().split(" ", 2)
        within = float(seconds) <= MOST_SECONDS and float(megabytes) <= MOST_MEGABYTES and cause != "NOT REFUSED"
        missed |= not within
        print(f"{name:<24}{float(seconds):5.1f} s{float(megabytes):6.0f} MB  {'' if within else 'MISSED: '}{cause}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
