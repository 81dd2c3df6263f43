import json
import os
import shutil
from pathlib import Path

import pytest

import qtrigger
from support import missing, run


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(os.environ.get("QTRIGGER_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        missing("the reference data is not here; QTRIGGER_DATA names its folder")
    return folder


@pytest.fixture(scope="session")
def small_recipe():
    return Path(__file__).parent / "small.yaml"


@pytest.fixture(scope="session")
def built(small_recipe, tmp_path_factory):
    """A small build of every kind of model, through the command line. Tests copy it before they change it."""
    out = tmp_path_factory.mktemp("build") / "with space"
    done = run("build", small_recipe, "--out", out, "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == json.loads((out / "report.json").read_text())
    return out


@pytest.fixture
def copied(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")


@pytest.fixture(scope="session")
def events_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("events") / "events.h5"
    qtrigger.simulate_to_file(path, 70_000, seed=5)
    return path


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that need the small build share one worker, so that it is made once."""
    for item in items:
        if "built" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("built"))
