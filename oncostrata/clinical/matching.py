"""Pairs the names in a sheet with arrays: exactly where it can, then by the ways in which tools rewrite names."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple
from unicodedata import normalize

from oncostrata._support.errors import listed

_EXTENSION = re.compile(r"\.(cel|gpr|spot|txt|avg_signal)(\.gz)?$", re.IGNORECASE)
"""A scanner file's ending, or what GenomeStudio adds to a sample's id."""
_ACCESSION = re.compile(r"GSM\d+(?![A-Za-z\d])", re.IGNORECASE)


class Array(NamedTuple):
    source: str
    """The id in the file's name, or the name in the matrix."""
    file: str


@dataclass
class ArrayMatches:
    arrays: dict[str, list[Array]] = field(default_factory=dict)
    """The arrays of each name that has any."""
    rewritten: set[str] = field(default_factory=set)
    """The names that matched only through R's rewriting."""
    ambiguous: dict[str, list[Array]] = field(default_factory=dict)
    """The names that R's rewriting made alike, with the arrays that each could be."""


def without_gz(name: str) -> str:
    return name[:-3] if name.lower().endswith(".gz") else name


def sample_id(path: Path | str) -> str:
    """A scanner file's id: its name less ``.gz`` and one extension."""
    return Path(without_gz(Path(path).name)).stem


def r_name(name: str) -> str:
    """The name as R's ``make.names`` rewrites it, as ``read.table`` and ``data.frame`` do to every header."""
    prefix = "" if re.match(r"[^\W\d_]|\.(?!\d)", name) else "X"
    return prefix + re.sub(r"[^\w.]", ".", name)


def _path(name: str) -> str:
    return str(PurePosixPath(without_gz(name).replace("\\", "/")))


def stem(name: str) -> str:
    """Only a known extension is cut, and only then a folder: `A-1.2` and `12/04` are ids."""
    name = normalize("NFC", name)  # macOS stores a file name's accents apart from their letters.
    return _EXTENSION.sub("", PureWindowsPath(name).name) if _EXTENSION.search(name) else name


def _accession(name: str) -> str:
    match = _ACCESSION.match(name)
    return match[0].upper() if match else ""


def match_names(names: Iterable[str], arrays: Iterable[Array], *, scanner_files: bool) -> ArrayMatches:
    """Each rule sees only the names and arrays that the stricter rules before it left."""
    rules: list[tuple[Callable[[str], str], Callable[[Array], str]]] = [(str, lambda array: array.source)]
    if scanner_files:
        rules.append((_path, lambda array: _path(array.file)))
        rules.append((_path, lambda array: PurePosixPath(_path(array.file)).name))
    rules += [
        (stem, lambda array: stem(array.source)),
        (lambda name: name.upper() if _ACCESSION.fullmatch(name) else "", lambda array: _accession(array.source)),
        (
            lambda name: _accession(stem(name)),
            lambda array: array.source if _ACCESSION.fullmatch(array.source) else "",
        ),
    ]
    matches = ArrayMatches()
    names, arrays = list(dict.fromkeys(names)), list(arrays)
    for name_key, array_key in rules:
        by_key = _grouped(arrays, array_key)
        matches.arrays |= {name: by_key[key] for name in names if (key := name_key(name)) and key in by_key}
        claimed = {array for found in matches.arrays.values() for array in found}
        names = [name for name in names if name not in matches.arrays]
        arrays = [array for array in arrays if array not in claimed]
    _match_rewritten(names, arrays, matches)
    return matches


def _grouped(arrays: Iterable[Array], key: Callable[[Array], str]) -> dict[str, list[Array]]:
    groups = defaultdict(list)
    for array in arrays:
        groups[key(array)].append(array)
    return groups


def _match_rewritten(names: list[str], arrays: list[Array], matches: ArrayMatches) -> None:
    by_key = _grouped(arrays, lambda array: r_name(stem(array.source)))
    rivals = defaultdict(list)
    for name in names:
        rivals[r_name(stem(name))].append(name)
    for key, alike in rivals.items():
        found = by_key.get(key, [])
        # `A-1` and `A 1` have the same rewriting, but neither is R's rewriting of the other.
        if not found or key not in [*map(stem, alike), *(stem(array.source) for array in found)]:
            continue
        if len(alike) == len(found) == 1:
            matches.arrays[alike[0]] = found
            matches.rewritten.add(alike[0])
        else:
            matches.ambiguous |= dict.fromkeys(alike, found)


def near_misses(names: Iterable[str], arrays: Iterable[Array]) -> str:
    """A hint about unmatched ids that differ only in letter case, punctuation, leading zeros or ``.0``; else empty."""

    def skeleton(text: str) -> str:
        parts = re.findall(r"\d+|[^\W\d_]+", text.casefold().removesuffix(".0"))
        return " ".join(part.lstrip("0") or "0" for part in parts)

    sources = {skeleton(array.source): array.source for array in arrays}
    pairs = [f"{name} / {sources[skeleton(name)]}" for name in names if skeleton(name) in sources]
    return f"Ids are compared as written, and these look alike: {listed(pairs, 4)}." if pairs else ""
