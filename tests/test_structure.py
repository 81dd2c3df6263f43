"""Rules that hold for the source as a whole."""

import ast
import graphlib
import re
import tomllib
from collections import Counter
from pathlib import Path

import qtrigger
from qtrigger.kinds.base import Head, ModelSettings
from qtrigger.kinds.detector import Importer
from qtrigger.kinds.registry import kinds_of

ROOT = Path(__file__).parents[1]
INSTALLED = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
# A package may import those on earlier lines.
LAYERS = [
    ["core", "firmware_templates"],
    ["events"],
    ["calibration", "models", "quantum"],
    ["toolchain"],
    ["kinds", "report"],
    ["recipes"],
    ["triggers"],
    ["data", "menus", "qpu"],
    ["thresholds", "pipeline"],
    ["studies"],
    ["cli"],
    ["__main__"],
]
MODULES = {
    ".".join((package, *file.relative_to(ROOT / folder).with_suffix("").parts)).removesuffix(".__init__"): ast.parse(
        file.read_text()
    )
    for package, folder in INSTALLED["package-dir"].items()
    for file in (ROOT / folder).rglob("*.py")
}


def imports_of(tree):
    """Our own modules, wherever in the file they are imported: inside functions and for type checking too."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            names |= {name if name in MODULES else node.module for name in inner}
    return names & set(MODULES)


def find_circle(modules):
    try:
        graphlib.TopologicalSorter({name: imports_of(tree) for name, tree in modules.items()}).prepare()
    except graphlib.CycleError as error:
        return error.args[1]


def test_imports_point_one_way():
    layer = {package: number for number, packages in enumerate(LAYERS) for package in packages}
    for module in set(MODULES) - {"qtrigger"}:
        own = module.split(".")[1]
        for imported in imports_of(MODULES[module]):
            # The public names load every package, so only the command line may use them.
            other = imported.split(".")[1] if "." in imported else "cli"
            assert other == own or layer[other] < layer[own], f"{module} imports {imported}"


def test_no_modules_import_each_other_in_a_circle():
    assert find_circle(MODULES) is None


def test_a_circle_through_an_import_inside_a_function_is_found():
    hidden = ast.parse("def late():\n    from qtrigger.core import outputs")
    assert "qtrigger.core.outputs" in find_circle(MODULES | {"qtrigger.core.errors": hidden})


def test_nothing_is_loose_in_the_top_package():
    assert {file.name for file in (ROOT / "qtrigger").glob("*.py")} == {"__init__.py", "__main__.py"}


def test_no_two_classes_share_a_name():
    classes = (node for tree in MODULES.values() for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in Counter(node.name.lstrip("_") for node in classes).items() if count > 1] == []


def test_no_other_package_imports_a_kind_of_model():
    kinds = {kind.__module__ for base in (ModelSettings, Head, Importer) for kind in kinds_of(base)}
    for module, tree in MODULES.items():
        assert module.startswith("qtrigger.kinds") or not imports_of(tree) & kinds, module


def test_an_input_error_is_caught_only_to_be_raised_again_or_shown():
    shows_it = {"qtrigger.cli", "qtrigger.data.inspection", "qtrigger.triggers.model_checks"}
    for module in set(MODULES) - shows_it:
        for node in ast.walk(MODULES[module]):
            if isinstance(node, ast.ExceptHandler) and node.type and "InputError" in ast.unparse(node.type):
                assert isinstance(node.body[-1], ast.Raise), f"{module}, line {node.lineno}"
            assert not (isinstance(node, ast.Call) and re.match(r"suppress\(.*InputError", ast.unparse(node))), module


def test_every_folder_of_source_is_installed():
    packages = {
        ".".join((package, *file.parent.relative_to(ROOT / folder).parts))
        for package, folder in INSTALLED["package-dir"].items()
        for file in (ROOT / folder).rglob("*.py")
    }
    assert packages == set(INSTALLED["packages"])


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
