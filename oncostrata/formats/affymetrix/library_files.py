"""The layout of Gene ST, Exon ST and Clariom arrays, from a zip archive of their library files.

The PGF lists each probe set's probes, the CLF says where each probe lies, and the MPS, if there is one, joins probe
sets into genes. They come as one archive so that a layout stays one file, with one digest.
"""

import lzma
import re
import zipfile
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO, StringIO
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from oncostrata._support.errors import InputError, listed, refuse
from oncostrata.formats.affymetrix.header import whole_number
from oncostrata.formats.affymetrix.layout import Layout, build_layout
from oncostrata.formats.affymetrix.limits import COPY_AGAIN, MAX_PROBES, claimed, claimed_sides
from oncostrata.formats.tables.files import MAX_SCANNER_BYTES, decode

_ONE_ARCHIVE = (
    "Put the chip's PGF and CLF, and its MPS if you want a value for each gene, into one zip archive and give that as "
    "the layout"
)
_SIGNS = {"PGF": "#%pgf_format_version", "CLF": "#%clf_format_version", "MPS": "probeset_list"}
_HEADER_LENGTH = 100_000
_DAMAGED_ARCHIVE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError)


@dataclass(frozen=True)
class _File:
    """One of the three: ``#%key=value`` headers, then rows of tab-separated fields."""

    archive: Path
    name: str
    text: str

    def headers(self) -> dict[str, str]:
        headers: dict[str, str] = {}
        for key, value in re.findall(r"(?:^|[\r\n])#%([^=\r\n]+)=([^\r\n]*)", self.text[:_HEADER_LENGTH]):
            headers.setdefault(key, value.rstrip())
        return headers

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        for number, line in enumerate(StringIO(self.text, newline=None), 1):
            if line.strip() and not line.startswith("#"):
                yield number, line.rstrip("\n").split("\t")

    def columns(self, titles: list[str], *wanted: str) -> list[int]:
        if missing := [title for title in wanted if title not in titles]:
            raise self.fault(f"The file has no column {listed(missing)}")
        return [titles.index(title) for title in wanted]

    def fault(self, cause: str, line: int | None = None) -> InputError:
        place = f"{self.name}, line {line:,}" if line else self.name
        return refuse(cause, "Use unedited library files of one release", file=self.archive, place=place)


def refuse_single_file(text: str, path: Path) -> None:
    for kind, sign in _SIGNS.items():
        if sign in text[:_HEADER_LENGTH]:
            raise refuse(f"This {kind} file is only a part of the chip's layout", _ONE_ARCHIVE, file=path)


def read_library(content: bytes, path: Path) -> Layout:
    files = _unzip(content, path)
    pgf, clf = files["PGF"], files["CLF"]
    for kind, file in files.items():
        if _SIGNS[kind] not in file.text[:_HEADER_LENGTH]:
            raise file.fault(f"This is not a {kind} file: it lacks {_SIGNS[kind]!r}")
    releases = {
        " ".join(file.headers().get(key, "") for key in ("lib_set_name", "lib_set_version")) for file in (pgf, clf)
    }
    if len(releases) > 1:
        raise clf.fault(f"The PGF and the CLF belong to different libraries, {listed(sorted(releases))}")
    probes, names = _read_pgf(pgf)
    if "MPS" in files:
        probes = _join_probe_sets(files["MPS"], probes)
        names = {}
    sizes = [len(own) for own in probes.values()]
    owners = np.repeat(np.array([names.get(key, key) for key in probes], object), sizes)
    sides, x, y = _positions(clf, np.frombuffer(b"".join(probes.values()), np.int64))
    return build_layout(path, pgf.headers().get("chip_type", ""), sides, owners, x, y)


def _unzip(content: bytes, path: Path) -> dict[str, _File]:
    try:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            members: dict[str, list[zipfile.ZipInfo]] = defaultdict(list)
            for member in archive.infolist():
                name = PurePosixPath(member.filename)
                # macOS adds a hidden companion of the same ending for each file.
                if (kind := name.suffix[1:].upper()) in _SIGNS and not name.name.startswith("."):
                    members[kind].append(member)
            _require_one_of_each(members, path)
            unpacked = {kind: (member.filename, archive.read(member)) for kind, (member,) in members.items()}
    except InputError:
        raise
    except _DAMAGED_ARCHIVE as error:
        raise refuse(f"The zip archive cannot be unpacked ({error})", COPY_AGAIN, file=path) from error
    return {kind: _File(path, name, decode(data, path)) for kind, (name, data) in unpacked.items()}


def _require_one_of_each(members: dict[str, list[zipfile.ZipInfo]], path: Path) -> None:
    if not members:
        cause = "This is a workbook, or a zip archive without a PGF and a CLF"
        raise refuse(cause, "Give the CDF or probe table in it, as a file", file=path)
    for kind in ("PGF", "CLF"):
        if kind not in members:
            raise refuse(f"The archive holds no {kind} file", _ONE_ARCHIVE, file=path)
    for kind, (member, *others) in members.items():
        if others:
            cause = f"The archive holds several {kind} files, {listed(each.filename for each in members[kind])}"
            raise refuse(cause, "Make an archive with only the one that you want", file=path)
        claimed(member.file_size, f"bytes for {member.filename}", path, most=MAX_SCANNER_BYTES)


def _read_pgf(pgf: _File) -> tuple[dict[str, array], dict[str, str]]:
    """The perfect-match probes of each probe set, and the names of those sets that have one, both by their ids.

    A row's indent is its level: none for a probe set, one tab for an atom, two for a probe.
    """
    headers = pgf.headers()
    set_titles = headers.get("header0", "").split("\t")
    (set_column,) = pgf.columns(set_titles, "probeset_id")
    probe_column, type_column = pgf.columns(headers.get("header2", "").split("\t"), "probe_id", "type")
    probes: dict[str, array] = {}
    names, own = {}, None
    for line, fields in pgf.rows():
        try:
            if fields[0]:
                own = probes.setdefault(key := fields[set_column].strip(), array("q"))
                if name := dict(zip(set_titles, fields, strict=False)).get("probeset_name", "").strip():
                    names[key] = name
            elif not fields[1] and "pm" in fields[type_column].strip().split(":"):
                if own is None:
                    raise ValueError("no probe set")
                own.append(int(fields[probe_column]))
        except (ValueError, IndexError, OverflowError) as error:
            raise pgf.fault("The row is neither a probe set nor a probe of one, with its id and type", line) from error
    if "probesets" in headers and len(probes) < whole_number(headers, "probesets", pgf.archive, pgf.name):
        raise pgf.fault(f"The file is truncated: it has {len(probes):,} of {int(headers['probesets']):,} probe sets")
    # A name that several probe sets bear would merge them.
    repeated = pd.Series(names, dtype=object).duplicated(keep=False)
    return probes, {key: name for key, name in names.items() if not repeated[key]}


def _join_probe_sets(mps: _File, probes: dict[str, array]) -> dict[str, array]:
    rows = mps.rows()
    titles = [title.strip() for title in next(rows, (0, [""]))[1]]
    id_column, list_column = mps.columns(titles, "probeset_id", "probeset_list")
    joined: dict[str, array] = defaultdict(lambda: array("q"))
    total = 0
    for line, fields in rows:
        if len(fields) <= max(id_column, list_column) or not fields[id_column].strip():
            raise mps.fault("The row does not give an id and a list of probe sets", line)
        for key in fields[list_column].split():
            if key not in probes:
                raise mps.fault(f"The PGF has no probe set {key[:40]!r}", line)
            total = claimed(total + len(probes[key]), "probes", mps.archive, most=MAX_PROBES)
            joined[fields[id_column].strip()].extend(probes[key])
    return joined


def _positions(clf: _File, probes: np.ndarray) -> tuple[tuple[int, int], np.ndarray, np.ndarray]:
    """The chip's rows and columns, and each probe's x and y."""
    headers = clf.headers()
    rows, columns = (whole_number(headers, key, clf.archive, clf.name) for key in ("rows", "cols"))
    sides = claimed_sides(rows, columns, clf.archive)
    if "sequential" in headers:
        # Ids then count along x first, whatever `order` says: Affymetrix documents its `col_major` as a slip.
        y, x = np.divmod(probes - whole_number(headers, "sequential", clf.archive, clf.name), columns)
        return sides, x, y
    wanted = clf.columns(headers.get("header0", "").split("\t"), "probe_id", "x", "y")
    numbers = array("q")
    for line, fields in clf.rows():
        try:
            numbers.extend(int(fields[column]) for column in wanted)
        except (ValueError, IndexError, OverflowError) as error:
            raise clf.fault("The row does not give whole numbers for probe_id, x and y", line) from error
    ids, x, y = np.frombuffer(numbers, np.int64).reshape(-1, 3).T
    if not (index := pd.Index(ids)).is_unique:
        raise clf.fault(f"Probe {ids[index.duplicated()][0]} is listed twice")
    found = index.get_indexer(probes)
    if (found < 0).any():
        raise clf.fault(f"The file does not say where probe {probes[found.argmin()]} lies")
    return sides, x[found], y[found]
