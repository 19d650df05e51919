"""Makes settings of a YAML file, and tells pydantic's complaints in the file's own terms."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from oncostrata._support.errors import InputError, Problem, suggest
from oncostrata._support.fields import ConflictError
from oncostrata.study.settings.yaml_file import Keys, YamlFile

Model = TypeVar("Model", bound=BaseModel)

_MEANS_A_PANEL = re.compile(r".*(genes|markers|size)|(n|num|number|top)(_of)?_?(features|k|n)?|k", re.IGNORECASE)
_SECTION = "a section of `key: value` lines"
_EXPECTED = {
    "model_type": _SECTION,
    "dict_type": _SECTION,
    "tuple_type": "a list, as in [a, b]",
    "string_type": "a single value",
    "string_too_short": "some text",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "float_parsing": "a number, with a point as its decimal mark",
    "float_type": "a number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
}


def validate(model: type[Model], file: YamlFile) -> Model:
    """The file's settings. Raises an `InputError` with all its problems."""
    problems = list(file.repeated_keys)
    try:
        settings = model.model_validate(_without_blanks(model, file.content))
    except ValidationError as error:
        raise InputError(*problems, *_explain(model, file, error.errors())) from None
    if problems:
        raise InputError(*problems)
    return settings


def _models(annotation: Any) -> Iterator[type[BaseModel]]:
    if get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    elif get_origin(annotation) is not dict:
        for argument in get_args(annotation):
            yield from _models(argument)


def _inside(annotation: Any, key: str | int) -> Any:
    """The type under a key of a section or of a mapping, or None."""
    if get_origin(annotation) is dict:
        return get_args(annotation)[1]
    fields = (model.model_fields.get(str(key)) for model in _models(annotation))
    return next((field.annotation for field in fields if field), None)


def _without_blanks(annotation: Any, content: Any) -> Any:
    """A known key with no value takes its default, unless the key itself accepts null."""
    if annotation is None or not isinstance(content, dict):
        return content
    result = {}
    for key, value in content.items():
        inner = _inside(annotation, key)
        if value is not None or inner is None or get_origin(annotation) is dict or type(None) in get_args(inner):
            result[key] = _without_blanks(inner, value)
    return result


def _keys(error: ErrorDetails, content: Any) -> Keys:
    """The error's place in the file: its location less pydantic's names for the members of a union."""
    keys: list[str | int] = []
    missing = error["loc"][-1:] if error["type"] == "missing" else ()
    for part in error["loc"][:-1] if missing else error["loc"]:
        if (isinstance(content, dict) and part in content) or (isinstance(content, list) and isinstance(part, int)):
            keys.append(part)
            content = content[part]  # type: ignore[index]
    return (*keys, *missing)


def _explain(model: type[BaseModel], file: YamlFile, errors: list[ErrorDetails]) -> Iterator[Problem]:
    by_place: dict[Keys, list[ErrorDetails]] = defaultdict(list)
    for error in errors:
        by_place[_keys(error, file.content)].append(error)
    unknown = {
        keys: _unknown_key(model, keys) for keys, found in by_place.items() if found[0]["type"] == "extra_forbidden"
    }
    for keys, found in by_place.items():
        raised = next((error["ctx"]["error"] for error in found if error["type"] == "value_error"), None)
        if isinstance(raised, ConflictError):
            for key, cause, remedy in raised.conflicts:
                yield file.problem((*keys, *key.split(".")), cause, remedy)
        elif raised:
            yield file.problem(keys, str(raised))
        elif keys in unknown:
            yield file.problem(keys, f"Unknown key {keys[-1]!r}", unknown[keys])
        elif found[0]["type"] == "missing":
            misspelt = any(other[:-1] == keys[:-1] and f"mean {keys[-1]!r}" in unknown[other] for other in unknown)
            if not misspelt:
                yield file.problem(keys, f"The key {keys[-1]!r} is missing or has no value", "Add it")
        elif not any(other != keys and other[: len(keys)] == keys for other in by_place):
            yield file.problem(keys, *_wrong_value(found, keys))


def _unknown_key(model: type[BaseModel], keys: Keys) -> str:
    annotation: Any = model
    for key in keys[:-1]:
        annotation = _inside(annotation, key)
    valid = [name for section in _models(annotation) for name in section.model_fields]
    name = str(keys[-1])
    if "panel" in valid and _MEANS_A_PANEL.fullmatch(name):
        return "Did you mean 'panel'? It limits the model's features; 'max_features' only drops those that vary least"
    homes = [section for section, key in _all_keys(model) if key == name]
    if homes and not get_close_matches(name, valid, cutoff=0.8):
        return f"It belongs {' or '.join(homes)}: check its indentation"
    return suggest(name, valid)


def _all_keys(model: type[BaseModel], section: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    for name, field in model.model_fields.items():
        yield f"under {'.'.join(section)}" if section else "at the top level", name
        for inner in _models(field.annotation):
            yield from _all_keys(inner, (*section, name))


def _wrong_value(errors: list[ErrorDetails], keys: Keys) -> tuple[str, str]:
    value = errors[0]["input"]
    shapes = {dict: "a section", list: "a list", tuple: "a list", type(None): "nothing"}
    expected = " or ".join(dict.fromkeys(map(_expected, errors)))
    if errors[0]["type"] == "string_type" and isinstance(value, list) and all(isinstance(part, str) for part in value):
        # YAML reads a code or a name such as [Not Available] as a list.
        text = f"[{', '.join(value)}]"
        key = next(key for key in reversed(keys) if isinstance(key, str))
        written = json.dumps([text] if isinstance(keys[-1], int) else text, ensure_ascii=False)
        expected += f". If the brackets are part of it, put it in quotes: {key}: {written}"
    return f"Found {shapes.get(type(value)) or repr(value)}", f"Expected {expected}"


def _expected(error: ErrorDetails) -> str:
    if error["type"] == "too_short":
        return f"at least {error['ctx']['min_length']} in it"
    message = error["msg"].removeprefix("Input should be ")
    return _EXPECTED.get(error["type"], f"a value {message}" if message.startswith(("greater", "less")) else message)
