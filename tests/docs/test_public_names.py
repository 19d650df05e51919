"""What the reference page lists is what the modules offer, and each name says how it is used."""

import ast
import inspect
import re
from importlib import import_module
from itertools import pairwise

import pytest

from tests.docs.pages import CHECKOUT, USER_PAGES, examples, name_of, public_names

PUBLIC = public_names()
CALLABLE = [
    (module, name)
    for module, names in PUBLIC.items()
    for name in sorted(names)
    if not name.isupper()  # A constant has no docstring.
]


@pytest.mark.parametrize("module", PUBLIC)
def test_a_public_module_offers_exactly_the_listed_names(module):
    offered = import_module(module)
    assert set(offered.__all__) == PUBLIC[module]
    assert [name for name in offered.__all__ if not hasattr(offered, name)] == []


def unlisted(text, code):
    """Each dotted path in ``text``, and each import in ``code``, that is not public."""
    paths = set(re.findall(r"(?<![\w./-])oncostrata(?:\.\w+)+", text))
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("oncostrata"):
            paths.update(f"{node.module}.{alias.name}" for alias in node.names)
    listed = {*PUBLIC, *(f"{module}.{name}" for module, names in PUBLIC.items() for name in names)}
    entry_point_group = "oncostrata.plugins"
    return sorted(paths - listed - {entry_point_group})


# The page for developers is about the source, and so may name any of it.
@pytest.mark.parametrize("page", [page for page in USER_PAGES if page.name != "development.md"], ids=name_of)
def test_the_manual_shows_only_public_names(page):
    assert unlisted(page.read_text(), "\n".join(examples(page))) == []


def test_a_private_name_is_found():
    text, code = (
        "`oncostrata.rma` and `oncostrata.model.locked`",
        "from oncostrata.methods.measures import auc, horizon",
    )
    assert unlisted(text, code) == ["oncostrata.methods.measures.horizon", "oncostrata.model.locked"]


def test_the_scripts_of_the_examples_still_import():
    scripts = sorted(CHECKOUT.glob("examples/*/*.py"))
    assert scripts
    for script in scripts:
        exec(script.read_text(), {"__name__": script.stem})


def sections(docstring):
    parts = re.split(r"^(\w+)\n-{4,}\n", docstring, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def explained_in_place(cls):
    """The fields of a dataclass that have a docstring of their own."""
    body = ast.parse(inspect.getsource(cls)).body[0].body
    return {one.target.id for one, then in pairwise(body) if isinstance(one, ast.AnnAssign) and type(then) is ast.Expr}


@pytest.mark.parametrize(("module", "name"), CALLABLE, ids=[name for _, name in CALLABLE])
def test_a_docstring_has_the_parameters_the_result_and_an_example(module, name):
    public = getattr(import_module(module), name)
    found, parameters = sections(inspect.cleandoc(public.__doc__)), set(inspect.signature(public).parameters)
    headings = re.findall(r"^\w[\w, ]*", found.get("Parameters", ""), re.MULTILINE)
    named = set(re.findall(r"\w+", " ".join(headings)))
    assert named <= parameters
    if inspect.isclass(public):
        named |= explained_in_place(public)
    else:
        assert "Returns" in found
    assert parameters - named == set()
    assert ">>>" in found["Examples"]
