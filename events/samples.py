"""Samples, which stream the events of several sources as codes, and the split into disjoint shares."""

import glob
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from qtrigger.events.codes import InputFormat
from qtrigger.events.errors import InputError
from qtrigger.events.parallel import ordered_map
from qtrigger.events.sources import Source, file_source, split_location

Result = TypeVar("Result")

# The shuffle multiplies two event numbers in 63 bits.
MAX_EVENTS = 3_000_000_000


@dataclass(frozen=True)
class Share:
    """The events that a shuffle of `total` puts in places `start` to `stop`.

    Event i goes to place (stride * i + shift) mod total, so shares have exact sizes, need no memory, and draw evenly
    from files that are sorted by process or by time.
    """

    total: int
    seed: int
    start: int
    stop: int

    def holds(self, events: np.ndarray) -> np.ndarray:
        random = np.random.default_rng([self.seed, self.total])
        # Near the golden section, multiples of the stride are spread most evenly.
        stride = int(self.total * random.uniform(0.6179, 0.6181))
        while math.gcd(stride, self.total) != 1:
            stride += 1
        place = (events * stride + random.integers(self.total)) % self.total
        return (place >= self.start) & (place < self.stop)


@dataclass(frozen=True)
class Chunk:
    """Some events as codes, and how many of their values saturated."""

    codes: np.ndarray
    saturated: int


@dataclass(frozen=True)
class Sample:
    """The events of some sources, one after another, or one share of them."""

    sources: tuple[Source, ...]
    share: Share | None = None

    @property
    def name(self) -> str:
        return ", ".join(source.name for source in self.sources)

    @property
    def count(self) -> int:
        return self.share.stop - self.share.start if self.share else self.total

    @property
    def total(self) -> int:
        """The events of the sources, whatever the share."""
        return sum(source.count for source in self.sources)

    @property
    def synthetic(self) -> bool:
        return any(source.synthetic for source in self.sources)

    def split(self, counts: list[int], seed: int) -> list["Sample"]:
        """Disjoint shares of the given sizes."""
        if self.count > MAX_EVENTS:
            raise InputError(f"{self.name}: {self.count:,} events are more than the {MAX_EVENTS:,} that can be split.")
        edges = np.cumsum([0, *counts]).tolist()
        return [replace(self, share=Share(self.count, seed, *edges[part : part + 2])) for part in range(len(counts))]

    def head(self, count: int) -> "Sample":
        """At most `count` of the events; of a share, ones drawn evenly from all of it."""
        if self.share:
            return replace(self, share=replace(self.share, stop=min(self.share.stop, self.share.start + count)))
        if self.count <= count:
            return self
        if all(source.synthetic for source in self.sources) and len(self.sources) == 1:
            return Sample((replace(self.sources[0], count=count),))
        return self.split([count], seed=0)[0]

    def require_features(self, features: int, objects: bool) -> None:
        for source in self.sources:
            if source.features != features:
                shapes = "(events, 19, 4), (events, 19, 3) or (events, 57)" if objects else f"(events, {features})"
                raise InputError(
                    f"{source.name}: its events have {source.features} values; the shape must be {shapes}."
                )

    def map_values(
        self, work: Callable[[Source, int, np.ndarray, np.ndarray | slice], Result], label: str | None = None
    ) -> Iterator[Result]:
        """`work(source, first event, stored values, rows of this sample)` for each chunk, in order, on all cores."""

        def run(task: tuple[Source, int, int, int]) -> Result:
            source, before, start, stop = task
            rows = self.share.holds(np.arange(before + start, before + stop)) if self.share else slice(None)
            return work(source, start, source.read(start, stop), rows)

        firsts = np.cumsum([0] + [source.count for source in self.sources]).tolist()
        tasks = [(source, firsts[at], *span) for at, source in enumerate(self.sources) for span in source.spans()]
        with progress(label, firsts[-1], " events") as bar:
            for (_, _, start, stop), result in zip(tasks, ordered_map(run, tasks), strict=True):
                bar.update(stop - start)
                yield result

    def map(self, inputs: InputFormat, work: Callable[[Chunk], Result], label: str | None = None) -> Iterator[Result]:
        """`work` on each chunk of codes, in order, on all cores. A label shows progress."""
        self.require_features(len(inputs.fields), inputs.objects)

        def digitised(source: Source, first: int, values: np.ndarray, rows: np.ndarray | slice) -> Result:
            if source.holds_codes:
                return work(Chunk(inputs.accept(values, source.name, first)[rows], 0))
            codes, saturated = inputs.digitise(values, source.name, first)
            return work(Chunk(codes[rows], int(saturated[rows].sum())))

        return self.map_values(digitised, label)

    def load(self, inputs: InputFormat, label: str | None = None) -> Chunk:
        """All the events at once."""
        chunks = list(self.map(inputs, lambda chunk: chunk, label))
        return Chunk(np.concatenate([chunk.codes for chunk in chunks]), sum(chunk.saturated for chunk in chunks))

    def load_values(self, inputs: InputFormat) -> np.ndarray:
        """All the events at once, checked as for `inputs` but not digitised."""
        self.require_features(len(inputs.fields), inputs.objects)

        def checked(source: Source, first: int, values: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
            if source.holds_codes:
                values = inputs.values(inputs.accept(values, source.name, first))
            inputs.digitise(values, source.name, first)
            return (
                np.clip(values[rows], -1e30, 1e30).astype(np.float32)
                if values.itemsize > 4
                else values[rows].astype(np.float32)
            )

        return np.concatenate(list(self.map_values(checked, "reading")))


def file_sample(locations: Sequence[str | Path], holds_codes: bool = False) -> Sample:
    return Sample(tuple(file_source(location, holds_codes) for location in expanded(locations)))


def expanded(locations: Sequence[str | Path]) -> list[str]:
    """With each glob replaced by its files. A file that is named twice is refused: its events would count twice."""
    found = []
    for location in map(str, locations):
        if not glob.has_magic(location) or split_location(location)[0].exists():
            found.append(location)
            continue
        pattern, _, inner = location.rpartition(":")
        files = sorted(glob.glob(location, recursive=True))  # noqa: PTH207
        files = files or [f"{file}:{inner}" for file in sorted(glob.glob(pattern, recursive=True))]  # noqa: PTH207
        if not files:
            raise InputError(f"{location}: no file matches.")
        found += files
    seen = set()
    for location in found:
        path, dataset = split_location(location)
        if (path.resolve(), dataset) in seen:
            raise InputError(f"{location}: is given twice.")
        seen.add((path.resolve(), dataset))
    return found


def progress(label: str | None, total: int, unit: str) -> tqdm:
    """A bar on standard error, which shows only on a terminal, for labelled work that lasts."""
    return tqdm(
        desc=label, total=total, unit=unit, unit_scale=True, leave=False, delay=1, disable=None if label else True
    )
