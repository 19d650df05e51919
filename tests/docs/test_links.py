import re
from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.pages import CHECKOUT, MANUAL, USER_PAGES, name_of, tokens

PAGES = sorted({*USER_PAGES, *CHECKOUT.glob("*.md")})


def links(page):
    """Each relative link or image, as the file that it names and the heading in it."""
    for inline in (child for token in tokens(page) for child in token.children or ()):
        if address := inline.attrs.get("href") or inline.attrs.get("src"):
            parts = urlsplit(address)
            if not parts.scheme:
                yield (page.parent / unquote(parts.path)).resolve() if parts.path else page, unquote(parts.fragment)


def anchors(page):
    """As GitHub makes them from the headings."""
    parsed = tokens(page)
    headings = [parsed[number + 1] for number, token in enumerate(parsed) if token.type == "heading_open"]
    titles = ["".join(child.content for child in heading.children) for heading in headings]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(page):
    return [
        (target, anchor)
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_each_relative_link_leads_to_a_file_and_a_heading(page):
    assert broken_links(page) == []


def test_a_missing_file_image_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# The `run` [ours]\n\n|a|\n|-|\n|[a](#the-run-ours) [b](page.md#gone) [c](gone.md) ![d](d.png)|\n")
    assert broken_links(page) == [(page, "gone"), (tmp_path / "gone.md", ""), (tmp_path / "d.png", "")]


def test_the_index_lists_every_page():
    index = CHECKOUT / "docs/README.md"
    assert set(MANUAL) - {target for target, _ in links(index)} == {index}
