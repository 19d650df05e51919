"""The product as users install it, outside the checkout. Every way gives the same files, so one install is run."""

import json
import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.platform.studies import manifests, table, update, write_trial

CHECKOUT = Path(__file__).parents[2]
PROJECT = ["pyproject.toml", "README.md", "LICENSE", ".gitignore", "oncostrata", "assets", "resources", "orchestration"]
WITHOUT_CHECKOUT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def call(*command, **options):
    subprocess.run(command, check=True, env=WITHOUT_CHECKOUT, **options)


def install(source, folder):
    """A new environment with nothing in it but what pip makes of ``source``. Returns its site-packages."""
    call(sys.executable, "-m", "venv", "--without-pip", folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    call(*pip, "install", "--quiet", "--no-deps", "--no-compile", source)
    return next(folder.glob("lib/*/site-packages"))


def files(package):
    """Also those behind the links to the top-level folders."""
    paths = [Path(folder, name) for folder, _, names in os.walk(package, followlinks=True) for name in names]
    return {path.relative_to(package): path.read_bytes() for path in paths if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """What a user may give to pip. They come from a new repository, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("sources")
    repository, clone = folder / "repository.git", folder / "clone"
    call("git", "init", "--quiet", "--bare", repository)
    git = ["git", "--git-dir", repository, "--work-tree", CHECKOUT, "-c", "user.name=test", "-c", "user.email="]
    call(*git, "add", *PROJECT, cwd=CHECKOUT)
    call(*git, "commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message", "The checkout as it is")
    call("git", "clone", "--quiet", repository, clone)
    call(sys.executable, "-m", "uv", "build", "--quiet", "--wheel", "--sdist", "--out-dir", folder, clone)
    return {
        "wheel": next(folder.glob("*.whl")),
        "sdist": next(folder.glob("*.tar.gz")),
        "git": f"git+{repository.as_uri()}",
        "folder": clone,
    }


@pytest.mark.parametrize("origin", ["wheel", "sdist", "git", "folder"])
def test_each_install_is_one_package_with_the_checkouts_files_and_the_command(sources, tmp_path, origin):
    site = install(sources[origin], tmp_path)
    assert [path.name for path in site.iterdir() if path.suffix != ".dist-info"] == ["oncostrata"]
    installed, expected = files(site / "oncostrata"), files(sources["folder"] / "oncostrata")
    assert Path("assets/graph.py") in expected
    assert installed.keys() == expected.keys()
    assert [path for path in expected if installed[path] != expected[path]] == []
    assert (tmp_path / "bin/oncostrata").exists()


@pytest.fixture(scope="module")
def programs(sources, tmp_path_factory):
    """The wheel's install. It borrows this environment's libraries, but not its editable Oncostrata."""
    folder = tmp_path_factory.mktemp("environment")
    site = install(sources["wheel"], folder)
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    program = f"import oncostrata; assert oncostrata.__file__.startswith({str(site)!r})"
    call(folder / "bin/python", "-c", program, cwd=folder)
    return folder / "bin"


@pytest.mark.parametrize(("path", "module"), [("assets.py", "assets"), ("assets/mine.py", "assets.mine")])
def test_the_manuals_dagster_example_runs_beside_a_teams_own_modules(programs, tmp_path, path, module):
    study = tmp_path / "my-study"
    write_trial(study, "trial", seed=1, patients=20)
    update(study, until="normalized_matrix")
    (tmp_path / path).parent.mkdir(exist_ok=True)
    (tmp_path / path).write_text("NAME = 'most_variable'")
    (tmp_path / "resources.py").write_text("OUTPUT = 'features.json'")
    blocks = re.findall(r"^```python\n(.*?)^```$", (CHECKOUT / "docs/reference/store.md").read_text(), re.M | re.S)
    [example] = [block for block in blocks if "import dagster" in block]
    (tmp_path / "definitions.py").write_text(f"""{example}
from {module} import NAME
from resources import OUTPUT

job = defs.resolve_implicit_global_asset_job_def()
result = job.execute_in_process(partition_key="trial", asset_selection=[dg.AssetKey(NAME)])
result.asset_value(NAME).to_json(OUTPUT)
""")
    call(programs / "python", "definitions.py", cwd=tmp_path)

    variances = table(study, "normalized_matrix", "trial").set_index("feature").var(axis=1)
    assert json.loads((tmp_path / "features.json").read_text()) == pytest.approx(variances.nlargest(50).to_dict())


def test_the_demo_finds_what_was_planted(programs, tmp_path):
    for name in ("assets.py", "resources.py"):
        (tmp_path / name).write_text("raise SystemExit('a file of the user was imported')")
    call(programs / "oncostrata", "demo", "demo", "--no-ui", cwd=tmp_path)

    study = tmp_path / "demo"
    cohorts = sorted(path.name for path in (study / "cohorts").iterdir())
    positive = [name for name in cohorts if table(study, "validation_reports", name, "verdicts")["positive"].all()]
    assert set(cohorts) - set(positive) == {"null_trial"}
    assert [
        check.text for each in manifests(study).values() for check in each.checks.values() if not check.passed
    ] == []
    assert table(study, "validation_reports", "gastric").set_index("metric")["value"]["accuracy_refitted"] >= 0.8

    truth = json.loads((study / "planted-truth.json").read_text())
    terms = table(study, "fitted_models", "trial").query("kind == 'feature'").set_index("term")
    weights = terms["coefficient"].abs().filter(like="_at")
    assert weights.filter(items=truth["planted"]).sum() > weights.sum() / 2
    scores = table(study, "predictions", "clinic")
    assert (scores["recommended"] == (scores["sample"].map(truth["benefit"]) > 0)).mean() >= 0.75
