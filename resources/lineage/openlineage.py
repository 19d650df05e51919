"""The chain as OpenLineage run events: a run for each stored version and model, with what it read and wrote."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from oncostrata._support.digests import data_digest
from oncostrata._support.errors import refuse

SCHEMA = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent"
_VERSION_SCHEMA = "https://openlineage.io/spec/facets/1-0-1/DatasetVersionDatasetFacet.json"
_PRODUCER = "urn:oncostrata"

Node = Mapping[str, Any]


def namespace_of(study: str, chosen: str | None = None) -> str:
    """One that catalogues such as Marquez accept. They join it to names with colons, and take a digit after one for a
    port."""
    if chosen:
        if not re.fullmatch(r"[A-Za-z][\w.-]{0,254}", chosen, re.ASCII):
            remedy = "Use up to 255 letters, digits, hyphens, underscores and dots, starting with a letter"
            raise refuse(f"{chosen!r} cannot be an OpenLineage namespace", remedy, place="--namespace")
        return chosen
    plain = re.sub(r"[^\w.-]+", "-", study, flags=re.ASCII)
    # The digest keeps apart two folders that differ only in what was replaced.
    return f"oncostrata.{plain}" if plain == study else f"oncostrata.{plain}-{data_digest(study)[:6]}"


def run_events(chain: Mapping[str, Any], namespace: str) -> Iterator[dict[str, Any]]:
    """Oldest first. The standard asks for a start and an end; the store knows one time, so both have it."""
    nodes = {node["id"]: node for node in chain["nodes"]}
    inputs: dict[str, list[Node]] = {key: [] for key in nodes}
    for edge in chain["edges"]:
        inputs[edge["to"]].append(nodes[edge["from"]])
    made = [node for node in nodes.values() if node["kind"] != "source" and node["created"]]
    for node in sorted(made, key=lambda node: node["created"]):
        for transition in ("START", "COMPLETE"):
            yield {
                "eventType": transition,
                "eventTime": node["created"],
                "producer": _PRODUCER,
                "schemaURL": SCHEMA,
                # The run's id is derived from the version, so that sending the events again adds no run.
                "run": {"runId": str(uuid5(NAMESPACE_URL, f"{namespace}/{node['id']}"))},
                "job": {"namespace": namespace, "name": _job_name(node)},
                "inputs": [_dataset(namespace, parent) for parent in inputs[node["id"]]],
                "outputs": [_dataset(namespace, node)],
            }


def _job_name(node: Node) -> str:
    """It cannot start with a digit either. No cohort's name starts with an underscore, so no two jobs clash."""
    name = f"{node['cohort']}.{node['asset']}".replace("+", "..")  # No cohort's name has two dots either.
    return f"_{name}" if name[0].isdigit() else name


def _dataset(namespace: str, node: Node) -> dict[str, Any]:
    if node["kind"] == "source":
        name, version = node["label"], node["sha256"]
    else:
        name, version = f"store/{node['asset']}/{node['cohort']}", node["version"]
    facet = {
        "_producer": _PRODUCER,
        "_schemaURL": f"{_VERSION_SCHEMA}#/$defs/DatasetVersionDatasetFacet",
        "datasetVersion": version,
    }
    return {"namespace": namespace, "name": name, "facets": {"version": facet}}
