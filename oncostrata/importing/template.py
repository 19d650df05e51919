"""The text of a new cohort file. It states what the files show, and leaves all but standard codes to the user."""

import glob
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
import yaml

from oncostrata.clinical.groupings import names_a_batch, names_a_patient, repeats_as_an_id
from oncostrata.clinical.matching import without_gz
from oncostrata.formats.geo.series_values import StatedValues
from oncostrata.formats.tables.numbers import parse_number
from oncostrata.importing.discovery import Found
from oncostrata.importing.portal_folders import Portal
from oncostrata.study import plugins

_MOST_VALUES = 25
_MOST_PATTERNS = 3
_MOST_COLUMNS = 200
_LONGEST_VALUE = 80

_OUTCOMES = """\
  # Declare what your analysis needs (see `train` below):
  # time: {column: COLUMN, unit: years}       # or days, weeks, months; or two dates: {start: COLUMN, end: COLUMN}
  # event: {column: COLUMN, event: [CODE], censored: [CODE]}
  # treatment: {column: COLUMN, treated: [CODE], control: [CODE]}
  # label: {column: COLUMN, positive: [CODE], negative: [CODE]}
  # covariates:
  #   age: {column: COLUMN}
  #   stage: {column: COLUMN, levels: {early: [CODE], late: [CODE, CODE]}}
  # missing: [CODE]                           # besides an empty cell and NA
  # only: {COLUMN: [CODE, CODE]}              # a subset of the rows"""


def scalar(text: str) -> str:
    """Text as one line of YAML that reads back the same, as a value, in a list, or copied out of a comment."""
    if re.fullmatch(r"[\w./]([\w ./*-]*[\w./*-])?", text, re.ASCII) and text.lower() != "null":
        return text
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=float("inf")).strip()


def cohort_text(
    found: Found,
    sheet: pd.DataFrame | None,
    home: Path,
    study: Path,
    *,
    description: str = "",
    chip: str = "",
    stated: StatedValues | None = None,
    portal: Portal | None = None,
) -> str:
    """The cohort file for ``home``. Files inside the study get relative paths, so that it can be moved."""

    def named(path: Path) -> str:
        return Path(os.path.relpath(path, home)).as_posix() if path.is_relative_to(study) else path.as_posix()

    stated = stated or StatedValues()
    lines = ["# Paths start from this file's folder. After each change, run `oncostrata check`.", ""]
    if description:
        lines.append(f"description: {scalar(description)}")
    lines += [_noted("# design: randomised", "or observational; needed with a treatment"), "", "data:"]
    lines.append(_noted(f"  kind: {found.kind}", "one of " + ", ".join(plugins.ASSAYS)))
    assay = plugins.ASSAYS[found.kind]
    if found.matrix or not (assay.takes("files") or assay.reads_sheet):
        lines += _matrix_lines(found, named, stated)
    elif not assay.reads_sheet:
        patterns = _patterns(found.arrays, [named(path) for path in found.arrays], [found.sheet, found.annotation])
        lines += ["  files:", *(f"    - {scalar(pattern)}" for pattern in patterns or ["raw/*"])]
        if stated.measures:
            lines.append(_noted(f"  measures: {stated.measures}", "as the series says"))
    needed, layout_key = assay.discovery.needed, assay.layout_keys[0]
    if found.layout:
        lines.append(f"  {layout_key}: {scalar(named(found.layout))}")
    elif found.needs_layout:
        of_chip = f" for {scalar(chip)}" if chip else ""
        lines.append(_noted(f"  {layout_key}:", f"needed: {needed[layout_key]}{of_chip}"))
    lines += [_noted(f"  {key}:", f"needed: {what}") for key, what in needed.items() if key != layout_key]
    if found.annotation:
        lines.append(f"  annotation: {scalar(named(found.annotation))}")
    elif not assay.reads_sheet:
        lines.append(_noted("  # annotation: FILE", "gene symbols for the reports"))
    if found.layers:
        lines += ["", _noted("layers:", "more data on the same patients; remove any that you do not want")]
    for name, layer in found.layers.items():
        lines.append(f"  {name}: {_flow({'kind': layer.kind, 'file': named(layer.path), **layer.keys})}")
    lines.append("")
    if found.sheet is None or sheet is None:
        lines += ["# clinical:", "#   file: clinical.csv", "#   sample: COLUMN", _OUTCOMES]
    else:
        remark = "" if found.sample_column else "needed: no column's values were found among the samples' ids"
        lines += ["clinical:", f"  file: {scalar(named(found.sheet))}"]
        lines += [_noted(f"  sample: {scalar(found.sample_column) if found.sample_column else ''}", remark)]
        lines += _portal_lines(portal, named) if portal else [*_grouping_lines(sheet, found), _OUTCOMES]
        lines += ["", f"# The sheet's columns and their codes, with counts among its {len(sheet)} rows:"]
        lines += [f"#   {scalar(column)}: {_summary(sheet[column])}" for column in sheet.columns[:_MOST_COLUMNS]]
    measures = "copy_number" if found.holds == "copy_number" else plugins.ASSAYS[found.kind].measures
    measures = stated.measures or measures
    found = replace(found, measures=measures, patients=len(found.arrays if sheet is None else sheet))
    lines += ["", *(["train:", "  prognosis: {}"] if portal else _analysis_lines(found))]
    if found.unused:
        lines += ["", f"# Also found: {_some([scalar(named(path)) for path in found.unused], 10)}"]
    if found.matrix and found.holds == "other":
        lines.append("# To settle: No table of expression or copy number was found. Check what this one holds.")
    lines += [f"# To settle: {doubt}" for doubt in stated.doubts]
    lines += [f"# Not read: {scalar(str(problem))}" for problem in list(dict.fromkeys(found.problems))[:10]]
    return "\n".join(lines) + "\n"


def _grouping_lines(sheet: pd.DataFrame, found: Found) -> Iterator[str]:
    """One column of batches only: each further one makes the batches smaller, and a run asks for those that matter."""
    columns = {str(name): cells[cells != ""] for name, cells in sheet.items() if name != found.sample_column}
    patients = [name for name, cells in columns.items() if names_a_patient(name) and repeats_as_an_id(cells)]
    batches = [name for name, cells in columns.items() if names_a_batch(name) and 1 < cells.nunique() <= len(cells) / 5]
    if patients:
        yield _noted(f"  patient: {scalar(patients[0])}", "it repeats: a patient's samples count once")
    if batches:
        yield _noted(f"  batch: {scalar(batches[0])}", "samples are compared within it; [] if it is no batch")


def _portal_lines(portal: Portal, named: Callable[[Path], str]) -> Iterator[str]:
    keys = portal.clinical.model_dump(mode="json", exclude={"file", "sample"}, exclude_defaults=True)
    if "samples" in keys:
        keys["samples"]["file"] = named(Path(keys["samples"]["file"]))
    yield from (f"  {key}: {_flow(value)}" for key, value in keys.items())
    yield _noted("  # covariates: {age: {column: COLUMN}}", "to test what the features add to these")
    yield from (f"  # {' '.join(remark.split())}" for remark in portal.remarks)
    if portal.exclude:
        yield from ["", "exclude:", *(f"  {scalar(name)}: {scalar(why)}" for name, why in portal.exclude.items())]


def _flow(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{scalar(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(_flow, value))}]" if isinstance(value, list) else scalar(str(value))


def _analysis_lines(found: Found) -> Iterator[str]:
    yield "# Without `train` or `validates`, the cohort is only normalised and checked."
    yield "# train:"
    for name, spec in plugins.ANALYSES.items():
        example, *remarks = spec.example(found)
        needs = ["design", *spec.needs] if spec.needs_design else spec.needs
        yield _noted(f"#   {name}: {example}", f"needs {', '.join(needs)}")
        yield from (f"#     # {remark}" for remark in remarks)
    yield _noted("# validates: COHORT", "instead of train: test that cohort's locked models here")


def _noted(line: str, remark: str) -> str:
    return f"{line:<45} # {remark}" if remark else line


def _matrix_lines(found: Found, named: Callable[[Path], str], stated: StatedValues) -> Iterator[str]:
    if not found.matrix:
        yield _noted("  file:", "needed: the matrix; for scanner files, use `files`")
    elif found.rivals:
        choices = [scalar(named(path)) for path in (found.matrix, *found.rivals)]
        yield _noted("  file:", f"needed: one of {_some(choices, 10)}")
    else:
        yield f"  file: {scalar(named(found.matrix))}"
    if found.matrices:
        yield _noted("  matrix:", f"needed: one of {_some(list(map(scalar, found.matrices)), 20)}")
    if found.samples_in == "rows":
        yield "  samples_in: rows"
    if not plugins.ASSAYS[found.kind].takes("scale"):
        return
    measures = stated.measures or ("copy_number" if found.holds == "copy_number" else "expression")
    yield _noted(f"  measures: {measures}", "expression or copy_number")
    if found.abundances:
        yield _noted("  scale: abundance", "the values are too large for logarithms")
        return
    if stated.scale:
        yield _noted(f"  scale: {stated.scale}", "as the series describes its values")
        return
    yield _noted("  # scale: linear", "if the values are not log2 already; abundance for TPM, FPKM or CPM")


def _patterns(paths: Sequence[Path], names: Sequence[str], allowed: Sequence[Path | None]) -> list[str]:
    """A glob for each folder and ending, or the files themselves where a glob would catch others."""
    groups: dict[tuple[Path, str, str], dict[Path, str]] = defaultdict(dict)
    for path, name in zip(paths, names, strict=True):
        ending = path.name[len(Path(without_gz(path.name)).stem) :]
        groups[path.parent, name.removesuffix(path.name), ending][path] = name
    patterns = []
    for (parent, folder, ending), members in groups.items():
        caught = {path for path in parent.iterdir() if path.name.endswith(ending) and path.name[0] != "."}
        patterns += list(members.values()) if caught - {*members, *allowed} else [f"{glob.escape(folder)}*{ending}"]
    return (len(patterns) > _MOST_PATTERNS and _one_pattern(paths, names)) or patterns


def _one_pattern(paths: Sequence[Path], names: Sequence[str]) -> list[str]:
    """A single glob, as for a folder a sample, if one catches just these files."""
    root = Path(os.path.commonpath([path.parent for path in paths]))
    below = paths[0].relative_to(root)
    ending = os.path.commonprefix([path.name[::-1] for path in paths])[::-1]  # noqa: RUF071 (of names, not paths)
    file = glob.escape(ending) if all(path.name == ending for path in paths) else f"*{glob.escape(ending)}"
    pattern = "*/" * (len(below.parts) - 1) + file
    if set(root.glob(pattern)) != set(paths):
        return []
    return [glob.escape(names[0].removesuffix(below.as_posix())) + pattern]


def _some(items: Sequence[str], most: int) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def _summary(cells: pd.Series) -> str:
    counts = Counter(cells)
    empty = counts.pop("", 0)
    numbers = {text: parse_number(text, ".") for text in counts}
    if sum(value is None and "," in text for text, value in numbers.items()) > len(counts) / 4:
        numbers = {text: parse_number(text, ",") for text in counts}
    values = {text: value for text, value in numbers.items() if value is not None}
    parts = []
    if len(values) > 12:
        parts.append(f"numbers from {min(values.values()):g} to {max(values.values()):g}")
        counts = Counter({text: count for text, count in counts.items() if text not in values})
    shown = {text: scalar(f"{text[:_LONGEST_VALUE]}..." if len(text) > _LONGEST_VALUE else text) for text in counts}
    if len(counts) > 5 and max(counts.values()) == 1:
        parts.append(f"all different: {_some(list(shown.values()), 3)}")
    elif counts:
        parts.append(_some([f"{shown[text]} ({counts[text]})" for text in sorted(counts)], _MOST_VALUES))
    if empty:
        parts.append(f"{empty} empty")
    return "; ".join(parts)
