"""From a signature's names and weights to a cohort's features, with an account of what was lost on the way."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata.formats.genes.signature import SignatureWeights, read_signature
from oncostrata.genes.naming import Naming
from oncostrata.genes.signatures import match_signature
from oncostrata.methods.given_signature import GivenSignature
from oncostrata.methods.signature_spec import SignatureSpec

LOW_COVERAGE = 0.8
"""Below this share of its weight, what is tested is noticeably another signature than the published one."""
_CONSTANT = "it has one value in every sample"
_ROUNDING = 1e-9


def signature_weights(spec: SignatureSpec, path_of: Callable[[str], Path]) -> SignatureWeights:
    """``path_of`` finds the file that the settings name."""
    if spec.file:
        given = read_signature(path_of(spec.file), spec)
    else:
        given = SignatureWeights(pd.Series(spec.weights, dtype=float).loc[lambda each: each != 0])
    if spec.reverse:
        return SignatureWeights(-given.weights, (*given.notes, "The sign of every weight was reversed."))
    return given


@dataclass(frozen=True)
class Matches:
    genes: pd.DataFrame
    """For each of the signature's rows: ``name``, ``weight``, and its ``feature`` or else "" and the ``loss``."""
    notes: tuple[str, ...]

    @classmethod
    def of(cls, given: SignatureWeights, matrix: pd.DataFrame, naming: Naming) -> Self:
        """Among the rows of a normalised matrix. A feature that does not vary cannot be standardised, and is lost."""
        genes = match_signature(given.weights.index, matrix, naming).assign(weight=given.weights.to_numpy())
        found = matrix[matrix.index.isin(genes["feature"])]
        constant = found.index[np.ptp(found.to_numpy(dtype=float), axis=1) < _ROUNDING]
        genes.loc[genes["feature"].isin(constant), ["feature", "loss"]] = "", _CONSTANT
        notes = list(given.notes)
        measured = genes[genes["feature"] != ""]
        if len(repeated := measured["name"][measured["feature"].duplicated(keep=False)].unique()):
            notes.append(f"Where several rows meet in one feature, their weights were added: {listed(repeated)}.")
        return cls(genes[["name", "weight", "feature", "loss"]], tuple(notes))

    @property
    def measured(self) -> pd.DataFrame:
        return self.genes[self.genes["feature"] != ""]

    @property
    def coverage(self) -> float:
        """The share of the signature's absolute weight that is measured."""
        return float(self.measured["weight"].abs().sum() / self.genes["weight"].abs().sum())

    @property
    def summary(self) -> str:
        if len(self.measured) == len(self.genes):
            return "The training cohort measures every gene of the signature."
        return (
            f"The training cohort measures {len(self.measured):,} of the signature's {len(self.genes):,} genes, which "
            f"carry {self.coverage:.1%} of its weight."
        )

    @property
    def warning(self) -> str:
        """Empty unless the coverage is low."""
        consequence = "The results are for that part, and may not hold for the published signature."
        return f"{self.summary} {consequence}" if self.coverage < LOW_COVERAGE else ""

    def require_coverage(self, least: float | None, file: Path | None = None, place: str = "") -> None:
        """Of some gene and, if the user has asked for a ``least`` share of the weight, of that."""
        lost = self.genes[self.genes["feature"] == ""]
        if self.measured.empty:
            raise refuse(
                f"None of the signature's genes is among the features. They are {listed(lost['name'], 3)}; of the "
                f"first, {lost['loss'].iloc[0]}",
                "Name the genes as the features are named, or give `annotation` or `gene_names` to link the two",
                file=file,
                place=place,
            )
        if least is not None and self.coverage < least - _ROUNDING:
            cause = f"{self.summary} It lacks {listed(lost['name'])}, and `min_coverage` is {least:g}"
            raise refuse(cause, "Lower `min_coverage`, or remove it", file=file, place=place)

    def standardised(self, matrix: pd.DataFrame) -> GivenSignature:
        weights = self.measured.groupby("feature", sort=False)["weight"].sum()
        return GivenSignature.standardised(weights[weights != 0], matrix)


def signature_tables(name: str, matches: Matches, signature: GivenSignature) -> dict[str, pd.DataFrame]:
    """What the asset ``filtered_features`` stores for the analysis ``name``."""
    terms = {"weight": signature.weights, "mean": signature.means, "coefficient": signature.coefficients}
    return {
        f"{name}_signature": pd.DataFrame({"feature": list(signature.features), **terms}),
        f"{name}_signature_genes": matches.genes,
        f"{name}_signature_notes": pd.DataFrame({"note": list(matches.notes)}, dtype=object),
    }


def stored_signature(terms: pd.DataFrame) -> GivenSignature:
    """From the first of `signature_tables`."""
    return GivenSignature(
        tuple(terms["feature"]), *(terms[key].to_numpy() for key in ("weight", "mean", "coefficient"))
    )


def stored_matches(name: str, tables: Mapping[str, pd.DataFrame]) -> Matches:
    """From an analysis's tables, keyed ``<asset>/<table>``."""
    key = f"filtered_features/{name}_signature"
    return Matches(tables[f"{key}_genes"], tuple(tables[f"{key}_notes"]["note"]))
