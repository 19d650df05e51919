"""What `check` can tell of a given signature from the features' ids alone."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from oncostrata.analyses.signatures.matching import Matches, signature_weights
from oncostrata.genes.naming import Naming
from oncostrata.methods.signature_spec import SignatureSpec
from oncostrata.study.folder import Cohort


def check_signature(cohort: Cohort, name: str, spec: SignatureSpec, rows: Iterable[str]) -> tuple[list[str], list[str]]:
    """Notes and warnings, from the ``rows`` that the matrix will have. Without any, only the file is read."""
    given = signature_weights(spec, cohort.resolve)
    if not (ids := sorted(set(rows) - {""})):
        return [], []
    # Values decide only which of a gene's features is taken, so any that vary will do.
    matrix = pd.DataFrame(np.tile([0.0, 1.0], (len(ids), 1)), ids)
    matches = Matches.of(given, matrix, Naming.of(cohort.spec.data, cohort.resolve))
    matches.require_coverage(cohort.spec.data.stated_min_coverage, cohort.path, f"train.{name}.signature")
    notes = [f"{name}: {note}" for note in matches.notes]
    return (notes, [f"{name}: {matches.warning}"]) if matches.warning else ([*notes, f"{name}: {matches.summary}"], [])
