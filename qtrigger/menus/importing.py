"""Turns a CMS menu into one of ours."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qtrigger.core.errors import InputError
from qtrigger.core.outputs import staged_file
from qtrigger.core.progress import log
from qtrigger.events.columns import listed
from qtrigger.menus.cms_cuts import NotEmulated, written_cut
from qtrigger.menus.cms_files import Algorithm, CmsMenu, read_cms_menu
from qtrigger.menus.cms_grammar import Logic, LogicGate, Requirement, parse_logic
from qtrigger.menus.expressions import MAX_CHARACTERS, Expression
from qtrigger.menus.prescales import read_prescales
from qtrigger.menus.report import reason_table
from qtrigger.menus.settings import write_menu
from qtrigger.report.parts import Report, Table
from qtrigger.triggers.trigger import Trigger

_HEADING = "# A CMS menu, imported by qtrigger. To tune a seed's threshold, remove its `tune: false`.\n"
# CMS cuts on sixteen times the output of its anomaly network.
_AXO, _AXO_SCALE = "axo", 16


class ImportedMenu(Report):
    """`not_emulated` has the reason for each seed that got no cut."""

    stem = "import"

    name: str
    seeds: int
    emulated: int
    not_emulated: dict[str, str]

    def lead(self) -> str:
        return f"{self.name} has {self.seeds} seeds, of which {self.emulated} are emulated."

    def tables(self) -> list[Table]:
        return reason_table("Seeds that use their stored bits", self.not_emulated)


def import_menu(
    menu: str | Path,
    out: str | Path,
    *,
    prescales: str | Path | None = None,
    prescale_column: str | None = None,
    triggers: Mapping[str, str | Path] | None = None,
) -> dict[str, Any]:
    """Writes CMS's XML or JSON `menu` as the YAML file `out`. The trigger `axo` emulates the AXOL1TL seeds."""
    path, out, triggers = Path(menu), Path(out), triggers or {}
    found = read_cms_menu(path)
    models = {cut.word for each in found.algorithms for cut in each.cuts.values() if cut.kind == "MODEL" and _axo(each)}
    keys = {word: _AXO if len(models) == 1 else f"{_AXO}_{word}" for word in sorted(models)}
    for key, folder in triggers.items():
        if key not in keys.values():
            raise InputError(f"{path}: has no model called {key}; it has {listed(keys.values()) or 'none to emulate'}.")
        Trigger.open(folder)
    seeds = {
        each.name: _seed(path, found, each, keys, triggers)
        for each in sorted(found.algorithms, key=lambda each: each.bit)
    }

    def place(given: str | Path) -> str:
        return os.path.relpath(Path(given).resolve(), out.resolve().parent)

    document: dict[str, Any] = {"triggers": {key: place(each) for key, each in triggers.items()}} if triggers else {}
    if prescales:
        table = read_prescales(Path(prescales), prescale_column)
        document["prescales"] = {"table": place(prescales), "column": table.title}
        absent = [name for name, seed in seeds.items() if not table.row_of(name, seed["bit"], prescales)]
        if len(absent) == len(seeds):
            raise InputError(f"{prescales}: names none of the seeds of {path}.")
        for name in absent:
            seeds[name]["prescale"] = 0
        if absent:
            log.warning(f"warning: these are not in {prescales}, so they get prescale 0: {listed(absent, 10)}.")
        if extra := sorted(table.seeds.keys() - {name.casefold() for name in seeds}):
            log.warning(
                f"warning: {path} lacks seeds of {prescales}: {listed((table.seeds[key].name for key in extra), 10)}."
            )
    elif prescale_column:
        raise InputError("--prescale-column needs a prescale table.")
    with staged_file(out, _is_imported, editable=True) as staged:
        write_menu(staged, document | {"seeds": seeds}, _HEADING)
    reasons = {name: seed["not_emulated"] for name, seed in seeds.items() if "not_emulated" in seed}
    return ImportedMenu(
        name=found.name, seeds=len(seeds), emulated=len(seeds) - len(reasons), not_emulated=reasons
    ).as_json()


def _is_imported(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_HEADING)) == _HEADING.encode()


def _axo(algorithm: Algorithm) -> bool:
    return _AXO.upper() in algorithm.expression


def _seed(
    path: Path, menu: CmsMenu, algorithm: Algorithm, keys: dict[str, str], triggers: Mapping[str, object]
) -> dict[str, Any]:
    try:
        logic = parse_logic(algorithm.expression)
    except ValueError as error:
        raise InputError(f"{path}: the expression of {algorithm.name} cannot be read: {error}.") from None
    parts = list(logic.parts) if isinstance(logic, LogicGate) and logic.kind == "AND" else [logic]
    seed: dict[str, Any] = {}
    try:
        for part in parts:
            if isinstance(part, Requirement) and part.name in ("AXO", "AXOL1TL"):
                seed = _anomaly_seed(algorithm, part, keys, triggers)
                parts.remove(part)
                break
        if parts:
            rest: Logic = parts[0] if len(parts) == 1 else LogicGate("AND", tuple(parts))
            written = written_cut(algorithm, rest, menu.scales, may_tune=not seed)
            if len(written.cut) > MAX_CHARACTERS:
                raise NotEmulated(f"a cut of over {MAX_CHARACTERS:,} characters")
            Expression.parse(written.cut, f"{path}: {algorithm.name}")
            seed["cut"] = written.cut
            if (threshold := written.threshold) is not None:
                seed |= {"threshold": threshold if threshold % 1 else int(threshold), "tune": False}
    except NotEmulated as needed:
        seed = {"not_emulated": f"it needs {needed}"}
    return {"bit": algorithm.bit} | seed


def _anomaly_seed(
    algorithm: Algorithm, requirement: Requirement, keys: dict[str, str], triggers: Mapping[str, object]
) -> dict[str, Any]:
    cuts = {cut.kind: cut for name in requirement.cuts if (cut := algorithm.cuts.get(name))}
    if cuts.keys() != {"MODEL", "SCORE"} or len(requirement.cuts) != 2:
        raise NotEmulated("the model AXOL1TL, with other cuts than a version and a score")
    if (key := keys[cuts["MODEL"].word]) not in triggers:
        raise NotEmulated(f"the model AXOL1TL {cuts['MODEL'].word}, which --trigger {key}=FOLDER gives")
    return {"trigger": key, "threshold_value": cuts["SCORE"].low / _AXO_SCALE, "tune": False}
