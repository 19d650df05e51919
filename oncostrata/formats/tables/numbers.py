"""Numbers as people write them: with a decimal point or comma, and perhaps with grouped thousands."""

import json
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import pandas as pd

from oncostrata._support.errors import Problem, Problems, refuse

Decimal = Literal[".", ","]

MOST_LISTED = 10
"""How many faulty cells or rows of one kind are named before the rest are only counted."""

_GROUPING = {".": ", '\u2019\u00a0\u202f", ",": ". '\u2019\u00a0\u202f"}
_PATTERNS = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?",
        re.ASCII,
    )
    for mark, grouping in _GROUPING.items()
}
_PLAIN = {mark: str.maketrans(mark, ".", grouping) for mark, grouping in _GROUPING.items()}


def parse_number(text: str, decimal: Decimal) -> float | None:
    """The finite number that the text spells with this decimal mark, or None."""
    text = text.strip().replace("\u2212", "-")
    if not _PATTERNS[decimal].fullmatch(text):
        return None
    number = float(text.translate(_PLAIN[decimal]))
    return number if math.isfinite(number) else None


def parse_either(text: str) -> float | None:
    """The number with a decimal point or, failing that, with a decimal comma."""
    number = parse_number(text, ".")
    return parse_number(text, ",") if number is None else number


def is_number(text: str) -> bool:
    text = text.strip().replace("\u2212", "-")
    return bool(_PATTERNS["."].fullmatch(text) or _PATTERNS[","].fullmatch(text))


def proven_marks(texts: Iterable[str]) -> dict[Decimal, str]:
    """Each decimal mark that some text can only be read with, and the first such text."""
    proofs: dict[Decimal, str] = {}
    for text in texts:
        with_point, with_comma = (parse_number(text, ".") is not None), (parse_number(text, ",") is not None)
        if with_point != with_comma:
            proofs.setdefault("." if with_point else ",", text)
    return proofs


def infer_decimal(texts: pd.Series, *, file: Path | str, column: str = "") -> Decimal:
    """The decimal mark of texts indexed by line. ``1.234`` alone is read as written; ``1,234`` alone is refused."""
    distinct = texts.drop_duplicates()

    def place(text: str) -> str:
        return f"line {distinct.index[distinct == text][0]}" + (f", column {column!r}" if column else "")

    proofs = proven_marks(distinct)
    if len(proofs) == 2:
        raise refuse(
            f"Decimal points ({proofs['.']!r}) and decimal commas ({proofs[',']!r}) are mixed",
            "Write all numbers with one decimal mark",
            file=file,
            place=place(proofs[","]),
        )
    if proofs:
        return next(iter(proofs))
    for text in distinct:
        if "," in text and is_number(text):
            raise refuse(
                f"{text!r} is ambiguous: it may be {text.replace(',', '.')} or {text.replace(',', '')}",
                'Say which mark is the decimal one in the cohort file, with decimal: "," or decimal: "."',
                file=file,
                place=place(text),
            )
    return "."


def parse_numbers(texts: pd.Series, *, decimal: Decimal | None = None, file: Path | str, column: str) -> pd.Series:
    """A sheet's column, indexed by line, as floats. Empty cells are NaN; anything else must be a number."""
    mark = decimal or infer_decimal(texts, file=file, column=column)
    numbers = {text: parse_number(text, mark) if text else math.nan for text in texts.unique()}
    faulty = [(line, text) for line, text in texts.items() if numbers[text] is None]
    problems = Problems(not_a_number(text, mark, file, line, column) for line, text in faulty[:MOST_LISTED])
    if len(faulty) > MOST_LISTED:
        problems.append(Problem(f"{len(faulty) - MOST_LISTED} more are not numbers", "", file, f"column {column!r}"))
    problems.raise_if_any()
    return texts.map(numbers).astype("float64")


def quoting_advice(codes: Iterable[str]) -> str:
    """How to write missing codes that YAML would not read as typed, to end a remedy with; else empty."""
    awkward = [code for code in codes if re.search(r"[\[\]{},#]|: |^[*&!|>%@`?'\"]", code) and len(code) <= 80]
    return f", in quotes: missing: {json.dumps(awkward[:4], ensure_ascii=False)}" if awkward else ""


def not_a_number(
    text: str,
    decimal: Decimal,
    file: Path | str,
    line: int,
    column: str,
    remedy: str = "",
) -> Problem:
    place = f"line {line}, column {column!r}"
    if parse_number(text, "," if decimal == "." else ".") is not None:
        cause = f"{text!r} is not a number where the decimal mark is {decimal!r}"
        return Problem(cause, "Write all numbers with one mark, and check `decimal` in the cohort file", file, place)
    remedy = (
        remedy or f"Correct it, or list it under `missing` if it stands for an unknown value{quoting_advice([text])}"
    )
    return Problem(f"{text[:80]!r} is not a number", remedy, file, place)
