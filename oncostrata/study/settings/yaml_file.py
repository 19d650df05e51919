"""A YAML file as plain data that remembers its lines.

Every scalar stays text, so that the codes ``Yes``, ``No`` and ``01`` survive; the settings' models make the numbers.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from oncostrata._support.errors import Problem, Problems, refuse
from oncostrata.formats.tables.files import read_text

MAX_YAML_BYTES = 1 << 20
MAX_DEPTH = 20
MAX_VALUES = 200_000
"""With an alias counted as all that it stands for."""

Keys = tuple[str | int, ...]

_Loader = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
_NOTHING = ("", "~", "null")


class YamlFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lines: dict[Keys, int] = {}
        self.repeated_keys = Problems()
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = 0
        self.content = self._parse(read_text(path, limit=MAX_YAML_BYTES))

    def problem(self, keys: Sequence[str | int], cause: str, remedy: str = "") -> Problem:
        """A problem at a key, on the line of that key or, if it is absent, of the nearest section around it."""
        known = (tuple(keys[:length]) for length in range(len(keys), 0, -1))
        line = next((f"line {self.lines[start]}" for start in known if start in self.lines), "")
        dotted = ".".join(key for key in keys if isinstance(key, str))
        return Problem(cause, remedy, self.path, ", ".join(part for part in (line, dotted) if part))

    def _parse(self, text: str) -> Any:
        events = yaml.parse(text, Loader=_Loader)
        try:
            starts = (event for event in events if isinstance(event, yaml.DocumentStartEvent))
            documents = [self._value(next(events), events, ()) for _ in starts]
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error, text) from error
        except yaml.YAMLError as error:
            raise refuse("The file holds control characters", "Save it as plain text", file=self.path) from error
        documents = [document for document in documents if document is not None]
        if len(documents) > 1:
            raise refuse("The file holds several YAML documents", "Remove the `---` between them", file=self.path)
        return documents[0] if documents else {}

    def _syntax_error(self, error: yaml.MarkedYAMLError, text: str) -> Exception:
        # An unclosed bracket or quote is noticed lines after it was opened.
        unclosed = any(word in (error.context or "") for word in ("flow", "quoted", "simple key"))
        mark = error.context_mark if unclosed else error.problem_mark
        number = mark.line if mark else 0
        line = "".join(text.splitlines()[number : number + 1])
        if line.lstrip(" ").startswith("\t"):
            remedy = "Indent with spaces, not tabs"
        elif "alias" in (error.context or ""):
            remedy = "Put a value that starts with * in quotes"
        else:
            remedy = "Check the indentation and brackets, and put a value with any of : # [ ] { } , @ in single quotes"
        return refuse(f"This is not valid YAML ({error.problem})", remedy, file=self.path, place=f"line {number + 1}")

    def _value(self, event: Any, events: Iterator[Any], keys: Keys) -> Any:
        place = f"line {event.start_mark.line + 1}"
        if len(keys) > MAX_DEPTH:
            raise refuse(f"The nesting is deeper than {MAX_DEPTH}", "Check the brackets", file=self.path, place=place)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                remedy = "Put a value that starts with * in quotes"
                raise refuse(f"*{event.anchor} refers to no YAML anchor", remedy, file=self.path, place=place)
            value, size = self._anchors[event.anchor]
            self._add(size, place)
            return value
        before = self._count
        self._add(1, place)
        if isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(events, keys)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(events), yaml.SequenceEndEvent):
                self.lines[(*keys, len(value))] = item.start_mark.line + 1
                value.append(self._value(item, events, (*keys, len(value))))
        else:
            in_list = bool(keys) and isinstance(keys[-1], int)
            value = None if event.value in _NOTHING and not event.style and not in_list else event.value
        if event.anchor:
            self._anchors[event.anchor] = value, self._count - before
        return value

    def _add(self, count: int, place: str) -> None:
        self._count += count
        if self._count > MAX_VALUES:
            cause = f"The file has more than the limit of {MAX_VALUES:,} values"
            raise refuse(cause, "Is it the right file?", file=self.path, place=place)

    def _mapping(self, events: Iterator[Any], keys: Keys) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while not isinstance(key := next(events), yaml.MappingEndEvent):
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarEvent):
                raise refuse("A key must be plain text", "Put it in quotes", file=self.path, place=f"line {line}")
            here = (*keys, key.value)
            first, self.lines[here] = self.lines.get(here), line
            if key.value in mapping:
                cause = f"The key {key.value!r} is repeated from line {first}"
                self.repeated_keys.append(self.problem(here, cause, "Keep one"))
            mapping[key.value] = self._value(next(events), events, here)
        return mapping
