"""Starting a cohort from a program's data frames, which become its files. It is then like any other."""

import filecmp
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import yaml

from oncostrata._support.errors import InputError, Problem, refuse, suggest
from oncostrata.formats.objects.writing import write_matrix, write_sheet
from oncostrata.formats.tables.containers import cell_text
from oncostrata.formats.tables.files import read_text
from oncostrata.importing.frame_ids import GivenMatrix, taken_apart
from oncostrata.importing.scaffold import writing
from oncostrata.study.folder import COHORT_FILE, cohort_file_in, require_cohort_name
from oncostrata.study.settings.clinical import ClinicalSpec
from oncostrata.study.settings.cohort import CohortFile
from oncostrata.study.settings.data import DataSpec
from oncostrata.study.settings.validation import validate

_SAVED_NAME = re.compile(rf"({'|'.join(CohortFile.model_fields)})(-.*)?".replace("_", "-"))
_HEADING = "# Written by Study.add. Paths start from this file's folder. After each change, run `oncostrata check`.\n"


def add_cohort(study: Path, name: str, keys: Mapping[str, Any], *, replace: bool) -> None:
    """``keys`` are a cohort file's, with tables in place of files. Those of ``data`` and ``clinical`` may stand at the
    top. Nothing is written unless the cohort file is valid, and no file changes without ``replace``."""
    require_cohort_name(name)
    home = study / "cohorts" / name
    with writing(home), TemporaryDirectory(prefix=".adding-", dir=study) as folder:
        draft = Path(folder)
        content = _written(taken_apart(_in_sections(keys)), draft, ())
        content = _relocated(content, _named_files(content, draft, name), draft, home, study)
        if join := content.get("clinical", {}).get("join"):
            content["clinical"]["join"] = os.path.relpath(home / join, (home / content["clinical"]["file"]).parent)
        _write_cohort_file(content, draft)
        changed = [path for path in sorted(draft.iterdir()) if not _same(path, home / path.name)]
        if not replace and (kept := [path.name for path in changed if (home / path.name).exists()]):
            cause = f"The cohort {name!r} exists already, and this would change its {' and '.join(kept)}"
            raise refuse(cause, "Give another name, or add `replace=True`", file=home)
        unused = _added_before(home, name) - {home / file for file in _named_files(content, draft, name)}
        home.mkdir(parents=True, exist_ok=True)
        # The cohort file comes last, so that a sensor never sees it without its files.
        for path in sorted(changed, key=lambda path: path.name == COHORT_FILE):
            path.replace(home / path.name)
        for path in unused:
            path.unlink()


def _added_before(home: Path, name: str) -> set[Path]:
    """The tables that an earlier call saved. They hold patients' data, and must not stay behind unnamed."""
    with suppress(InputError):
        if read_text(home / COHORT_FILE).startswith(_HEADING):
            saved = (path for path in home.glob("*.parquet") if _SAVED_NAME.fullmatch(path.stem))
            return {path for path in saved if path.name in _files_of(home, name)}
    return set()


def _same(new: Path, old: Path) -> bool:
    filecmp.clear_cache()
    return old.is_file() and filecmp.cmp(new, old, shallow=False)


def _in_sections(keys: Mapping[str, Any]) -> dict[str, Any]:
    content = {key: value for key, value in keys.items() if key in CohortFile.model_fields and value is not None}
    sections = {"data": DataSpec.model_fields, "clinical": ClinicalSpec.model_fields}
    for section in content.keys() & sections.keys():
        content[section] = _as_section(content[section])
    if "layers" in content:
        if not isinstance(content["layers"], Mapping):
            raise refuse("The layers have no names", "Give them as in layers={'protein': frame}")
        content["layers"] = {name: _as_section(layer) for name, layer in content["layers"].items()}
    for key in (key for key in keys if key not in CohortFile.model_fields):
        homes = [section for section, fields in sections.items() if key in fields]
        if not homes:
            known = [*CohortFile.model_fields, *DataSpec.model_fields, *ClinicalSpec.model_fields]
            raise refuse(f"Unknown key {key!r}", suggest(key, known))
        if len(homes) > 1:
            remedy = f"Put it in its section, as in clinical={{'file': sheet, {key!r}: ...}}"
            raise refuse(f"Both `data` and `clinical` have the key {key!r}", remedy)
        content.setdefault(homes[0], {})[key] = keys[key]
    return {key: content[key] for key in CohortFile.model_fields if key in content}


def _as_section(value: Any) -> dict[str, Any]:
    return dict(value) if isinstance(value, Mapping) else {"file": value}


def _written(value: Any, draft: Path, keys: tuple[str, ...]) -> Any:
    """Plain data for YAML, in which each table has given way to the name of a new file."""
    if isinstance(value, GivenMatrix | pd.DataFrame | pd.Series):
        stem = "-".join(key for key in keys if key != "file")
        path = draft / f"{''.join(c if c.isalnum() else '-' for c in stem)}.parquet"
        if path.exists():
            raise refuse(f"Two tables would both be saved as {path.name}", "Give them names that differ more")
        if isinstance(value, GivenMatrix):
            write_matrix(value.matrix, path)
        else:
            write_sheet(pd.DataFrame(value), path)
        return path.name
    if isinstance(value, Mapping):
        return {cell_text(key): _written(item, draft, (*keys, cell_text(key))) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset | range | np.ndarray | pd.Index):
        items = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return [_written(item, draft, (*keys, str(at))) for at, item in enumerate(items, start=1)]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and value.is_integer():
        return int(value)  # A sheet's 1.0 is the code 1.
    if not (value is None or isinstance(value, str | int | float | PathLike)):
        raise refuse(f"{'.'.join(keys)} cannot be a {type(value).__name__}", "Give a data frame, a path or a value")
    return str(os.fspath(value)) if isinstance(value, str | PathLike) else value


def _write_cohort_file(content: dict[str, Any], draft: Path) -> None:
    text = yaml.safe_dump(content, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120)
    (draft / COHORT_FILE).write_text(_HEADING + text, encoding="utf-8")


def _named_files(content: dict[str, Any], draft: Path, name: str) -> set[str]:
    """Those that it names, if it is a valid cohort file."""
    _write_cohort_file(content, draft)
    return _files_of(draft, name)


def _files_of(home: Path, name: str) -> set[str]:
    try:
        spec = validate(CohortFile, cohort_file_in(home))
    except InputError as error:
        # The lines of a file that is not kept would help nobody.
        places = (problem.place.rpartition(", ")[2] for problem in error.problems)
        told = (
            Problem(each.cause, each.remedy, f"cohort {name!r}", place)
            for each, place in zip(error.problems, places, strict=True)
        )
        raise InputError(*told) from None
    own = (file for data in (spec.data, *spec.layers.values()) for file in (data.file, *data.files))
    return set(filter(None, (*own, *spec.supporting_files, spec.clinical.join if spec.clinical else None)))


def _relocated(value: Any, files: set[str], draft: Path, home: Path, study: Path) -> Any:
    """A program's paths start from its working folder, and a cohort file's from its own."""
    if isinstance(value, dict):
        return {name: _relocated(item, files, draft, home, study) for name, item in value.items()}
    if isinstance(value, list):
        return [_relocated(item, files, draft, home, study) for item in value]
    if value not in files or value in {path.name for path in draft.iterdir()}:
        return value
    path = Path(os.path.abspath(os.path.expanduser(value)))  # noqa: PTH100, PTH111 (a link keeps its own name)
    return Path(os.path.relpath(path, home)).as_posix() if path.is_relative_to(study) else path.as_posix()
