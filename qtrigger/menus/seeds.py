"""A menu as it is run: its seeds with their cuts parsed, their triggers opened and their prescales settled."""

import ast
import fnmatch
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from qtrigger.calibration.decisions import MAX_SEEDS
from qtrigger.core.errors import InputError, require_file
from qtrigger.core.progress import log
from qtrigger.core.yaml_files import checked, read_yaml
from qtrigger.events.columns import listed
from qtrigger.events.layout import FEATURE_COUNT
from qtrigger.events.samples import Measured
from qtrigger.menus.expressions import WORDS, Expression
from qtrigger.menus.prescales import read_prescales
from qtrigger.menus.quantities import Scope
from qtrigger.menus.settings import MenuSettings, PrescaleTable, SeedSettings
from qtrigger.triggers.trigger import Trigger

_USUAL_TURN_ONS = ("pt(lepton)", "pt(jet)", "met")
_LOWEST = np.iinfo(np.int64).min


@dataclass(frozen=True)
class Seed:
    """`trigger` is a key of the menu's triggers. Without that or a cut, the seed is the stored bit of its name."""

    name: str
    settings: SeedSettings
    cut: Expression | None
    trigger: str | None
    threshold: int | float | None
    prescale: float

    @property
    def has_threshold(self) -> bool:
        return bool(self.trigger or (self.cut and self.cut.has_threshold))

    @property
    def probability(self) -> float:
        return keep_probability(self.prescale)

    def fires(self, levels: np.ndarray) -> np.ndarray:
        return levels >= self.threshold if self.has_threshold else levels


def keep_probability(prescale: float) -> float:
    return 1 / prescale if prescale else 0.0


@dataclass(frozen=True)
class Menu:
    origin: Path
    settings: MenuSettings
    seeds: tuple[Seed, ...]
    triggers: dict[str, Trigger]
    turn_ons: dict[str, Expression]
    table: dict[str, float] | None

    @property
    def needs_objects(self) -> bool:
        return bool(self.triggers) or any(each.needs_objects for each in self._expressions)

    @property
    def columns(self) -> list[str]:
        """The stored columns that it reads."""
        names = {name for each in self._expressions for name in each.names} - set(self.triggers)
        return sorted(names | {seed.name for seed in self.seeds if not (seed.cut or seed.trigger)})

    @property
    def _expressions(self) -> list[Expression]:
        return [*(seed.cut for seed in self.seeds if seed.cut), *self.turn_ons.values()]

    def with_stored(self, columns: Sequence[str], origin: str) -> "Menu":
        """With a seed for each column that matches `stored`, unless a prescale table leaves it out."""
        found: list[str] = []
        for pattern in self.settings.stored:
            if not (matches := fnmatch.filter(columns, pattern)):
                raise InputError(f"{origin}: none of its columns matches {pattern}, which {self.origin} asks for.")
            found += [name for name in matches if name not in self.settings.seeds and name not in found]
        prescales = {name: 1.0 if self.table is None else self.table.get(name.casefold()) for name in found}
        if absent := [name for name, each in prescales.items() if each is None]:
            log.warning(f"Left out, as not in the prescale table: {listed(absent, 5)}.")
        added = [
            Seed(name, SeedSettings(), None, None, None, each) for name, each in prescales.items() if each is not None
        ]
        if not 1 <= len(self.seeds) + len(added) <= MAX_SEEDS:
            raise InputError(
                f"{self.origin}: gives {len(self.seeds) + len(added):,} seeds; a menu has 1 to {MAX_SEEDS:,}."
            )
        return replace(self, seeds=(*self.seeds, *added))

    def require_thresholds(self, seeds: Sequence[Seed]) -> None:
        for seed in seeds:
            if seed.has_threshold and seed.threshold is None:
                raise InputError(
                    f"{self.origin}: {seed.name} has no threshold. Give one, or let `menu tune` choose it."
                )

    def evaluate(self, chunk: Measured) -> tuple[Scope, Iterator[np.ndarray]]:
        """For each seed its decisions or, if it has a threshold, the highest one at which each event fires it."""
        codes = {
            inputs: inputs.digitise(chunk.values)[0] for inputs in {each.inputs for each in self.triggers.values()}
        }
        scores = {key: each.emulator.scores(codes[each.inputs], threads=1) for key, each in self.triggers.items()}
        values = {key: self.triggers[key].program.score_values(each) for key, each in scores.items()}
        scope = Scope(chunk.values, chunk.extras | values)

        def levels(seed: Seed) -> np.ndarray:
            if seed.trigger and seed.cut:
                return np.where(seed.cut.condition(scope).holds, scores[seed.trigger], _LOWEST)
            if seed.trigger:
                return scores[seed.trigger]
            return seed.cut.condition(scope).holds if seed.cut else chunk.extras[seed.name] > 0

        return scope, map(levels, self.seeds)

    def port_values(self, seed: Seed) -> list[tuple[str, int]]:
        """The triggers that a seed compares with a constant, and the integer that each takes at its port."""
        found = [(seed.trigger, int(seed.threshold or 0))] if seed.trigger else []
        for node in seed.cut.comparisons if seed.cut else ():
            match node:
                case ast.Compare(
                    ast.Name(key), [ast.GtE() | ast.Gt() as sign], [ast.Name("threshold") | ast.Constant() as bound]
                ) if key in self.triggers:
                    value = getattr(bound, "value", seed.threshold or 0)
                    scaled = math.ldexp(value, self.triggers[key].program.score_format.fraction)
                    found.append((key, math.floor(scaled) + 1 if isinstance(sign, ast.Gt) else math.ceil(scaled)))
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
        found = read_prescales(Path(file), prescale_column or (given.column if given else None))
        table = {name.casefold(): prescale for name, prescale in found.items()}
    elif prescale_column:
        raise InputError("--prescale-column needs a prescale table.")

    opened: dict[str, Trigger] = {}

    def trigger(name: str) -> str:
        """The key of that trigger, once it is open."""
        folder = folders.get(name) or path.parent / Path(name).expanduser()
        key = name if name in folders else str(folder.resolve())
        if key not in opened:
            opened[key] = Trigger.open(folder)
            if len(opened[key].inputs.fields) != FEATURE_COUNT:
                raise InputError(f"{folder}: takes plain features, and a menu's events are objects.")
        return key

    def expression(text: str, where: str, number: bool = False) -> Expression:
        parsed = Expression.parse(text, where, number)
        for name in set(parsed.names) & set(folders):
            trigger(name)
            if name in parsed.bits:
                raise InputError(f"{where}: {name} is a score, so compare it, as in {name} >= threshold.")
        return parsed

    def seed(name: str, wanted: SeedSettings) -> Seed:
        where = f"{path}: {name}"
        cut = expression(wanted.cut, where) if wanted.cut is not None else None
        key = trigger(wanted.trigger) if wanted.trigger else None
        if key and cut and cut.has_threshold:
            raise InputError(f"{where}: its threshold is its trigger's, so its cut cannot have one too.")
        if wanted.threshold is not None and not (key or (cut and cut.has_threshold)):
            raise InputError(f"{where}: has a threshold, but no trigger, and no cut with the word threshold in it.")
        if table is not None and name.casefold() not in table and wanted.prescale is None:
            raise InputError(f"{where}: is not in the prescale table {file}. Add it there, or give it `prescale: 1`.")
        prescale = (table or {}).get(name.casefold(), 1.0 if wanted.prescale is None else wanted.prescale)
        return Seed(
            name, wanted, cut, key, _port_value(opened[key], wanted, where) if key else wanted.threshold, prescale
        )

    menu = Menu(path, settings, tuple(seed(*each) for each in settings.seeds.items()), opened, {}, table)
    turn_ons = settings.turn_on or (_USUAL_TURN_ONS if menu.needs_objects else ())
    return replace(menu, turn_ons={text: expression(text, f"{path}: turn_on", number=True) for text in turn_ons})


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
