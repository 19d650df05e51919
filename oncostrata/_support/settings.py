"""What all settings are made of: frozen pydantic models that refuse unknown keys."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Settings(BaseModel):
    """A pydantic model that is frozen, and refuses unknown keys. Its fields are keys of a cohort file.

    Examples
    --------
    >>> class ContrastSettings(Settings):
    ...     permutations: int = 19
    """

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)


def added(default: Any, **constraints: Any) -> Any:
    """A field that a release adds. Its default is the value that gives the behaviour from before that release.

    While it has that value it is left out of manifests and of models' versions, so it makes nothing stale.

    Parameters
    ----------
    default : any
    constraints
        For ``pydantic.Field``, such as ``ge=1``.

    Returns
    -------
    The field.

    Examples
    --------
    >>> class ContrastSettings(Settings):
    ...     trim: float = added(0.0, ge=0)
    >>> ContrastSettings().model_dump(), ContrastSettings(trim=0.1).model_dump()
    ({}, {'trim': 0.1})
    """
    return Field(default=default, exclude_if=lambda value: value == default, **constraints)


class Affects:
    """Names the assets that a setting changes.

    A change of the setting makes these assets stale, and through them the assets that read them. Without this
    marker, a setting of an analysis changes all of that analysis's assets, and one of an assay ``raw_intensities``.

    Parameters
    ----------
    assets : str

    Examples
    --------
    >>> from typing import Annotated
    >>> class ContrastSettings(Settings):
    ...     alpha: Annotated[float, Affects("validation_reports")] = 0.05
    """

    def __init__(self, *assets: str) -> None:
        self.assets = assets


NORMALISATION = Affects("normalization_reference")
VERDICT_ONLY = Affects("cross_validation", "validation_reports")
REPORT_ONLY = Affects("validation_reports")


def keys_affecting(model: type[Settings], asset: str, *, or_unmarked: bool = False) -> set[str]:
    """The fields whose `Affects` names this asset and, with ``or_unmarked``, those that have no `Affects`."""
    keys = set()
    for key, field in model.model_fields.items():
        assets = [name for marker in field.metadata if isinstance(marker, Affects) for name in marker.assets]
        if asset in assets or (or_unmarked and not assets):
            keys.add(key)
    return keys


def keys_marked(model: type[Settings], marker: str) -> set[str]:
    """The fields that have this marker in their ``Annotated`` type."""
    return {key for key, field in model.model_fields.items() if marker in field.metadata}
