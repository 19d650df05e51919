"""R's serialised objects, through rdata's parser and within limits. Its own converter is far slower."""

import struct
import warnings
from collections.abc import Iterator
from functools import cached_property
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Any

import numpy as np
from rdata.parser import RObject, RObjectType
from rdata.parser._ascii import ParserASCII
from rdata.parser._binary import ParserBinary
from rdata.parser._parser import BYTECODE_SPECIAL_SET
from rdata.parser._xdr import ParserXDR

from oncostrata._support.errors import refuse
from oncostrata.formats.tables.files import decode
from oncostrata.formats.tables.recognition import R_HEADER

MAX_R_ELEMENTS = 20_000_000
"""Texts, and the elements of lists and of ranges such as 1:n, in one file."""
MAX_R_OBJECTS = 1_000_000

_TEXT, _LATIN_1 = RObjectType.CHAR.value, 1 << 14
_READ_AS = {24: 13, 248: 249, 250: 241, 252: 254}
"""Raw bytes as integers, a package as a namespace, the base namespace as its environment, and no value as NULL."""
_NULL_SLOT = "\x01NULL\x01"
_WITHOUT_VALUE = (RObjectType.NIL, RObjectType.NILVALUE)
_SAVE_LESS = "Save only the matrix or the table that is needed, with saveRDS"
_COPY_IT = "Load it in R with its package, and save it again with `version = 2`"


class _Bounded:
    """A parser that counts what it builds, gives a vector's texts as plain strings, and knows four more types."""

    path: Path
    size: int
    file: Any
    elements = objects = 0
    _unread: int | None = None
    """An object's flags, which have been looked at here and are left to rdata."""
    _in_bytes = False

    def parse_R_object(self, references: Any = None, repeats: Any = None, info_int: int | None = None) -> RObject:
        self.objects += 1
        _require_within(self.objects, MAX_R_OBJECTS, "objects", self.path)
        if info_int is None or RObjectType(info_int) not in BYTECODE_SPECIAL_SET:  # else the flags have been read
            kind = (flags := self.parse_int()) & 0xFF
            self._unread, self._in_bytes = flags - kind + _READ_AS.get(kind, kind), kind == RObjectType.RAW.value
        return super().parse_R_object(references, repeats, info_int)  # type: ignore[misc]

    def _parse_vector_value(self, *context: Any) -> list[Any]:
        length = self.parse_int()
        self.elements += length
        _require_within(self.elements, MAX_R_ELEMENTS, "texts and elements of lists", self.path)
        return [self._element(context) for _ in range(length)]

    def _element(self, context: tuple[Any, ...]) -> Any:
        flags = self.parse_int()
        if flags & 0xFF != _TEXT:
            self._unread = flags
            return self.parse_R_object(*context)
        if (length := self.parse_int()) < 0:
            return None
        text = self.parse_string(length)
        return text.decode("latin-1") if text.isascii() or flags & _LATIN_1 else decode(text, self.path)

    def parse_string(self, length: int) -> bytes:
        if len(text := super().parse_string(length)) < length:  # type: ignore[misc]
            raise EOFError("it ends inside a text")
        return text

    def _parse_array(self, dtype: Any) -> np.ndarray:
        length, dtype = self.parse_int(), np.uint8 if self._in_bytes else dtype
        values = self._parse_array_values(dtype, length) if 0 <= length <= self.size else None  # type: ignore[attr-defined]
        if values is None or len(values) < length:
            raise EOFError("it ends inside a vector")
        return values.astype(np.int32) if self._in_bytes else values

    def parse_int(self) -> int:
        number, self._unread = self._unread, None
        return self._next_integer() if number is None else number

    def _next_integer(self) -> int:
        return int(struct.unpack(f"{getattr(self, 'byteorder', '>')}i", self.file.read(4))[0])


class _PortableParser(_Bounded, ParserXDR):
    pass


class _NativeParser(_Bounded, ParserBinary):
    pass


class _AsciiParser(_Bounded, ParserASCII):
    def _readline(self) -> str:
        if not (line := self.file.readline()).endswith("\n"):
            raise EOFError("it ends inside a line")
        return line[:-1]

    def _next_integer(self) -> int:
        return int(self._readline())

    def _parse_array_values(self, dtype: Any, length: int) -> np.ndarray:
        if dtype is np.uint8:
            return np.fromiter((int(self._readline(), 16) for _ in range(length)), dtype)
        if np.dtype(dtype).kind != "f":
            return super()._parse_array_values(dtype, length)
        # `ascii = NA` writes doubles in hexadecimal.
        texts = (self._readline().replace("NA", "nan") for _ in range(length))
        return np.fromiter((float.fromhex(text) if "x" in text else float(text) for text in texts), float)


def _require_within(count: int, limit: int, what: str, path: Path) -> None:
    if count > limit:
        raise refuse(f"The R data has more than the limit of {limit:,} {what}", _SAVE_LESS, file=path)


def parse_r(content: bytes, path: Path) -> dict[str, "RValue"]:
    """The objects of unpacked R data by name. That of an ``.rds`` has the empty name."""
    header = R_HEADER.match(content)
    assert header is not None
    kind: Any = {b"X": _PortableParser, b"B": _NativeParser, b"A": _AsciiParser}[header["form"]]
    # It would copy what it is given, so it gets the first number alone, and then a stream that shares the content.
    parser = kind(memoryview(content)[header.end() :][:4], expand_altrep=False, altrep_constructor_dict={})
    stream = BytesIO(content)
    stream.seek(header.end())
    parser.path, parser.size = path, len(content)
    parser.file = TextIOWrapper(stream, encoding="ascii") if kind is _AsciiParser else stream
    with warnings.catch_warnings(action="error", category=UserWarning):
        saved = RValue(parser.parse_all().object, path)
    if parser.file.read(1):
        raise ValueError("there is more after its last object")
    return dict(saved.items()) if header["several"] else {"": saved}


class RValue:
    """One R object. Its parts are converted only when they are asked for."""

    def __init__(self, node: RObject | None, path: Path) -> None:
        self.node, self.path = node and (node.referenced_object or node), path

    def __bool__(self) -> bool:
        """False for NULL, and for an attribute, a slot or an element that is not there."""
        return self.node is not None and self.node.info.type not in _WITHOUT_VALUE and self._symbol != _NULL_SLOT

    @property
    def type(self) -> str:
        """rdata's name for it, such as ``REAL`` or ``VEC``."""
        return self.node.info.type.name if self.node else "NIL"

    @cached_property
    def attributes(self) -> dict[str, "RValue"]:
        node = self.node and (self.node.value[2] if self.type == "ALTREP" else self.node.attributes)
        return dict(self._of(node).items())

    def slot(self, *names: str) -> "RValue":
        """An attribute, or that attribute's own, and so on."""
        found = self.attributes.get(names[0], self._of(None))
        return found.slot(*names[1:]) if names[1:] else found

    @property
    def classes(self) -> list[str]:
        return list(self.slot("class").values)

    @cached_property
    def values(self) -> Any:
        """A vector's elements: an array, masked where an integer or a logical is NA, or a list. Else it is empty."""
        if self.node is None or self.type not in ("LGL", "INT", "REAL", "STR", "VEC", "ALTREP"):
            return []
        if self.type == "ALTREP":
            return self._expanded(*map(self._of, self.node.value[:2]))
        return list(map(self._of, self.node.value)) if self.type == "VEC" else self.node.value

    @property
    def is_list(self) -> bool:
        return self.type == "VEC" or (self.type == "ALTREP" and any(isinstance(x, RValue) for x in self.values[:1]))

    def items(self) -> Iterator[tuple[str, "RValue"]]:
        """The named parts of a list, a linked list or an environment. An unnamed one goes by its position."""
        if self.node and self.type == "ENV":
            for bucket in (self._of(self.node.value.frame), *self._of(self.node.value.hash_table).values):
                yield from bucket.items()
        elif self.is_list:
            names = self.slot("names").values or [""] * len(self.values)
            yield from ((name or str(at), x) for at, (name, x) in enumerate(zip(names, self.values, strict=True), 1))
        link = self
        while link.node and link.type == "LIST":
            yield self._of(link.node.tag)._symbol, self._of(link.node.value[0])
            link = self._of(link.node.value[1])

    def element(self, name: str) -> "RValue":
        return next((value for own, value in self.items() if own == name), self._of(None))

    @property
    def _symbol(self) -> str:
        return self.node.value.value.decode(errors="replace") if self.node and self.type == "SYM" else ""

    def _of(self, node: RObject | None) -> "RValue":
        return RValue(node, self.path)

    def _expanded(self, info: "RValue", state: "RValue") -> Any:
        """R's compact forms of a vector (ALTREP)."""
        form = next(info.items())[1]._symbol
        if form in ("compact_intseq", "compact_realseq"):
            length, first, step = state.values
            _require_within(length, MAX_R_ELEMENTS, "numbers in a range", self.path)
            return (first + step * np.arange(length)).astype(int if form == "compact_intseq" else float)
        if not form.startswith(("wrap_", "deferred_string")):
            raise refuse(f"The R data holds a vector of the special form {form!r}", _COPY_IT, file=self.path)
        inner = next(state.items())[1].values
        return inner if form.startswith("wrap_") else [_as_character(number) for number in inner.tolist()]


def _as_character(number: float | None) -> str | None:
    """As R writes it: with 15 digits, and in the scientific form if that is shorter. Integers never are."""
    if number is None or number != number:
        return None
    if isinstance(number, int):
        return str(number)
    rounded = float(f"{number:.15g}")
    fixed = np.format_float_positional(rounded, trim="-")
    scientific = np.format_float_scientific(rounded, trim="-")
    return scientific if len(scientific) < len(fixed) else fixed.replace("inf", "Inf")
