"""New patients' scores, and packed models, as files."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import pandas as pd

from oncostrata._support.errors import refuse
from oncostrata.formats.tables.export import require_known_extension, write_table
from oncostrata.model.card import ModelCard
from oncostrata.model.locked import require_files
from oncostrata.model.new_layers import LayerFiles
from oncostrata.model.packed import load_model
from oncostrata.operations import new_patients
from oncostrata.operations.outputs import require_safe_output
from oncostrata.resources.disk import write_atomically
from oncostrata.resources.store import Store
from oncostrata.study.folder import LoadedStudy


def write_predictions(
    study: LoadedStudy,
    store: Store,
    cohort: str,
    files: Sequence[Path],
    output: Path,
    *,
    clinical: Path | None = None,
    version: str | None = None,
    test_dye: str | None = None,
    sample_sheet: Path | None = None,
    layers: LayerFiles | None = None,
    pages: Path | None = None,
) -> pd.DataFrame:
    """Score the files with a cohort's promoted model, or with ``version``. Returns what it wrote."""
    require_safe_output(study, store, output)
    _require_writable(output, *files, clinical, sample_sheet, *chain(*(layers or {}).values()))
    require_files(files)
    scores = new_patients.predict(
        study,
        store,
        cohort,
        files,
        clinical=clinical,
        version=version,
        test_dye=test_dye,
        sample_sheet=sample_sheet,
        layers=layers,
        pages=pages,
    )
    write_table(scores, output)
    return scores


def write_pack(study: LoadedStudy, store: Store, cohort: str, output: Path, *, version: str | None = None) -> ModelCard:
    require_safe_output(study, store, output)
    content, card = new_patients.pack(study, store, cohort, version)
    write_atomically(output, content)
    return card


def write_scores(
    pack: Path,
    files: Sequence[Path],
    output: Path,
    *,
    clinical: Path | None = None,
    test_dye: str | None = None,
    sample_sheet: Path | None = None,
    layers: LayerFiles | None = None,
    pages: Path | None = None,
) -> tuple[pd.DataFrame, ModelCard]:
    """Score the files with a packed model. Returns what it wrote, and the model's card."""
    _require_writable(output, pack, *files, clinical, sample_sheet, *chain(*(layers or {}).values()))
    model = load_model(pack)
    scores = model.score(
        files, clinical=clinical, test_dye=test_dye, sample_sheet=sample_sheet, layers=layers, pages=pages
    )
    write_table(scores, output)
    return scores, model.card


def _require_writable(output: Path, *inputs: Path | None) -> None:
    require_known_extension(output)
    if output.resolve() in {path.resolve() for path in inputs if path}:
        raise refuse("The output would overwrite an input", "Choose another file for -o", file=output)
