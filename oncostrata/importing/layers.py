"""Which of a folder's other tables are further layers of the same patients."""

import re
from contextlib import suppress
from pathlib import Path

from oncostrata._support.errors import InputError
from oncostrata.clinical.barcodes import patient_of
from oncostrata.importing.contents import Content, content_of, table_kind
from oncostrata.importing.discovery import Found, FoundLayer, match_sheet
from oncostrata.samples.listing import arrays_in, sample_id
from oncostrata.study import plugins
from oncostrata.study.settings.data import DataSpec

_MOST_TABLES = 60
_BY_NAME = {"mirna": r"mi(cro)?.?rna", "methylation": r"methyl", "protein": r"rppa|protein(?!.?coding)"}


def find_layers(found: Found) -> None:
    """One table of each sort that the first layer is not. Calls of mutations are the first if there is no other."""
    tables = [path for path in found.unused if not path.name.startswith("meta_")][:_MOST_TABLES]
    if not found.arrays:
        _take_claimed_as_first(found, [found.matrix] if found.matrix else tables)
    first = {patient_of(sample_id(path)) for path in found.arrays}
    with suppress(InputError):
        first |= _patients(found.matrix, found.kind, found.samples_in) if found.matrix else set()
    taken = {each[0] for each in [_sort_of(found.matrix) if found.matrix else None] if each}
    ranked = []
    for path in tables if first and found.sheet else ():
        with suppress(InputError):
            if (sort := _sort_of(path)) and sort[0] not in taken and path != found.matrix:
                name, kind, content = sort
                theirs = _patients(path, kind)
                if 2 * len(first & theirs) >= min(len(first), len(theirs)) > 1:
                    ranked.append((content.rank if content else (), path, name, kind, content))
    for _, path, name, kind, content in sorted(ranked, key=lambda each: each[:2]):
        takes_scale = content is not None and plugins.ASSAYS[kind].takes("scale")
        keys = {"measures": "copy_number"} if name == "copy_number" else {}
        keys |= {"scale": "abundance"} if takes_scale and content and content.large else {}
        found.layers.setdefault(name, FoundLayer(kind, path, keys))
    used = {found.matrix, *(layer.path for layer in found.layers.values())}
    found.unused = [path for path in found.unused if path not in used]


def _claimed(path: Path) -> tuple[str, str] | None:
    """The layer's name, and the kind of the assay that knows the file."""
    with suppress(InputError):
        for kind, spec in plugins.ASSAYS.items():
            if name := spec.discovery.ask("layer_name", path):
                return name, kind
    return None


def _take_claimed_as_first(found: Found, tables: list[Path]) -> None:
    for path in tables:
        if claim := _claimed(path):
            found.kind, found.matrix, found.holds = claim[1], path, plugins.ASSAYS[claim[1]].measures
            if found.sheet and not found.sample_column:
                match_sheet(found)
            return


def _sort_of(path: Path) -> tuple[str, str, Content | None] | None:
    """A layer's name and kind. A second table of genes' expression is none: it is the first in another form."""
    if claim := _claimed(path):
        return *claim, None
    with suppress(InputError):
        content = content_of(path, table_kind(path))
        if content.holds == "copy_number":
            return "copy_number", content.kind, content
        for name, pattern in _BY_NAME.items():
            if re.search(pattern, path.name.lower()):
                return name, content.kind, content
    return None


def _patients(path: Path, kind: str, samples_in: str = "columns") -> set[str]:
    spec = DataSpec.model_validate({"kind": kind, "file": path.name, "samples_in": samples_in})
    return {patient_of(array.source) for array in arrays_in(path, path.name, spec)}
