"""A cohort file, ``cohorts/<name>/cohort.yaml``."""

import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    WithJsonSchema,
    create_model,
    model_serializer,
    model_validator,
)

from oncostrata._support.fields import LIST_SCHEMA, SCALAR_SCHEMA, Conflict, Name, Names, Section
from oncostrata._support.settings import Settings, added
from oncostrata.study import plugins
from oncostrata.study.settings.clinical import ClinicalSpec
from oncostrata.study.settings.data import DataSpec, DyeColumn, SheetSource
from oncostrata.study.settings.layers import layer_conflicts, layer_name
from oncostrata.study.settings.pools import with_pooled_data

NO_REASON = "excluded in the cohort file"


class TrainSpec(Settings):
    """A key for each registered analysis."""

    @property
    def analyses(self) -> dict[str, Any]:
        """The settings of each analysis to train, by its name."""
        return {name: settings for name, settings in self if settings is not None}

    def __bool__(self) -> bool:
        return bool(self.analyses)

    @model_serializer(mode="wrap")
    def _omit_untrained(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        # In YAML a bare key asks for the analysis, so a dump must not list the others as null.
        return {name: settings for name, settings in serialize(self).items() if settings is not None}


if not TYPE_CHECKING:
    # A type checker sees the methods above. The class in use also has the keys.
    _keys = {
        name: (spec.settings | None, Field(default=None, description=f"{spec.summary} With no value, the defaults."))
        for name, spec in plugins.ANALYSES.items()
    }
    TrainSpec = create_model("TrainSpec", __base__=TrainSpec, __doc__=TrainSpec.__doc__, **_keys)


def _with_reasons(excluded: Any) -> Any:
    if isinstance(excluded, str):
        excluded = [excluded]
    if isinstance(excluded, list | tuple):
        entries = (entry if isinstance(entry, dict) else {str(entry): None} for entry in excluded)
        excluded = {sample: reason for entry in entries for sample, reason in entry.items()}
    if isinstance(excluded, dict):
        return {sample: reason or NO_REASON for sample, reason in excluded.items()}
    return excluded


Excluded = Annotated[
    dict[Name, Name],
    BeforeValidator(_with_reasons),
    WithJsonSchema({"anyOf": [SCALAR_SCHEMA, LIST_SCHEMA, {"type": "object"}]}),
]


class CohortFile(Section):
    description: str = ""
    """A line about the cohort, for the reports."""
    simulated: bool = False
    """Marks simulated data as such in the reports."""
    design: Literal["randomised", "observational"] | None = None
    """How the treatment was assigned; needed by an analysis that compares arms."""
    data: DataSpec
    """The arrays."""
    layers: dict[Name, DataSpec] = added({})
    """More data on the same patients: each layer's name, with the keys of `data`."""
    pools: Names = added(())
    """Instead of `data` and `clinical`: the cohorts that this one is made of."""
    clinical: ClinicalSpec | None = None
    """The patients. Without it a cohort is only normalised and checked."""
    exclude: Excluded = Field(default_factory=dict)
    """Samples to leave out: each id with its reason, or a list of ids."""
    train: TrainSpec = Field(default_factory=TrainSpec)
    """The analyses to train on this cohort."""
    validates: Name | None = None
    """Instead of `train`: the cohort whose locked models are tested on this one."""
    gene_sets: Name | None = added(None)
    """A GMT file. The report tests each of its sets against the outcome."""

    @model_validator(mode="before")
    @classmethod
    def _describe_pool(cls, content: Any) -> Any:
        return with_pooled_data(content)

    @model_validator(mode="before")
    @classmethod
    def _imply_settings(cls, content: Any) -> Any:
        if not (isinstance(content, dict) and all(isinstance(content.get(key), dict) for key in ("train", "clinical"))):
            return content
        given = {
            name: its for name, its in content["train"].items() if name in plugins.ANALYSES and isinstance(its, dict)
        }
        completed = {name: plugins.ANALYSES[name].implied(content["clinical"]) | its for name, its in given.items()}
        return content | {"train": content["train"] | completed}

    @model_validator(mode="after")
    def _find_shared_table(self) -> Self:
        data, sheet = self.data, self.clinical
        if sheet and data.assay.reads_sheet:
            object.__setattr__(self, "data", data.reading(SheetSource(sheet, self.exclude, bool(self.train))))
        if sheet and data.file and data.samples_in == "rows":
            other_worksheet = sheet.worksheet and data.worksheet and sheet.worksheet != data.worksheet
            if os.path.normpath(data.file) == os.path.normpath(sheet.file) and not other_worksheet:
                object.__setattr__(self, "data", data.in_sheet(sheet.named_columns))
        return self

    def conflicts(self) -> Iterator[Conflict]:
        if self.train and self.validates:
            yield Conflict("validates", "A cohort cannot both train and validate", "Remove `train` or `validates`")
        if self.data.shared_with and not self.train:
            remedy = "Move it to the training cohort's file, and name this cohort there"
            yield Conflict("data.shared_with", "`shared_with` is for a cohort that trains", remedy)
        if isinstance(self.data.test_dye, DyeColumn) and not self.clinical:
            yield Conflict("data.test_dye", "A column of dyes needs a sheet", "Add `clinical` with `file` and `sample`")
        yield from self.data.assay.cohort_conflicts(self)
        yield from layer_conflicts(self.data, self.layers)
        if not self.pools:
            yield from self.lacks(self.train.analyses)
            for name in self.train.analyses:
                yield from plugins.ANALYSES[name].conflicts(self)

    def of_layer(self, layer: str) -> Self:
        """The file that this layer would have as a cohort of its own."""
        data = self.layers[layer]
        sharing = tuple(layer_name(other, layer) for other in data.shared_with)
        return self.model_copy(
            update={
                "data": data.model_copy(update={"shared_with": sharing}) if sharing else data,
                "layers": {},
                "clinical": self.clinical and self.clinical.model_copy(update={"file_column": None}),
                "train": TrainSpec(),
                "gene_sets": None,
                "validates": self.validates and layer_name(self.validates, layer),
            }
        )

    @property
    def detects_batches(self) -> bool:
        return self.clinical is None or self.clinical.detect_batches

    @property
    def sheet_files(self) -> list[str]:
        """The clinical sheet, the one that is joined to it, and the one that links samples to patients."""
        if self.pools or not (sheet := self.clinical):
            return []
        return list(filter(None, (sheet.file, sheet.joined_file, sheet.samples.file if sheet.samples else None)))

    @property
    def supporting_files(self) -> list[str]:
        """Every file that it names, besides those with the samples' values."""
        data, analyses = self.data, self.train.analyses
        of_analyses = (file for name, its in analyses.items() for file in plugins.ANALYSES[name].files(its))
        of_data = (
            file for its in (data, *self.layers.values()) for file in (its.layout_file, its.annotation, its.gene_names)
        )
        tables = (layer.file for layer in self.layers.values())
        return list(filter(None, (*of_data, *tables, *self.sheet_files, *of_analyses, self.gene_sets)))

    @property
    def model_covariates(self) -> tuple[str, ...]:
        """The covariates that a model trained on this cohort needs of each patient."""
        used = any(plugins.ANALYSES[name].uses_covariates for name in self.train.analyses)
        return tuple(self.clinical.covariates) if used and self.clinical else ()

    def lacks(self, analyses: Mapping[str, Any]) -> Iterator[Conflict]:
        """What these analyses need of a cohort, in training or in validation, and this one does not declare."""
        for analysis, settings in analyses.items():
            needs = plugins.ANALYSES[analysis].needs_of(settings)
            if absent := [key for key in needs if not getattr(self.clinical, key, None)]:
                keys = ", ".join(f"clinical.{key}" for key in absent)
                implied = plugins.ANALYSES[analysis].implied(dict(self.clinical or {}))
                instead = "".join(f", or train it with `{key}: {value}`" for key, value in implied.items())
                remedy = f"Declare the column and its codes{instead}"
                yield Conflict("clinical", f"The analysis {analysis} needs {keys}", remedy)
            if plugins.ANALYSES[analysis].needs_design and not self.design:
                yield Conflict(
                    "design",
                    f"The analysis {analysis} needs to know how treatment was assigned",
                    "Add `design: randomised` or `design: observational`",
                )


def json_schema() -> dict[str, Any]:
    """The cohort file's JSON schema, with which an editor completes and checks keys."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    schema: dict[str, Any] = dialect | CohortFile.model_json_schema() | {"title": "Oncostrata cohort file"}
    # A pool needs no `data`, and no kind under it.
    del schema["required"], schema["$defs"]["DataSpec"]["required"]
    with_data = {"required": ["data"], "properties": {"data": {"required": ["kind"]}}}
    return schema | {"anyOf": [with_data, {"required": ["pools"]}]}
