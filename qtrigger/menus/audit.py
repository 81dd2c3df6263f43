"""What a pass over a menu's events notes besides the rates: saturated inputs, training events and repeated events."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from qtrigger.events.repeats import digests, require_distinct, sketch
from qtrigger.events.samples import Measured, Sample
from qtrigger.menus.seeds import Menu
from qtrigger.menus.supplies import MenuChunk


@dataclass(frozen=True)
class Audit:
    """`saturated` counts each trigger's input values. `trained` pairs a trigger with a file of its training events."""

    saturated: Counter[str]
    trained: frozenset[tuple[str, str]]
    sketches: tuple[tuple[str, np.ndarray], ...]

    def __add__(self, other: "Audit") -> "Audit":
        return Audit(self.saturated + other.saturated, self.trained | other.trained, self.sketches + other.sketches)

    def require_distinct_files(self) -> None:
        by_file: dict[str, list[np.ndarray]] = {}
        for file, part in self.sketches:
            by_file.setdefault(file, []).append(part)
        require_distinct(by_file)


def auditor(menu: Menu, sample: Sample) -> Callable[[MenuChunk, Measured], Audit]:
    witnesses = {key: trigger.witnesses for key, trigger in menu.triggers.items()}
    compared, total = sample.counted_once and len(sample.sources) > 1, sample.total

    def audit(chunk: MenuChunk, measured: Measured) -> Audit:
        trained = [key for key, codes in chunk.codes.items() if (own := witnesses[key]) and own.appear_in(codes)]
        # A menu reads no rows of slots, so an event is known by the summed pT of each collection.
        sums = [lists.summed("pt") for lists in chunk.lists.values() if compared and "pt" in lists.fields]
        sketches = ((measured.origin, sketch(digests(np.column_stack(sums)), total)),) if sums else ()
        return Audit(Counter(chunk.saturated), frozenset((key, measured.origin) for key in trained), sketches)

    return audit
