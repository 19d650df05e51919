"""Which models and reports used a patient: what a withdrawal of consent has to reach."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from oncostrata._support.errors import Problems
from oncostrata.resources.lineage.chain import Chain
from oncostrata.resources.store import Partition
from oncostrata.study.settings.layers import home_of

if TYPE_CHECKING:
    import pandas as pd

MODEL_SAMPLES = "archive/samples.parquet"
"""In a model whose sample lists an erasure has removed: who else was in them."""


def cohort_of(folder: Path) -> str:
    """Whose patients a version or a model has. A layer has its cohort's."""
    return home_of(folder.parent.name)


def members_of(partition: Partition) -> list[str]:
    """If it is a pool's list of patients or samples, which only repeats its members'."""
    return list(partition.manifest.settings.get("pools", ()))


def uses_of_sample(chain: Chain, sample: str) -> tuple[dict[Path, list[str]], list[str]]:
    """For each such model or report, the cohorts through which it used the sample, if only to normalise; and, if no
    cohort has that id or file name, the ids that there are."""
    Problems(problem for error in chain.unreadable.values() for problem in error.problems).raise_if_any()
    names = {folder: sample_names(chain, folder) for folder in (*chain.partitions, *chain.models)}
    holding = {folder for folder, its in names.items() if sample.strip().casefold() in map(str.casefold, its)}
    uses = {
        result: sorted({cohort_of(folder) for folder in chain.learnt_from(result) & holding})
        for result in chain.results()
    }
    others = [] if holding else sorted(set().union(*names.values()))
    return {result: cohorts for result, cohorts in uses.items() if cohorts}, others


def unused_copies(chain: Chain, sample: str) -> list[Path]:
    """The stored sheets that hold the row of a sample which ``only`` or ``exclude`` left out."""
    sheets = {
        folder: partition.attachment("sheet")
        for folder, partition in chain.partitions.items()
        if partition.manifest.asset == "clinical_table"
        and not partition.manifest.empty
        and sample.strip().casefold() in set(partition.table("exclusions")["sample"].str.casefold())
    }
    models = [folder for folder in chain.models if sheets.keys() & set(chain.parents(folder))]
    # Only an earlier release archived the sheet with all its rows, byte for byte.
    whole = {chain.partitions[folder].manifest.files["_files/sheet"].blake3 for folder in sheets}
    archived = [
        folder / name
        for folder in models
        for name, entry in chain.models[folder].record.files.items()
        if entry.blake3 in whole
    ]
    return [*filter(None, sheets.values()), *archived]


def sample_table(chain: Chain, folder: Path) -> pd.DataFrame | None:
    """The samples that a version or a model lists itself: ``sample``, ``source``, ``file`` and ``cohort``."""
    if model := chain.models.get(folder):
        from oncostrata.formats.tables.parquet import ParquetFile

        entry = model.record.files.get(MODEL_SAMPLES)
        return ParquetFile(folder / MODEL_SAMPLES, entry.blake3).read().to_pandas() if entry else None
    partition = chain.partitions.get(folder)
    if (
        partition
        and partition.manifest.asset == "sample_list"
        and not (partition.manifest.empty or members_of(partition))
    ):
        return partition.table("samples")[["sample", "source", "file"]].assign(cohort=cohort_of(folder))
    return None


def sample_names(chain: Chain, folder: Path) -> set[str]:
    """The ids and file names of the samples or patients that a version or a model lists itself."""
    if (rows := sample_table(chain, folder)) is not None:
        return {*rows["sample"], *rows["source"], *(Path(file).name for file in rows["file"])}
    partition = chain.partitions.get(folder)
    if partition and partition.manifest.asset == "clinical_table" and not partition.manifest.empty:
        return set(partition.table("patients")["sample"])
    return set()
