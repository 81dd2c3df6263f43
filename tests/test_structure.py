"""Rules that hold for the source as a whole."""

import ast
import re
import tomllib
from pathlib import Path

import pytest

import qtrigger

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "events": set(),
    "firmware_templates": set(),
    "calibration": {"events"},
    "models": {"events"},
    "quantum": {"events"},
    "toolchain": {"events", "models", "quantum", "firmware_templates"},
}


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_point_one_way(package):
    for file in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), file
                for name in [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]:
                    top, _, rest = name.partition(".")
                    assert top != "qtrigger" or rest.split(".")[0] in MAY_IMPORT[package] | {package}, (file, name)


def test_every_folder_of_source_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {
        file.parent.relative_to(ROOT).parts for top in (*MAY_IMPORT, "qtrigger") for file in (ROOT / top).rglob("*.py")
    }
    assert {".".join(("qtrigger", *parts)).replace("qtrigger.qtrigger", "qtrigger") for parts in folders} == set(listed)


def test_every_public_name_loads_and_is_documented():
    manual = (ROOT / "docs" / "python.md").read_text()
    for name in dir(qtrigger):
        assert getattr(qtrigger, name).__name__ == name
        assert re.search(rf"`{name}\b", manual), name


def test_every_recipe_key_is_documented():
    manual = (ROOT / "docs" / "recipes.md").read_text()
    schema = type(qtrigger.load_recipe("anomaly")).model_json_schema()
    keys = {key for section in (schema, *schema["$defs"].values()) for key in section["properties"]}
    assert [key for key in sorted(keys) if not re.search(rf"[`.]{key}`", manual)] == []
