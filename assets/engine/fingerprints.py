"""Which settings each asset records, and which of those count. A change in one that counts makes it stale.

Each setting names its assets itself, with `Affects`.
What is recorded stays as released, since models' versions are digests of it.
"""

import json
from collections.abc import Callable, Iterable
from typing import Any

from oncostrata._support.digests import data_digest
from oncostrata._support.errors import InputError
from oncostrata._support.settings import keys_affecting, keys_marked
from oncostrata.assets.engine.declaration import SettingsOf, own_and_joint, validators
from oncostrata.methods.signature_spec import compared_signatures, signature_of
from oncostrata.study import plugins
from oncostrata.study.folder import Cohort, LoadedStudy
from oncostrata.study.gdc_files import follow_up_name
from oncostrata.study.settings.clinical import READS_SHEET, ClinicalSpec, EventSpec, LabelSpec
from oncostrata.study.settings.data import NAMES_GENES, NOT_IN_MODELS, DataSpec

REVISIONS = "revisions"
"""The key under which a manifest's settings list the revisions that it was computed with."""
FILE_LIST, LAYERS = "list of files", "layers"
_NOT_IN_THE_FIT = {"permutations", "compare"}

_ONLY_REPORTED: dict[str, Any] = {
    "clinical": {
        "event": keys_affecting(EventSpec, "validation_reports"),
        "label": keys_affecting(LabelSpec, "validation_reports"),
        **dict.fromkeys(keys_affecting(ClinicalSpec, "validation_reports"), True),
    }
}


def _data_settings(cohort: Cohort, asset: str, *, also: Iterable[str] = ()) -> dict[str, Any]:
    return cohort.spec.data.model_dump(mode="json", include={*keys_affecting(DataSpec, asset), *also})


def clinical_settings(study: LoadedStudy, cohort: Cohort) -> dict[str, Any]:
    recorded = cohort.spec.model_dump(mode="json", include={"clinical", "exclude", "pools"}, exclude=_ONLY_REPORTED)
    if follow_ups := follow_up_name(cohort):
        recorded["follow-ups"] = follow_ups
    return recorded | _of_members(study, cohort)


def listing_settings(study: LoadedStudy, cohort: Cohort) -> dict[str, Any]:
    try:
        files = data_digest(cohort.data_names())
    except InputError:
        files = None
    used: dict[str, Any] = {
        "data": keys_affecting(DataSpec, "sample_list"),
        "clinical": True,
        "exclude": True,
        "pools": True,
    }
    if cohort.spec.data.sheet:
        used["data"] |= set(cohort.spec.data.assay.keys.model_fields)
    recorded = cohort.spec.model_dump(mode="json", include=used, exclude=_ONLY_REPORTED)
    # `match: id` is the default, so a dump omits it. But writing it turns off the detection of barcodes, so record it.
    if (clinical := cohort.spec.clinical) and "match" in clinical.model_fields_set:
        recorded["clinical"]["match"] = clinical.match
    return recorded | {FILE_LIST: files} | _of_members(study, cohort)


def _of_members(study: LoadedStudy, cohort: Cohort) -> dict[str, Any]:
    """What a pool takes from its members' cohort files, and not from their partitions."""
    keys: dict[str, Any] = {
        "data": {"outliers", "replicates"},
        "clinical": {"batch", "patient", "detect_batches", "event", "covariates"},
        "layers": True,
    }
    return {
        f"member {name}": data_digest(study.cohort(name).spec.model_dump(mode="json", include=keys))
        for name in cohort.spec.pools
    }


def _of_layers(cohort: Cohort, *keys: str) -> dict[str, Any]:
    layers = {name: data.model_dump(mode="json", include=set(keys)) for name, data in cohort.spec.layers.items()}
    return {LAYERS: layers} if layers else {}


def reading_settings(study: LoadedStudy, cohort: Cohort) -> dict[str, Any]:
    data = cohort.spec.data
    own_keys = {*keys_affecting(data.assay.keys, "raw_intensities", or_unmarked=True), *data.assay.layout_keys}
    recorded = _data_settings(cohort, "raw_intensities", also=own_keys) | _of_members(study, cohort)
    if data.sheet:
        recorded["sheet"] = data.sheet.clinical.model_dump(mode="json", include=keys_marked(ClinicalSpec, READS_SHEET))
        # Recorded again one level deeper, where `_counted` keeps the order: reordering the markers reorders the
        # features.
        recorded["sheet"]["declared"] = data.model_dump(mode="json", include=own_keys)
    return recorded | ({"clinical columns": sorted(data.clinical_columns)} if data.clinical_columns else {})


def reference_cohort(study: LoadedStudy, cohort: Cohort) -> Cohort:
    """Whose reference a cohort is normalised against: a validator on another platform has to fit its own."""
    training = study.cohort(cohort.training)
    return training if cohort.spec.data.shares_reference_of(training.spec.data) else cohort


def reference_settings(study: LoadedStudy, cohort: Cohort) -> dict[str, Any]:
    owner = reference_cohort(study, cohort)
    recorded = _data_settings(owner, "normalization_reference", also=_gene_keys(owner))
    return recorded | {"cohorts": own_and_joint(study, owner)}


def matrix_settings(study: LoadedStudy, cohort: Cohort) -> dict[str, Any]:
    own = _data_settings(cohort, "normalized_matrix")
    # Whether a cohort's ids or its genes are compared with these depends on its kind.
    own |= {f"kind of {name}": study.cohort(name).spec.data.kind for name in cohort.spec.data.shared_with}
    training = study.cohort(cohort.training).spec.data
    # A validator with a reference of its own still follows the training cohort's choice of features for genes.
    followed = {"features of training": training.kind} if cohort.spec.validates and training.features == "genes" else {}
    return reference_settings(study, cohort) | own | followed | _of_layers(cohort, "outliers")


def feature_settings(study: LoadedStudy, cohort: Cohort) -> dict[str, Any]:
    return reading_settings(study, cohort) | _data_settings(cohort, "measured_features", also=_gene_keys(cohort))


def _gene_keys(cohort: Cohort) -> set[str]:
    return keys_marked(DataSpec, NAMES_GENES) if cohort.spec.data.features == "genes" else set()


def analysis_settings(*only: str, permutations: bool = False) -> SettingsOf:
    """The settings of the analyses (all, or ``only`` some). Permutations and comparisons count only where run."""

    def settings(study: LoadedStudy, cohort: Cohort) -> dict[str, Any]:
        trainer = study.cohort(cohort.training).spec
        analyses = {
            name: its.model_dump(mode="json", exclude=None if permutations else _NOT_IN_THE_FIT)
            for name, its in trainer.train.analyses.items()
            if not only or name in only
        }
        if not analyses:
            return {}
        data = _data_settings(cohort, "filtered_features") | _of_layers(cohort, "measures", "align")
        role = cohort.spec.model_dump(include={"design", "validates"})
        return analyses | data | role | {"seed": study.settings.seed}

    return settings


def filter_settings(study: LoadedStudy, cohort: Cohort) -> dict[str, Any]:
    return analysis_settings()(study, cohort) | _for_signatures(cohort, signature_of)


def held_out_settings(study: LoadedStudy, cohort: Cohort) -> dict[str, Any]:
    return analysis_settings(permutations=True)(study, cohort) | _for_signatures(cohort, compared_signatures)


def _for_signatures(cohort: Cohort, signatures: Callable[[Any], object]) -> dict[str, Any]:
    data = cohort.spec.data
    if not any(map(signatures, cohort.spec.train.analyses.values())):
        return {}
    return {"annotation": data.annotation, "gene_names": data.gene_names, "min_coverage": data.stated_min_coverage}


def model_settings(study: LoadedStudy, cohort: Cohort) -> dict[str, Any]:
    # A model carries the codings and the way files are read, to score new patients with.
    ignored: dict[str, Any] = {"data": keys_marked(DataSpec, NOT_IN_MODELS)}
    ignored[LAYERS] = {"__all__": ignored["data"]}
    carried = cohort.spec.model_dump(
        mode="json", include={"data", LAYERS, "clinical"}, exclude=ignored | _ONLY_REPORTED
    )
    return analysis_settings()(study, cohort) | (carried if cohort.spec.train else {})


def scoring_settings(study: LoadedStudy, cohort: Cohort) -> dict[str, Any]:
    return analysis_settings()(study, cohort) | _data_settings(cohort, "predictions")


def pooling_settings(study: LoadedStudy, cohort: Cohort) -> dict[str, Any]:
    of_each = {name: analysis_settings()(study, study.cohort(name)) for name in validators(study, cohort)}
    own = {name: {key: its[key] for key in its if key not in plugins.ANALYSES} for name, its in of_each.items()}
    return analysis_settings()(study, cohort) | {
        "validators": own | dict.fromkeys(study.broken_validators(cohort.name))
    }


def report_settings(study: LoadedStudy, cohort: Cohort) -> dict[str, Any]:
    shown: dict[str, Any] = dict.fromkeys(("description", "simulated", "clinical", "gene_sets"), True)
    shown["data"] = keys_affecting(DataSpec, "validation_reports")
    trainer = study.cohort(cohort.training).spec
    return (
        analysis_settings(permutations=True)(study, cohort)
        | cohort.spec.model_dump(mode="json", include=shown)
        | ({"gene_names": cohort.spec.data.gene_names} if cohort.spec.gene_sets else {})
        | (
            {"subgroups": trainer.clinical.subgroups}
            if trainer.clinical and trainer.clinical.subgroups is not None
            else {}
        )
        | {"training": {"annotation": trainer.data.annotation, "simulated": trainer.simulated}}
    )


def changed_settings(asset: str, before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    """The keys of two records that differ in something that counts for this asset."""
    keys = {*before, *now} - {REVISIONS}
    return sorted(key for key in keys if _counted(asset, key, before.get(key)) != _counted(asset, key, now.get(key)))


def _counted(asset: str, key: str, value: Any) -> str:
    if isinstance(value, dict):
        ignored: set[str] = set()
        if spec := plugins.ANALYSES.get(key):
            ignored = set(spec.settings.model_fields) - keys_affecting(spec.settings, asset, or_unmarked=True)
        value = {name: value[name] for name in sorted(value) if name not in ignored}
    # Compared as JSON text, so that the order of nested keys matters: a covariate's first level is its reference.
    return json.dumps(value)
