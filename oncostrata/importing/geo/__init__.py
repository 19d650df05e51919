"""From a GEO series to cohort folders."""

from oncostrata.importing.geo.importer import import_geo
from oncostrata.importing.geo.server import GEO_URL

__all__ = ["GEO_URL", "import_geo"]
