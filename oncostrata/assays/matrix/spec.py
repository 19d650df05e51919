"""The declaration of ``kind: matrix``."""

from oncostrata.study.specs import AssaySpec, Discovery, Revision

_SHAPE = ("samples_in", "feature_column", "annotation_columns", "decimal", "worksheet", "matrix")

SPEC = AssaySpec(
    kind="matrix",
    title="a ready matrix",
    module="oncostrata.assays.matrix.assay",
    required={"file": "expression.csv"},
    optional=("scale", *_SHAPE, "max_missing", "neighbours"),
    discovery=Discovery(other_tables=True),
    revisions=(
        Revision(
            "raw_intensities",
            "ids and features",
            "row numbers are no longer taken for ids, nor outcomes and descriptions of samples for features",
        ),
        Revision("raw_intensities", "gene ids", "rows without a gene are now left out, and logged counts refused"),
        Revision("normalization_reference", "repeated rows", "a gene's rows are no longer averaged as logarithms"),
        Revision("normalized_matrix", "repeated rows", "a gene's rows are now merged, and ids meet across versions"),
    ),
)
