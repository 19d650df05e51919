"""What the UI shows of a partition.

A materialisation stays in Dagster's history as it was written, so it holds only what is true of that version for ever.
The rest is an observation, which the sensor `staleness` replaces.
"""

import base64
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import dagster as dg

from oncostrata._support.digests import data_digest
from oncostrata._support.errors import InputError
from oncostrata.assets.engine.declaration import PLOT, REPORT
from oncostrata.assets.engine.freshness import Freshness
from oncostrata.orchestration.addresses import front_page_url
from oncostrata.orchestration.wording import with_ui_remedies
from oncostrata.resources.lineage.chain import REPORTS
from oncostrata.resources.registry import Registry
from oncostrata.resources.store import Partition, Store
from oncostrata.study.folder import LoadedStudy

FORCE_TAG = "oncostrata/force"
DIGEST_TAG = "oncostrata/digest"
"""Stands for what an event says, so that the sensor can tell whether it would now say the same."""
_COLUMNS_SHOWN = 30
_FEATURES_SHOWN = 100


def digest_tags(content: object) -> dict[str, str]:
    return {DIGEST_TAG: data_digest(str(content))[:16]}


def stored_tags(partition: Partition) -> dict[str, str]:
    return digest_tags(partition.folder)


def data_version(partition: Partition) -> str:
    return data_digest({name: table.content for name, table in partition.manifest.tables.items()})


def stored_metadata(partition: Partition) -> dict[str, Any]:
    manifest = partition.manifest
    # An asset's Overview shows its latest materialisation without saying whose it is.
    metadata: dict[str, Any] = {"cohort": manifest.cohort}
    if manifest.empty:
        metadata["does not apply"] = manifest.empty
    for name, outcome in manifest.checks.items():
        if outcome.result != "passed":
            metadata[f"{name}: {outcome.result}"] = with_ui_remedies(outcome.text)
    metadata |= manifest.metadata
    with suppress(InputError):  # a damaged file is for the front page and the audit to name
        if report := partition.attachment(REPORT):
            metadata["report file"] = dg.MetadataValue.path(report)
        if plot := partition.attachment(PLOT):
            image = base64.b64encode(plot.read_bytes()).decode()
            metadata["plot"] = dg.MetadataValue.md(f"![{manifest.asset}](data:image/png;base64,{image})")
    if main := next(iter(manifest.tables.values()), None):
        columns = [dg.TableColumn(name, kind) for name, kind in islice(main.columns.items(), _COLUMNS_SHOWN)]
        if (more := len(main.columns) - len(columns)) > 0:
            columns.append(dg.TableColumn(f"and {more} more", columns[-1].type))
        metadata |= {"dagster/column_schema": dg.TableSchema(columns), "dagster/partition_row_count": main.rows}
        metadata["tables"] = ", ".join(f"{name} ({table.rows:,} rows)" for name, table in manifest.tables.items())
    if others := [f"{read.asset} of {read.cohort}" for read in manifest.inputs if read.cohort != manifest.cohort]:
        metadata["read from other cohorts"] = ", ".join(others)
    if manifest.model_version:
        metadata["model version"] = manifest.model_version
    return metadata | {"version": manifest.version, "path": dg.MetadataValue.path(partition.folder)}


def changing_metadata(freshness: Freshness, asset: str, cohort: str, partition: Partition | None) -> dict[str, Any]:
    """The UI shows a label's latest value, so each label that a version has had must be given again."""
    metadata: dict[str, Any] = {"cohort": cohort, "state": with_ui_remedies(str(freshness.state(asset, cohort)))}
    if partition is None:
        return metadata
    manifest, version = partition.manifest, partition.manifest.model_version
    if asset == REPORTS and (url := front_page_url()):
        metadata["report"] = dg.MetadataValue.url(f"{url}{cohort}/{manifest.version}")
    if version:
        registry = Registry(freshness.store, manifest.model_cohort)
        try:
            standing = registry.standing(version)
            external = [f"{analysis}: {evidence.sentence}" for analysis, evidence in standing.external.items()]
            metadata["model in use"], metadata["validation"] = registry.in_use(version), standing.validation
            metadata["external evidence"] = " ".join(external) or "none"
            if asset == "fitted_models":
                metadata |= _signatures(freshness.store.folder, cohort, version, *_annotation(freshness.study, cohort))
        except InputError as error:
            metadata |= dict.fromkeys(("model in use", "validation", "external evidence"), str(error))
    return metadata


def _annotation(study: LoadedStudy, name: str) -> tuple[Path | None, int]:
    """A cohort's annotation file, and when that last changed."""
    with suppress(InputError, OSError):
        cohort = study.cohort(name)
        if file := cohort.spec.data.annotation:
            return cohort.resolve(file), cohort.resolve(file).stat().st_ctime_ns
    return None, 0


@lru_cache(maxsize=1024)
def _signatures(store: Path, cohort: str, version: str, annotation: Path | None, _changed: int) -> dict[str, Any]:
    """For each analysis of a fitted model, the features that carry most of its weight."""
    from oncostrata.analyses.base import scorer
    from oncostrata.analyses.scoring import weight_shares
    from oncostrata.formats.genes.annotation import read_annotation

    model, metadata = Registry(Store(store), cohort).model(version).locked(), {}
    symbols: dict[str, str] = {}
    with suppress(InputError):  # the report says what is wrong with the annotation
        symbols = read_annotation(annotation).to_dict() if annotation else {}
    for name, locked in model.analyses.items():
        weights, shares = scorer(name).weights(locked), weight_shares(name, locked, model.profile)
        rows = [
            dg.TableRecord(
                {
                    "feature": feature,
                    "gene": symbols.get(feature, ""),
                    "weight": float(f"{weights[feature]:.4g}"),
                    "share": f"{share:.1%}",
                }
            )
            for feature, share in shares.nlargest(_FEATURES_SHOWN).items()
        ]
        title = "signature" if len(rows) == len(shares) else f"signature, the first {len(rows)} of {len(shares):,}"
        if rows:
            metadata[f"{name}: {title}"] = dg.MetadataValue.table(rows)
    return metadata
