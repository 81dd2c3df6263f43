"""AUC against the number of training events, over several seeds."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from qtrigger.calibration.counts import ScoreCounts, auc
from qtrigger.core.errors import InputError
from qtrigger.core.progress import log
from qtrigger.core.results import Result
from qtrigger.events.files import Files
from qtrigger.pipeline.datasets import LEAST_TRAINING_EVENTS, input_format, open_datasets
from qtrigger.pipeline.training import Trainer
from qtrigger.recipes.files import load_recipe
from qtrigger.recipes.recipe import Recipe
from qtrigger.report.drawing import Band, finished, panels, plain
from qtrigger.report.parts import Plot, Report, Table, caveats
from qtrigger.report.writer import report_folder, write_report
from qtrigger.toolchain.emulator import Emulator

SIZES = (100, 1000, 10_000, 100_000)
_TEST_EVENTS = 200_000


class LearningCurves(Result):
    """A model's AUC at each training size, over the seeds: as the mean of the signals, and for each of them."""

    mean_auc: Band
    signals: dict[str, Band]


class TrainingSizeReport(Report):
    stem = "training-size"
    plot_names = ("auc",)
    synthetic: bool
    sizes: list[int]
    seeds: int
    models: dict[str, LearningCurves]

    def lead(self) -> str:
        return f"Fixed-point AUC over {self.seeds} seeds."

    def tables(self) -> list[Table]:
        rows = [
            [name, *map("{:.3f} ± {:.3f}".format, model.mean_auc.mean, model.mean_auc.deviation)]
            for name, model in self.models.items()
        ]
        title = f"Mean AUC by number of training events{caveats(self.synthetic)}"
        header = ["Trigger", *(f"{size:,}" for size in self.sizes)]
        return [Table(title, header, rows, f"± is the deviation over {self.seeds} seeds.")]

    def plots(self) -> dict[str, Plot]:
        signals = next(iter(self.models.values())).signals
        figure, axes = panels(len(signals), columns=2)
        for panel, signal in zip(axes, signals, strict=True):
            for number, (name, model) in enumerate(self.models.items()):
                model.signals[signal].draw(panel, self.sizes, color=f"C{number}", label=name, marker=".")
            panel.set(title=plain(signal), xscale="log", xlabel="training events", ylabel="AUC")
        title = f"AUC against training size{caveats(self.synthetic)}"
        return {"auc": finished(figure, title, "Bands are the deviation over seeds.")}


def study_training_size(
    recipe: str | Path | Recipe,
    out: str | Path,
    *,
    sizes: Sequence[int] = (),
    seeds: int = 3,
    background: Files = (),
    signals: Mapping[str, str | Path] | None = None,
    labelled: Files = (),
    models: Sequence[str] | str = (),
    efficiency: float | None = None,
    seed: int | None = None,
    codes: bool = False,
    unit: str | None = None,
    weights: str | None = None,
    label: str | None = None,
) -> dict[str, Any]:
    """Fits the encoding, the embedding and each head on so many events of each class, and judges them on the emulator.

    Each seed draws its own training events and starting weights; the test events stay the same. The default sizes end
    at the number of training events that there are. The other keywords override the recipe, as those of `build` do.
    """
    recipe = load_recipe(
        recipe,
        background=background,
        signals=signals,
        labelled=labelled,
        models=models,
        efficiency=efficiency,
        seed=seed,
        codes=codes,
        unit=unit,
        weights=weights,
        label=label,
    )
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
    with report_folder(Path(out), TrainingSizeReport) as folder:
        inputs = input_format(recipe, data)
        pools = [sample.load(inputs, "reading") for sample in (data.training, *data.training_signals.values())]
        tests = data.test, *data.signals.values()
        judged = [sample.head(_TEST_EVENTS).load(inputs, "reading") for sample in tests]
        areas = np.empty((len(recipe.models), len(data.signals), len(sizes), seeds))
        for at, draw in np.ndindex(len(sizes), seeds):
            log.info("%s events, seed %d of %d", f"{sizes[at]:,}", draw + 1, seeds)
            seeded = recipe.model_copy(update={"seed": recipe.seed + draw})
            orders = [np.random.default_rng(seeded.seed).permutation(len(pool.codes)) for pool in pools]
            drawn = [pool.taken(order[: sizes[at]]) for pool, order in zip(pools, orders, strict=True)]
            trainer = Trainer.of(seeded, inputs, drawn)
            for number, (name, model) in enumerate(recipe.models.items()):
                # A model's own limit on its events would flatten its curve.
                emulator = Emulator(
                    trainer.train(name, model.uncapped(len(trainer.background)), recipe.embedding).program
                )
                counts = [ScoreCounts.of(emulator.scores(each.codes), each.weights) for each in judged]
                areas[number, :, at, draw] = [auc(counts[0], signal) for signal in counts[1:]]
        curves = {
            name: LearningCurves(
                mean_auc=Band.of(each.mean(axis=0)), signals=dict(zip(data.signals, map(Band.of, each), strict=True))
            )
            for name, each in zip(recipe.models, areas, strict=True)
        }
        synthetic = any(sample.synthetic for sample in tests)
        return write_report(folder, TrainingSizeReport(synthetic=synthetic, sizes=sizes, seeds=seeds, models=curves))
