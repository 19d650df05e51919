"""The pages that users read, and the public names that docs/reference/python.md lists."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

CHECKOUT = Path(__file__).resolve().parents[2]
MANUAL = sorted(CHECKOUT.glob("docs/**/*.md"))
USER_PAGES = [*MANUAL, CHECKOUT / "README.md", *sorted(CHECKOUT.glob("examples/*/README.md"))]
REFERENCE = CHECKOUT / "docs/reference/python.md"


def name_of(page):
    return str(page.relative_to(CHECKOUT))


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def examples(page):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info == "python"]


def public_names():
    """By module."""
    found = defaultdict(set)
    for module, names in re.findall(r"^\| `(oncostrata[\w.]*)` \|([^|]*)\|", REFERENCE.read_text(), re.MULTILINE):
        found[module].update(re.findall(r"`(\w+)`", names))
    return dict(found)
