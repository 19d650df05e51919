"""A given signature, matched to the training cohort's features once and read back by the later assets."""

from dataclasses import replace

from oncostrata.analyses.base import CohortData, Tables
from oncostrata.analyses.signatures.matching import Matches, signature_tables, signature_weights, stored_signature
from oncostrata.assets.engine.step import Step
from oncostrata.genes.naming import Naming
from oncostrata.methods.signature_spec import SignatureSpec, signature_of


def match(step: Step, name: str, spec: SignatureSpec) -> tuple[Matches, Tables]:
    """For `filtered_features`."""
    # Every sample counts, with an outcome or not, as in the profile that a validator is aligned with.
    matrix, data = step.input("normalized_matrix").matrix(), step.cohort.spec.data
    matches = Matches.of(signature_weights(spec, step.source_file), matrix, Naming.of(data, step.source_file))
    matches.require_coverage(data.stated_min_coverage, step.cohort.path, f"train.{name}.signature")
    return matches, signature_tables(name, matches, matches.standardised(matrix))


def with_signature(step: Step, name: str, data: CohortData) -> CohortData:
    if not signature_of(step.training.spec.train.analyses[name]):
        return data
    return replace(data, signature=stored_signature(step.trained("filtered_features").table(f"{name}_signature")))
