"""A study folder: its settings and its cohorts. Nothing here imports numpy or opens a data file."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from oncostrata._support.errors import InputError, Problem, Problems, refuse, suggest
from oncostrata._support.fields import Conflict
from oncostrata.study.pooling import member_conflicts, with_members
from oncostrata.study.settings.cohort import CohortFile
from oncostrata.study.settings.layers import home_of, layer_name
from oncostrata.study.settings.pools import stated_conflicts
from oncostrata.study.settings.study import StudyFile
from oncostrata.study.settings.validation import validate
from oncostrata.study.settings.yaml_file import YamlFile
from oncostrata.study.validators import validation_conflicts

COHORT_FILE = "cohort.yaml"
STUDY_FILE = "study.yaml"

# A name becomes a folder of the store and a partition key, so it holds no separator and no `..`.
_NAME = re.compile(r"(?!.*\.\.)[A-Za-z0-9]([A-Za-z0-9._-]{0,62}[A-Za-z0-9_-])?")


def cohort_path(folder: Path, text: str) -> Path:
    return folder / os.path.expanduser(text)  # noqa: PTH111 (Path.expanduser fails on `~$book.xlsx`)


@dataclass(frozen=True)
class Cohort:
    name: str
    path: Path
    """The cohort file."""
    spec: CohortFile

    @property
    def training(self) -> str:
        """The cohort that this one validates, or else its own name."""
        return self.spec.validates or self.name

    @property
    def title(self) -> str:
        return f"{self.name} (simulated data)" if self.spec.simulated else self.name

    @property
    def layer(self) -> str:
        """Its name under ``layers``, if this is a layer of another cohort."""
        return self.name.removeprefix(layer_name(home_of(self.name), "")) if self.name != home_of(self.name) else ""

    @property
    def section(self) -> str:
        """Where the cohort file describes its values."""
        return f"layers.{self.layer}" if self.layer else "data"

    def layers(self) -> list["Cohort"]:
        return [Cohort(layer_name(self.name, name), self.path, self.spec.of_layer(name)) for name in self.spec.layers]

    def resolve(self, text: str) -> Path:
        """A path as the cohort file gives it: relative to that file, or absolute."""
        return cohort_path(self.path.parent, text)

    def data_files(self) -> list[Path]:
        """The scanner files, or the one matrix."""
        return sorted(map(self.resolve, self.data_names()))

    def data_names(self) -> list[str]:
        """The same files as text, relative or absolute as the cohort file has them."""
        data = self.spec.data
        if self.spec.pools:
            return []
        if data.sheet:
            return [data.sheet.clinical.file]
        if data.file:
            if not self.resolve(data.file).is_file():
                raise refuse(
                    f"There is no file {data.file!r}", _PATH_REMEDY, file=self.path, place=f"{self.section}.file"
                )
            return [data.file]
        # A wide glob also catches the cohort's other files.
        others = (COHORT_FILE, *self.spec.supporting_files)
        not_arrays = {os.path.normpath(self.resolve(name)) for name in others}
        names: dict[str, str] = {}
        problems = Problems()
        for pattern in data.files:
            found = {os.path.normpath(self.resolve(name)): name for name in self._matches(pattern)}
            if not found.keys() - not_arrays:
                folder = self.resolve(pattern).is_dir()
                remedy = f"It is a folder: write {pattern.rstrip('/')}/*" if folder else _PATH_REMEDY
                problems.append(Problem(f"No file matches {pattern!r}", remedy, self.path, f"{self.section}.files"))
            names = found | names
        problems.raise_if_any()
        return sorted(name for path, name in names.items() if path not in not_arrays)

    def _matches(self, pattern: str) -> list[str]:
        if self.resolve(pattern).is_file():
            return [pattern]
        expanded = os.path.expanduser(pattern)  # noqa: PTH111
        names = glob.glob(expanded, root_dir=self.path.parent, recursive=True)  # noqa: PTH207 (patterns may be absolute)
        return [name for name in names if not self.resolve(name).is_dir()]


_PATH_REMEDY = "Paths start from the cohort file's folder, and letter case counts"


@dataclass(frozen=True)
class LoadedStudy:
    folder: Path
    settings: StudyFile
    _cohorts: dict[str, Cohort | InputError]
    folder_problems: tuple[Problem, ...] = ()
    """Problems that belong to no cohort in `names`."""

    @property
    def names(self) -> list[str]:
        """Every cohort, broken ones too, and each sound one's layers."""
        return list(self._cohorts)

    @property
    def problems(self) -> list[Problem]:
        """The problems of the folder and of every cohort file."""
        broken = [entry for entry in self._cohorts.values() if isinstance(entry, InputError)]
        return [*self.folder_problems, *(problem for error in broken for problem in error.problems)]

    def cohort(self, name: str) -> Cohort:
        if name not in self._cohorts:
            raise refuse(f"There is no cohort {name!r}", suggest(name, self.names), file=self.folder / "cohorts")
        if isinstance(entry := self._cohorts[name], InputError):
            raise InputError(*entry.problems)
        return entry

    def layers(self, name: str) -> list[Cohort]:
        return [self.cohort(layer_name(name, layer)) for layer in self.cohort(name).spec.layers]

    def with_layers(self, names: Iterable[str]) -> list[str]:
        return list(
            dict.fromkeys(
                each for name in names for each in (name, *(one for one in self.names if home_of(one) == name))
            )
        )

    def pools(self, name: str) -> list[str]:
        """The pools that have this cohort as a member, less any that are broken."""
        return [cohort.name for cohort in self._sound() if name in cohort.spec.pools]

    def validators(self, name: str) -> list[str]:
        """The cohorts that validate this one, less any that are broken."""
        return [cohort.name for cohort in self._sound() if cohort.spec.validates == name]

    def broken_validators(self, name: str) -> list[str]:
        """The broken cohorts whose files name this one under ``validates``: a slip must not drop their evidence."""
        line = re.compile(rf"^\s*validates\s*:\s*['\"]?{re.escape(name)}(?![\w.-])".encode(), re.MULTILINE)
        broken = (each for each, entry in self._cohorts.items() if isinstance(entry, InputError))
        files = {each: self.folder / "cohorts" / each / COHORT_FILE for each in broken}
        return [each for each, path in files.items() if path.is_file() and line.search(path.read_bytes())]

    def sharers(self, name: str) -> list[str]:
        """The cohorts that name this one under ``shared_with``, less any that are broken."""
        return [cohort.name for cohort in self._sound() if name in cohort.spec.data.shared_with]

    def require_not_a_source(self, output: Path) -> None:
        """A cohort's sheet or matrix may be the only copy."""
        for cohort in self._sound() if output.exists() else ():
            names = (cohort.spec.data.file, *cohort.spec.supporting_files)
            if output.resolve() in {cohort.resolve(name).resolve() for name in names if name}:
                cause = f"The output would overwrite an input of cohort {cohort.name!r}"
                raise refuse(cause, "Choose another file for -o", file=output)

    def _sound(self) -> list[Cohort]:
        return [entry for entry in self._cohorts.values() if isinstance(entry, Cohort)]


def require_cohort_name(name: str, *, file: Path | None = None) -> None:
    if not _NAME.fullmatch(name):
        remedy = "Use up to 64 letters, digits, hyphens, underscores and single dots, starting with a letter or digit"
        raise refuse(f"{name!r} cannot be a cohort's name", remedy, file=file)


def load_study(folder: Path | str) -> LoadedStudy:
    """Raises only if the folder or ``study.yaml`` is at fault: a broken cohort file fails when it is asked for."""
    folder = Path(folder).resolve()
    if not folder.is_dir():
        raise refuse(
            "There is no such study folder", "Check the path, or start one with `oncostrata init`", file=folder
        )
    settings = validate(StudyFile, YamlFile(folder / STUDY_FILE)) if (folder / STUDY_FILE).exists() else StudyFile()
    problems = Problems()
    if (folder / "study.yml").exists() and not (folder / STUDY_FILE).exists():
        raise refuse("This file would be ignored", f"Rename it to {STUDY_FILE}", file=folder / "study.yml")

    files: dict[str, YamlFile] = {}
    cohorts: dict[str, Cohort | InputError] = {}
    for home in _homes(folder):
        with problems.gathering():
            require_cohort_name(home.name, file=home)
            try:
                files[home.name] = cohort_file_in(home)
                cohorts[home.name] = Cohort(home.name, home / COHORT_FILE, validate(CohortFile, files[home.name]))
            except InputError as error:
                cohorts[home.name] = error
    if not cohorts and not problems:
        remedy = "Start one with `oncostrata init`, or name the study with --study"
        problems.append(Problem(f"There is no cohorts/<name>/{COHORT_FILE} here", remedy, folder))

    return LoadedStudy(folder, settings, _related(cohorts, files), tuple(problems))


def _related(cohorts: dict[str, Cohort | InputError], files: dict[str, YamlFile]) -> dict[str, Cohort | InputError]:
    """The cohorts with what they take from one another, each followed by its layers."""

    def specs() -> dict[str, CohortFile | None]:
        return {name: entry.spec if isinstance(entry, Cohort) else None for name, entry in cohorts.items()}

    def refusal(name: str, conflicts: list[Conflict]) -> InputError:
        return InputError(*(files[name].problem(key.split("."), *told) for key, *told in conflicts))

    alone = specs()
    for name, entry in list(cohorts.items()):
        if isinstance(entry, Cohort) and entry.spec.pools:
            members = [spec for member in entry.spec.pools if (spec := alone.get(member))]
            conflicts = [*stated_conflicts(files[name].content), *member_conflicts(name, entry.spec, alone)]
            cohorts[name] = (
                refusal(name, conflicts) if conflicts else replace(entry, spec=with_members(entry.spec, members))
            )
    alone, related = specs(), dict[str, Cohort | InputError]()
    for name, entry in cohorts.items():
        if not isinstance(entry, Cohort):
            related[name] = entry
        elif conflicts := [*validation_conflicts(name, entry.spec, alone), *_sharing_conflicts(entry, alone)]:
            related[name] = refusal(name, conflicts)
        else:
            training = alone[entry.training] if entry.spec.validates else None
            related[name] = _inheriting(entry, training) if training else entry
            for layer in entry.layers():
                related[layer.name] = _inheriting(layer, training.of_layer(layer.layer)) if training else layer
    # What needs a cohort that has just been found at fault cannot run either.
    while needy := [(name, broken) for name in related for broken in _broken_needs(related, name)]:
        name, broken = needy[0]
        key = "pools" if files[home_of(name)].content.get("pools") else "validates"
        cause = f"The cohort file of {home_of(broken)!r} has problems"
        related = {
            other: entry
            for other, entry in related.items()
            if other == home_of(other) or home_of(other) != home_of(name)
        }
        related[home_of(name)] = refusal(home_of(name), [Conflict(key, cause, "Mend those first")])
    return related


def _broken_needs(cohorts: dict[str, Cohort | InputError], name: str) -> list[str]:
    needed = [entry.training, *entry.spec.pools] if isinstance(entry := cohorts[name], Cohort) else []
    return [other for other in needed if not isinstance(cohorts.get(other), Cohort)]


def load_even_if_broken(folder: Path | str) -> LoadedStudy:
    """For what must outlast a mistake in ``study.yaml``: each cohort then fails with that mistake."""
    folder = Path(folder).resolve()
    try:
        return load_study(folder)
    except InputError as error:
        if not folder.is_dir():
            raise
        names = [home.name for home in _homes(folder) if _NAME.fullmatch(home.name)]
        # Nothing can run, so no copy is waited for, and the sensors soon see the file mended.
        return LoadedStudy(
            folder, StudyFile(settle_seconds=2), dict.fromkeys(names, error), () if names else error.problems
        )


def _homes(folder: Path) -> list[Path]:
    return sorted({path.parent for path in folder.glob("cohorts/[!.]*/[Cc]ohort.y*ml*")})


def _inheriting(validator: Cohort, training: CohortFile) -> Cohort:
    """A validator that sets no ``gene_names`` or ``min_coverage`` takes its training cohort's.

    One of a pool is standardised, as the members were.
    """
    ours, theirs = validator.spec.data, training.data
    taken: dict[str, object] = {"min_coverage": theirs.min_coverage}
    if training.pools:
        taken["align"] = "scale"
    if theirs.gene_names and theirs.features == ours.features == "genes":
        taken["gene_names"] = os.path.normpath(cohort_path(Path("..", home_of(validator.training)), theirs.gene_names))
    data = ours.model_copy(update={key: value for key, value in taken.items() if key not in ours.model_fields_set})
    return replace(validator, spec=validator.spec.model_copy(update={"data": data}))


def _sharing_conflicts(cohort: Cohort, cohorts: dict[str, CohortFile | None]) -> Iterator[Conflict]:
    others = [name for name, spec in cohorts.items() if name != cohort.name and not (spec and spec.pools)]
    for layer, data in cohort.spec.layers.items():
        for name in data.shared_with:
            if name not in others or not (spec := cohorts[name]) or layer not in spec.layers:
                cause = f"There is no other sound cohort {name!r} with the layer {layer!r}"
                yield Conflict(f"layers.{layer}.shared_with", cause, "Name cohorts that have it")
    for name in cohort.spec.data.shared_with:
        if name not in others:
            yield Conflict("data.shared_with", f"There is no other cohort {name!r}", suggest(name, others))


def cohort_file_in(home: Path) -> YamlFile:
    if not (home / COHORT_FILE).exists():
        raise refuse(f"The folder has no {COHORT_FILE}", "Give its cohort file exactly that name", file=home)
    file = YamlFile(home / COHORT_FILE)
    train = file.content.get("train") if isinstance(file.content, dict) else None
    if isinstance(train, dict):
        train.update({analysis: {} for analysis, settings in train.items() if settings is None})
    return file
