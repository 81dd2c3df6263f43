import os
from pathlib import Path

import pytest


def missing(reason):
    """Skip on a user's machine; in CI everything must run."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(os.environ.get("QTRIGGER_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        missing("the reference data is not here; QTRIGGER_DATA names its folder")
    return folder
