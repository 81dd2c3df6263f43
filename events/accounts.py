"""Tells the user what was read from their files: the rows, columns, unit and weights, and what did not fit."""

from collections.abc import Sequence

from qtrigger.core.progress import log
from qtrigger.events.columns import is_like_weights, listed
from qtrigger.events.sources import Source


def say_what_is_read(sources: Sequence[Source], what: str) -> None:
    """One line for each group of files that are read alike."""
    groups: dict[str, list[Source]] = {}
    for source in sources:
        groups.setdefault(_contents(source), []).append(source)
    for contents, group in groups.items():
        log.info(f"{_names(group)}: {sum(source.count for source in group):,} {what}{contents}.")
    for source in sources:
        if rows := source.selection:
            log.warning(f"{source.name}: {rows.total - source.count:,} rows of the other label are left out.")


def _contents(source: Source) -> str:
    if source.feature_columns and source.columns:
        unused = [
            name for name in (*source.columns.names, *source.columns.unreadable) if name not in source.feature_columns
        ]
        others = f" (and not {listed(unused, 10)})" if unused and source.columns.named else ""
        return f", from the columns {listed(source.feature_columns, 30)}{others}"
    if source.holds_codes:
        return f" of {source.features} input codes"
    if source.contents:
        return f" with {listed(source.contents.mapping, 8)}, in {source.unit or 'GeV'}"
    return f" of {source.features} values" if source.features > 1 else ""


def _names(sources: Sequence[Source]) -> str:
    return listed((source.name for source in sources), 3)


def say_weights(sources: Sequence[Source], origin: str | None, asked_for_none: bool) -> None:
    if not (files := [source for source in sources if source.identity]):
        return
    log.info(f"{_names(files)}: {f'weighted by {origin}' if origin else 'each event counts once'}.")
    names = files[0].columns.names if files[0].columns and not (origin or asked_for_none) else ()
    if alike := [name for name in names if is_like_weights(name) and name not in files[0].feature_columns]:
        _warn_once(
            files[0], f"{files[0].name}: {listed(alike, 3)} is not used. If it holds weights, name it in --weights."
        )


def say_unsorted(source: Source, events: int) -> None:
    done = "As codes, they are scored as they stand." if source.holds_codes else "They were sorted."
    _warn_once(source, f"{source.name}: {events:,} events have objects out of the order of falling pT. {done}")


def say_saturated(sources: Sequence[Source], values: int) -> None:
    if values and any(source.identity for source in sources):
        _warn_once(
            sources[0], f"{_names(sources)}: {values:,} values lie past the range of their inputs, and saturate."
        )


def _warn_once(source: Source, message: str) -> None:
    if message not in source.warned:
        source.warned.add(message)
        log.warning(f"warning: {message}")
