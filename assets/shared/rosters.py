"""What the stored partitions know of a cohort's samples."""

from dataclasses import replace

import pandas as pd

from oncostrata.assets.engine.step import Input, Step
from oncostrata.resources.store import Partition
from oncostrata.samples.overlap import Roster
from oncostrata.study.folder import Cohort

LAYER_GROUPINGS = "layer_groupings"
"""The table of `normalized_matrix` with the layers that each sample has, and how each was measured."""
_ROSTER = ("clinical_table", "sample_list", "normalized_matrix")


def roster_of(step: Step, cohort: Cohort | None = None, *, hashed: bool = False) -> Roster:
    """Of the step's own cohort, or another that it reads."""
    cohort = cohort or step.cohort
    clinical, listed, normalized = (step.input(asset, cohort.name) for asset in _ROSTER)
    roster = roster_from(cohort, clinical, listed, normalized.matrix())
    return replace(roster, hashes=file_hashes(step, cohort)) if hashed else roster


def stored_roster(cohort: Cohort, clinical: Partition, listed: Partition | None, normalized: Partition) -> Roster:
    """From partitions that are no part of the step's lineage."""
    return roster_from(cohort, Input(clinical), Input(listed) if listed else None, Input(normalized).matrix())


def by_sample(stored: Input | None, table: str) -> pd.DataFrame:
    return stored.table(table).set_index("sample") if stored and stored.has(table) else pd.DataFrame()


def roster_from(cohort: Cohort, clinical: Input, listed: Input | None, matrix: pd.DataFrame) -> Roster:
    patients = clinical.table("patients")
    return Roster(
        cohort=cohort,
        patients=patients[patients["sample"].isin(matrix.columns)].reset_index(drop=True),
        barcodes=by_sample(listed, "barcodes"),
        undeclared=by_sample(clinical, "undeclared"),
        matrix=matrix,
    )


def file_hashes(step: Step, cohort: Cohort) -> dict[str, str] | None:
    """By sample; the samples of a table have no file of their own."""
    if cohort.spec.data.file or cohort.spec.data.sheet:
        return None
    files = step.input("raw_intensities", cohort.name).table("files")
    return dict(zip(files["sample"], files["sha256"], strict=True))


def outliers(step: Step) -> list[str]:
    """The arrays that the cohort file has asked to leave out for their quality."""
    if step.cohort.spec.data.outliers != "exclude":
        return []
    return list(step.input("normalized_matrix").table("flags")["sample"].unique())


def processing(step: Step) -> pd.DataFrame:
    """By sample, how it was measured. A column of numbers is cut into ranges, and one of text taken as it is."""
    if step.cohort.spec.pools:
        return step.input("raw_intensities").table("processing").set_index("sample")
    arrays = step.input("raw_intensities").table("arrays").set_index("sample")
    quality, groupings = step.input("normalized_matrix").table("quality").set_index("sample"), pd.DataFrame()
    if "scan_date" in arrays:
        days = arrays["scan_date"].astype("string").str[:10].replace("", pd.NA)
        groupings = pd.DataFrame({"period of scanning": days.rank(method="dense").astype(float), "scan date": days})
    if "log10_depth" in quality:
        groupings["sequencing depth"] = quality["log10_depth"].astype(float)
    return groupings


def with_layers_groupings(step: Step) -> pd.DataFrame:
    return pd.concat([processing(step), by_sample(step.input("normalized_matrix"), LAYER_GROUPINGS)], axis=1)
