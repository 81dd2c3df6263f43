"""AUC against the number of training events, over several seeds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.calibration.counts import ScoreCounts, auc
from qtrigger.core.errors import InputError
from qtrigger.core.outputs import staged_folder
from qtrigger.core.progress import log
from qtrigger.pipeline.datasets import LEAST_TRAINING_EVENTS, input_format, open_datasets
from qtrigger.pipeline.training import Trainer
from qtrigger.recipes.files import load_recipe
from qtrigger.recipes.recipe import Recipe
from qtrigger.report.drawing import finished, panels, plain
from qtrigger.report.parts import Plot, Table
from qtrigger.report.study_files import Report, draw_band, spread, study_files, write_study
from qtrigger.toolchain.emulator import Emulator

SIZES = (100, 1000, 10_000, 100_000)
_TEST_EVENTS = 200_000


def study_training_size(
    recipe: str | Path | Recipe, out: str | Path, *, sizes: Sequence[int] = (), seeds: int = 3, **overrides: Any
) -> Report:
    """Fits the encoding, the embedding and each head on so many events of each class, and judges them on the emulator.

    Each seed draws its own training events and starting weights; the test events stay the same. `overrides` are
    those of `build`. The default sizes end at the number of training events that there are.
    """
    recipe = load_recipe(recipe, **overrides)
    data = open_datasets(recipe)
    sizes = sorted(set(sizes or (min(size, data.training.count) for size in SIZES)))
    if not data.signals:
        raise InputError("an AUC needs a signal; give --signal NAME=FILE.")
    if seeds < 1 or sizes[0] < LEAST_TRAINING_EVENTS or sizes[-1] > data.training.count:
        raise InputError(
            f"the study needs a seed or more, and sizes from {LEAST_TRAINING_EVENTS} to the "
            f"{data.training.count:,} training events that the recipe's "
            "data.training_events and data.training_share give."
        )
    with staged_folder(Path(out), study_files("training-size", ["auc"])) as folder:
        inputs = input_format(recipe, data)
        pools = [sample.load(inputs, "reading").codes for sample in (data.training, *data.training_signals.values())]
        judged = [
            sample.head(_TEST_EVENTS).load(inputs, "reading").codes for sample in (data.test, *data.signals.values())
        ]
        areas = np.empty((len(recipe.models), len(data.signals), len(sizes), seeds))
        for at, draw in np.ndindex(len(sizes), seeds):
            log.info("%s events, seed %d of %d", f"{sizes[at]:,}", draw + 1, seeds)
            seeded = recipe.model_copy(update={"seed": recipe.seed + draw})
            drawn, *labelled = (np.random.default_rng(seeded.seed).permutation(pool)[: sizes[at]] for pool in pools)
            trainer = Trainer(seeded, inputs, drawn, np.concatenate(labelled) if labelled else None)
            for number, (name, model) in enumerate(recipe.models.items()):
                # A model's own limit on its events would flatten its curve.
                emulator = Emulator(trainer.train(name, model.uncapped(sizes[at]), recipe.embedding).program)
                background, *signals = (ScoreCounts.of(emulator.scores(codes)) for codes in judged)
                areas[number, :, at, draw] = [auc(background, signal) for signal in signals]
        results = {
            "synthetic": any(sample.synthetic for sample in (data.test, *data.signals.values())),
            "sizes": sizes,
            "seeds": seeds,
            "models": {
                name: {
                    "mean_auc": spread(each.mean(axis=0)),
                    "signals": dict(zip(data.signals, map(spread, each), strict=True)),
                }
                for name, each in zip(recipe.models, areas, strict=True)
            },
        }
        write_study(
            folder,
            "training-size",
            f"Fixed-point AUC over {seeds} seeds.",
            results,
            training_size_tables(results),
            {"auc": _plot(results)},
        )
    return results


def training_size_tables(results: Report) -> list[Table]:
    rows = [
        [name, *(f"{mean:.3f} ± {deviation:.3f}" for mean, deviation in zip(*model["mean_auc"].values(), strict=True))]
        for name, model in results["models"].items()
    ]
    title = "Mean AUC by number of training events" + " (synthetic events)" * results["synthetic"]
    return [
        Table(
            title,
            ["Trigger", *(f"{size:,}" for size in results["sizes"])],
            rows,
            f"± is the deviation over {results['seeds']} seeds.",
        )
    ]


def _plot(results: Report) -> Plot:
    signals = next(iter(results["models"].values()))["signals"]
    figure, axes = panels(len(signals), columns=2)
    for panel, signal in zip(axes, signals, strict=True):
        for number, (name, model) in enumerate(results["models"].items()):
            draw_band(panel, results["sizes"], model["signals"][signal], f"C{number}", name, marker=".")
        panel.set(title=plain(signal), xscale="log", xlabel="training events", ylabel="AUC")
    return finished(
        figure,
        "AUC against training size" + " (synthetic events)" * results["synthetic"],
        "Bands are the deviation over seeds.",
    )
