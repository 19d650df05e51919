"""How `init` knows a file of mutations. See `oncostrata.study.specs.Discovery`."""

import re
from pathlib import Path

from oncostrata.formats.counts.quantifiers import first_rows
from oncostrata.formats.mutations.maf import is_maf

_MAY_BE_A_MAF = re.compile(r".*\.(maf|txt|tsv|csv)(\.gz)?", re.IGNORECASE)


def role_of(path: Path) -> str | None:
    return "variants" if _MAY_BE_A_MAF.fullmatch(path.name) and is_maf(path) else None


def layer_name(path: Path) -> str | None:
    """Only its name tells a table of 0 and 1 from one of other calls."""
    if role_of(path):
        return "mutations"
    cells = {cell for row in first_rows(path)[0][1:] for cell in row.cells[1:]} if "mut" in path.name.lower() else set()
    return "mutations" if cells and cells <= {"0", "1", "0.0", "1.0", "", "NA"} else None
