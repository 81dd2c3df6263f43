"""What the triggers detect on the Delphes events, cut at 1e-3, over several seeds."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from common import SIGNALS, Row, delphes, span

import qtrigger
from qtrigger.calibration.counts import ScoreCounts, auc
from qtrigger.events.alterations import scaled, smeared, with_object
from qtrigger.events.input_formats import shipped_format
from qtrigger.events.layout import KINDS
from qtrigger.models.baselines import Baselines
from qtrigger.pipeline.datasets import input_format, open_datasets
from qtrigger.pipeline.training import Trainer
from qtrigger.recipes.recipe import Recipe
from qtrigger.toolchain.emulator import Emulator

LEAST_AUC = {"ae": 0.83, "vae": 0.85, "qae-local": 0.85, "qae-nonlocal": 0.85, "qae-wide": 0.87}
SMEARING_GEV = 10.0


def _unseen(background: np.ndarray, random: np.random.Generator) -> dict[str, np.ndarray]:
    """Stand-ins for signals that played no part in choosing the recipe's objective: background with things added."""

    def adding(*objects: tuple[str, float]) -> np.ndarray:
        events = background
        for kind, pt in objects:
            events = with_object(
                events, shipped_format("default"), kind, pt * random.uniform(0.7, 1.3, len(events)), random
            )
        return events

    return {
        "two 400 GeV muons": adding(("muon", 400), ("muon", 400)),
        "two 1 TeV jets": adding(("jet", 1000), ("jet", 1000)),
        "500 GeV jet and MET": adding(("jet", 500), ("met", 500)),
        "eight 150 GeV jets": adding(*[("jet", 150)] * 8),
        "three 8 GeV muons": adding(*[("muon", 8)] * 3),
    }


@cache
def _judge(recipe: str, seeds: range, smearing_gev: float = 0.0) -> dict[str, dict[str, list[float]]]:
    """For each score, each figure on each seed. It trains and cuts as a build does, but writes no firmware."""
    figures: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for seed in seeds:
        fields = qtrigger.load_recipe(recipe, seed=seed, **delphes()).model_dump()
        fields["data"]["smearing"] = {"strength": smearing_gev} if smearing_gev else None
        settings, random = Recipe.model_validate(fields), np.random.default_rng(seed)
        data = open_datasets(settings)
        inputs = input_format(settings, data)
        training, calibration = (sample.load(inputs).codes for sample in (data.training, data.calibration))
        test = data.test.load_values(inputs)
        values = {name: sample.load_values(inputs) for name, sample in data.signals.items()}
        values |= {
            f"smeared {name}": smeared(
                events, inputs, np.arange(len(events)), SMEARING_GEV, False, random.integers(1 << 64, dtype=np.uint64)
            )
            for name, events in (values | {"test": test}).items()
        }
        values |= {"test": test, "scaled test": scaled(test, inputs, 1.1)} | {
            kind: with_object(test, inputs, kind, 2000.0, random) for kind in KINDS
        }
        values |= {f"unseen {name}": events for name, events in _unseen(test[:5000], random).items()}
        codes = {name: inputs.digitise(events)[0] for name, events in values.items()}

        trainer, baselines = Trainer(settings, inputs, training), Baselines.fit(training, inputs)
        scorers: dict[str, Any] = {
            "object count": (lambda rows, baselines=baselines: baselines.scores(rows)["object count"], None)
        }
        for name, model in settings.models.items():
            trained = trainer.train(name, model, settings.embedding)
            scorers[name] = Emulator(trained.program).scores, trained.detector.scores
            figures[name]["latency"].append(trained.pipeline.estimate().latency_ns)
        for name, (fixed, exact) in scorers.items():
            counts = {sample: ScoreCounts.of(fixed(rows)) for sample, rows in codes.items()}
            cut = ScoreCounts.of(fixed(calibration)).highest(len(calibration) // 1000) + 1
            found = {f"passing {sample}": each.at_least(cut) / each.events for sample, each in counts.items()}
            found |= {signal: auc(counts["test"], counts[signal]) for signal in SIGNALS}
            found["mean"] = np.mean([found[signal] for signal in SIGNALS])
            found["smeared mean"] = np.mean(
                [auc(counts["smeared test"], counts[f"smeared {signal}"]) for signal in SIGNALS]
            )
            if exact:
                floats = {sample: ScoreCounts.of(exact(codes[sample])) for sample in ("test", *SIGNALS)}
                found["gap"] = max(abs(auc(floats["test"], floats[signal]) - found[signal]) for signal in SIGNALS)
            for key, value in found.items():
                figures[name][key].append(float(value))
    return figures


def detection() -> Iterator[Row]:
    for name, found in _judge("anomaly", range(5), 0.0).items():
        least, extreme = LEAST_AUC.get(name), [share for kind in KINDS for share in found[f"passing {kind}"]]
        yield f"`{name}`: mean AUC", span(found["mean"], ".3f"), f"{least or ''}", least and min(found["mean"]) >= least
        yield (
            "  AUC on " + ", ".join(SIGNALS),
            ", ".join(f"{np.mean(found[signal]):.3f}" for signal in SIGNALS),
            "",
            None,
        )
        yield (
            "  A->4l efficiency",
            span(found["passing a4l"], ".0%"),
            "25%" * bool(least),
            least and min(found["passing a4l"]) >= 0.25,
        )
        if least:
            yield "  fires on a 2 TeV object, worst kind", f"{min(extreme):.2%}", "99%", min(extreme) >= 0.99
            yield (
                "  fixed point against float, worst AUC",
                f"{max(found['gap']):.4f}",
                "0.005",
                max(found["gap"]) <= 0.005,
            )
            yield "  latency (estimate)", span(found["latency"], ".0f") + " ns", "", None
        unseen = (
            f"{key.removeprefix('passing unseen ')} {min(shares):.0%}"
            for key, shares in found.items()
            if "unseen" in key
        )
        yield "  fires, on the worst seed", "; ".join(unseen), "", None


def paper() -> Iterator[Row]:
    for name, found in _judge("anomaly-paper", range(3)).items():
        yield (
            f"`{name}`: AUC on " + ", ".join(SIGNALS),
            "; ".join(span(found[signal], ".2f") for signal in SIGNALS),
            "",
            None,
        )
        yield (
            f"  mean AUC; smeared by {SMEARING_GEV:g} GeV",
            f"{span(found['mean'], '.3f')}; {span(found['smeared mean'], '.3f')}",
            "",
            None,
        )
        yield "  A->4l efficiency", span(found["passing a4l"], ".1%"), "", None
        yield (
            "  background passing; smeared",
            f"{np.mean(found['passing test']):.2e}; {np.mean(found['passing smeared test']):.2e}",
            "",
            None,
        )
        yield (
            "  fires on a 2 TeV object, by kind and seed",
            span([share for kind in KINDS for share in found[f"passing {kind}"]], ".0%"),
            "",
            None,
        )


def smearing() -> Iterator[Row]:
    for label, strength in (("plain", 0.0), ("trained on smeared events", SMEARING_GEV)):
        for name, found in _judge("anomaly", range(5), strength).items():
            mean = {key: np.mean(values) for key, values in found.items()}
            figures = [
                f"AUC {mean['mean']:.3f} -> {mean['smeared mean']:.3f}",
                f"A->4l {mean['passing a4l']:.0%} -> {mean['passing smeared a4l']:.0%}",
                f"background {mean['passing test']:.2e} -> {mean['passing smeared test']:.2e}",
                f"at pT x 1.1, {mean['passing scaled test']:.2e}",
            ]
            yield f"`{name}`, {label}: unchanged -> smeared by {SMEARING_GEV:g} GeV", "; ".join(figures), "", None
