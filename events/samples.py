"""Samples, which stream the events of several sources as codes, and the split into disjoint shares."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import TypeVar

import numpy as np

from qtrigger.core.cluster import spread_map
from qtrigger.core.errors import InputError
from qtrigger.core.progress import progress
from qtrigger.events.accounts import say_saturated, say_unsorted
from qtrigger.events.checks import cleaned, count_unsorted, require_possible
from qtrigger.events.codes import InputFormat
from qtrigger.events.files import Files, as_files, checked_sources, expanded, file_source, given_source, with_events
from qtrigger.events.layout import Floors, Layout
from qtrigger.events.reading import OBJECTS, Reading
from qtrigger.events.repeats import digests, require_distinct, sketch
from qtrigger.events.shares import MAX_EVENTS, Share
from qtrigger.events.sources import Source

Result = TypeVar("Result")
Events = np.ndarray | Files
Rows = np.ndarray | slice

# Keys of a chunk's `extras`. The space in front keeps them apart from the names of columns.
WEIGHT, PILEUP = " weight", " pile-up"


@dataclass(frozen=True)
class Chunk:
    """Some events as codes, how many values saturated, how many came unsorted, their other columns, and their file."""

    codes: np.ndarray
    saturated: int
    unsorted: int = 0
    extras: dict[str, np.ndarray] = field(default_factory=dict)
    origin: str = ""

    @property
    def weights(self) -> np.ndarray | None:
        return self.extras.get(WEIGHT)

    def taken(self, rows: np.ndarray) -> "Chunk":
        return Chunk(self.codes[rows], 0, extras=_picked(self.extras, rows), origin=self.origin)


@dataclass(frozen=True)
class Measured:
    """Some events as measured, their numbers among all the sources' events, their other columns and their file."""

    values: np.ndarray
    numbers: np.ndarray
    extras: dict[str, np.ndarray]
    origin: str = ""


@dataclass(frozen=True)
class _Findings:
    """What a pass notes of a chunk, besides its result. `digests` are those of some of its events."""

    unsorted: int = 0
    saturated: int = 0
    digests: np.ndarray | None = None


@dataclass(frozen=True)
class Sample:
    """The events of some sources, one after another, or one share of them.

    If they must be `counted_once`, a pass that finds the same events in two sources ends in an error.
    """

    sources: tuple[Source, ...]
    share: Share | None = None
    counted_once: bool = False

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
    def firsts(self) -> list[int]:
        """For each source, the number of its first event among those of all the sources."""
        return np.cumsum([0] + [source.count for source in self.sources[:-1]]).tolist()

    @property
    def synthetic(self) -> bool:
        return any(source.synthetic for source in self.sources)

    @property
    def offline(self) -> bool:
        """Whether some objects were reconstructed offline, and so are not what Level 1 saw."""
        return any(source.offline for source in self.sources)

    def split(self, counts: list[int], seed: int, unshuffled: int = 0) -> list["Sample"]:
        """Disjoint shares of the given sizes."""
        if not self.share and self.count > MAX_EVENTS:
            raise InputError(f"{self.name}: {self.count:,} events are more than the {MAX_EVENTS:,} that can be split.")
        whole = self.share or Share(self.count, seed, 0, self.count, unshuffled)
        edges = accumulate(map(int, counts), initial=whole.start)
        return [replace(self, share=replace(whole, start=start, stop=stop)) for start, stop in pairwise(edges)]

    def in_content_order(self) -> "Sample":
        """With the sources in an order that their events decide, so that a split does not depend on how they came."""
        if len(self.sources) == 1:
            return self
        keys = [(source.count, fingerprint(source) if source.features else source.identity) for source in self.sources]
        return replace(self, sources=tuple(self.sources[at] for at in sorted(range(len(keys)), key=keys.__getitem__)))

    def in_order_of(self, other: "Sample") -> "Sample":
        """With its files in the order that they have in the other sample. Any that it lacks come last."""
        places = {source.identity: at for at, source in enumerate(other.sources)}
        ordered = sorted(self.sources, key=lambda source: (places.get(source.identity, len(places)), source.identity))
        return replace(self, sources=tuple(ordered))

    def lies_within(self, other: "Sample") -> bool:
        """Whether both are shares of one shuffle of the same files, and the other has all of this one's events."""
        own, around = self.share, other.share
        return bool(
            own
            and around
            and [source.identity for source in self.sources] == [source.identity for source in other.sources]
            and replace(own, start=min(own.start, around.start), stop=max(own.stop, around.stop)) == around
        )

    def head(self, count: int) -> "Sample":
        """At most `count` of the events; if there are more, they are drawn evenly from all of them."""
        if self.share:
            return replace(self, share=replace(self.share, stop=min(self.share.stop, self.share.start + count)))
        if self.count <= count:
            return self
        if len(self.sources) == 1 and self.synthetic and not self.sources[0].external:
            return replace(self, sources=(replace(self.sources[0], count=count),))
        return self.split([count], seed=0)[0]

    @property
    def floors(self) -> Floors | None:
        """Those of any file that lacks the softer objects."""
        return next(filter(None, (source.floors for source in self.sources)), None)

    @property
    def feature_names(self) -> tuple[str, ...]:
        """Those of plain features, if some file names them."""
        return next((source.feature_names for source in self.sources if source.feature_names), ())

    @property
    def marks(self) -> dict[str, bool]:
        """The ways in which its events are not what the hardware saw, which a file that they are written to keeps."""
        return {"synthetic": self.synthetic, "offline": self.offline, "reduced": bool(self.floors)}

    def in_layout(self, layout: Layout) -> "Sample":
        return replace(self, sources=tuple(source.in_layout(layout) for source in self.sources))

    def for_inputs(self, inputs: InputFormat) -> "Sample":
        """The events as a trigger of that format reads them. It is an error if some file cannot give that."""
        if inputs.layout:
            return self.in_layout(inputs.layout)
        self.require_features(len(inputs.fields))
        return self

    def require_features(self, count: int) -> None:
        for source in self.sources:
            if source.features != count:
                raise InputError(
                    f"{source.name}: its events have {source.features} values; the shape must be (events, {count})."
                )

    def rechunked(self, events: int) -> "Sample":
        return replace(self, sources=tuple(replace(source, chunk_events=events) for source in self.sources))

    def map_values(
        self, work: Callable[[Source, int, np.ndarray, Rows], Result], label: str | None = None
    ) -> Iterator[Result]:
        """`work(source, first event, stored values, rows of this sample)` for each chunk, in order, on all cores."""

        def stored(source: Source, first: int, values: np.ndarray, numbers: np.ndarray) -> tuple[Result, _Findings]:
            return work(source, first, values, _rows(self.share, numbers)), _Findings()

        return self._map(stored, label)

    def map(self, inputs: InputFormat, work: Callable[[Chunk], Result], label: str | None = None) -> Iterator[Result]:
        """`work` on each chunk of codes, in order, on all cores. A label shows progress."""
        return (result for _, result in self.map_shares({"": self.share}, inputs, lambda _, chunk: work(chunk), label))

    def map_shares(
        self,
        shares: dict[str, Share | None],
        inputs: InputFormat,
        work: Callable[[str, Chunk], Result],
        label: str | None,
    ) -> Iterator[tuple[str, Result]]:
        """Like `map` for each of several named shares of these sources, which are read only once."""

        def digitised(source: Source, first: int, values: np.ndarray, numbers: np.ndarray) -> tuple[list, _Findings]:
            extras, results = source.extras(first, first + len(values)), []
            if source.holds_codes:
                values = inputs.accept(values, source.name, first)
            clean, unsorted = _cleaned(source, first, values, inputs.layout)
            unsaturated = values, np.zeros(len(values), np.int16)
            codes, saturated = (
                unsaturated
                if source.holds_codes
                else inputs.digitise(inputs.from_gev(clean), source.name, first, source.on_grid)
            )
            for name, share in shares.items():
                rows = _rows(share, numbers)
                chunk = Chunk(codes[rows], int(saturated[rows].sum()), unsorted, _picked(extras, rows), source.name)
                results.append((name, work(name, chunk)))
            return results, _Findings(unsorted, int(saturated.sum()), self._sketch(codes))

        return chain.from_iterable(self.for_inputs(inputs)._map(digitised, label))

    def map_measured(
        self,
        layout: Layout | None,
        work: Callable[[Measured], Result],
        label: str | None = None,
        codes: InputFormat | None = None,
    ) -> Iterator[Result]:
        """Like `map`, on values that are checked but not digitised. `codes` is the format of any input codes."""

        def checked(source: Source, first: int, values: np.ndarray, numbers: np.ndarray) -> tuple[Result, _Findings]:
            rows = _rows(self.share, numbers)
            numbers, extras = numbers[rows], _picked(source.extras(first, first + len(values)), rows)
            if codes and source.holds_codes:
                values, unsorted = codes.values(codes.accept(values, source.name, first)), 0
            else:
                values, unsorted = _cleaned(source, first, values, layout)
                if source.features and (source.external or not source.synthetic):
                    require_possible(values, layout, source.name, first)
            result = work(Measured(values[rows], numbers, extras, source.name))
            return result, _Findings(unsorted, digests=self._sketch(values))

        return (self.in_layout(layout) if layout else self)._map(checked, label)

    def _sketch(self, rows: np.ndarray) -> np.ndarray | None:
        checked = self.counted_once and len(self.sources) > 1 and rows.shape[1]
        return sketch(digests(rows), self.total) if checked else None

    def _map(
        self, work: Callable[[Source, int, np.ndarray, np.ndarray], tuple[Result, _Findings]], label: str | None
    ) -> Iterator[Result]:
        """`work(source, first event, values, the events' numbers in the sample)` on each chunk."""
        firsts = self.firsts

        def run(task: tuple[int, int, int]) -> tuple[Result, _Findings]:
            at, start, stop = task
            return work(
                self.sources[at], start, self.sources[at].read(start, stop), firsts[at] + np.arange(start, stop)
            )

        tasks = [(at, *span) for at, source in enumerate(self.sources) for span in source.spans()]
        unsorted, saturated, sketches = 0, 0, defaultdict(list)
        with progress(label, self.total, " events") as bar:
            for (at, start, stop), (result, found) in zip(tasks, spread_map(run, tasks), strict=True):
                bar.update(stop - start)
                source = self.sources[at]
                unsorted, saturated = (unsorted if start else 0) + found.unsorted, saturated + found.saturated
                if found.digests is not None:
                    sketches[source.name].append(found.digests)
                if unsorted and stop == source.count:
                    say_unsorted(source, unsorted)
                yield result
        say_saturated(self.sources, saturated)
        require_distinct(sketches)

    def load(self, inputs: InputFormat, label: str | None = None) -> Chunk:
        """All the events at once."""
        return joined_chunks(list(self.map(inputs, lambda chunk: chunk, label)))

    def load_values(self, inputs: InputFormat) -> np.ndarray:
        """All the events at once, checked as for `inputs` but not digitised."""

        def single_precision(chunk: Measured) -> np.ndarray:
            values = np.clip(chunk.values, -1e30, 1e30) if chunk.values.itemsize > 4 else chunk.values
            return values.astype(np.float32)

        return np.concatenate(
            list(self.for_inputs(inputs).map_measured(inputs.layout, single_precision, "reading", inputs))
        )


def _cleaned(source: Source, first: int, values: np.ndarray, layout: Layout | None) -> tuple[np.ndarray, int]:
    """A user's objects in GeV and in order, and how many events were out of order. Codes stay as they are."""
    if not (layout and source.external):
        return values, 0
    if source.holds_codes:
        return values, count_unsorted(np.ascontiguousarray(values, np.int64), layout)
    return cleaned(values, layout, source.unit, source.name, first)


def _rows(share: Share | None, numbers: np.ndarray) -> Rows:
    return share.contains(numbers) if share else slice(None)


def _picked(columns: dict[str, np.ndarray], rows: Rows) -> dict[str, np.ndarray]:
    return {role: column[rows] for role, column in columns.items()}


def joined_chunks(chunks: Sequence[Chunk]) -> Chunk:
    extras = {role: np.concatenate([chunk.extras[role] for chunk in chunks]) for role in chunks[0].extras}
    origin = ", ".join(dict.fromkeys(chunk.origin for chunk in chunks))
    codes, saturated = np.concatenate([chunk.codes for chunk in chunks]), sum(chunk.saturated for chunk in chunks)
    return Chunk(codes, saturated, extras=extras, origin=origin)


def file_sample(locations: Files, holds_codes: bool = False, how: Reading = OBJECTS) -> Sample:
    """The events of some files or globs."""
    sources = checked_sources((file_source(location, holds_codes, how) for location in expanded(locations)), how)
    return Sample(sources, counted_once=how.rows != "all")


def fingerprint(source: Source) -> str:
    """A hash of the number of events and of the first 256, which recognises a file under any name."""
    first = np.asarray(source.read(0, min(source.count, 256)), np.float32)
    return hashlib.sha256(f"{source.count}".encode() + first.tobytes()).hexdigest()


def as_sample(events: Events, codes: bool = False, how: Reading = OBJECTS) -> Sample:
    if isinstance(events, np.ndarray):
        return Sample(with_events([given_source(events, "the events", codes, how)]))
    files = as_files(events)
    if not len(files) or not all(isinstance(file, str | Path) for file in files):
        raise InputError("events are a NumPy array, a file's path or a list of paths.")
    return file_sample(files, codes, how)
