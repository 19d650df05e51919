"""`audit` and `prune`."""

from pathlib import Path
from typing import Annotated

import typer

from oncostrata.orchestration.cli.options import StudyOption, open_study, say


def audit(
    sample: Annotated[str | None, typer.Option(metavar="ID", help="List the models and reports that used it.")] = None,
    reproduce: Annotated[bool, typer.Option("--reproduce", help="Also recompute in a scratch store.")] = False,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="DIR", help="For the chain; by default STUDY/audit.")
    ] = None,
    openlineage: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the chain as OpenLineage events, one a line.")
    ] = None,
    namespace: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of those events; by default oncostrata.<the study's folder>.")
    ] = None,
    study: StudyOption = Path(),
) -> None:
    """Verify the chain from source files to models and reports; non-zero if it is broken."""
    from oncostrata.operations.audit import audit_study

    folder = study.resolve()
    if sample is not None:
        _say_uses(folder, sample)
        if not (output or openlineage or reproduce):
            return
    result = audit_study(
        folder,
        reproduce=reproduce,
        sample=sample,
        output=output,
        openlineage=openlineage,
        namespace=namespace,
        tell=say,
    )
    raise typer.Exit(0 if result.passed else 1)


def _say_uses(folder: Path, sample: str) -> None:
    from oncostrata._support.errors import suggest
    from oncostrata.operations.audit import store_to_audit
    from oncostrata.resources.lineage.chain import Chain
    from oncostrata.resources.lineage.samples import unused_copies, uses_of_sample

    chain = Chain.read(store_to_audit(folder))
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
