"""Audits a study's store, and writes its chain as a page, as JSON and as OpenLineage events."""

import json
from collections.abc import Callable
from pathlib import Path

from oncostrata._support.errors import InputError, listed, refuse
from oncostrata._support.scratch import is_read_only
from oncostrata.operations.tracing import traced_patients
from oncostrata.reports.lineage import lineage_page
from oncostrata.resources.disk import write_atomically
from oncostrata.resources.lineage.audit import Audit
from oncostrata.resources.lineage.openlineage import namespace_of, run_events
from oncostrata.resources.privacy import AUDIT, AUDIT_DATA, AUDIT_PAGE
from oncostrata.resources.store import Store
from oncostrata.study.folder import load_study


def store_to_audit(folder: Path) -> Store:
    """The study is not loaded, since its store can be audited whatever state its own files are in."""
    if not (folder / "store").is_dir():
        raise refuse("There is no store to audit", "Name the study with --study, or run it first", file=folder)
    return Store(folder / "store")


def audit_study(
    folder: Path,
    *,
    reproduce: bool = False,
    sample: str | None = None,
    output: Path | None = None,
    openlineage: Path | None = None,
    namespace: str | None = None,
    tell: Callable[[str], None],
) -> Audit:
    """``tell`` gets the findings before anything is written, so that a file which cannot be written hides none."""
    store, target, namespace = store_to_audit(folder), output or folder / AUDIT, namespace_of(folder.name, namespace)
    store.require_outside(target)
    if openlineage:
        store.require_outside(openlineage)
        if openlineage.suffix.lower() not in (".json", ".jsonl", ".ndjson"):
            raise refuse("The events are written as JSON", "End the file's name in .jsonl", file=openlineage)
    audit = Audit(folder, store)
    if reproduce and audit.passed:
        tell(_reproduce(audit, folder, store))
    _tell_findings(audit, tell)
    chain = audit.as_json() | ({} if sample is None else {"sample": sample.strip()})
    if openlineage:
        events = [json.dumps(event) + "\n" for event in run_events(chain, namespace)]
        write_atomically(openlineage, "".join(events).encode(), as_private_as=store.folder)
        tell(f"Wrote {len(events)} OpenLineage events to {openlineage}.")
    checked = f"{len(audit.chain.partitions)} partition versions and {len(audit.chain.models)} models"
    tell(f"The audit of {checked} {'passed' if audit.passed else 'FAILED'}.")
    try:
        write_atomically(target / AUDIT_DATA, json.dumps(chain, indent=1).encode(), as_private_as=store.folder)
        page = lineage_page(chain | {"patients": traced_patients(audit.chain)})
        write_atomically(target / AUDIT_PAGE, page.encode(), as_private_as=store.folder)
        tell(f"The chain is in {target / AUDIT_PAGE} and {target / AUDIT_DATA}.")
    except OSError as error:
        if output or not is_read_only(error):
            raise
        tell("The study is read-only, so the chain was not written. To have it, name a folder with -o.")
    return audit


def _reproduce(audit: Audit, folder: Path, store: Store) -> str:
    from oncostrata.operations.reproduce import reproduce  # A plain audit does without the numerics.

    study = load_study(folder)
    if not study.names:
        raise InputError(*study.problems)
    count, differences = reproduce(study, store)
    audit.findings[:0] = differences
    return f"Recomputed {count} partitions: " + ("there are differences." if differences else "the same tables.")


def _tell_findings(audit: Audit, tell: Callable[[str], None]) -> None:
    for finding in audit.findings:
        tell(f"{finding.state}: {finding.path}: {finding.detail}.")
    for cohort in sorted({version.parent.name for version in audit.affected}):
        assets = sorted({version.parts[-3] for version in audit.affected if version.parent.name == cohort})
        tell(f"affected: cohort {cohort}: {listed(assets, len(assets))} came from what was changed or removed.")
