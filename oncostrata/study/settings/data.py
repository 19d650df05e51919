"""The ``data`` section of a cohort file: the measurements, and how they are preprocessed.

These are the keys that assays share. Each assay adds its own, and says which of these it takes.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, SerializerFunctionWrapHandler, create_model, model_serializer, model_validator

from oncostrata._support.fields import Conflict, Name, Names, Section
from oncostrata._support.settings import NORMALISATION, REPORT_ONLY, Affects, Settings, added
from oncostrata.study import plugins
from oncostrata.study.settings.clinical import ClinicalSpec
from oncostrata.study.specs import AssayKeys, AssaySpec

Dye = Literal["Cy5", "Cy3"]
Measures = Literal["expression", "copy_number", "mutations"]

NAMES_GENES = "With `features: genes`, the key affects measured_features and normalization_reference."
NOT_IN_MODELS = "The key describes this cohort's own files or samples, so a locked model does not depend on it."
_TABLE_SHAPE = Affects("sample_list", "raw_intensities")
_ANALYSES = Affects("filtered_features")
"""The first asset of the analyses. The later ones record the same keys."""


class DyeColumn(Settings):
    column: Name
    """The sheet's column that holds the test sample's dye, Cy5 or Cy3, for each array."""


@dataclass(frozen=True)
class SheetSource:
    """The rest of a cohort file, as far as an assay that reads the clinical sheet needs it."""

    clinical: ClinicalSpec
    exclude: dict[str, str]
    trains: bool


class DataSpec(Section):
    kind: str
    files: Annotated[Names, NOT_IN_MODELS] = ()
    """A file for each sample: a glob or a list of them. A sample's id is the file name less .gz and one extension."""
    file: Annotated[Name | None, NOT_IN_MODELS] = None
    """The ready matrix, or the table of counts."""
    layout: Annotated[Name | None, Affects("raw_intensities")] = None
    """A CDF, probe table or Bioconductor cdf package for CEL files; a GAL for Spot files."""
    annotation: Annotated[Name | None, NAMES_GENES, REPORT_ONLY, NOT_IN_MODELS] = None
    """A table of each feature's gene symbol, such as GEO's platform file: for the reports and `features: genes`."""
    features: Annotated[Literal["ids", "genes"], NAMES_GENES] = added("ids")
    """With `genes`, one feature stands for each gene and takes its name, so that a model can cross platforms."""
    gene_names: Annotated[Name | None, NAMES_GENES, NOT_IN_MODELS] = added(None)
    """HGNC's or NCBI's table of genes, which turns aliases and Entrez and Ensembl ids into approved symbols."""
    shared_with: Annotated[Names, Affects("normalized_matrix")] = added(())
    """Cohorts that must measure a feature too, for this one to train on it."""
    min_coverage: Annotated[float, Affects("predictions")] = added(1.0, gt=0, le=1)
    """The share of a model's weight that must be measured. Absent features stand at their training mean."""
    measures: Annotated[Measures, _ANALYSES] = "expression"
    """What the values are. The default depends on the kind."""
    test_dye: Annotated[Dye | DyeColumn | None, Affects("sample_list")] = None
    """The dye of the test sample: one for the cohort, or a column of the sheet for dye swaps."""
    align: Annotated[Literal["none", "center", "scale"], _ANALYSES] = "none"
    """Whether a validation cohort's features take the training means (`center`), or the spreads too (`scale`)."""
    outliers: Annotated[Literal["report", "exclude"], _ANALYSES] = "report"
    """What happens to an array that the quality checks flag."""
    replicates: Annotated[
        tuple[Annotated[Names, Field(min_length=2)], ...], Affects("normalized_matrix"), _ANALYSES, NOT_IN_MODELS
    ] = ()
    """Groups of sample ids that are technical replicates, of which an analysis uses the first."""
    max_missing: Annotated[float, Affects("measured_features"), NORMALISATION] = Field(default=0.2, ge=0, lt=1)
    """A spot or row that is missing in more than this share of training arrays is dropped."""
    neighbours: Annotated[int, NORMALISATION] = Field(default=10, ge=1)
    """How many nearest spots or rows impute a missing value."""
    max_imputed: Annotated[float, Affects("predictions")] = added(0.25, ge=0, le=1)
    """A sample gets no score if more than this share of a model's weight lies on features imputed for it."""
    scale: Annotated[Literal["log2", "log10", "linear", "abundance"], Affects("raw_intensities")] = "log2"
    """The scale of the matrix; its values are brought to log2. An abundance (TPM, FPKM or CPM) is log2(x + 1)."""
    samples_in: Annotated[Literal["columns", "rows"], _TABLE_SHAPE] = "columns"
    """Whether each sample of the matrix is a column or a row."""
    feature_column: Annotated[Name | None, _TABLE_SHAPE] = None
    """The matrix column that holds the ids; by default the first."""
    annotation_columns: Annotated[Annotated[int, Field(ge=0)] | None, _TABLE_SHAPE] = None
    """How many columns stand before the values, the ids among them; by default all up to the last text column."""
    decimal: Annotated[Literal[".", ","] | None, _TABLE_SHAPE] = None
    """The matrix's decimal mark; needed only when its values leave that open."""
    worksheet: Annotated[Name | None, _TABLE_SHAPE] = None
    """The worksheet that holds the matrix, in an Excel file."""
    matrix: Annotated[Name | None, _TABLE_SHAPE] = added(None)
    """Which of its matrices is meant, in an .h5ad, .rds or .rda file that has several."""

    _clinical_columns: tuple[str, ...] = PrivateAttr(default=())
    _known_features: frozenset[str] = PrivateAttr(default=frozenset())
    _sheet: SheetSource | None = PrivateAttr(default=None)

    @property
    def sheet(self) -> SheetSource | None:
        """Where the features are, if the assay reads the clinical sheet."""
        return self._sheet

    def reading(self, sheet: SheetSource) -> Self:
        copy = self.model_copy()
        copy._sheet = sheet
        return copy

    @property
    def clinical_columns(self) -> tuple[str, ...]:
        """The columns that ``clinical`` names, where ``file`` is the sheet too. They hold no features."""
        return self._clinical_columns

    def in_sheet(self, clinical_columns: Iterable[str]) -> Self:
        copy = self.model_copy()
        copy._clinical_columns = tuple(dict.fromkeys(clinical_columns))
        return copy

    @property
    def known_features(self) -> frozenset[str]:
        """The training cohort's features, when new patients are scored. They tell which column holds the ids."""
        return self._known_features

    def expecting(self, features: Iterable[str]) -> Self:
        copy = self.model_copy()
        copy._known_features = frozenset(features)
        return copy

    @property
    def gene_files(self) -> list[str]:
        """The files by which features become genes."""
        return [name for name in (self.annotation, self.gene_names) if name and self.features == "genes"]

    def on_platform_of(self, training: "DataSpec") -> bool:
        """Whether a validator's features are taken to be the training cohort's own, with the same ids."""
        return self.kind == training.kind and self.features == "ids"

    def shares_reference_of(self, training: "DataSpec") -> bool:
        """Values on another scale cannot have their gaps filled from the training cohort's."""
        return self.on_platform_of(training) and not (self.align == "scale" and self.assay.takes("neighbours"))

    @property
    def assay(self) -> AssaySpec:
        return plugins.ASSAYS[self.kind]

    @property
    def tells_samples_apart(self) -> bool:
        """Whether the values are rich enough to show an outlier, or a sample that is there twice."""
        return not (self.assay.reads_sheet or self.assay.yes_or_no)

    @property
    def stated_min_coverage(self) -> float | None:
        """None unless the cohort file sets it."""
        return self.min_coverage if "min_coverage" in self.model_fields_set else None

    @property
    def layout_file(self) -> str | None:
        """The file that the assay reads its other files by."""
        return next(filter(None, (getattr(self, key) for key in self.assay.layout_keys)), None)

    @model_validator(mode="after")
    def _resolve_measures(self) -> Self:
        if "measures" not in self.model_fields_set:
            object.__setattr__(self, "measures", self.assay.measures)
        return self

    @model_serializer(mode="wrap")
    def _omit_other_assays(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        # Other assays' keys are left out of dumps. Otherwise adding an assay would make every stored partition stale.
        others = (assay for assay in plugins.ASSAYS.values() if assay is not self.assay and not assay.recorded_by_all)
        foreign = {key for assay in others for key in assay.keys.model_fields if not self.assay.takes(key)}
        return {key: value for key, value in serialize(self).items() if key not in foreign}

    def conflicts(self) -> Iterator[Conflict]:
        for key, example in self.assay.required.items():
            if not getattr(self, key):
                yield Conflict(key, f"Kind {self.kind} needs {key!r}", f"Add it, as in `{key}: {example}`")
        for key, field in type(self).model_fields.items():
            kinds = [kind for kind, assay in plugins.ASSAYS.items() if assay.takes(key)]
            if kinds and self.kind not in kinds and getattr(self, key) != field.get_default(call_default_factory=True):
                yield Conflict(key, f"{key!r} is for kind {' or '.join(kinds)}, not {self.kind}", "Remove it")
        yield from self.assay.conflicts(self)


if not TYPE_CHECKING:
    # A type checker sees the shared keys above. The class in use also has the kinds, and each assay's own keys.
    _kinds = Field(description="; ".join(f"{kind}: {assay.title}" for kind, assay in plugins.ASSAYS.items()) + ".")
    _own_keys = dict.fromkeys(assay.keys for assay in plugins.ASSAYS.values() if assay.keys is not AssayKeys)
    DataSpec = create_model(
        "DataSpec",
        __base__=(*reversed(_own_keys), DataSpec),  # pydantic lists the last base's fields first
        kind=Annotated[Literal[*plugins.ASSAYS], _kinds, Affects("sample_list", "raw_intensities"), NORMALISATION],
    )
