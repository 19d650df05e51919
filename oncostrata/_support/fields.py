"""Field types and cross-field rules that the cohort file's sections share."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, NamedTuple, Self
from unicodedata import normalize

from pydantic import BeforeValidator, Field, StringConstraints, WithJsonSchema, model_validator

from oncostrata._support.settings import Settings

# An editor's YAML parser takes `Yes` and `01` for a boolean and a number, so the schema must allow those as text.
SCALAR_SCHEMA = {"type": ["string", "number", "boolean"]}
LIST_SCHEMA = {"type": "array", "items": SCALAR_SCHEMA}


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


_Text = Annotated[str, Field(coerce_numbers_to_str=True), StringConstraints(strip_whitespace=True)]
Text = Annotated[_Text, WithJsonSchema(SCALAR_SCHEMA)]
Name = Annotated[_Text, StringConstraints(min_length=1), WithJsonSchema(SCALAR_SCHEMA)]
_one_or_list = WithJsonSchema({"anyOf": [SCALAR_SCHEMA, LIST_SCHEMA]})
Names = Annotated[tuple[Name, ...], BeforeValidator(_as_list), _one_or_list]
Codes = Annotated[tuple[_Text, ...], Field(min_length=1), BeforeValidator(_as_list), _one_or_list]


def fold(code: str) -> str:
    """The form in which codes are compared: text, less letter case, stray spaces and how an accent is encoded."""
    return " ".join((code if code.isascii() else normalize("NFKC", code)).split()).casefold()


class Conflict(NamedTuple):
    key: str
    """The dotted key to point at, within the section."""
    cause: str
    remedy: str


class ConflictError(ValueError):
    def __init__(self, conflicts: list[Conflict]) -> None:
        super().__init__(" ".join(f"{conflict.cause}. {conflict.remedy}." for conflict in conflicts))
        self.conflicts = conflicts


class Section(Settings):
    """Settings whose keys must also agree with one another."""

    def conflicts(self) -> Iterator[Conflict]:
        return iter(())

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if conflicts := list(self.conflicts()):
            raise ConflictError(conflicts)
        return self


def shared_codes(lists: Mapping[str, Iterable[str]]) -> Iterator[Conflict]:
    """A conflict for each code that two of the lists name."""
    owners: dict[str, str] = {}
    for name, codes in lists.items():
        for code in codes:
            if (owner := owners.setdefault(fold(code), name)) != name:
                yield Conflict(
                    name,
                    f"The code {code!r} is listed under both {owner!r} and {name!r}",
                    "Keep it in one list (letter case does not tell codes apart)",
                )
