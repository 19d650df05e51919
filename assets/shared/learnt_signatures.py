"""Finds a given signature that a model in the store learnt from the very patients that it is now tested in."""

from contextlib import suppress

from oncostrata._support.errors import InputError
from oncostrata.analyses.base import scorer
from oncostrata.assets.engine.step import Step
from oncostrata.assets.shared.rosters import roster_of, stored_roster
from oncostrata.methods.given_signature import GivenSignature
from oncostrata.methods.signature_spec import signature_of
from oncostrata.resources.registry import Model, Registry
from oncostrata.resources.store import Partition
from oncostrata.samples.overlap import overlap
from oncostrata.study.folder import Cohort
from oncostrata.study.settings.cohort import CohortFile


def learnt_here(step: Step, signature: GivenSignature, given_in: Model | None = None) -> str:
    """Why the signature cannot be tested in this cohort, if so. Its source must be older than any ``given_in``."""
    for registry in Registry.every(step.store):
        for model in registry.models():
            # A model whose files are damaged or gone is skipped here. The audit reports it.
            with suppress(InputError):
                is_older = given_in is None or model.record.created < given_in.record.created
                if is_older and _is_source(model, signature) and _shares_patients(step, model):
                    return (
                        f"The signature is made of the leading features of model {model.record.version}, which was "
                        f"learnt from these patients in the cohort {registry.cohort}. It would pass here even if it "
                        "were noise: test it in a cohort of other patients."
                    )
    return ""


def _is_source(model: Model, signature: GivenSignature) -> bool:
    settings = CohortFile.model_validate(model.record.cohort_file).train.analyses
    learnt = [name for name in model.record.analyses if not signature_of(settings[name])]
    if not learnt:
        return False
    spreads = model.reference()["profile"].set_index("feature")["sd"]
    weights = (scorer(name).weights(model.record.analyses[name]) for name in learnt)
    return any(signature.is_taken_from(each, spreads) for each in weights)


def _shares_patients(step: Step, model: Model) -> bool:
    record, store = model.record, step.store

    def partition(asset: str) -> Partition | None:
        """The version that the model read or, if that was pruned, today's."""
        for read in record.inputs:
            if read.asset == asset and (folder := store.version_folder(asset, read.cohort, read.version)).exists():
                return Partition.open(folder)
        return store.current(asset, record.cohort)

    clinical, normalized = partition("clinical_table"), partition("normalized_matrix")
    if record.cohort == step.cohort.name or clinical is None or normalized is None:
        return record.cohort == step.cohort.name
    pooled = {step.cohort.name, *step.cohort.spec.pools}
    if pooled & {record.cohort, *record.cohort_file.get("pools", ())}:
        return True
    theirs = stored_roster(_cohort(step, model), clinical, partition("sample_list"), normalized)
    return bool(overlap(roster_of(step), theirs))


def _cohort(step: Step, model: Model) -> Cohort:
    """As it was at training, since its folder may be gone."""
    path = step.cohort.path.parents[1] / model.record.cohort / step.cohort.path.name
    return Cohort(model.record.cohort, path, CohortFile.model_validate(model.record.cohort_file))
