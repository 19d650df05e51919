"""The audit's page: what is broken, then a graph for each cohort from its source files to its reports."""

import base64
import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import pandas as pd
from markupsafe import Markup

from oncostrata.reports import kit
from oncostrata.reports.graph_layout import BOX_HEIGHT, BOX_WIDTH, place, without_shortcuts

Node = Mapping[str, Any]

_BROKEN = ("changed", "removed")
_MOST_OPEN = 6
_LABEL_LENGTH = 26


@dataclass(frozen=True)
class _Box:
    kind: str
    title: str
    detail: str
    foreign: bool
    broken: bool
    affected: bool
    erased: bool
    nodes: list[int]


def lineage_page(chain: Mapping[str, Any]) -> str:
    """One HTML page for the audit's chain: ``study``, ``passed``, ``nodes``, ``edges``, ``findings``.

    ``patients`` says what became of each. With ``sample``, the page opens with that one traced.
    """
    nodes: dict[str, Node] = {node["id"]: {**node, "number": number} for number, node in enumerate(chain["nodes"])}
    inputs = defaultdict(list)
    for edge in chain["edges"]:
        if edge["from"] in nodes:
            inputs[edge["to"]].append(nodes[edge["from"]])
    stored = defaultdict(list)
    for node in nodes.values():
        if node["kind"] != "source":
            stored[node["cohort"]].append(node)
    cohorts = [_cohort(name, own, inputs) for name, own in stored.items()]
    failures, others = ([found for found in chain["findings"] if found["fails"] == fails] for fails in (True, False))
    script = files("oncostrata.reports").joinpath("templates/lineage.js").read_text(encoding="utf-8")
    return str(
        kit.render(
            "lineage.html",
            study=chain["study"],
            passed=chain["passed"],
            kinds=Counter(node["kind"] for node in nodes.values()),
            failures=failures,
            history=_table([found for found in others if found["state"] != "erased"], "state", "path", "detail"),
            erasures=[found["detail"] for found in others if found["state"] == "erased"],
            affected=[_result(node) for node in nodes.values() if node["state"] == "affected" and _result(node)],
            audited=chain.get("audited", ""),
            sample=chain.get("sample", ""),
            searched=json.dumps([_searched(node, inputs[node["id"]]) for node in nodes.values()]),
            patients=json.dumps(chain.get("patients", [])),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            when=_when,
            cohorts=sorted(cohorts, key=lambda cohort: (not cohort["broken"], not cohort["affected"], cohort["name"])),
            most_open=_MOST_OPEN,
            box_width=BOX_WIDTH,
            box_height=BOX_HEIGHT,
        )
    )


def _when(stamp: str) -> str:
    return f"{stamp[:10]} {stamp[11:19]} UTC" if stamp else kit.NO_VALUE


def _result(node: Node) -> str:
    """What to call a model or a report; empty for any other node."""
    what = "Model" if node["kind"] == "model" else "Report" if node["asset"] == "validation_reports" else ""
    return what and f"{what} {node['version']} of {node['cohort']}"


def _searched(node: Node, parents: list[Node]) -> dict[str, Any]:
    """What the page's script needs of a node."""
    own = [node["label"], node["label"].rpartition("/")[2]] if node["kind"] == "source" else [node["version"]]
    return {
        "names": [*own, *node.get("samples", ())],
        "version": node["version"],
        "isModel": node["kind"] == "model",
        "result": _result(node),
        "parents": [parent["number"] for parent in parents],
    }


def _cohort(name: str, own: list[Node], inputs: Mapping[str, list[Node]]) -> dict[str, Any]:
    shown = {node["id"]: node for node in own}
    readers = defaultdict(set)
    for node in own:
        for parent in inputs[node["id"]]:
            shown[parent["id"]] = parent
            readers[parent["id"]].add(node["asset"])
    # Source files that the same assets read share a box, as do the versions of one asset.
    box_of: dict[str, Hashable] = {
        key: frozenset(readers[key]) if node["kind"] == "source" else (node["cohort"], node["asset"], node["kind"])
        for key, node in shown.items()
    }
    members = defaultdict(list)
    for key, node in shown.items():
        members[box_of[key]].append(node)
    own_boxes = dict.fromkeys(box_of[node["id"]] for node in own)
    edges = [(box_of[parent["id"]], box_of[key]) for key in shown for parent in inputs[key] if parent["id"] in shown]
    boxes = {key: _box(group, name) for key, group in members.items()}
    # Edges into another cohort's boxes are not drawn here; those among them only tell which inputs are implied.
    edges = [(start, end) for start, end in edges if end in own_boxes or boxes[start].foreign]
    edges = [(start, end) for start, end in without_shortcuts(edges) if end in own_boxes]
    # An asset that does not apply to a cohort is stored empty and joins nothing; the table still lists it.
    joined = {key for edge in edges for key in edge}
    placed = place([key for key, box in boxes.items() if key in joined or box.broken or not edges], edges)
    sources = sorted((node for node in shown.values() if node["kind"] == "source"), key=lambda n: n["state"] == "ok")
    return {
        "name": name,
        "broken": any(box.broken and not box.foreign for box in boxes.values()),
        "affected": any(box.affected for key, box in boxes.items() if key in own_boxes),
        "graph": vars(placed) | {"boxes": [(boxes[key], x, y) for key, (x, y) in placed.positions.items()]},
        "stored": _table(
            [{**n, "date": n.get("created", "")[:10]} for n in own], "asset", "version", "date", "state", "sha256"
        ),
        "sources": _table(sources, "label", "state", "sha256").rename(columns={"Label": "File"}),
    }


def _box(nodes: list[Node], cohort: str) -> _Box:
    first = nodes[0]
    foreign = first["kind"] != "source" and first["cohort"] != cohort
    states = Counter(node["state"] for node in nodes)
    broken = [state for state in _BROKEN if states[state]]
    if first["kind"] == "source":
        title = first["label"].rpartition("/")[2] if len(nodes) == 1 else kit.counted(len(nodes), "source file")
        details = []
    else:
        title = "model" if first["kind"] == "model" else first["asset"]
        details = [f"of {first['cohort']}"] if foreign else []
        if not foreign and len(nodes) > 1:
            details.append(kit.counted(len(nodes), "version"))
    named = broken or [state for state in ("affected", "erased", "superseded") if states[state]][:1]
    details += [state if len(nodes) == 1 else f"{states[state]:,} {state}" for state in named]
    detail = ", ".join(details) or first["version"] or "unchanged"
    return _Box(
        first["kind"],
        kit.shortened(title, _LABEL_LENGTH),
        kit.shortened(detail, _LABEL_LENGTH + 4),
        foreign,
        bool(broken),
        bool(states["affected"]),
        states["erased"] == len(nodes),
        [node["number"] for node in nodes],
    )


def _table(rows: list[Any], *keys: str) -> pd.DataFrame:
    headings = ["SHA-256" if key == "sha256" else key.capitalize() for key in keys]
    return pd.DataFrame([[row[key] for key in keys] for row in rows], columns=headings)
