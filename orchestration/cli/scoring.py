"""`predict`, and `pack` and `score`, which do the same without the study."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oncostrata._support.errors import refuse
from oncostrata.orchestration.cli.models import Cohort
from oncostrata.orchestration.cli.options import StudyOption, open_study, say

if TYPE_CHECKING:
    import pandas as pd

Samples = Annotated[list[Path], typer.Argument(metavar="FILE...", help="The new patients' files, or tables of them.")]
Output = Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help=".csv, .tsv, .xlsx or .parquet")]
Sheet = Annotated[Path | None, typer.Option(metavar="SHEET", help="The patients' covariates.")]
SampleSheet = Annotated[Path | None, typer.Option(metavar="SHEET", help="Links the samples to patients.")]
Layers = Annotated[list[str] | None, typer.Option(metavar="NAME=FILE", help="A further layer's file. Repeat it.")]
Pages = Annotated[Path | None, typer.Option(metavar="DIR", help="A new folder, for a printable page on each patient.")]
Dye = Annotated[str | None, typer.Option(metavar="Cy5|Cy3", help="The dye of the test samples.")]


def predict(
    cohort: Cohort,
    files: Samples,
    output: Output,
    clinical: Sheet = None,
    version: Annotated[str | None, typer.Option(help="Another model than the promoted one.")] = None,
    test_dye: Dye = None,
    samples: SampleSheet = None,
    layer: Layers = None,
    pages: Pages = None,
    study: StudyOption = Path(),
) -> None:
    """Score new patients with a cohort's promoted model."""
    from oncostrata.operations.scoring import write_predictions

    loaded, store = open_study(study, needs_cohorts=False)
    scores = write_predictions(
        loaded,
        store,
        cohort,
        files,
        output,
        clinical=clinical,
        version=version,
        test_dye=test_dye,
        sample_sheet=samples,
        layers=_by_layer(layer),
        pages=pages,
    )
    _say_scored(scores, output)


def pack(
    cohort: Cohort,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The zip file to write.")],
    version: Annotated[
        str | None, typer.Argument(metavar="[VERSION]", help="By default the promoted one, or else the newest.")
    ] = None,
    study: StudyOption = Path(),
) -> None:
    """Write a locked model as one file, with no patient's data in it."""
    from oncostrata.operations.scoring import write_pack

    card = write_pack(*open_study(study, needs_cohorts=False), cohort, output, version=version)
    say(f"Packed model {card.version} of {card.cohort} ({card.validation}) into {output}.")
    say("\n".join(f"  {limit}" for limit in card.limits))


def score(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file that `pack` wrote.")],
    files: Samples,
    output: Output,
    clinical: Sheet = None,
    test_dye: Dye = None,
    samples: SampleSheet = None,
    layer: Layers = None,
    pages: Pages = None,
) -> None:
    """Score new patients with a packed model. It needs no study."""
    from oncostrata.operations.scoring import write_scores

    scores, card = write_scores(
        model,
        files,
        output,
        clinical=clinical,
        test_dye=test_dye,
        sample_sheet=samples,
        layers=_by_layer(layer),
        pages=pages,
    )
    _say_scored(scores, output)
    if card.simulated:
        say("Warning: the model was trained on simulated data.", error=True)


def _by_layer(options: list[str] | None) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = {}
    for option in options or ():
        name, _, file = option.partition("=")
        if not file:
            raise refuse(f"--layer {option} names no file", "Write it as in --layer mutations=calls.maf")
        files.setdefault(name, []).append(Path(file).expanduser())
    return files


def _say_scored(scores: "pd.DataFrame", output: Path) -> None:
    from oncostrata.model.locked import NO_SCORE, doubts

    first, withheld = scores.iloc[0], scores["quality"].str.contains(NO_SCORE, regex=False).sum()
    count = f"{len(scores) - withheld} of {len(scores)}" if withheld else len(scores)
    model = f"model {first['model_version']} (verdict: {first['verdict']}; {first['validation']})"
    say(f"Scored {count} with {model} into {output}. For research, not for treating patients.")
    for doubt in doubts(scores):
        say(f"Warning: {doubt}", error=True)
