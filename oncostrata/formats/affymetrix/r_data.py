"""Saved R environments in any form, through the general parser."""

from pathlib import Path

import numpy as np

from oncostrata.formats.affymetrix.r_environments import Environments, Numbers
from oncostrata.formats.objects.r_parser import RValue, parse_r


def parse_environments(content: bytes, path: Path) -> Environments:
    """The variables of each environment in an unpacked ``.rda``. One that holds no numbers comes out empty."""
    environments = {name: value for name, value in parse_r(content, path).items() if value.type == "ENV"}
    return {name: {own: _numbers(value) for own, value in each.items()} for name, each in environments.items()}


def _numbers(vector: RValue) -> Numbers:
    if not isinstance(vector.values, np.ndarray):
        return Numbers(np.empty(0), None)
    sides = vector.slot("dim")
    return Numbers(np.ma.filled(vector.values.astype(float), np.nan), int(sides.values[0]) if sides else None)
