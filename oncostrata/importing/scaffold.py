"""Starting a cohort: a commented cohort file from the files at hand. No file of the user is replaced."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from oncostrata._support.errors import InputError, refuse
from oncostrata._support.reading import reading_once
from oncostrata.clinical.joining import joined
from oncostrata.formats.geo.series_matrix import Series, read_series
from oncostrata.formats.geo.series_values import stated_values
from oncostrata.formats.tables.export import write_table
from oncostrata.formats.tables.files import opened, read_text
from oncostrata.formats.tables.sheet import read_sheet
from oncostrata.importing.discovery import Found, find_files, match_sheet, role_of
from oncostrata.importing.layers import find_layers
from oncostrata.importing.portal_folders import Portal, recognise_portal
from oncostrata.importing.template import cohort_text
from oncostrata.study import plugins
from oncostrata.study.folder import COHORT_FILE, require_cohort_name

SERIES_SHEET = "clinical.csv"


@reading_once()
def init_cohort(study_folder: Path, name: str, source: Path | None = None) -> Path:
    """Write ``cohorts/<name>/cohort.yaml`` for the files in ``source``, which stay where they are, and return it.

    Without a source, the cohort's own folder is searched and, if that holds no data, the study folder.
    """
    require_cohort_name(name)
    study = Path(study_folder).resolve()
    home = study / "cohorts" / name
    if (home / COHORT_FILE).exists():
        remedy = "Edit it, or give a new cohort's name: oncostrata init NAME"
        raise refuse("The cohort file exists already", remedy, file=home / COHORT_FILE)
    if source is not None and not Path(source).is_dir():
        raise refuse("There is no such folder", "Give the folder that holds the cohort's files", file=source)
    found = find_files(Path(source).resolve()) if source is not None else find_files(home) or find_files(study)
    portal = recognise_portal(found)
    find_layers(found)
    with writing(home):
        home.mkdir(parents=True, exist_ok=True)
        series, series_file = None, _series_among(found)
        if series_file:
            with found.problems.gathering():
                series = read_series(series_file)
        if series and found.sheet is None and not (home / SERIES_SHEET).exists():
            write_table(series.samples, home / SERIES_SHEET)
            found.sheet, found.sample_column = home / SERIES_SHEET, "geo_accession"
            if found.matrix not in (None, series_file):
                match_sheet(found)
        if found.matrix not in (None, series_file):
            series = None  # what it says of its own table need not hold for another
        (home / COHORT_FILE).write_text(describe(found, home, study, series=series, portal=portal), encoding="utf-8")
    return home / COHORT_FILE


def names_to_start(study_folder: Path, source: Path | None) -> list[str]:
    """When the user names no cohort: the cohort folders that lack a cohort file, or else one named for the files'."""
    study = Path(study_folder).resolve()
    folders = [folder for folder in sorted(study.glob("cohorts/[!.]*")) if folder.is_dir()]
    if source is None and (waiting := [folder.name for folder in folders if not (folder / COHORT_FILE).exists()]):
        return waiting
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", Path(source or study).resolve().name)[:64].strip("-_")
    return [name or "cohort"]


def describe(
    found: Found,
    home: Path,
    study: Path,
    *,
    description: str = "",
    series: Series | None = None,
    portal: Portal | None = None,
) -> str:
    sheet, chip = None, ""
    if found.sheet:
        with found.problems.gathering():
            sheet = read_sheet(found.sheet)
            if portal and portal.clinical.join:
                sheet = joined(sheet, found.sheet, portal.clinical, [], [])
    if found.arrays and not found.layout:
        with suppress(InputError):
            chip = plugins.ASSAYS[found.kind].discovery.ask("layout_name", found.arrays[0]) or ""
    stated = stated_values(series, of_table=found.matrix is not None and series.has_table) if series else None
    return cohort_text(found, sheet, home, study, description=description, chip=chip, stated=stated, portal=portal)


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "Check the path, its permissions and the free space"
        raise refuse(f"This cannot be written ({error.strerror})", remedy, file=error.filename or folder) from error


def _series_among(found: Found) -> Path | None:
    """A series matrix holds a sheet of its own, which also describes the series' scanner files."""
    for path in filter(None, [found.matrix, *found.unused]):
        with opened(path) as file:
            if role_of(path.name, file.read(500)) == "series":
                return path
    return None


def findings(cohort_file: Path) -> list[str]:
    """What a new cohort file states or still needs, without its examples."""
    lines = read_text(cohort_file).splitlines()
    stated = [line if "# needed" in line else re.sub(r" {2,}# .*", "", line) for line in lines]
    shown = [
        line for line in stated if line.strip() and (line[0] != "#" or line.startswith(("# Not read", "# To settle")))
    ]
    return shown if len(shown) <= 30 else [*shown[:15], "...", *shown[-10:]]
