"""Reads and writes recipes: a user's files, and the shipped ones."""

import io
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from qtrigger.core.errors import InputError
from qtrigger.core.outputs import staged_file
from qtrigger.core.yaml_files import checked, read_yaml
from qtrigger.events.files import Files, as_files
from qtrigger.events.input_formats import LayoutChanges, declared_inputs
from qtrigger.events.weights import is_array_file
from qtrigger.recipes.recipe import Recipe

_CHOICES = {
    "angles",
    "centres",
    "entanglement",
    "entangler",
    "form",
    "format",
    "hls_dense",
    "kind",
    "objective",
    "order",
    "schedule",
    "sines",
}
_SHIPPED = resources.files("qtrigger") / "recipes"


def shipped_names() -> list[str]:
    return sorted(entry.name.removesuffix(".yaml") for entry in _SHIPPED.iterdir() if entry.name.endswith(".yaml"))


def shipped_text(name: str) -> str:
    if name not in shipped_names():
        raise InputError(f"{name}: no such file or shipped recipe. The shipped ones are {', '.join(shipped_names())}.")
    return (_SHIPPED / f"{name}.yaml").read_text(encoding="utf-8")


def load_recipe(
    recipe: str | Path | Recipe,
    *,
    background: Files = (),
    labelled: Files = (),
    signals: Mapping[str, str | Path] | None = None,
    models: Sequence[str] | str = (),
    efficiency: float | None = None,
    seed: int | None = None,
    codes: bool = False,
    unit: str | None = None,
    weights: str | None = None,
    label: str | None = None,
    inputs: str | Path | None = None,
) -> Recipe:
    """A YAML file or a shipped recipe, with the given overrides. Paths in a file start from its folder."""
    fields = (recipe if isinstance(recipe, Recipe) else _read(recipe)).model_dump()
    data = fields["data"]
    models = [models] if isinstance(models, str) else models
    # Absolute paths let a study find a trigger's events again from anywhere.
    for key, files in (("background", background), ("labelled", labelled)):
        data[key] = [Path(file).absolute() for file in as_files(files) or data[key]]
    data["signals"] = {name: Path(file).absolute() for name, file in (signals or data["signals"]).items()}
    data["codes"] |= codes
    weights = str(Path(str(weights)).absolute()) if is_array_file(weights) else weights
    data |= {key: value for key, value in {"unit": unit, "weights": weights, "label": label}.items() if value}
    for name in models:
        if name not in fields["models"]:
            raise InputError(f"the recipe has no model {name}; it has {', '.join(fields['models'])}.")
    fields["models"] = {name: model for name, model in fields["models"].items() if name in models or not models}
    if efficiency is not None:
        fields["calibration"]["efficiency"] = efficiency
    if inputs is not None:
        fields["inputs"] = declared_inputs(inputs).model_dump()
    if seed is not None:
        fields["seed"] = seed
    return validated(fields, "")


def recipe_text(recipe: Recipe) -> str:
    """YAML with every setting spelled out."""
    text = io.StringIO()
    YAML().dump(recipe.model_dump(mode="json"), text)
    return text.getvalue()


def write_recipe(name: str, out: str | Path | None = None) -> Path:
    """Writes a shipped recipe, with its comments, for editing."""
    path, text = Path(out or f"{name}.yaml"), shipped_text(name)
    with staged_file(path, lambda existing: existing.read_bytes() == text.encode()) as staged:
        staged.write_text(text, encoding="utf-8")
    return path


def _read(location: str | Path) -> Recipe:
    path = Path(location)
    document = read_yaml(path, "recipe", None if path.is_file() else shipped_text(str(location)))
    given = document.get("inputs")
    if isinstance(given, dict) and str(given.get("format")).lower().endswith((".yaml", ".yml")):
        declared = declared_inputs(given.pop("format"), path.parent)
        changes = checked(LayoutChanges, given, f"{path}, inputs")
        document["inputs"] = declared.whole().changed(changes).model_dump()
    _lower_choices(document)
    recipe = validated(document, str(path))
    found: dict[str, Any] = {
        "background": [path.parent / file.expanduser() for file in recipe.data.background],
        "labelled": [path.parent / file.expanduser() for file in recipe.data.labelled],
        "signals": {name: path.parent / file.expanduser() for name, file in recipe.data.signals.items()},
    }
    if is_array_file(weights := recipe.data.weights):
        found["weights"] = str((path.parent / Path(str(weights)).expanduser()).absolute())
    return recipe.model_copy(update={"data": recipe.data.model_copy(update=found)})


def _lower_choices(section: dict[Any, Any], depth: int = 0) -> None:
    """A choice such as `sines: CORDIC` means the same in any letter case."""
    for key, value in list(section.items()):
        if isinstance(value, dict) and key != "data" and depth < 3:
            _lower_choices(value, depth + 1)
        elif isinstance(value, str) and key in _CHOICES:
            section[key] = value.lower()


def validated(document: dict[str, Any], origin: str) -> Recipe:
    return checked(Recipe, document, origin)
