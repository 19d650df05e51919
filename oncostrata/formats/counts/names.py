"""What samples and rows are called. Nothing heavy is imported, because the assay's declaration uses it."""

import os
import re
from pathlib import Path

PLAIN = "ids and counts"
"""Stands for the program where a file has nothing else, as HTSeq's has."""

_TOOL_ENDING = re.compile(
    r"(^|[._-]+)(quant(\.genes)?\.sf|abundance|(genes|isoforms)\.results|rna_seq\.(augmented_)?star_gene_counts"
    r"|((htseq|star|feature|gene|raw|read)[._-]?)*counts?|htseq)(\.(tsv|txt|csv|tab|out|xlsx))?$"
    r"|[._-]*ReadsPerGene(\.out)?(\.(tab|tsv|txt|csv|xlsx))?$",
    re.IGNORECASE,
)
_SUMMARY_ROW = re.compile(
    r"N_(unmapped|multimapping|noFeature|ambiguous)"
    # HTSeq wrote these without the underscores before version 0.5.4, and R puts an X in front.
    r"|(X?__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)",
    re.IGNORECASE,
)


def sample_name(path: Path) -> str:
    """The file's name less what the quantifier adds to it or, where nothing is left, the name of its folder."""
    name = re.sub(r"\.gz$", "", path.name, flags=re.IGNORECASE)
    ending = _TOOL_ENDING.search(name)
    stem = name[: ending.start()] if ending else Path(name).stem
    return stem or Path(os.path.abspath(path)).parent.name  # noqa: PTH100 (a link keeps the folder that it stands in)


def is_summary(row_id: str) -> bool:
    """Whether a row counts the reads that STAR or HTSeq gave to no gene."""
    return bool(_SUMMARY_ROW.fullmatch(row_id))
