"""The asset graph: what each asset reads, the settings that it records, and where it applies.

Each asset stands after those of its own cohort that it reads, and is computed by the function and module of its name.
"""

from collections.abc import Iterator
from typing import Any

from oncostrata._support.errors import refuse, suggest
from oncostrata.assets.engine import exemptions, fingerprints
from oncostrata.assets.engine.declaration import (
    Asset,
    Cohorts,
    all_of,
    deferred,
    layers,
    members,
    own,
    own_and_joint,
    own_and_training,
    shared_with,
    training,
    training_members,
    validators,
)
from oncostrata.assets.engine.fingerprints import analysis_settings
from oncostrata.study import plugins
from oncostrata.study.specs import Revision

_PATIENT_DATA: dict[str, Cohorts] = dict.fromkeys(
    ("clinical_table", "sample_list", "raw_intensities", "normalized_matrix"), own
)
_OF_MEMBERS: dict[str, Cohorts] = dict.fromkeys(_PATIENT_DATA, members)
_WITH_LAYERS = all_of(own, layers)

OWN_STEPS = {step.name: spec.name for spec in plugins.ANALYSES.values() for step in spec.steps}
"""The assets that belong to one analysis, and its name."""
TRAINING_STEPS = ("filtered_features", *OWN_STEPS, "fitted_models")


def _for_real_cohorts(asset: str) -> Revision:
    change = "batches, patients, curves and missing covariates are now allowed for, and one rule decides a validation"
    return Revision(asset, "design", change)


def _for_a_paper(asset: str) -> Revision:
    return Revision(asset, "standard tables", "a report now has the tables and intervals that a paper needs")


def _declare(name: str, description: str, **fields: Any) -> Asset:
    defaults: dict[str, Any] = {
        "compute": deferred(f"oncostrata.assets.{name}:{name}"),
        "code_version": "1",
        "reads": {},
    }
    return Asset(name, description, **defaults | fields)


def _own_steps() -> Iterator[Asset]:
    for spec in plugins.ANALYSES.values():
        for position, step in enumerate(spec.steps):
            upstream = ["filtered_features", *(before.name for before in spec.steps[:position])]
            yield _declare(
                step.name,
                step.description,
                compute=deferred("oncostrata.assets.shared.own_steps:own_step", spec.name, step, upstream),
                group="training",
                reads=_PATIENT_DATA | dict.fromkeys(upstream, own),
                settings=analysis_settings(spec.name),
                exempt=exemptions.trains(spec.name),
                revisions=(_for_real_cohorts(step.name),),
            )


_GRAPH = (
    _declare(
        "clinical_table",
        "Each patient's coded outcomes and covariates, and the rows that were left out, with the reason.",
        group="inputs",
        reads=_OF_MEMBERS,
        settings=fingerprints.clinical_settings,
        exempt=exemptions.has_sheet,
        revisions=(
            Revision(
                "clinical_table",
                "sheet spellings",
                "missing codes, dates, comment lines, merged cells and formulas are now read more carefully",
            ),
            _for_real_cohorts("clinical_table"),
            Revision("clinical_table", "later contacts", "the GDC's follow_up.tsv is now read, and #N/A is missing"),
            Revision("clinical_table", "contradictions", "a column that contradicts its declaration is now refused"),
        ),
    ),
    _declare(
        "sample_list",
        "Each sample's file and dye, after subsets and exclusions. It holds no outcome, so correcting one leaves the "
        "preprocessing alone.",
        group="inputs",
        reads=_OF_MEMBERS,
        settings=fingerprints.listing_settings,
        preview=deferred("oncostrata.assets.sample_list:sample_tables"),
        revisions=(
            Revision(
                "sample_list",
                "listed samples",
                "a column that the sheet lists is now a sample, and the sheet is read more carefully",
            ),
            _for_real_cohorts("sample_list"),
            Revision("sample_list", "primary tumours", "models, relapses and tissue beside the tumour are left out"),
        ),
    ),
    _declare(
        "raw_intensities",
        "The listed samples' values as read, with each file's hash and header facts.",
        group="inputs",
        reads={"sample_list": own, "raw_intensities": members, "normalized_matrix": members},
        settings=fingerprints.reading_settings,
    ),
    _declare(
        "measured_features",
        "Which features the cohort measures, and their genes, with no value or outcome. It is all that a training "
        "cohort reads of the cohorts that it names under `shared_with`.",
        group="inputs",
        reads={"sample_list": own},
        settings=fingerprints.feature_settings,
        preview=deferred("oncostrata.assets.measured_features:feature_tables"),
        exempt=exemptions.is_shared,
        revisions=(Revision("measured_features", "gene ids", "genes' ids now follow one rule"),),
    ),
    _declare(
        "normalization_reference",
        "What later samples are normalised against, such as RMA's quantile target and probe effects. Fitting it also "
        "normalises the training samples; those values are kept, so that nothing is computed twice.",
        group="preprocessing",
        reads={"raw_intensities": own_and_joint},
        settings=fingerprints.reference_settings,
        exempt=exemptions.has_own_reference,
        revisions=(Revision("normalization_reference", "gene ids", "genes' ids now follow one rule"),),
    ),
    _declare(
        "normalized_matrix",
        "Log2 values, a row for each feature and a column for each sample, with each sample's quality metrics.",
        group="preprocessing",
        reads={
            "sample_list": layers,
            "raw_intensities": _WITH_LAYERS,
            "normalization_reference": own_and_training,
            "measured_features": shared_with,
            "normalized_matrix": layers,
        },
        settings=fingerprints.matrix_settings,
        checks={
            "array_quality": "No array stands out in intensities, RLE, NUSE, flags, spread or distance from the rest.",
            "distinct_samples": "No sample is in the cohort twice, by file hash or by its values.",
        },
        checks_exempt=exemptions.has_many_features,
        revisions=(
            Revision(
                "normalized_matrix",
                "noisy copies",
                "noisier copies of a sample are now found",
            ),
            Revision("normalized_matrix", "untested checks", "a check that had too few samples now says so"),
        ),
    ),
    _declare(
        "filtered_features",
        "For each analysis, every feature's statistics and whether it was kept; and a given signature's matches.",
        group="training",
        reads=_PATIENT_DATA,
        settings=fingerprints.filter_settings,
        revisions=(
            _for_real_cohorts("filtered_features"),
            Revision("filtered_features", "signature ids", "a signature's ratios now count as logarithms"),
        ),
        exempt=exemptions.trains(),
    ),
    *_own_steps(),
    _declare(
        "fitted_models",
        "The coefficients of each analysis. Training also locks a version of the model in the registry.",
        group="training",
        reads={
            **_PATIENT_DATA,
            **dict.fromkeys(("normalization_reference", "normalized_matrix"), _WITH_LAYERS),
            **dict.fromkeys(TRAINING_STEPS[:-1], own),
        },
        settings=fingerprints.model_settings,
        revisions=(_for_real_cohorts("fitted_models"),),
        exempt=exemptions.trains(),
    ),
    _declare(
        "cross_validation",
        "Each patient's held-out prediction, the test behind the verdict, and how often each feature was selected. "
        "Every step that sees the outcome is refitted in every fold.",
        group="validation",
        reads=_PATIENT_DATA | {"filtered_features": own},
        settings=fingerprints.held_out_settings,
        revisions=(_for_real_cohorts("cross_validation"),),
        exempt=exemptions.trains(),
    ),
    _declare(
        "predictions",
        "Each patient's score, and what follows from it, by the training cohort's newest model.",
        group="validation",
        reads=dict.fromkeys(_PATIENT_DATA, all_of(own_and_training, layers, training_members))
        | {"fitted_models": training},
        settings=fingerprints.scoring_settings,
        exempt=exemptions.has_model,
        checks={
            "independent_of_training": "No sample of a validator was in training. A failure stops the validation.",
            "model_features_present": "The cohort has every feature of the model, or `min_coverage` of its weight. A "
            "failure stops the validation.",
            "model_features_measured": "No patient's score would rest too much on imputed features.",
            "no_shift_from_training": "Covariates, features and scores lie as in training. Another scale is refused.",
        },
        checks_exempt=exemptions.validates,
        revisions=(
            Revision(
                "predictions",
                "imputed weight",
                "a validator's imputed and absent features are now counted",
            ),
            _for_real_cohorts("predictions"),
            Revision("predictions", "scales", "a validator's covariates and spread are now compared with training"),
        ),
    ),
    _declare(
        "meta_analysis",
        "The newest model's effect in each cohort that has validated it, and whether it is validated externally.",
        group="validation",
        reads={
            **dict.fromkeys(TRAINING_STEPS, own),
            **dict.fromkeys((*_PATIENT_DATA, "predictions"), validators),
        },
        optional=validators,
        settings=fingerprints.pooling_settings,
        exempt=exemptions.has_validators,
        revisions=(_for_real_cohorts("meta_analysis"), _for_a_paper("meta_analysis")),
        checks={"independent_validators": "No two validators share a sample. If they do, only the larger counts."},
    ),
    _declare(
        "validation_reports",
        "The verdict, the metrics and curves behind it, and one self-contained HTML report.",
        group="validation",
        reads={
            **dict.fromkeys(_PATIENT_DATA, _WITH_LAYERS),
            **dict.fromkeys(TRAINING_STEPS, training),
            "cross_validation": own,
            "predictions": own,
            "meta_analysis": own,
        },
        reads_if_filled=tuple(
            ("meta_analysis", table) for table in ("effects", "evidence", "awaited", "characteristics")
        ),
        settings=fingerprints.report_settings,
        exempt=exemptions.is_no_layer,
        checks={"no_batch_confounding": "The outcome does not lie mostly between batches, where it is no evidence."},
        checks_exempt=exemptions.has_sheet,
        revisions=(
            Revision(
                "validation_reports",
                "stricter verdicts",
                "a verdict now leaves out copies of a sample, and is never positive for a model without features",
            ),
            _for_real_cohorts("validation_reports"),
            _for_a_paper("validation_reports"),
            Revision("validation_reports", "jackknife", "a gain in C has a jackknife interval in large cohorts"),
        ),
    ),
)
ASSETS = {asset.name: asset for asset in _GRAPH}


def parents(asset: Asset) -> list[str]:
    """The assets that it reads of its own cohort, or of its training cohort and validators.

    What it reads of a layer or a pool's member may be any asset, itself too, and would make a circle of the graph.
    """
    return [name for name, cohorts in asset.reads.items() if cohorts not in (members, layers)]


def find_asset(name: str) -> Asset:
    if name not in ASSETS:
        raise refuse(f"There is no asset {name!r}", suggest(name, ASSETS))
    return ASSETS[name]
