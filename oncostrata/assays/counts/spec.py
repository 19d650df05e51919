"""The declaration of ``kind: counts``."""

from collections.abc import Iterator
from typing import Any, Literal

from oncostrata._support.fields import Conflict, Name
from oncostrata.formats.counts.names import PLAIN, sample_name
from oncostrata.study.specs import AssayKeys, AssaySpec, Discovery, Revision

_TABLE_SHAPE = ("samples_in", "feature_column", "annotation_columns", "worksheet", "matrix")
_OF_TRANSCRIPTS = ("RSEM", "Salmon", "kallisto")
_OF_GENES = ("STAR", "GDC STAR", "featureCounts", "GDC microRNA", "Firehose RSEM", *_OF_TRANSCRIPTS, PLAIN)


class CountKeys(AssayKeys):
    strand: Literal["unstranded", "forward", "reverse"] | None = None
    """Which of a STAR file's three columns is read; by default the one that suits the libraries, if that is clear."""
    transcripts: Name | None = None
    """A GTF file, or a table of transcripts and their genes, by which transcripts' counts are summed to genes."""


def _conflicts(data: Any) -> Iterator[Conflict]:
    if bool(data.file) == bool(data.files):
        remedy = "Write `file: counts.csv` for a table, or `files: star/*ReadsPerGene.out.tab` for a file a sample"
        yield Conflict("file", "Kind counts needs either 'file' or 'files'", remedy)


SPEC = AssaySpec(
    kind="counts",
    title="RNA-seq counts",
    module="oncostrata.assays.counts.assay",
    required={},
    optional=("file", "files", "decimal", *_TABLE_SHAPE),
    keys=CountKeys,
    layout_keys=("transcripts", "annotation"),
    unit="sample",
    sample_name=sample_name,
    conflicts=_conflicts,
    discovery=Discovery(
        roles=dict.fromkeys(_OF_GENES)
        | {f"{program} transcripts": "transcripts' genes" for program in _OF_TRANSCRIPTS},
        needed={
            "transcripts": "a GTF file or a table of transcripts and their genes, unless transcripts are to be kept"
        },
        module="oncostrata.assays.counts.discovery",
    ),
    revisions=(
        Revision(
            "raw_intensities",
            "lengths and gene ids",
            "counts are now corrected for transcripts' lengths, and rows without a gene are left out",
        ),
    ),
)
