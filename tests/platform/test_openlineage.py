import json
import re

import pytest
from openlineage.client import event_v2
from openlineage.client.facet_v2 import dataset_version_dataset
from openlineage.client.serde import Serde

from tests.platform.studies import cli, update, write_trial


def test_openlineage_events_are_what_the_standards_own_client_makes_of_them(study):
    """The client's classes are generated from the schema, and check its required keys, times, ids and addresses."""
    cli(study, "audit", "--openlineage", study / "events.jsonl")
    events = [json.loads(line) for line in (study / "events.jsonl").read_text().splitlines()]

    def datasets(kind, listed):
        version = dataset_version_dataset.DatasetVersionDatasetFacet
        return [
            kind(
                each["namespace"],
                each["name"],
                facets={"version": version(each["facets"]["version"]["datasetVersion"], producer="urn:oncostrata")},
            )
            for each in listed
        ]

    def filled(value):
        if isinstance(value, dict):
            return {key: filled(inner) for key, inner in value.items() if inner not in ({}, [])}
        return list(map(filled, value)) if isinstance(value, list) else value

    for event in events:
        theirs = event_v2.RunEvent(
            eventType=event_v2.RunState(event["eventType"]),
            eventTime=event["eventTime"],
            producer=event["producer"],
            run=event_v2.Run(**event["run"]),
            job=event_v2.Job(**event["job"]),
            inputs=datasets(event_v2.InputDataset, event["inputs"]),
            outputs=datasets(event_v2.OutputDataset, event["outputs"]),
        )
        assert filled(Serde.to_dict(theirs)) == filled(event)
    reads = {event["job"]["name"]: {each["name"] for each in event["inputs"]} for event in events}
    assert "store/models/trial" in reads["second.predictions"]
    assert "cohorts/trial/cel/T003.CEL.gz" in reads["trial.raw_intensities"]
    assert 2 * len({event["run"]["runId"] for event in events}) == len(events)
    assert "written as JSON" in cli(study, "audit", "--openlineage", study / "cohorts/second/clinical.csv", status=1)


def written_events(study, *options):
    cli(study, "audit", "--openlineage", study / "events.jsonl", *options)
    return [json.loads(line) for line in (study / "events.jsonl").read_text().splitlines()]


def test_a_catalogue_can_take_the_names_whatever_the_folders_are_called(tmp_path):
    namespaces = set()
    for folder in ("my study", "my-study", "2020: 研究"):
        write_trial(study := tmp_path / folder, "2019-trial", seed=1, patients=20)
        update(study, until="clinical_table")
        for event in written_events(study):
            for each in (event["job"], *event["inputs"], *event["outputs"]):
                namespaces.add(each["namespace"])
                assert re.fullmatch(r"[A-Za-z0-9._-]+", each["namespace"])
                # Marquez splits a node's id at each colon that no `//` or digit follows.
                parts = ["job", each["namespace"], each["name"]]
                assert re.split(r":(?!//|\d)", ":".join(parts)) == parts
    assert len(namespaces) == 3
    assert "oncostrata.my-study" in namespaces


@pytest.mark.parametrize("wrong", ["a b", "x://y", "2020"])
def test_the_namespace_can_be_chosen(tmp_path, wrong):
    write_trial(tmp_path, "trial", seed=1, patients=20)
    update(tmp_path, until="clinical_table")
    assert {event["job"]["namespace"] for event in written_events(tmp_path, "--namespace", "lab.a")} == {"lab.a"}
    assert "cannot be an OpenLineage namespace" in cli(tmp_path, "audit", "--namespace", wrong, status=1)
