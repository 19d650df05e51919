"""The parameter ``signature`` of the library's estimators."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from oncostrata._support.errors import listed, refuse
from oncostrata.analyses.signatures.matching import Matches, signature_weights
from oncostrata.genes.naming import Naming
from oncostrata.methods.given_signature import GivenSignature
from oncostrata.methods.signature_spec import SignatureSpec

SignatureParameter = Mapping[str, Any] | pd.Series | str | os.PathLike[str] | SignatureSpec | None
"""Weights by column of X, a file's path, or the keys that a cohort file has under ``signature``."""


def as_setting(signature: Any) -> Any:
    """In the form of a cohort file's ``signature``, yet to be checked."""
    if isinstance(signature, str | os.PathLike):
        return {"file": os.fspath(signature)}
    if isinstance(signature, pd.Series):
        if len(repeated := signature.index[signature.index.duplicated()].unique()):
            raise refuse(f"signature repeats {listed(repeated)}", "Give each one weight")
        return {"weights": signature.to_dict()}
    if not isinstance(signature, Mapping):
        return signature
    if not {"file", "weights"} & set(signature):
        return {"weights": dict(signature)}
    inner = (as_setting(value) for value in signature.values() if isinstance(value, pd.Series | os.PathLike))
    return {**signature, **next(inner, {})}


def matched(spec: SignatureSpec | None, matrix: pd.DataFrame) -> GivenSignature | None:
    """To the rows of features x samples. A notebook has no report, so every gene that is lost gives a warning."""
    if spec is None:
        return None
    matches = Matches.of(signature_weights(spec, lambda name: Path(name).expanduser()), matrix, Naming())
    matches.require_coverage(None)
    if len(lost := matches.genes["name"][matches.genes["feature"] == ""]):
        warnings.warn(f"{matches.summary} It lacks {listed(lost)}.", stacklevel=4)
    return matches.standardised(matrix)
