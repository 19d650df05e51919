import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def unavailable(what):
    """Skip on a bare machine, but fail where everything is meant to be installed."""
    if os.environ.get("ONCOSTRATA_REQUIRE_ALL"):
        pytest.fail(f"{what} is required here")
    pytest.skip(f"{what} is not available")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data (data/) and R's results on it (reference/)."""
    folder = Path(os.environ.get("ONCOSTRATA_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        unavailable("real data")
    return folder


@pytest.fixture
def fault(shared, tmp_path):
    """Copies a made-up study that once went wrong, such as ``evidence/plates``. Its EXPECTED.md has the right value."""

    def copy(name):
        study = shutil.copytree(shared / "faults" / name, tmp_path / Path(name).name)
        for path in (study, *study.rglob("*")):
            path.chmod(0o700)
        return study

    return copy


@pytest.fixture
def anndata():
    try:
        import anndata
    except ImportError:
        unavailable("The h5ad extra")
    return anndata
