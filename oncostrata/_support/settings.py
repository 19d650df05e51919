"""What all settings are made of: frozen pydantic models that refuse unknown keys."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.fields import FieldInfo


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)


def added(earlier: Any, **constraints: Any) -> Any:
    """A field that a release adds, with the value that gives the earlier behaviour as its default.

    While it has that value it is left out of manifests and of models' versions, so it makes nothing stale.
    """
    return Field(default=earlier, exclude_if=lambda value: value == earlier, **constraints)


def replace_fields(model: type[Settings], fields: Mapping[str, FieldInfo]) -> None:
    """Give a model the keys of the registered plug-ins. The class stays the same, for those who imported it."""
    model.__pydantic_fields__ = dict(fields)
    model.model_rebuild(force=True)
