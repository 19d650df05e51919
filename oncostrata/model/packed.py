"""Packs a locked model without its patients' data, and scores new patients from the pack alone."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from io import BytesIO
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ValidationError

from oncostrata._support.errors import InputError, listed, refuse
from oncostrata.assays.base import Reference, assay
from oncostrata.model.archive import MAX_BYTES, archive_bytes, read_archive, require_within
from oncostrata.model.card import ModelCard, with_standing
from oncostrata.model.given import as_files
from oncostrata.model.locked import LockedModel, require_a_scale
from oncostrata.model.pages import write_pages
from oncostrata.model.pipeline import Pipeline, anonymous_reference, table_prefix
from oncostrata.model.summaries import COVARIATE_RANGES
from oncostrata.study import plugins
from oncostrata.study.settings.cohort import CohortFile

File = str | PathLike[str]

FEWEST_PATIENTS = 10
"""Behind any summary in a pack."""

_MODEL, _CARD = "model.json", "card.json"
_REQUIRED = (_MODEL, _CARD, "training/profile.parquet", "reading/profile.parquet", "reading/limits.parquet")
_LAYOUT, _ALIGNMENT = "layout_file", "alignment"
# Whatever else a cohort file has may name a patient: its description, paths, subsets and exclusions.
_PACKED_KEYS: dict[str, Any] = dict.fromkeys(("simulated", "design", "data", "layers", "clinical", "train"), True)
_LEFT_OUT: dict[str, Any] = {
    "data": {"replicates"},
    "layers": {"__all__": {"replicates"}},
    "clinical": {"only": True, "join": True, "samples": {"only"}},
    "train": {name: {"compare"} for name in plugins.ANALYSES},
}


@dataclass(frozen=True)
class PackedModel:
    """What `load_model` returns."""

    card: ModelCard
    model: LockedModel = field(repr=False)
    pipeline: Pipeline = field(repr=False)
    layout: bytes | None = field(default=None, repr=False)

    def score(
        self,
        files: Any,
        *,
        clinical: Any = None,
        test_dye: str | None = None,
        sample_sheet: Any = None,
        layers: Mapping[str, Any] | None = None,
        pages: File | None = None,
    ) -> pd.DataFrame:
        """What ``oncostrata predict`` gives for these files, or for data frames or an AnnData in their place.
        ``clinical`` is a sheet with the patients' covariates, and ``layers`` has the files of each further layer.
        A folder ``pages`` gets a page for each patient."""
        pipeline = self.pipeline
        with (
            TemporaryDirectory() as folder,
            as_files(pipeline, files, clinical, sample_sheet, layers) as (paths, others),
        ):
            if self.layout is not None:
                pipeline = replace(pipeline, layout=Path(folder, "layout"))
                Path(folder, "layout").write_bytes(self.layout)
            scored = self.model.score_files(paths, test_dye=test_dye, pipeline=pipeline, **others)
        if pages is not None:
            write_pages(self.model, self.card, scored, Path(pages))
        return with_standing(scored.table, self.card)


def packed_bytes(model: LockedModel, pipeline: Pipeline, card: ModelCard) -> bytes:
    """``pipeline`` reads the files: the training cohort's, or a validator's."""
    require_a_scale(pipeline)
    for data in (pipeline.spec.data, *pipeline.spec.layers.values()):
        if not hasattr(assay(data.kind), "without_samples"):
            cause = f"A model of kind {data.kind} cannot be packed: its reference may hold patients' values"
            raise refuse(cause, "Score new patients in the study, with `oncostrata predict`")
    for whole in (model.training, pipeline):
        for part in (whole, *map(whole.of_layer, whole.spec.layers)):
            _require_enough_values(part.reference)
    reading = dict(anonymous_reference(pipeline.spec, pipeline.reference, model.features))
    # Scoring needs no more of it, and the mean of a gene that one patient alone expresses would give their value.
    for name in ("profile", *(f"{table_prefix(layer)}profile" for layer in pipeline.spec.layers)):
        reading[name] = reading[name][["feature", "median"]]
    reading.pop(COVARIATE_RANGES, None)
    if pipeline.layout and "layout" in pipeline.spec.data.assay.optional:
        reading[_LAYOUT] = pd.DataFrame({"content": [pipeline.layout.read_bytes()]})
    if pipeline.cohort_means is not None:
        alignment = pd.DataFrame({"mean": pipeline.cohort_means, "sd": pipeline.cohort_deviations})
        reading[_ALIGNMENT] = alignment.dropna(axis=1, how="all").reset_index(names="feature")
    training = {"profile": model.profile.drop(columns="median")}
    if COVARIATE_RANGES in model.training.reference:
        training[COVARIATE_RANGES] = model.training.reference[COVARIATE_RANGES]
    described = {
        "version": model.version,
        "analyses": model.analyses,
        "training": _settings(model.training.spec),
        "reading": _settings(pipeline.spec),
    }
    members = {_CARD: card.model_dump_json(indent=1).encode(), _MODEL: json.dumps(described, indent=1).encode()}
    for folder, tables in (("training", training), ("reading", reading)):
        members |= {f"{folder}/{name}.parquet": table.to_parquet(index=False) for name, table in tables.items()}
    _require_small_tables(members, None)
    return archive_bytes(members)


def _require_enough_values(reference: Reference) -> None:
    """A high ``max_missing`` keeps features that few patients have, and the mean of one value is that value."""
    counts = reference.get("imputation_profiles", pd.DataFrame()).count(axis=1)
    # After an erasure the profiles are gone, and nothing can be counted.
    if counts.any() and (rare := list(reference["imputation_rows"]["id"][counts < FEWEST_PATIENTS])):
        raise refuse(
            f"Fewer than {FEWEST_PATIENTS} patients have a value of {listed(rare)}, so a pack would give theirs away",
            "Lower `data.max_missing` and run again, or score new patients in the study, with `oncostrata predict`",
        )


def _settings(spec: CohortFile) -> dict[str, Any]:
    """A valid cohort file, with stand-ins for the paths: scoring opens none of them, and they may name patients."""
    settings = spec.model_dump(mode="json", include=_PACKED_KEYS, exclude=_LEFT_OUT)
    data, sheet = settings["data"], settings["clinical"]
    sheet["file"] = "file" if sheet["file"] == data["file"] else "sheet"
    if second := sheet.get("samples"):
        second["file"] = Path(second["file"]).name
    sections = [data, *settings.get("layers", {}).values()]
    for section in sections:
        section |= {key: key for key in ("file", "files") if section.get(key)}
    for section in (*sections, settings["train"]):
        _replace_paths(section, spec.supporting_files)
    return settings


def _replace_paths(section: dict[str, Any], paths: list[str]) -> None:
    for key, value in section.items():
        if isinstance(value, dict):
            _replace_paths(value, paths)
        elif value in paths:
            section[key] = key


def load_model(path: File) -> PackedModel:
    """Open a file that ``oncostrata pack`` wrote. An altered, newer or oversized one raises `InputError`.

    Parameters
    ----------
    path : path

    Returns
    -------
    PackedModel
        Its ``card`` says what the model is for, and its ``score(files, clinical=...)`` scores new patients.

    Examples
    --------
    >>> scores = load_model("trial-model.zip").score("new.csv", clinical="patients.csv")
    """
    members = read_archive(Path(path), _REQUIRED)
    try:
        _require_small_tables(members, Path(path))
        return _unpacked(members, Path(path))
    except InputError:
        raise
    except (KeyError, OSError, RecursionError, TypeError, ValueError, pa.ArrowException) as error:
        cause = "This is no packed model: its members are not what `oncostrata pack` writes"
        raise refuse(cause, "Ask for the file again", file=Path(path)) from error


def _require_small_tables(members: dict[str, bytes], path: Path | None) -> None:
    """Parquet is packed in its turn, and a few bytes of it can stand for a billion rows."""
    size = 0
    for name, data in members.items():
        if name.startswith(("training/", "reading/")):
            metadata = pq.read_metadata(BytesIO(data))
            for group in map(metadata.row_group, range(metadata.num_row_groups)):
                chunks = map(group.column, range(group.num_columns))
                size += sum(max(8 * chunk.num_values, chunk.total_uncompressed_size) for chunk in chunks)
    require_within(size, MAX_BYTES, "In memory, the model's tables", path)


def _unpacked(members: dict[str, bytes], path: Path) -> PackedModel:
    described, remedy = json.loads(members[_MODEL]), "Upgrade Oncostrata, or install the plug-in that it was made with"
    try:
        training_spec, reading_spec = (CohortFile.model_validate(described[key]) for key in ("training", "reading"))
    except ValidationError as error:
        unknown = ".".join(map(str, error.errors()[0]["loc"]))
        cause = f"This model has a setting that this release does not know ({unknown})"
        raise refuse(cause, remedy, file=path) from None
    if others := set(described["analyses"]).difference(plugins.ANALYSES):
        raise refuse(f"This release does not know the analysis {listed(sorted(others))}", remedy, file=path)
    training, reading = (_tables(members, folder) for folder in ("training", "reading"))
    layout = reading.pop(_LAYOUT)["content"].item() if _LAYOUT in reading else None
    alignment = reading.pop(_ALIGNMENT).set_index("feature") if _ALIGNMENT in reading else pd.DataFrame()
    return PackedModel(
        ModelCard.model_validate_json(members[_CARD]),
        LockedModel(described["version"], described["analyses"], Pipeline(training_spec, training, None)),
        Pipeline(reading_spec, reading, None, alignment.get("mean"), alignment.get("sd")),
        layout,
    )


def _tables(members: dict[str, bytes], folder: str) -> dict[str, pd.DataFrame]:
    return {
        Path(name).stem: pq.ParquetFile(BytesIO(data)).read(use_threads=False).to_pandas()
        for name, data in members.items()
        if name.startswith(f"{folder}/")
    }
