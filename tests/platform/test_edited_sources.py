"""A source file is saved while a run reads it. No version may hold values other than those of the hash it records."""

import itertools
import os
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oncostrata._support.errors import InputError
from oncostrata._support.reading import reading_once, remembered
from oncostrata.assets import clinical_table, sample_list
from oncostrata.resources.lineage.audit import Audit
from oncostrata.resources.sources import SourceWatch
from oncostrata.resources.store import Store
from tests.platform.studies import cli, contents, due, states, table, update, without_pictures, write_cohort

FILES = {
    "clinical.csv": "id,age\n" + "".join(f"P{n},{50 + n}\n" for n in range(6)),
    "matrix.csv": "gene,P0,P1,P2,P3,P4,P5\n"
    + "".join(f"G{g}," + ",".join(f"{5 + (g * n) % 7}.5{g}" for n in range(6)) + "\n" for g in range(8)),
}
EDITED = {name: text.replace("50", "59", 1) for name, text in FILES.items()}
LAST = "raw_intensities"


def write_study(folder):
    clinical = {"file": "clinical.csv", "sample": "id", "covariates": {"age": {"column": "age"}}}
    home = write_cohort(folder, "c", data={"kind": "matrix", "file": "matrix.csv"}, clinical=clinical)
    for name, text in FILES.items():
        (home / name).write_text(text)
    return home


def save(path, text, *, by_rename=False):
    """With the length and the time of modification that it had, as `rsync --times` can leave a file."""
    before, draft = path.stat(), path.with_name("draft") if by_rename else path
    with open(draft, "w") as file:  # noqa: PTH123 (Path.open counts the moments)
        file.write(text)
    os.utime(draft, ns=(before.st_atime_ns, before.st_mtime_ns))
    draft.replace(path)


@contextmanager
def at_moments(path, actions):
    """A moment is the one before the product opens the file, to hash it or to read it."""
    moments, honest = itertools.count(), Path.open

    def opening(self, *arguments, **options):
        if self == path and (action := actions.get(next(moments))):
            action()
        return honest(self, *arguments, **options)

    with mock.patch.object(Path, "open", opening):
        yield moments


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """The tables of a quiet run, and how often it opens each file."""
    home = write_study(folder := tmp_path_factory.mktemp("quiet"))
    with at_moments(home / "clinical.csv", {}) as sheet, at_moments(home / "matrix.csv", {}) as matrix:
        update(folder, until=LAST)
    return contents(folder), {"clinical.csv": next(sheet), "matrix.csv": next(matrix)}


def audit_passes(folder):
    return Audit(folder, Store(folder / "store")).passed


@without_pictures()
@given(random=st.randoms(use_true_random=True))
def test_whenever_the_audit_passes_the_tables_can_be_reproduced(tmp_path_factory, undisturbed, random):
    expected, moments = undisturbed
    folder, name, by_rename = tmp_path_factory.mktemp("edited"), random.choice(list(FILES)), random.random() < 0.5
    path = write_study(folder) / name
    edit = random.randrange(moments[name])
    undo = edit + random.choice([1, 2, 3, 1000])
    actions = {
        edit: lambda: save(path, EDITED[name], by_rename=by_rename),
        undo: lambda: save(path, FILES[name], by_rename=by_rename),
    }
    with at_moments(path, actions), suppress(InputError):
        update(folder, until=LAST)
    if audit_passes(folder):
        cli(folder, "audit", "--reproduce")

    save(path, FILES[name])
    update(folder, until=LAST)
    assert contents(folder) == expected
    assert "the same tables" in cli(folder, "audit", "--reproduce")


@pytest.mark.parametrize("saved", [EDITED["clinical.csv"], "id,a"], ids=["a value", "half the file"])
def test_an_edit_that_is_undone_within_the_step_is_named_and_stores_nothing(tmp_path, saved):
    path, honest = write_study(tmp_path) / "clinical.csv", clinical_table.clinical_tables

    def meanwhile(cohort):
        save(path, saved)
        try:
            return honest(cohort)
        finally:
            save(path, FILES["clinical.csv"])

    with mock.patch.object(clinical_table, "clinical_tables", meanwhile), pytest.raises(InputError) as error:
        update(tmp_path, until="clinical_table")
    assert str(error.value).startswith(f"{path}: The file was saved")
    assert states(tmp_path)["clinical_table", "c"].kind == "missing"
    update(tmp_path, until="clinical_table")
    assert table(tmp_path, "clinical_table", "c")["age"][0] == 50


def test_a_file_that_was_edited_while_it_was_parsed_is_not_remembered(tmp_path):
    (path := tmp_path / "layout").write_text("before")
    SourceWatch().add([path])

    def meanwhile(path):
        save(path, "edited")
        read = path.read_text()
        save(path, "before")
        return read

    readers = iter([meanwhile, Path.read_text])
    read = remembered(2)(lambda path: next(readers)(path))
    with reading_once():
        assert [read(path) for _ in range(3)] == ["edited", "before", "before"]


def test_a_samples_file_that_is_away_for_a_moment_stays_in_the_cohort(tmp_path):
    home, honest = write_cohort(tmp_path, "c", data={"kind": "counts", "files": "*.txt"}), sample_list.sample_tables
    for name in "abc":
        (home / f"{name}.txt").write_text("G1\t10\nG2\t20\n")

    def meanwhile(cohort):
        away = (home / "b.txt").rename(tmp_path / "b.txt")
        tables = honest(cohort)
        away.rename(home / "b.txt")
        return tables

    with mock.patch.object(sample_list, "sample_tables", meanwhile), suppress(InputError):
        update(tmp_path, until="sample_list")
    update(tmp_path, until="sample_list")
    assert ("sample_list", "c") not in due(tmp_path)
    assert list(table(tmp_path, "sample_list", "c")["sample"]) == ["a", "b", "c"]
