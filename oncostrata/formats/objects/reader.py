"""Any file of objects as a `Bundle`. Each library is imported only for its own files."""

from pathlib import Path

from oncostrata._support.reading import remembered
from oncostrata.formats.objects.bundle import Bundle
from oncostrata.formats.tables.recognition import container_of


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
