"""Holds triggers to their hardware budgets and, if asked, searches for the pruning and bit widths that meet them.

The search starts from the recipe's precision. It tries each step down (prune a layer, narrow its weights, narrow the
activations, shorten the surrogate's words) on the trained models without retraining, and takes the one that removes
the most excess for the least loss. After a few steps it retrains, and measures again.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from qtrigger.calibration.counts import ScoreCounts
from qtrigger.core.errors import InputError
from qtrigger.core.progress import log
from qtrigger.kinds.detector import Detector, LoweredModel
from qtrigger.models.networks.compression import coarser_precisions, compressed
from qtrigger.pipeline.training import Trainer
from qtrigger.recipes.recipe import Recipe
from qtrigger.report.training import SearchedDesign, SearchedModel
from qtrigger.toolchain.emulator import Emulator
from qtrigger.toolchain.hardware import Hardware
from qtrigger.toolchain.parts import require_part

_JUDGED_EVENTS = 20_000
# The search retrains when the area has fallen to this share since it last did.
_RETRAIN_AT = 0.6
_MOST_RETRAININGS = 12
# Retraining wins back most of what a change to the weights loses, but nothing of what coarser values lose.
_LASTING_SHARE = 0.01

# A recipe one step smaller, the detectors that it changes (from the present weights), and whether retraining helps.
_Step = tuple[Recipe, dict[str, Detector], bool]


@dataclass(frozen=True)
class _Candidate:
    recipe: Recipe
    trained: dict[str, LoweredModel]
    hardware: dict[str, Hardware]

    @staticmethod
    def of(recipe: Recipe, trained: dict[str, LoweredModel]) -> "_Candidate":
        return _Candidate(recipe, trained, {name: each.pipeline.estimate() for name, each in trained.items()})

    def limits(self) -> Iterator[tuple[str, str, float, float]]:
        """(model, setting, what it takes, its limit) for each limit that is set."""
        for name, hardware in self.hardware.items():
            for setting, used in (("latency_ns", hardware.latency_ns), ("luts", hardware.lut), ("dsps", hardware.dsp)):
                own = getattr(self.recipe.models[name].budget, setting)
                if (limit := getattr(self.recipe.budget, setting) if own is None else own) is not None:
                    yield name, setting, used, limit

    def misses(self) -> list[str]:
        return [
            f"{name} takes {used:,.5g} where {setting} is {limit:,g}"
            for name, setting, used, limit in self.limits()
            if used > limit
        ]

    @property
    def over_budget(self) -> set[str]:
        return {name for name, _, used, limit in self.limits() if used > limit}

    @property
    def excess(self) -> float:
        """How far it is over budget. Latency comes in whole clocks, so the stages' delay shows progress within one."""
        total = 0.0
        for name, setting, used, limit in self.limits():
            if used > limit:
                hardware = self.hardware[name]
                delay = hardware.latency_cycles * (hardware.slowest_stage_ns or 0) / 4 if setting == "latency_ns" else 0
                total += float(np.log((used + delay + 1) / (limit + 1)))
        return total

    @property
    def luts(self) -> int:
        return sum(hardware.lut for hardware in self.hardware.values())


def meet_budgets(trainer: Trainer) -> tuple[Recipe, dict[str, LoweredModel], list[SearchedDesign]]:
    """The recipe as it was built, its trained models, and each design that a search trained on the way."""
    require_part(trainer.recipe.firmware)
    design = _train(trainer, trainer.recipe)
    if not design.misses():
        return design.recipe, _fitting(design.trained), []
    if not design.recipe.budget.search:
        raise InputError(
            f"the budget is not met: {'; '.join(design.misses())}.\nRaise it, or set budget.search to true."
        )

    samples = trainer.samples(_JUDGED_EVENTS)
    start = _rarities(design, samples)
    tried = [design]
    while design.misses() and len(tried) <= _MOST_RETRAININGS:
        log.info("over budget (%s); searching", "; ".join(design.misses()))
        recipe = _step_down(trainer, design, samples)
        if recipe == design.recipe:
            break
        design = _train(trainer, recipe)
        tried.append(design)
    if design.misses():
        nearest = min(tried, key=lambda each: each.excess)
        raise InputError(
            f"the budget cannot be met. In the nearest of {len(tried)} designs, {'; '.join(nearest.misses())}.\n"
            "Raise the budget, or give the networks fewer layers."
        )
    points = []
    for each in tried:
        losses = _losses(_rarities(each, samples), start)
        figures = {
            name: SearchedModel(latency_ns=used.latency_ns, lut=used.lut, dsp=used.dsp, loss=losses[name])
            for name, used in each.hardware.items()
        }
        points.append(SearchedDesign(models=figures, within_budget=not each.misses()))
    found = design.recipe.model_copy(update={"budget": design.recipe.budget.model_copy(update={"search": False})})
    return found, _fitting(design.trained), points


def _train(trainer: Trainer, recipe: Recipe) -> _Candidate:
    trained = {}
    for name, model in recipe.models.items():
        trained[name] = trainer.train(name, model, recipe.embedding)
        # Unless a search may yet make it smaller, a model that cannot run stops the build before the next is trained.
        if not recipe.budget.search:
            _fitting({name: trained[name]})
    return _Candidate.of(recipe, trained)


def _fitting(trained: dict[str, LoweredModel]) -> dict[str, LoweredModel]:
    """The same models, once each meets its clock and fits its part."""
    from qtrigger.toolchain.rtl.fit import require_fit

    for name, model in trained.items():
        require_fit(name, model.program, model.pipeline, model.target)
    return trained


def _rarities(design: _Candidate, samples: list[np.ndarray]) -> dict[str, np.ndarray]:
    """For each event, minus the log of the share of background that scores as high: the cut at which it would fire."""
    rarities = {}
    for name, trained in design.trained.items():
        scores = Emulator(trained.program).scores(np.concatenate(samples))
        background = ScoreCounts.of(scores[: len(samples[0])])
        rarities[name] = -np.log(background.share_above(scores) + 1 / background.events)
    return rarities


def _losses(rarities: dict[str, np.ndarray], reference: dict[str, np.ndarray]) -> dict[str, float]:
    """No signal takes part: the loss is how far events have moved in rarity, in root mean square."""
    return {name: float(np.sqrt(np.mean((each - reference[name]) ** 2))) for name, each in rarities.items()}


def _step_down(trainer: Trainer, design: _Candidate, samples: list[np.ndarray]) -> Recipe:
    luts, few = design.luts, np.concatenate(trainer.samples(_JUDGED_EVENTS // 4))
    while design.misses() and design.luts > _RETRAIN_AT * luts:
        before = _rarities(design, samples)
        ranked = []
        for recipe, detectors, retrainable in (*_embedding_steps(design, few), *_head_steps(design, few)):
            lowered = {name: trainer.lower(name, detector) for name, detector in detectors.items()}
            changed = _Candidate.of(recipe, lowered)
            step = _Candidate(recipe, design.trained | lowered, design.hardware | changed.hardware)
            # A step that only saves area still counts a little, since fewer terms end in shallower sums.
            gain = design.excess - step.excess + 0.1 * np.log(design.luts / max(step.luts, 1))
            if gain > 1e-3:
                loss = sum(np.square(list(_losses(_rarities(changed, samples), before).values())))
                ranked.append(((loss * (_LASTING_SHARE if retrainable else 1) + 1e-4) / gain, step))
        if not ranked:
            break
        design = min(ranked, key=lambda pair: pair[0])[1]
    return design.recipe


def _embedding_steps(design: _Candidate, codes: np.ndarray) -> Iterator[_Step]:
    recipe = design.recipe
    embedded = {name: each.detector for name, each in design.trained.items() if each.detector.front.embedding}
    front = next((detector.front for detector in embedded.values()), None)
    if recipe.embedding and front and front.embedding and design.over_budget & set(embedded):
        for precision, retrainable in coarser_precisions(recipe.embedding, front.embedding):
            smaller = replace(front, embedding=compressed(front.embedding, precision, front.encoded(codes)))
            settings = recipe.embedding.model_copy(update={"precision": precision})
            detectors = {name: replace(each, front=smaller) for name, each in embedded.items()}
            yield recipe.model_copy(update={"embedding": settings}), detectors, retrainable


def _head_steps(design: _Candidate, codes: np.ndarray) -> Iterator[_Step]:
    recipe = design.recipe
    for name in sorted(design.over_budget):
        detector = design.trained[name].detector
        for model, head, retrainable in recipe.models[name].smaller(detector.head, detector.front(codes)):
            smaller = recipe.model_copy(update={"models": recipe.models | {name: model}})
            yield smaller, {name: replace(detector, head=head)}, retrainable
