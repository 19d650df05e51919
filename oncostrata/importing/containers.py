"""What ``init`` asks of a file that may be R's or scanpy's. Any other file, or a damaged one, has none of these."""

from contextlib import suppress
from pathlib import Path

from oncostrata._support.errors import InputError
from oncostrata.formats.genes.annotation import symbols_in
from oncostrata.formats.objects.bundle import Bundle
from oncostrata.formats.objects.reader import read_bundle
from oncostrata.formats.tables.recognition import OBJECT_FILES, container_of


def matrices_in(path: Path) -> list[str]:
    """The names to choose from, unless it holds a single data frame, which is judged as a text file would be."""
    bundle = _bundle(path)
    return bundle.matrix_names if bundle.matrices or len(bundle.tables) > 1 else []


def is_container(path: Path) -> bool:
    """Whether it holds a matrix and a sheet."""
    bundle = _bundle(path)
    return bool(matrices_in(path) and (bundle.sample_tables or bundle.tables))


def has_symbols(path: Path) -> bool:
    with suppress(InputError):
        return any(symbol for _, symbol in symbols_in(_bundle(path).feature_tables, path))
    return False


def _bundle(path: Path) -> Bundle:
    with suppress(InputError):
        if container_of(path) in OBJECT_FILES:
            return read_bundle(path)
    return Bundle()
