"""Two habits of the source that no linter knows."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def nodes():
    folders = (ROOT / name for name in ("assets", "resources", "orchestration", "oncostrata"))
    paths = sorted({path.resolve() for folder in folders for path in folder.rglob("*.py")})
    return [
        (f"{path.relative_to(ROOT.resolve())}:{node.lineno}", node)
        for path in paths
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ClassDef | ast.BinOp)
    ]


def test_each_class_name_has_one_meaning(nodes):
    places = defaultdict(list)
    for place, node in nodes:
        if isinstance(node, ast.ClassDef):
            places[node.name.lstrip("_")].append(place)
    assert "CohortFile" in places
    assert {name: found for name, found in places.items() if len(found) > 1} == {}


def is_text_times_a_condition(node):
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)):
        return False
    if isinstance(node.left, ast.JoinedStr):
        return True
    text = node.left.value if isinstance(node.left, ast.Constant) else None
    condition = ast.unparse(node.right).startswith(("bool(", "not ")) or isinstance(node.right, ast.Compare)
    # Text may be repeated, as in "../" * depth, but words are not.
    return isinstance(text, str) and (condition or bool(re.search("[A-Za-z]{2}", text)))


def test_text_is_chosen_with_an_if(nodes):
    examples = ['"s" * (n > 1)', '" (used)" * row.used', 'f"_{x}" * bool(x)', '"." * (not x)', '"../" * depth']
    assert [is_text_times_a_condition(ast.parse(code).body[0].value) for code in examples] == [True] * 4 + [False]
    assert [place for place, node in nodes if is_text_times_a_condition(node)] == []
