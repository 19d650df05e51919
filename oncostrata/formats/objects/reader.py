"""Any file of objects as a `Bundle`. Each library is imported only for its own files."""

from pathlib import Path

from oncostrata._support.reading import remembered
from oncostrata.formats.objects.bundle import Bundle
from oncostrata.formats.objects.frames import header_of, rows_of
from oncostrata.formats.tables.containers import faults_named
from oncostrata.formats.tables.recognition import container_of
from oncostrata.formats.tables.rows import Row


def all_text(path: Path) -> str:
    """For a search: every name and every text, also of the objects that no cohort could use."""
    if container_of(path) == "r":
        from oncostrata.formats.objects.r_objects import WHAT, unpacked

        with faults_named(path, WHAT):
            return unpacked(path).decode(errors="replace")
    bundle = read_bundle(path)
    tables = [*bundle.tables.values(), *bundle.sample_tables.values(), *bundle.feature_tables.values()]
    return "\n".join(
        cell for table in tables for row in (Row(0, header_of(table)), *rows_of(table)) for cell in row.cells
    )


@remembered(3)
def read_bundle(path: Path) -> Bundle:
    container = container_of(path)
    if container == "r":
        from oncostrata.formats.objects.r_objects import read_r

        return read_r(path)
    if container == "h5ad":
        from oncostrata.formats.objects.h5ad import read_h5ad

        return read_h5ad(path)
    from oncostrata.formats.objects.statistical import read_statistical

    return read_statistical(path, container)
