"""`predict`, and `pack` and `score`, which do the same without the study."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oncostrata.orchestration.cli.models import Cohort
from oncostrata.orchestration.cli.options import StudyOption, open_study, say

if TYPE_CHECKING:
    import pandas as pd

Samples = Annotated[list[Path], typer.Argument(metavar="FILE...", help="The new patients' files, or tables of them.")]
Output = Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help=".csv, .tsv, .xlsx or .parquet")]
Sheet = Annotated[Path | None, typer.Option(metavar="SHEET", help="The patients' covariates.")]
SampleSheet = Annotated[Path | None, typer.Option(metavar="SHEET", help="Links the samples to patients.")]
Dye = Annotated[str | None, typer.Option(metavar="Cy5|Cy3", help="The dye of the test samples.")]


def predict(
    cohort: Cohort,
    files: Samples,
    output: Output,
    clinical: Sheet = None,
    version: Annotated[str | None, typer.Option(help="Another model than the promoted one.")] = None,
    test_dye: Dye = None,
    study: StudyOption = Path(),
    samples: SampleSheet = None,
) -> None:
    """Score new patients with a cohort's promoted model."""
    from oncostrata.operations import new_patients

    loaded, store = open_study(study, needs_cohorts=False)
    store.require_outside(output)
    loaded.require_not_a_source(output)
    _require_writable(output, *files, clinical, samples)
    scores = new_patients.predict(
        loaded, store, cohort, files, clinical=clinical, version=version, test_dye=test_dye, sample_sheet=samples
    )
    _write_scores(scores, output)


def pack(
    cohort: Cohort,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The zip file to write.")],
    version: Annotated[
        str | None, typer.Argument(metavar="[VERSION]", help="By default the promoted one, or else the newest.")
    ] = None,
    study: StudyOption = Path(),
) -> None:
    """Write a locked model as one file, with no patient's data in it."""
    from oncostrata.operations import new_patients
    from oncostrata.resources.disk import write_atomically

    loaded, store = open_study(study, needs_cohorts=False)
    store.require_outside(output)
    loaded.require_not_a_source(output)
    content, card = new_patients.pack(loaded, store, cohort, version)
    write_atomically(output, content)
    say(f"Packed model {card.version} of {card.cohort} ({card.validation}) into {output}.")
    say("\n".join(f"  {limit}" for limit in card.limits))


def score(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file that `pack` wrote.")],
    files: Samples,
    output: Output,
    clinical: Sheet = None,
    test_dye: Dye = None,
    samples: SampleSheet = None,
) -> None:
    """Score new patients with a packed model. It needs no study."""
    from oncostrata.model.packed import load_model

    _require_writable(output, model, *files, clinical, samples)
    packed = load_model(model)
    _write_scores(packed.score(files, clinical=clinical, test_dye=test_dye, sample_sheet=samples), output)
    if packed.card.simulated:
        say("Warning: the model was trained on simulated data.", error=True)


def _require_writable(output: Path, *inputs: Path | None) -> None:
    from oncostrata._support.errors import refuse
    from oncostrata.formats.tables.export import require_known_extension

    require_known_extension(output)
    if output.resolve() in {path.resolve() for path in inputs if path}:
        raise refuse("The output would overwrite an input", "Choose another file for -o", file=output)


def _write_scores(scores: "pd.DataFrame", output: Path) -> None:
    from oncostrata.formats.tables.export import write_table
    from oncostrata.model.locked import NO_SCORE

    write_table(scores, output)
    first, withheld = scores.iloc[0], scores["quality"].str.contains(NO_SCORE, regex=False).sum()
    count = f"{len(scores) - withheld} of {len(scores)}" if withheld else len(scores)
    model = f"model {first['model_version']} (verdict: {first['verdict']}; {first['validation']})"
    say(f"Scored {count} with {model} into {output}. For research, not for treating patients.")
    for note in scores.attrs["notes"]:
        say(f"Warning: {note}", error=True)
    for row in scores[scores["quality"] != "ok"].itertuples():
        say(f"Warning: {row.sample}: {row.quality}", error=True)
