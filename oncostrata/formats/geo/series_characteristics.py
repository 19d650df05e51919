"""The ``key: value`` texts with which GEO's submitters describe each sample, as columns."""

import re
from collections import defaultdict
from dataclasses import dataclass

WITHOUT_KEY = "characteristics"

_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}")
_DEEPEST = 3
_LONGEST_DESCRIPTION_KEY = 60


@dataclass(frozen=True)
class _Pair:
    sample: int
    key: str
    value: str


def by_key(lines: list[list[str]], count: int) -> dict[str, list[str]]:
    """A column for each key: where a sample lacks a characteristic, GEO moves its later ones up a line."""
    pairs = [
        _Pair(sample, *(_split(part) or (WITHOUT_KEY, part.strip())))
        for texts in lines
        for sample, text in enumerate(texts)
        for part in _unpacked(text)
    ]
    for _ in range(_DEEPEST):
        pairs = _with_longer_keys(pairs)
    spelling: dict[str, str] = {}
    columns: dict[str, list[str]] = defaultdict(lambda: [""] * count)
    for pair in pairs:
        column = columns[spelling.setdefault(pair.key.casefold(), pair.key)]
        earlier = column[pair.sample]
        column[pair.sample] = pair.value if earlier in ("", pair.value) else f"{earlier}; {pair.value}"
    return columns


def description_columns(lines: list[list[str]], count: int) -> dict[str, list[str]]:
    """The samples' free text, and a column for each key that most of them give in it, as older series do."""
    joined = ["; ".join(filter(None, texts)) for texts in zip(*lines, strict=True)]
    keyed = {
        key: values
        for key, values in by_key(lines, count).items()
        if key != WITHOUT_KEY and len(key) <= _LONGEST_DESCRIPTION_KEY and sum(map(bool, values)) > count / 2
    }
    return {"description": joined} | {key: keyed[key] for key in keyed if key != "description"} if any(joined) else {}


def _masked(text: str) -> str:
    """The text with whatever stands in brackets blanked out, as the legend in ``event (1: dead; 0: alive): 1``."""
    for _ in range(_DEEPEST):
        text = _BRACKETS.sub(lambda match: "_" * len(match[0]), text)
    return text


def _unpacked(text: str) -> list[str]:
    """Early submissions pack all characteristics into one field, with semicolons between them."""
    parts = [match for match in re.finditer(r"[^;]+", _masked(text)) if match[0].strip()]
    if len(parts) > 1 and all(re.match(r"\s*[^\W\d][^:]*:( |$)", part[0]) for part in parts):
        return [text[part.start() : part.end()] for part in parts]
    return [text] if text else []


def _split(text: str, *, needs_space: bool = False) -> tuple[str, str] | None:
    masked = _masked(text)
    colon = re.search(r":( |$)", masked) or (None if needs_space else re.search(":", masked))
    key = text[: colon.start()].strip() if colon else ""
    return (key, text[colon.end() :].strip()) if colon and key else None


def _with_longer_keys(pairs: list[_Pair]) -> list[_Pair]:
    """In ``pathology: grade: 3`` the key runs to the second colon. That shows in every value under ``pathology``
    starting with a key of its own, and in one of those being given for all the samples concerned."""
    samples: dict[str, dict[str | None, set[int]]] = defaultdict(lambda: defaultdict(set))
    inner = [_split(pair.value, needs_space=True) for pair in pairs]
    for pair, split in zip(pairs, inner, strict=True):
        samples[pair.key.casefold()][split[0].casefold() if split else None].add(pair.sample)
    longer = set()
    for key, by_inner_key in samples.items():
        concerned = set.union(*by_inner_key.values())
        if None not in by_inner_key and len(concerned) > 1 and concerned in by_inner_key.values():
            longer.add(key)
    return [
        _Pair(pair.sample, f"{pair.key}: {split[0]}", split[1]) if split and pair.key.casefold() in longer else pair
        for pair, split in zip(pairs, inner, strict=True)
    ]
