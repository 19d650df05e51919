"""What the assays that fill gaps share."""

from collections.abc import Collection

from oncostrata.assays.base import Reference
from oncostrata.methods.imputation import Imputation
from oncostrata.study.settings.data import DataSpec


def describe_imputation(spec: DataSpec, rows: str) -> str:
    return (
        f"{rows} missing in more than {spec.max_missing:.0%} of the training samples were dropped, other gaps were "
        f"imputed from the {spec.neighbours} nearest {rows.lower()} as fixed at training, and replicates were averaged."
    )


def without_profiles(reference: Reference, used: Collection[str]) -> Reference:
    return {**reference, **Imputation.from_tables(reference).without_profiles(used).to_tables()}
