"""A menu as it is run: its seeds with their cuts parsed, their triggers opened and their prescales settled."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from qtrigger.core.errors import InputError, require_file
from qtrigger.core.yaml_files import checked, read_yaml
from qtrigger.events.columns import listed
from qtrigger.events.layout import NANOAOD_FLOORS, Floors, floors_of
from qtrigger.menus.expressions import WORDS, Expression, Vocabulary
from qtrigger.menus.prescales import Prescales, read_prescales
from qtrigger.menus.settings import MenuSettings, PrescaleTable, SeedSettings
from qtrigger.menus.terms import LOWER_BOUNDS, least_passing, needed_fields, with_threshold
from qtrigger.triggers.trigger import Trigger


@dataclass(frozen=True)
class Seed:
    """`trigger` is a key of the menu's triggers. Without that or a cut, the seed is the stored bit of its name.

    `bit` is its own, or else its index in the prescale table.
    """

    name: str
    settings: SeedSettings
    cut: Expression | None
    trigger: str | None
    threshold: int | float | None
    prescale: float
    bit: int | None

    @property
    def has_threshold(self) -> bool:
        return bool(self.trigger or (self.cut and self.cut.has_threshold))

    @property
    def probability(self) -> float:
        return keep_probability(self.prescale)

    @property
    def is_tuned(self) -> bool:
        return self.has_threshold and self.settings.tune is not None

    @property
    def is_imported(self) -> bool:
        return self.settings.bit is not None

    @property
    def triggers(self) -> list[str]:
        """Its own, and those whose scores its cut compares."""
        return [*([self.trigger] if self.trigger else []), *(self.cut.scores if self.cut else [])]


def keep_probability(prescale: float) -> float:
    return 1 / prescale if prescale else 0.0


@dataclass(frozen=True)
class Menu:
    """`left_out` are the seeds that its events can neither emulate nor give."""

    origin: Path
    settings: MenuSettings
    seeds: tuple[Seed, ...]
    triggers: dict[str, Trigger]
    turn_ons: dict[str, Expression]
    table: Prescales | None
    left_out: tuple[Seed, ...] = ()

    @property
    def needs_objects(self) -> bool:
        return bool(self.triggers) or any(needed_fields(each.term) for each in self.expressions)

    @property
    def expressions(self) -> list[Expression]:
        return [*(seed.cut for seed in self.seeds if seed.cut), *self.turn_ons.values()]

    @cached_property
    def floors_of_nanoaod_names(self) -> Floors:
        """Central NanoAOD's, for the columns and collections that its cuts call by NanoAOD's own names."""
        terms = [seed.cut.term for seed in self.seeds if seed.cut]
        names = {name for term in terms for name in term.details("column") | term.details("collection")}
        return {name: least for name in names - NANOAOD_FLOORS.keys() if (least := floors_of(NANOAOD_FLOORS, name))}

    def parsed(self, vocabulary: Vocabulary) -> "Menu":
        """With the names in its cuts read anew."""
        seeds = tuple(
            replace(seed, cut=Expression.parse(seed.cut.text, f"{self.origin}: {seed.name}", False, vocabulary))
            if seed.cut
            else seed
            for seed in self.seeds
        )
        return replace(self.with_turn_ons(self.turn_ons, vocabulary), seeds=seeds)

    def with_turn_ons(self, texts: Iterable[str], vocabulary: Vocabulary) -> "Menu":
        where = f"{self.origin}: turn_on"
        return replace(self, turn_ons={text: Expression.parse(text, where, True, vocabulary) for text in texts})

    def without(self, names: Collection[str]) -> "Menu":
        kept = tuple(seed for seed in self.seeds if seed.name not in names)
        return replace(
            self, seeds=kept, left_out=(*self.left_out, *(seed for seed in self.seeds if seed.name in names))
        )

    def require_thresholds(self, seeds: Sequence[Seed]) -> None:
        for seed in seeds:
            if seed.has_threshold and seed.threshold is None:
                raise InputError(
                    f"{self.origin}: {seed.name} has no threshold. Give one, or let `menu tune` choose it."
                )

    def port_values(self, seed: Seed) -> list[tuple[str, int]]:
        """The triggers that a seed compares with a constant, and the integer that each takes at its port."""
        found = [(seed.trigger, int(seed.threshold or 0))] if seed.trigger else []
        for term in with_threshold(seed.cut.term, seed.threshold or 0).walk() if seed.cut else ():
            if term.operation in LOWER_BOUNDS and [part.operation for part in term.parts] == ["score", "constant"]:
                key, value = (part.detail for part in term.parts)
                scaled = math.ldexp(value, self.triggers[key].program.score_format.fraction)
                found.append((key, least_passing(term.operation, scaled)))
        return found


def open_menu(
    path: str | Path,
    triggers: Mapping[str, str | Path] | None = None,
    prescales: str | Path | None = None,
    prescale_column: str | None = None,
) -> Menu:
    """Paths in a menu start from its folder. `triggers` and `prescales` take the place of its own."""
    path = Path(path)
    require_file(path)
    settings = checked(MenuSettings, read_yaml(path, "menu"), str(path))
    folders = {key: path.parent / folder.expanduser() for key, folder in settings.triggers.items()}
    for key in (*folders, *(triggers or {})):
        if key not in folders or not key.isidentifier() or key.lower() in WORDS:
            why = "cannot name a trigger in a cut" if key in folders else "is not among its triggers"
            raise InputError(f"{path}: {key} {why}.")
    folders |= {key: Path(folder) for key, folder in (triggers or {}).items()}
    given = settings.prescales and PrescaleTable(
        table=path.parent / settings.prescales.table.expanduser(), column=settings.prescales.column
    )
    table = None
    if file := prescales or (given and given.table):
        table = read_prescales(Path(file), prescale_column or (given.column if given else None))
    elif prescale_column:
        raise InputError("--prescale-column needs a prescale table.")

    opened: dict[str, Trigger] = {}

    def trigger(name: str) -> str:
        """The key of that trigger, once it is open."""
        folder = folders.get(name) or path.parent / Path(name).expanduser()
        key = name if name in folders else str(folder.resolve())
        if key not in opened:
            opened[key] = Trigger.open(folder)
        return key

    # Until a file is open, any name may turn out to be one of its columns.
    vocabulary = Vocabulary(folders, lambda name: True)

    def seed(name: str, wanted: SeedSettings) -> Seed:
        where = f"{path}: {name}"
        cut = Expression.parse(wanted.cut, where, False, vocabulary) if wanted.cut is not None else None
        key = trigger(wanted.trigger) if wanted.trigger else None
        if key and cut and cut.has_threshold:
            raise InputError(f"{where}: its threshold is its trigger's, so its cut cannot have one too.")
        if wanted.threshold is not None and not (key or (cut and cut.has_threshold)):
            raise InputError(f"{where}: has a threshold, but no trigger, and no cut with the word threshold in it.")
        row = table.row_of(name, wanted.bit, str(file)) if table else None
        if table and not row and wanted.prescale is None:
            raise InputError(f"{where}: is not in the prescale table {file}. Add it there, or give it `prescale: 1`.")
        prescale = row.prescale if row else 1.0 if wanted.prescale is None else wanted.prescale
        threshold = _port_value(opened[key], wanted, where) if key else wanted.threshold
        return Seed(name, wanted, cut, key, threshold, prescale, row.bit if row and wanted.bit is None else wanted.bit)

    menu = Menu(path, settings, tuple(seed(*each) for each in settings.seeds.items()), opened, {}, table)
    menu = menu.with_turn_ons(settings.turn_on, vocabulary)
    for name in sorted({name for each in menu.expressions for name in each.scores}):
        trigger(name)
    return menu


def _port_value(trigger: Trigger, wanted: SeedSettings, where: str) -> int | None:
    """As given, or else the stored threshold of that name, or of the first port."""
    if wanted.program_hash and wanted.program_hash != trigger.program.hash:
        raise InputError(
            f"{where}: its threshold belongs to Program {wanted.program_hash[:12]}, but {trigger.folder} is "
            f"{trigger.program.hash[:12]}. Remove program_hash and tune the menu again."
        )
    if wanted.threshold is not None:
        return int(wanted.threshold)
    if wanted.threshold_value is not None:
        return math.ceil(math.ldexp(wanted.threshold_value, trigger.program.score_format.fraction))
    stored, name = trigger.record.thresholds, wanted.working_point
    found = [cut.threshold for cut in stored if name is None or cut.name.casefold() == name.casefold()]
    if name and len(found) != 1:
        names = listed(cut.name for cut in stored) or "none"
        raise InputError(f"{where}: {name} is not the name of one working point of {trigger.folder}; it has {names}.")
    return found[0] if found else None
