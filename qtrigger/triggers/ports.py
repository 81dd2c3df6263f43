"""Which working point each threshold port holds, after a save or a rebuild."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from qtrigger.calibration.working_points import DEFAULT_NAME, Threshold
from qtrigger.core.progress import log


@dataclass(frozen=True)
class PortSettings:
    """`saved` has the ports of each save of the user's. A port that is in none has the build's own cut."""

    thresholds: list[Threshold]
    saved: list[list[int]]

    @staticmethod
    def of(thresholds: Sequence[Threshold], saved: list[list[int]] | None, built: Threshold | None) -> "PortSettings":
        """A cut that is not the `built` one is the user's even if no save lists it, as after an edit or in format 1."""

        def is_built(cut: Threshold) -> bool:
            if built is None:
                return cut.port == 0 and saved is not None
            return cut.model_copy(update={"name": built.name}) == built

        listed = {port for ports in saved or () for port in ports}
        others = [cut for cut in thresholds if cut.port not in listed and not is_built(cut)]
        # The points of one save were set on the same events.
        found = [[cut.port for cut in cuts] for _, cuts in groupby(others, key=lambda cut: cut.events)]
        return PortSettings(list(thresholds), [*(saved or ()), *found])

    @property
    def users(self) -> list[Threshold]:
        return [cut for cut in self.thresholds if any(cut.port in ports for ports in self.saved)]

    def after_saving(self, cuts: Sequence[Threshold]) -> "PortSettings":
        """One point changes its port alone. Several are a new set, which also ends the rest of the set before it."""
        ports, names = [cut.port for cut in cuts], {cut.name.casefold() for cut in cuts}
        earlier = {port for each in self.saved if set(each) & set(ports) for port in each}
        kept = []
        for cut in self.thresholds:
            if len(cuts) > 1 and cut.port > max(ports) and (cut.port in earlier or cut.name.casefold() in names):
                log.warning(f"Port {cut.port} is cleared: its {cut.name}, at {cut.threshold}, was of the earlier set.")
            elif cut.port not in ports:
                kept.append(cut)
        saved = ([cut.port for cut in kept if cut.port in each] for each in self.saved)
        unnamed = [cut.name for cut in cuts] == [DEFAULT_NAME]
        return PortSettings(_named_apart([*kept, *cuts] if unnamed else [*cuts, *kept]), [*filter(None, saved), ports])

    def after_rebuilding(self, built: Sequence[Threshold]) -> "PortSettings":
        """The new build's cuts take only the ports that the user has not set."""
        taken = {cut.port for cut in self.users}
        return PortSettings(_named_apart([*self.users, *(cut for cut in built if cut.port not in taken)]), self.saved)


def _named_apart(cuts: Sequence[Threshold]) -> list[Threshold]:
    """By port. Menus pick a point by its name in any letter case, so the first to have a name keeps it."""
    named: dict[str, Threshold] = {}
    for cut in cuts:
        name = cut.name
        while name.casefold() in named:
            name = f"{name}-port{cut.port}"
        if name != cut.name:
            log.warning(
                f"Port {named[cut.name.casefold()].port} has the name {cut.name}, so port {cut.port} is {name}."
            )
        named[name.casefold()] = cut.model_copy(update={"name": name})
    return sorted(named.values(), key=lambda cut: cut.port)
