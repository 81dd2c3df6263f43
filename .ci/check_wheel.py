"""Run in the folder that the wheel was installed to: every file of the source must be there, and import from there."""

import importlib
import sys
import tomllib
from pathlib import Path

source, installed = Path(sys.argv[1]), Path.cwd()
sys.path.insert(0, str(installed))
folders = tomllib.loads((source / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]
for package, folder in folders.items():
    for file in (file for file in (source / folder).rglob("*") if file.is_file()):
        inside = Path(*package.split(".")) / file.relative_to(source / folder)
        if not (installed / inside).is_file():
            sys.exit(f"{inside} is missing from the wheel")
        if file.suffix == ".py":
            module = importlib.import_module(".".join(inside.with_suffix("").parts).removesuffix(".__init__"))
            if Path(str(module.__file__)) != installed / inside:
                sys.exit(f"{inside} was imported from {module.__file__}")
print("The wheel is whole.")
