"""A given signature, matched to the training cohort's features once and read back by the later assets."""

from dataclasses import replace

from oncostrata._support.errors import refuse
from oncostrata.analyses.base import CohortData, Tables
from oncostrata.analyses.signatures.matching import Matches, signature_tables, signature_weights, stored_signature
from oncostrata.assets.engine.step import Step
from oncostrata.assets.shared.learnt_signatures import learnt_here
from oncostrata.genes.naming import Naming
from oncostrata.methods.given_signature import GivenSignature
from oncostrata.methods.signature_spec import SignatureSpec, compared_signatures, signature_of
from oncostrata.resources.registry import Model, Registry
from oncostrata.study.settings.cohort import CohortFile


def match(step: Step, name: str, spec: SignatureSpec) -> tuple[Matches, Tables]:
    """For `filtered_features`."""
    matches, signature = _matched(step, spec, f"train.{name}.signature")
    return matches, signature_tables(name, matches, signature)


def with_compared(step: Step, name: str, data: CohortData) -> tuple[CohortData, list[str]]:
    """With the signatures under ``compare``; and how much of each the cohort measures."""
    compared, notes, place = {}, [], f"train.{name}.compare"
    for title, spec in compared_signatures(step.cohort.spec.train.analyses[name]).items():
        matches, compared[title] = _matched(step, spec, place)
        notes.append(f"{title}: {matches.summary}")
        if reason := learnt_here(step, compared[title], _first_to_compare(step, name, spec)):
            raise refuse(
                f"{title}: {reason.rstrip('.')}", "Take it out of `compare`", file=step.cohort.path, place=place
            )
    return replace(data, compared=compared), notes


def _first_to_compare(step: Step, name: str, spec: SignatureSpec) -> Model | None:
    """The oldest model whose cohort file had this signature already, which so cannot have been taken from it."""
    for model in Registry(step.store, step.cohort.name).models():
        settings = CohortFile.model_validate(model.record.cohort_file).train.analyses.get(name)
        if spec in compared_signatures(settings).values():
            return model
    return None


def _matched(step: Step, spec: SignatureSpec, place: str) -> tuple[Matches, GivenSignature]:
    # Every sample counts, with an outcome or not, as in the profile that a validator is aligned with.
    matrix, data = step.input("normalized_matrix").matrix(), step.cohort.spec.data
    matches = Matches.of(signature_weights(spec, step.source_file), matrix, Naming.of(data, step.source_file))
    matches.require_coverage(data.stated_min_coverage, step.cohort.path, place)
    return matches, matches.standardised(matrix)


def with_signature(step: Step, name: str, data: CohortData) -> CohortData:
    if not signature_of(step.training.spec.train.analyses[name]):
        return data
    return replace(data, signature=stored_signature(step.trained("filtered_features").table(f"{name}_signature")))
