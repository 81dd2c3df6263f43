"""The build: train, lower, calibrate, write firmware, verify and report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.core.outputs import staged_folder
from qtrigger.core.progress import log
from qtrigger.events.codes import InputFormat
from qtrigger.events.files import expanded
from qtrigger.events.jets import holds_constituents
from qtrigger.events.samples import fingerprint
from qtrigger.models.baselines import Baselines
from qtrigger.pipeline.budget import meet_budgets
from qtrigger.pipeline.datasets import Datasets, input_format, open_datasets, require_calibration_events
from qtrigger.pipeline.evaluation import Evaluation
from qtrigger.pipeline.training import Trainer
from qtrigger.recipes.files import load_recipe, recipe_text
from qtrigger.recipes.recipe import Recipe
from qtrigger.report.files import REPORT_FILES, REPORT_VERSION, write_report
from qtrigger.toolchain.tools import require_compiler
from qtrigger.triggers.firmware import verification_events, write_and_verify
from qtrigger.triggers.trigger import Trigger

_LATENTS = "latents"
Files = Sequence[str | Path] | str | Path


def build(
    recipe: str | Path | Recipe,
    out: str | Path,
    *,
    background: Files = (),
    signals: Mapping[str, str | Path] | None = None,
    labelled: Files = (),
    models: Sequence[str] | str = (),
    efficiency: float | None = None,
    seed: int | None = None,
    codes: bool = False,
    unit: str | None = None,
) -> dict[str, Any]:
    """Writes a trigger folder for each model and a report into `out`, and gives the contents of report.json."""
    recipe = load_recipe(
        recipe,
        models=models,
        efficiency=efficiency,
        seed=seed,
        codes=codes,
        unit=unit,
        background=background,
        signals=signals,
        labelled=labelled,
    )
    require_compiler()
    jets = any(map(holds_constituents, expanded(recipe.data.background)))
    with staged_folder(Path(out), [*recipe.models, *REPORT_FILES, "built-recipe.yaml", *[_LATENTS] * jets]) as folder:
        recipe, data = _encoded(recipe, folder, Path(out).absolute()) if jets else (recipe, open_datasets(recipe))
        inputs = input_format(recipe, data)
        for sample in (data.training, *data.signals.values()):
            sample.require_features(len(inputs.fields), inputs.objects)
        require_calibration_events(recipe, data)
        return _build(recipe, data, inputs, folder)


def _encoded(recipe: Recipe, folder: Path, out: Path) -> tuple[Recipe, Datasets]:
    """Turns files of constituents into latents. The recipe names those where they will be, once `folder` is `out`."""
    from qtrigger.data.encode import encode_into

    files = encode_into(folder / _LATENTS, recipe.data.background, recipe.data.signals, recipe.jets, recipe.seed)

    def within(root: Path) -> Recipe:
        signals = {name: root / path.relative_to(folder) for name, path in files.signals.items()}
        return load_recipe(recipe, background=root / files.background.relative_to(folder), signals=signals)

    return within(out), open_datasets(within(folder))


def _build(recipe: Recipe, data: Datasets, inputs: InputFormat, folder: Path) -> dict[str, Any]:
    log.info("reading %s training events from %s", f"{data.training.count:,}", data.training.name)
    training = data.training.load(inputs, "reading")
    signal = [sample.load(inputs, "reading").codes for sample in data.training_signals.values()]
    trainer = Trainer(recipe, inputs, training.codes, np.concatenate(signal) if signal else None)
    recipe, trained, search = meet_budgets(trainer)
    settings, files = recipe.model_dump(mode="json"), [fingerprint(source) for source in data.training.sources]
    triggers = {
        name: Trigger.create(
            folder / name, name, inputs, each.target, each.detector, each.program, each.taps, settings, files
        )
        for name, each in trained.items()
    }
    evaluation = Evaluation(recipe, data, triggers, Baselines.fit(training.codes, inputs))
    sections = {}
    for name, trigger in evaluation.triggers.items():
        count = recipe.verification.events
        groups = verification_events(inputs, evaluation.ordinary, evaluation.special_events(name), count, recipe.seed)
        sections[name] = {
            "kind": recipe.models[name].kind,
            "losses": trained[name].losses,
            **evaluation.section(name),
            **write_and_verify(trigger, trained[name].pipeline, groups),
        }
    report: dict[str, Any] = {
        "format_version": REPORT_VERSION,
        "seed": recipe.seed,
        "part": recipe.firmware.part,
        "models": sections,
        "search": search,
        **evaluation.overview(training.saturated),
    }
    (folder / "built-recipe.yaml").write_text(recipe_text(recipe), encoding="utf-8")
    for sample in (*report["background"].values(), *report["signals"].values()):
        sample["source"] = sample["source"].replace(f"{folder}/", "")
    return write_report(folder, report)
