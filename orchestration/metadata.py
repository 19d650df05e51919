"""What the UI shows of a partition."""

import base64
from contextlib import suppress
from itertools import islice
from typing import Any

import dagster as dg

from oncostrata._support.errors import InputError
from oncostrata.analyses.base import scorer
from oncostrata.analyses.scoring import weight_shares
from oncostrata.assets.engine.declaration import PLOT, REPORT
from oncostrata.assets.engine.freshness import Freshness
from oncostrata.formats.genes.annotation import read_annotation
from oncostrata.orchestration.addresses import report_url
from oncostrata.resources.lineage.chain import REPORTS
from oncostrata.resources.registry import Registry
from oncostrata.resources.store import Partition, Store
from oncostrata.study.folder import Study

FORCE_TAG = "oncostrata/force"
_COLUMNS_SHOWN = 30
_FEATURES_SHOWN = 100


def changing_metadata(freshness: Freshness, asset: str, cohort: str) -> dict[str, Any]:
    """What can change without a run."""
    metadata: dict[str, Any] = {"state": str(freshness.state(asset, cohort))}
    with suppress(InputError):  # the state says what is wrong
        partition = freshness.partition(asset, cohort)
        if partition and partition.manifest.model_version:
            registry = Registry(freshness.store, partition.manifest.model_cohort)
            metadata["model in use"] = registry.in_use(partition.manifest.model_version)
        if partition and asset == REPORTS:
            metadata["report"] = dg.MetadataValue.url(
                report_url(cohort, partition.manifest.version, freshness.study.folder)
            )
    return metadata


def signature_metadata(study: Study, store: Store, partition: Partition) -> dict[str, Any]:
    """For each analysis of a fitted model, the features that carry most of its weight."""
    manifest, metadata = partition.manifest, {}
    model, cohort = (
        Registry(store, manifest.cohort).model(manifest.model_version).locked(),
        study.cohort(manifest.cohort),
    )
    symbols: dict[str, str] = {}
    with suppress(InputError):  # the report says what is wrong with the annotation
        if annotation := cohort.spec.data.annotation:
            symbols = read_annotation(cohort.resolve(annotation)).to_dict()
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


def stored_metadata(partition: Partition, *, reused: bool) -> dict[str, Any]:
    manifest = partition.manifest
    metadata: dict[str, Any] = {"empty": manifest.empty} if manifest.empty else {}
    metadata |= manifest.figures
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
    if manifest.model_version:
        metadata["model version"] = manifest.model_version
    if reused:
        metadata["reused"] = f"Nothing changed, so this version stays. The run tag {FORCE_TAG}=true recomputes it."
    return metadata | {"version": manifest.version, "path": dg.MetadataValue.path(partition.folder)}
