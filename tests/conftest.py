import json
import os
import shutil
from pathlib import Path

import pytest

import qtrigger
from qtrigger.core.outputs import locked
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
    shared = (
        tmp_path_factory.getbasetemp().parent
        if "PYTEST_XDIST_WORKER" in os.environ
        else tmp_path_factory.mktemp("build")
    )
    out = shared / "with space"
    with locked(shared, wait=True):
        if not out.exists():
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


def pytest_collection_modifyitems(items):
    """One test that needs the small build comes first and the others last, so that no worker waits for it."""
    first = next((item for item in items if "built" in item.fixturenames), None)
    items.sort(key=lambda item: -1 if item is first else "built" in item.fixturenames)
