"""A GEO series as cohort folders, one for each platform."""

import filecmp
import re
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from oncostrata._support.errors import InputError, Problem, Problems, listed, refuse
from oncostrata.formats.genes.annotation import read_annotation
from oncostrata.formats.geo.series_matrix import Series, read_series
from oncostrata.formats.tables.export import write_table
from oncostrata.formats.tables.files import opened
from oncostrata.importing.contents import table_kind
from oncostrata.importing.discovery import LAYOUT_ROLES, SCANNER_KINDS, Found, match_sheet
from oncostrata.importing.geo.archive import unpack
from oncostrata.importing.geo.counts import chosen_table, likely_table
from oncostrata.importing.geo.server import GEO_URL, GeoServer, NotOnServerError
from oncostrata.importing.scaffold import SERIES_SHEET, describe, writing
from oncostrata.study.folder import COHORT_FILE, require_cohort_name

SUGGESTED_FILE = "suggested.yaml"

Tell = Callable[[str], None]


def import_geo(
    accession: str,
    study_folder: Path,
    *,
    name: str | None = None,
    raw: bool = False,
    annotation: bool = False,
    series_files: Iterable[Path] = (),
    raw_file: Path | None = None,
    annotation_file: Path | None = None,
    counts: str | None = None,
    counts_file: Path | None = None,
    base_url: str = GEO_URL,
    tell: Tell = lambda _note: None,
) -> list[Path]:
    """Write a cohort folder for each of the series' platforms, and return the folders.

    A file given from disk is not downloaded. An existing cohort file or sheet is kept. ``tell`` hears of what was
    kept, skipped or not found. For a sequenced series, ``counts`` is ``ncbi`` or the name of a supplementary table; by
    default one is looked for, unless the series matrices come from disk.
    """
    accession = accession.strip().upper()
    if not re.fullmatch(r"GSE[1-9][0-9]{0,8}", accession):
        raise refuse(f"{accession!r} is not a series' accession", "It is GSE and a number, as in GSE14814")
    name = name or accession
    require_cohort_name(name)
    study = Path(study_folder).resolve()
    server = GeoServer(base_url, study / "downloads")
    with writing(study):
        on_disk = [Path(path) for path in series_files]
        paths = on_disk or server.series_matrices(accession)
        parts = _read_all(paths, accession)
        given = _given_annotation(Path(annotation_file), parts.values()) if annotation_file else {}
        # A lone file of a series with several platforms keeps its platform too, so that the others can follow.
        several = len(parts) > 1 or (name == accession and "-GPL" in paths[0].name)
        names = {path: f"{name}-{series.platform}" if several else name for path, series in parts.items()}
        for cohort in names.values():
            require_cohort_name(cohort)
        archive = Path(raw_file) if raw_file else None
        if raw and not archive and not all(series.sequenced for series in parts.values()):
            archive = _fetch_archive(server, accession, tell)
        sequenced = [series for series in parts.values() if series.sequenced]
        table = None
        if (counts or counts_file) and not sequenced:
            raise refuse(f"{accession} was not sequenced, and has no counts", "Leave out --counts and --counts-file")
        if counts_file:
            table = Path(counts_file)
            if not table.is_file():
                raise refuse("There is no such file", "Check its path", file=table)
        elif counts:
            table = chosen_table(server, accession, sequenced, counts)
        elif not on_disk and not all(series.has_table for series in sequenced):
            table = likely_table(server, accession, sequenced, tell)
        for path, series in parts.items():
            home = study / "cohorts" / names[path]
            if table and series.sequenced:
                home.mkdir(parents=True, exist_ok=True)
                found = Found(table_kind(table), matrix=_copy(table, home))
                tell(f"{home.name}: the cohort uses the table {table.name}.")
            else:
                found = _place_data(path, series, archive, home, tell, raw=raw or bool(archive))
            if series.platform in given:
                found.annotation = _copy(given[series.platform], home)
            elif annotation:
                found.annotation = _fetch_annotation(server, series.platform, home, tell)
            _write_sheet_and_cohort_file(found, series, accession, home, study, tell)
    return [study / "cohorts" / cohort for cohort in names.values()]


def _read_all(paths: list[Path], accession: str) -> dict[Path, Series]:
    parts: dict[Path, Series] = {}
    problems = Problems()
    for path in paths:
        with problems.gathering():
            series = read_series(path)
            if series.accession not in ("", accession):
                problems.append(Problem(f"The file is of {series.accession!r}, not {accession}", "Check both", path))
            elif not re.fullmatch(r"GPL[0-9]{1,9}", series.platform):
                problems.append(Problem("The series matrix names no platform", "Download it again", path))
            elif any(series.platform == other.platform for other in parts.values()):
                problems.append(Problem(f"Another of the files is also for {series.platform}", "Give one", path))
            parts[path] = series
    problems.raise_if_any()
    return parts


def _given_annotation(path: Path, parts: Iterable[Series]) -> dict[str, Path]:
    """The platform that a file from disk annotates: the one that its name or first lines give, or the only one."""
    read_annotation(path)
    platforms = [series.platform for series in parts]
    with opened(path) as file:
        named = re.findall(r"GPL\d+", f"{path.name} {file.read(500).decode(errors='replace')}")
    if len(platforms) == 1 and not named:
        return {platforms[0]: path}
    if not named or named[0] not in platforms:
        cause = f"The annotation is for {named[0] if named else 'an unnamed platform'}, not {' or '.join(platforms)}"
        raise refuse(cause, "Give the platform's own file, with its GPL number in the name", file=path)
    return {named[0]: path}


def _fetch_archive(server: GeoServer, accession: str, tell: Tell) -> Path | None:
    try:
        return server.raw_archive(accession)
    except NotOnServerError:
        tell(f"{accession}: GEO has no {accession}_RAW.tar, so there are no scanner files to import.")
        return None


def _fetch_annotation(server: GeoServer, platform: str, home: Path, tell: Tell) -> Path | None:
    try:
        path = server.annotation(platform)
        read_annotation(path)
    except InputError as error:
        tell(f"{home.name}: the reports will have no gene symbols. {error}")
        return None
    return _copy(path, home)


def _copy(path: Path, home: Path) -> Path:
    target = home / path.name
    if not target.exists():
        shutil.copyfile(path, home / ".copying").replace(target)
    elif not filecmp.cmp(path, target, shallow=False):
        raise refuse(f"The file differs from {path}", "Delete it, or choose another cohort with --name", file=target)
    return target


def _place_data(path: Path, series: Series, archive: Path | None, home: Path, tell: Tell, *, raw: bool) -> Found:
    samples = list(series.samples["geo_accession"])
    unpacked = None
    if archive and not series.sequenced:
        unpacked = unpack(archive, home / "raw", samples, series.platform, one_colour=series.one_colour)
    home.mkdir(parents=True, exist_ok=True)
    if unpacked and unpacked.skipped:
        counts = ", ".join(f"{count} {extension}" for extension, count in sorted(unpacked.skipped.items()))
        tell(f"{home.name}: left in the archive: {counts}.")
    if unpacked and unpacked.arrays:
        if without := [sample for sample in samples if sample not in unpacked.samples]:
            tell(f"{home.name}: the archive has no scanner file for {listed(without)}.")
        kind, needs_layout = SCANNER_KINDS[unpacked.role], unpacked.role in LAYOUT_ROLES
        return Found(kind, unpacked.arrays, needs_layout, layout=unpacked.layout)
    if unpacked and series.one_colour:
        tell(f"{home.name}: these are one-colour arrays, whose scanner files can be read only if they are CEL files.")
    elif unpacked:
        tell(f"{home.name}: the archive has no CEL, GenePix, Spot or Agilent file for these samples.")
    if series.has_table:
        if raw:
            tell(f"{home.name}: the cohort uses the submitter's values from the series matrix instead.")
        return Found(matrix=_copy(path, home))
    tell(f"{home.name}: the series matrix has no data table; {_where_the_data_is(series, raw=raw)}.")
    return Found(SCANNER_KINDS["cel"], needs_layout=True) if series.has_cel_files else Found()


def _where_the_data_is(series: Series, *, raw: bool) -> str:
    if not (raw or series.sequenced) and (series.has_cel_files or not series.one_colour):
        return "run the command again with --raw for its scanner files"
    files = f" ({listed(series.supplementary_files)})" if series.supplementary_files else ""
    if series.sequenced:
        return f"it was sequenced, so name its table of counts or abundances{files} with --counts or --counts-file"
    where = f"among the supplementary files on its GEO page{files}"
    return f"look for a table of normalised values {where}, and name it in {COHORT_FILE}"


def _write_sheet_and_cohort_file(
    found: Found, series: Series, accession: str, home: Path, study: Path, tell: Tell
) -> None:
    found.sheet, found.sample_column = home / SERIES_SHEET, "geo_accession"
    if found.sheet.exists():
        tell(f"{home.name}: kept the existing {SERIES_SHEET}.")
    else:
        write_table(series.samples, found.sheet)
    if found.matrix and series.sequenced:
        # A submitter's table names its samples by their titles more often than by their accessions.
        match_sheet(found)
    description = f"{accession}: {series.title}".removesuffix(": ")
    text = describe(found, home, study, description=description, series=series).encode()
    if not (home / COHORT_FILE).exists():
        (home / COHORT_FILE).write_bytes(text)
    elif (home / COHORT_FILE).read_bytes() != text:
        (home / SUGGESTED_FILE).write_bytes(text)
        tell(f"{home.name}: kept the existing {COHORT_FILE}; {SUGGESTED_FILE} beside it describes what was imported.")
