"""``layers``: more data on a cohort's patients.

Each layer is read and normalised as a cohort of its own, called ``<cohort>+<layer>``. Its features then join the first
layer's as ``<layer>:<feature>``.
"""

import re
from collections.abc import Iterator, Mapping

from oncostrata._support.fields import Conflict
from oncostrata.study.settings.data import DataSpec

FIRST_LAYER = "data"
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,31}")


def layer_name(cohort: str, layer: str) -> str:
    """No cohort's folder can have this name."""
    return f"{cohort}+{layer}"


def home_of(name: str) -> str:
    """The cohort whose layer this is, or else the name itself."""
    return name.partition("+")[0]


def feature_prefix(layer: str) -> str:
    return f"{layer}:"


def layer_conflicts(data: DataSpec, layers: Mapping[str, DataSpec]) -> Iterator[Conflict]:
    if layers and data.assay.reads_sheet:
        remedy = "Make one layer the cohort's `data`, and declare the markers under clinical.covariates"
        yield Conflict("layers", f"Kind {data.kind} takes no layers", remedy)
    for name, layer in layers.items():
        if name == FIRST_LAYER or not _NAME.fullmatch(name):
            remedy = f"Use up to 32 letters, digits and underscores, starting with a letter, and not {FIRST_LAYER!r}"
            yield Conflict(f"layers.{name}", f"{name!r} cannot be a layer's name", remedy)
        if layer.assay.reads_sheet:
            remedy = "Declare the markers under clinical.covariates"
            yield Conflict(f"layers.{name}.kind", f"Kind {layer.kind} cannot be a layer", remedy)
        for key in ("min_coverage", "max_imputed"):
            if getattr(layer, key) != DataSpec.model_fields[key].default:
                yield Conflict(f"layers.{name}.{key}", f"`{key}` concerns the whole model", "Put it under `data`")
        if layer.layout and "layout" in layer.assay.optional:
            remedy = "Make these files the cohort's `data`, and the others a layer"
            yield Conflict(f"layers.{name}.layout", "Only `data` can be read by a separate layout of this kind", remedy)
