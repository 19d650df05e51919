"""Every public name of the product as plain data, so that a release can be compared with the ones before it.

At a release, ``python -m tests.released.surface`` adds today's names to names.json. Nothing is ever taken out of it.
"""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from oncostrata.assets.graph import ASSETS
from oncostrata.orchestration.cli.main import app
from oncostrata.simulation.gastric import write_gastric_cohort
from oncostrata.study.settings.cohort import json_schema
from oncostrata.study.settings.study import StudyFile
from tests.platform.studies import QUICK, copied, editing, manifests, update, write_trial

NAMES = Path(__file__).with_name("names.json")
FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"
_SAMPLE_OR_SCORE = re.compile(r"[A-Z]+\d+")


def commands():
    for name, command in typer.main.get_command(app).commands.items():
        yield name
        for position, parameter in enumerate(command.params):
            flags = [flag for flag in (*parameter.opts, *parameter.secondary_opts) if flag.startswith("-")]
            yield from (f"{name} {flag}" for flag in flags or [f"argument {position + 1}"])


def keys(schema, definitions=None, path=""):
    """Each dotted key of a settings file, with each word that it takes and its default."""
    definitions = schema.get("$defs", definitions)
    if "$ref" in schema:
        yield from keys(definitions[schema["$ref"].rpartition("/")[2]], definitions, path)
    if isinstance(schema.get("default"), str | int | float):
        yield f"{path} defaults to {schema['default']}"
    yield from (f"{path}: {word}" for word in schema.get("enum", [schema["const"]] if "const" in schema else []))
    for name, inner in schema.get("properties", {}).items():
        yield f"{path}.{name}"
        yield from keys(inner, definitions, f"{path}.{name}")
    for inner in (*schema.get("anyOf", ()), schema.get("additionalProperties")):
        if isinstance(inner, dict):
            yield from keys(inner, definitions, path)


def write_study(folder):
    """The released study, with a validator for each analysis and an observational matrix."""
    copied(FORMAT_1, folder)
    write_trial(folder, "second", seed=2, patients=40, cel=True, validates="trial")
    write_gastric_cohort(folder / "cohorts/stomach", patients=12, clones=120, seed=2)
    with editing(folder, "stomach") as cohort:
        del cohort["train"]
        cohort["validates"], cohort["data"]["align"] = "gastric", "center"
    write_trial(folder, "clinic", seed=3, patients=50, train={"treatment_benefit": QUICK | {"permutations": 0}})
    with editing(folder, "clinic") as cohort:
        cohort["design"] = "observational"
    return folder


def tables(study):
    """Each stored table and column, and the names of the metrics and checks."""
    for (asset, cohort), manifest in manifests(study).items():
        yield from (f"{asset} of {cohort}, check {check}" for check in manifest.checks)
        yield from (f"{asset} of {cohort}, main table {table}" for table in list(manifest.tables)[:1])
        for table, entry in manifest.tables.items():
            columns = (column for column in entry.columns if not _SAMPLE_OR_SCORE.fullmatch(column))
            yield from (f"{asset} of {cohort}, {table}.{column}" for column in columns)


def listed_names():
    return {
        "commands": set(commands()),
        "cohort file": set(keys(json_schema())),
        "study file": set(keys(StudyFile.model_json_schema())),
        "assets": set(ASSETS),
    }


def main():
    known = json.loads(NAMES.read_text()) if NAMES.exists() else {}
    with TemporaryDirectory() as folder:
        study = write_study(Path(folder) / "study")
        update(study)
        today = listed_names() | {"tables": set(tables(study))}
    names = {kind: sorted(found | set(known.get(kind, ()))) for kind, found in today.items()}
    NAMES.write_text(json.dumps(names, indent=0) + "\n")


if __name__ == "__main__":
    main()
