"""`audit` and `prune`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from oncostrata.orchestration.cli.options import StudyOption, open_study, say


def audit(
    sample: Annotated[str | None, typer.Option(metavar="ID", help="List the models and reports that used it.")] = None,
    reproduce: Annotated[bool, typer.Option("--reproduce", help="Also recompute in a scratch store.")] = False,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="DIR", help="For the chain; by default STUDY/audit.")
    ] = None,
    study: StudyOption = Path(),
    openlineage: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the chain as OpenLineage events, one a line.")
    ] = None,
    namespace: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of those events; by default oncostrata.<the study's folder>.")
    ] = None,
) -> None:
    """Verify the chain from source files to models and reports; non-zero if it is broken."""
    import json

    from oncostrata._support.errors import listed, refuse
    from oncostrata._support.scratch import is_read_only
    from oncostrata.resources.disk import write_atomically
    from oncostrata.resources.lineage.audit import Audit
    from oncostrata.resources.lineage.openlineage import namespace_of, run_events
    from oncostrata.resources.privacy import AUDIT
    from oncostrata.resources.store import Store

    # Not `open_study`: the store can be audited whatever state the study's own files are in.
    folder = study.resolve()
    if not (folder / "store").is_dir():
        raise refuse("There is no store to audit", "Name the study with --study, or run it first", file=folder)
    store = Store(folder / "store")
    if sample is not None:
        _say_uses(folder, sample)
        if not (output or openlineage or reproduce):
            return
    store.require_outside(output or folder / AUDIT)
    namespace = namespace_of(folder.name, namespace)
    if openlineage:
        store.require_outside(openlineage)
        if openlineage.suffix.lower() not in (".json", ".jsonl", ".ndjson"):
            raise refuse("The events are written as JSON", "End the file's name in .jsonl", file=openlineage)
    result = Audit(folder, store)
    if reproduce and result.passed:
        from oncostrata.operations.reproduce import reproduce as recompute

        count, differences = recompute(*open_study(folder))
        result.findings[:0] = differences
        say(f"Recomputed {count} partitions: " + ("there are differences." if differences else "the same tables."))
    for finding in result.findings:
        say(f"{finding.state}: {finding.path}: {finding.detail}.")
    for cohort in sorted({version.parent.name for version in result.affected}):
        assets = sorted({version.parts[-3] for version in result.affected if version.parent.name == cohort})
        say(f"affected: cohort {cohort}: {listed(assets, len(assets))} came from what was changed or removed.")
    chain = result.as_json() | ({} if sample is None else {"sample": sample.strip()})
    if openlineage:
        events = [json.dumps(event) + "\n" for event in run_events(chain, namespace)]
        write_atomically(openlineage, "".join(events).encode(), as_private_as=store.folder)
        say(f"Wrote {len(events)} OpenLineage events to {openlineage}.")
    checked = f"{len(result.chain.partitions)} partition versions and {len(result.chain.models)} models"
    say(f"The audit of {checked} {'passed' if result.passed else 'FAILED'}.")
    try:
        _write_chain(chain, output or folder / AUDIT, store.folder)
    except OSError as error:
        if output or not is_read_only(error):
            raise
        say("The study is read-only, so the chain was not written. To have it, name a folder with -o.")
    raise typer.Exit(0 if result.passed else 1)


def _write_chain(chain: dict[str, Any], output: Path, store: Path) -> None:
    import json

    from oncostrata.reports.lineage import lineage_page
    from oncostrata.resources.disk import write_atomically
    from oncostrata.resources.privacy import AUDIT_DATA, AUDIT_PAGE

    write_atomically(output / AUDIT_DATA, json.dumps(chain, indent=1).encode(), as_private_as=store)
    write_atomically(output / AUDIT_PAGE, lineage_page(chain).encode(), as_private_as=store)
    say(f"The chain is in {output / AUDIT_PAGE} and {output / AUDIT_DATA}.")


def _say_uses(folder: Path, sample: str) -> None:
    from oncostrata._support.errors import suggest
    from oncostrata.resources.lineage.chain import Chain
    from oncostrata.resources.lineage.samples import unused_copies, uses_of_sample
    from oncostrata.resources.store import Store

    chain = Chain.read(Store(folder / "store"))
    uses, others = uses_of_sample(chain, sample)
    copies = unused_copies(chain, sample)
    for result, through in uses.items():
        kind, cohort, version = result.parts[-3:]
        what = "model" if kind == "models" else "report"
        say(f"{what} {version} of {cohort}, through cohort {', '.join(through)}: {result.relative_to(folder)}")
    if not uses:
        hint = suggest(sample, others) if others and not copies else ""
        say(f"No model or report used the sample {sample!r}. {hint}".strip())
    for copy in copies:
        say(f"Warning: a stored sheet holds its row, unused: {copy.relative_to(folder)}", error=True)


def prune(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would go.")] = False,
    study: StudyOption = Path(),
) -> None:
    """Remove the old versions that no model or report came from."""
    from oncostrata.resources.lineage.prune import prune as remove_unused

    loaded, store = open_study(study)
    removed = remove_unused(store, loaded.folder / "cohorts", dry_run=dry_run)
    for folder in removed:
        say(str(folder.relative_to(loaded.folder)))
    say(f"{'Would remove' if dry_run else 'Removed'} {len(removed)} versions, {sum(removed.values()) / 1e6:.1f} MB.")
