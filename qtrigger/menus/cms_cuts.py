"""Writes the expression of a CMS seed as one of our cuts."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, reduce

import numpy as np

from qtrigger.events.hardware import has_scale, scale_of, values_of
from qtrigger.menus.cms_files import MASS_DECIMALS, Algorithm, CmsCut
from qtrigger.menus.cms_grammar import Correlation, Logic, LogicGate, Requirement
from qtrigger.menus.cms_scales import COLLECTION_OF, KINDS_OF_COUNT, KINDS_OF_OBJECT, MenuScales
from qtrigger.menus.expressions import MAX_CHARACTERS, MAX_DISTINCT, MAX_MEMBERS
from qtrigger.menus.measures import ANGLE_DECIMALS, COSINE_DECIMALS, PT_DECIMALS, ROOT_DECIMALS, code_step, tables

_REQUIREMENT = re.compile(
    rf"({'|'.join(sorted(COLLECTION_OF, key=len, reverse=True))})(\.ge\.|\.eq\.)?(\d{{1,9}}(?:p\d{{1,9}})?)([+-]\d+)?"
)
_MODELS = ("AXO", "CICADA", "TOPO", "ADT")
_SHOWERS = {f"MUS{kind}": f"muon_shower{kind}" for kind in range(3)}
_LISTED = {"QLTY": "quality", "ISO": "isolation", "IP": "impact_parameter", "DISP": "displaced"}
_WINDOWS = {"ETA": "eta", "PHI": "phi", "INDEX": "index", "UPT": "unconstrained_pt", "SLICE": "position"}
_DISTANCES = {"DETA": "delta_eta", "DPHI": "delta_phi", "DR": "delta_r"}
_MASS_OF = {"mass": "mass", "mass_inv": "mass", "mass_inv_3": "mass", "mass_trv": "transverse_mass"}
_CHARGES = {"os": "opposite_charge", "ls": "same_charge"}
# No two objects reach this mass, which CMS writes for "no upper limit".
_ENDLESS_MASS_GEV = 151_982


class NotEmulated(Exception):
    """The message says what the seed needs, as in "an external condition"."""


@dataclass(frozen=True)
class WrittenCut:
    cut: str
    threshold: float | None


@dataclass(frozen=True)
class _Leg:
    """One object of a condition: its kind in CMS's spelling, its pT bound, and its other conditions."""

    kind: str
    sign: str
    threshold: float
    conditions: tuple[str, ...]

    @property
    def collection(self) -> str:
        return COLLECTION_OF[self.kind]


def written_cut(algorithm: Algorithm, logic: Logic, scales: MenuScales, may_tune: bool) -> WrittenCut:
    """If the seed has one pT threshold, and a higher one can only pass fewer events, that is `threshold`."""
    writer = _CutWriter(algorithm.cuts, scales)
    found = [(writer.leg(each), rising) for each, rising in _requirements(logic) if each.name not in _SHOWERS]
    bounds = {
        (each.kind, each.threshold, each.sign, rising) for each, rising in found if each.kind not in KINDS_OF_COUNT
    }
    _, threshold, *how = next(iter(bounds)) if len(bounds) == 1 else (None, None)
    tunable = may_tune and how == [">=", True]
    return WrittenCut(_CutWriter(algorithm.cuts, scales, tunable).logic(logic), threshold if tunable else None)


def _requirements(logic: Logic, rising: bool = True) -> Iterator[tuple[Requirement, bool]]:
    """Each, and whether more objects that meet it can only help the seed to fire."""
    match logic:
        case LogicGate(kind, parts):
            for part in parts:
                yield from _requirements(part, rising and kind in ("AND", "OR"))
        case Correlation(_, objects):
            yield from ((each, rising) for each in objects)
        case _:
            yield logic, rising


def _number(value: float) -> str:
    return f"{round(value, ROOT_DECIMALS) + 0:.15g}"


def _between(low: float | None, what: str, high: float | None) -> str:
    if low is None or high is None:
        return (
            f"{what} >= {_number(low)}" if low is not None else f"{what} <= {_number(high)}" if high is not None else ""
        )
    return f"{what} == {_number(low)}" if low == high else f"{_number(low)} <= {what} <= {_number(high)}"


def _joined(word: str, parts: Sequence[str]) -> str:
    """Alternatives come in parentheses. An empty part always holds."""
    parts = list(dict.fromkeys(parts))
    if word == "and":
        return " and ".join(filter(None, parts))
    return "" if "" in parts else parts[0] if len(parts) == 1 else f"({' or '.join(parts)})"


@dataclass(frozen=True)
class _CutWriter:
    cuts: dict[str, CmsCut]
    scales: MenuScales
    tunable: bool = False

    def logic(self, logic: Logic, inner: bool = False) -> str:
        match logic:
            case LogicGate("NOT", (part,)):
                return f"not ({self.logic(part)})"
            case LogicGate("XOR", parts):
                return reduce(_either, map(self.logic, parts))
            case LogicGate("OR", parts) if not inner:
                return " or ".join(
                    f"({text})" if " and " in _outside(text) else text for text in map(self.logic, parts)
                )
            case LogicGate("OR"):
                return f"({self.logic(logic)})"
            case LogicGate(_, parts):
                return " and ".join(self.logic(part, inner=True) for part in parts)
            case Requirement(name) if name in _SHOWERS:
                return f"{_SHOWERS[name]} >= 1"
            case Requirement():
                return self._present([self.leg(logic)])
        return self._correlation(logic)

    def _cuts(self, names: Sequence[str]) -> list[CmsCut]:
        for name in names:
            if name not in self.cuts:
                raise NotEmulated(f"the cut {name}, which the menu does not define in a known form")
        return [self.cuts[name] for name in names]

    def leg(self, requirement: Requirement) -> _Leg:
        name = requirement.name
        if name.startswith("EXT_"):
            raise NotEmulated(f"the external condition {name}")
        if name.startswith(_MODELS):
            raise NotEmulated(f"the model {name}")
        if re.search(r"[+-]0*[1-9]\d*$", name):
            raise NotEmulated(f"another bunch crossing, for {name}")
        if not (found := _REQUIREMENT.fullmatch(name)):
            raise NotEmulated(f"the signal {name}")
        kind, threshold = found[1], float(found[3].replace("p", "."))
        if kind not in KINDS_OF_COUNT:
            code = self.scales.threshold(kind, "ET", threshold)
            if code is None or code > scale_of(COLLECTION_OF[kind], "pt").high[0]:
                raise NotEmulated(f"a threshold past its scale, in {name}")
            if not code and kind in KINDS_OF_OBJECT:
                raise NotEmulated(f"empty slots, which pass {name}")
            threshold = _value(COLLECTION_OF[kind], "pt", code)
        cuts = self._cuts(requirement.cuts)
        for cut in cuts:
            field = (_LISTED | _WINDOWS).get(cut.kind, "")
            if not (
                has_scale(COLLECTION_OF[kind], field) or (cut.kind in ("SLICE", "CHG") and kind in KINDS_OF_OBJECT)
            ):
                raise NotEmulated(f"a cut of type {cut.kind} on {kind}")
        # One order for all seeds lets them share their selections. Windows on one field are alternatives.
        conditions = [
            _joined("or", [_object_cut(COLLECTION_OF[kind], cut) for cut in cuts if cut.kind == each])
            for each in (*_LISTED, "CHG", *_WINDOWS)
            if any(cut.kind == each for cut in cuts)
        ]
        return _Leg(kind, "==" if found[2] == ".eq." else ">=", threshold, tuple(filter(None, conditions)))

    def _bound(self, each: _Leg) -> str:
        is_tuned = self.tunable and each.kind not in KINDS_OF_COUNT
        return f"{each.sign} {'threshold' if is_tuned else _number(each.threshold)}"

    def _objects(self, each: _Leg, with_pt: bool = True) -> str:
        with_pt &= self._bound(each) != ">= 0" or each.kind != "MU"
        conditions = [*each.conditions, *([f"pt {self._bound(each)}"] if with_pt else [])]
        return f"{each.collection}[{' and '.join(conditions)}]" if conditions else each.collection

    def _present(self, legs: list[_Leg]) -> str:
        """That there is a different object for each."""
        first = legs[0]
        if len(legs) == 1 and first.kind not in KINDS_OF_OBJECT and not first.conditions:
            return f"{first.collection} {self._bound(first)}"
        alike = all((each.kind, each.conditions, each.sign) == (first.kind, first.conditions, ">=") for each in legs)
        if alike:
            ordered = sorted(legs, key=lambda each: -each.threshold)
            ranks = {self._bound(each): rank for rank, each in enumerate(ordered, 1)}
            objects = self._objects(first, with_pt=False)
            return " and ".join(
                f"pt({objects}{f', {rank}' if rank > 1 else ''}) {bound}" for bound, rank in ranks.items()
            )
        if len(legs) == 1:
            return f"count({self._objects(first)}) >= 1"
        return f"distinct({', '.join(map(self._objects, legs))})"

    def _correlation(self, correlation: Correlation) -> str:
        function, cuts = correlation.function.removesuffix("_orm"), self._cuts(correlation.cuts)
        legs = [*map(self.leg, correlation.objects)]
        if function not in ("comb", "dist", *_MASS_OF) or len(legs) > MAX_DISTINCT:
            raise NotEmulated(f"the function {correlation.function} of {len(legs)} objects")
        if any(each.kind in KINDS_OF_COUNT for each in legs):
            raise NotEmulated(f"the function {correlation.function} of a count")
        if function == correlation.function:
            conditions = [self._tuple_cut(function, cut, legs) for cut in cuts]
        else:
            conditions = self._without_overlap(function, cuts, legs)
        if not any(conditions):
            return self._present(legs)
        loops = " ".join(f"for {name} in {self._objects(each)}" for name, each in zip("abc", legs, strict=False))
        return f"any({_joined('and', conditions)} {loops})"

    def _without_overlap(self, function: str, cuts: list[CmsCut], legs: list[_Leg]) -> list[str]:
        """The firmware wants one last object that the others are clear of. They may well overlap another like it."""
        *firsts, last = legs
        if len({each.kind for each in firsts}) != 1 or last.kind == firsts[0].kind or len(legs) > MAX_MEMBERS:
            raise NotEmulated("overlap removal among these objects")
        conditions: list[str] = []
        for cut in cuts:
            if not (cut.kind.startswith("ORM") and (name := _DISTANCES.get(cut.kind[3:]))):
                conditions.insert(0, self._tuple_cut(function, cut, firsts))
                continue
            with_muon = self._with_muon(name, [firsts[0], last])
            least, most = (_number(_limit(name, with_muon, *each)) for each in ((cut.low, False), (cut.high, True)))
            for member in "ab"[: len(firsts)]:
                apart = f"{name}({member}, {'abc'[len(firsts)]})"
                conditions.append(f"not ({least} <= {apart} <= {most})" if cut.low > 0 else f"{apart} > {most}")
        return conditions

    def _with_muon(self, name: str, legs: Sequence[_Leg]) -> bool:
        """It is also checked that the objects have this measure, and that the menu's tables for it are ours."""
        kinds = [each.kind for each in legs]
        needed = "phi" if name in ("delta_phi", "transverse_mass") else "eta"
        if not all(has_scale(each.collection, needed) for each in legs):
            raise NotEmulated(f"{name} of {' and '.join(kinds)}")
        ours = {"Delta": ANGLE_DECIMALS}
        if name.endswith("mass"):
            ours = {"Mass": MASS_DECIMALS, "MassPt": PT_DECIMALS, "Math": COSINE_DECIMALS["MU" in kinds]}
        for table, decimals in ours.items():
            for key in (f"{kinds[0]}-{kinds[-1]}-{table}", f"{kinds[-1]}-{kinds[0]}-{table}"):
                if self.scales.precisions.get(key, decimals) != decimals:
                    raise NotEmulated(
                        f"a precision of {self.scales.precisions[key]} for {key}, where ours is {decimals}"
                    )
        return "MU" in kinds

    def _tuple_cut(self, function: str, cut: CmsCut, legs: list[_Leg]) -> str:
        size, members = len(legs), ", ".join("abc"[: len(legs)])
        if cut.kind == "CHGCOR" and 2 <= size <= MAX_MEMBERS and {each.kind for each in legs} == {"MU"}:
            if cut.word in _CHARGES:
                return f"{_CHARGES[cut.word]}({members})"
        elif cut.kind == "MASS" and function in _MASS_OF and size == (3 if function == "mass_inv_3" else 2):
            self._with_muon(_MASS_OF[function], legs)
            low, high = (math.sqrt(2 * max(each, 0)) for each in (cut.low, cut.high))
            return _between(low or None, f"{_MASS_OF[function]}({members})", high if high < _ENDLESS_MASS_GEV else None)
        elif cut.kind in _DISTANCES and size == 2:
            name = _DISTANCES[cut.kind]
            with_muon = self._with_muon(name, legs)
            least, most = _limit(name, with_muon, cut.low, upper=False), _limit(name, with_muon, cut.high, upper=True)
            return _between(least or None, f"{name}({members})", most if most < _widest(name) else None)
        raise NotEmulated(f"a cut of type {cut.kind} in {function} of {size} objects")


def _either(first: str, second: str) -> str:
    if len(first) + len(second) > MAX_CHARACTERS:
        raise NotEmulated(f"a cut of over {MAX_CHARACTERS:,} characters")
    return f"((({first}) and not ({second})) or (({second}) and not ({first})))"


def _outside(text: str) -> str:
    """Without what stands in brackets or parentheses."""
    while (shorter := re.sub(r"[(\[][^()\[\]]*[)\]]", "", text)) != text:
        text = shorter
    return text


def _value(collection: str, field: str, code: float) -> float:
    """The lower edge of its bin, which for a muon of code 1 is 0."""
    return round(float(values_of(collection, field, np.array([int(code)]))[0]), 2)


def _object_cut(collection: str, cut: CmsCut) -> str:
    if cut.kind == "CHG":
        if cut.word not in ("positive", "negative", "ignore") or collection != "muon":
            raise NotEmulated(f"the charge {cut.word!r} of a {collection}")
        return {"positive": "charge > 0", "negative": "charge < 0", "ignore": ""}[cut.word]
    if cut.kind in _LISTED:
        field, values = _LISTED[cut.kind], cut.values
        if values and values == tuple(range(max(values[0], 0), scale_of(collection, field).high[0] + 1)):
            return f"{field} >= {values[0]}" if values[0] else ""
        return f"{field} in {values}" if len(values) > 1 else f"{field} == {values[0] if values else -1}"
    field = _WINDOWS[cut.kind]
    if cut.kind in ("INDEX", "SLICE"):
        return _between(cut.low, field, cut.high)
    if cut.kind == "UPT":
        top = scale_of(collection, field).high[0]
        if cut.low > top:
            raise NotEmulated("an unconstrained pT past its scale")
        low, high = (_value(collection, field, min(code, top)) for code in (cut.low, cut.high))
        # Code 1 starts at 0 GeV, and yet differs from code 0.
        lower = f"{field} > 0" if cut.low == 1 else _between(low or None, field, None)
        return _joined(
            "and", [lower, f"{field} < {_number(high + code_step(collection, field))}" if cut.high < top else ""]
        )
    return _eta_window(collection, cut) if cut.kind == "ETA" else _phi_window(collection, cut)


def _eta_window(collection: str, cut: CmsCut) -> str:
    """At the edges of the bins, as CMS writes it."""
    step = code_step(collection, "eta")
    if collection != "muon":
        return f"{_number(cut.low * step)} <= eta < {_number((cut.high + 1) * step)}"
    low, high = round((cut.low - 0.5) * step, 3), round((cut.high + 0.5) * step, 3)
    return f"abs(eta) <= {_number(high)}" if low == -high else _between(low, "eta", high)


def _phi_window(collection: str, cut: CmsCut) -> str:
    """CMS's phi runs from 0 to 2 pi and ours from -pi, so a window may come in two parts."""
    step = code_step(collection, "phi")
    turn = round(math.tau / step)
    if (cut.high + 1 - cut.low) % turn == 0:
        return ""
    first, last = ((code + turn // 2) % turn - turn // 2 for code in (cut.low, cut.high))
    low, high = round((first - 0.5) * step, 3), round((last + 0.5) * step, 3)
    return _between(low, "phi", high) if first <= last else f"(phi >= {_number(low)} or phi <= {_number(high)})"


def _widest(name: str) -> float:
    """The largest distance between two objects, which are within an eta of 5."""
    return {"delta_eta": 10.0, "delta_phi": 3.142, "delta_r": 10.5}[name]


@cache
def _distances(with_muon: bool) -> np.ndarray:
    """Every square of delta R that the tables can give, as an integer."""
    return np.unique(np.add.outer(*map(np.unique, tables("delta_r", with_muon))))


def _limit(name: str, with_muon: bool, limit: float, upper: bool) -> float:
    """A limit on the square of delta R becomes the shortest number that passes the very same pairs."""
    if name != "delta_r" or limit <= 0:
        return max(limit, 0)
    squares, scale = _distances(with_muon), 10 ** (2 * ANGLE_DECIMALS)
    roots = np.sqrt(squares / scale).round(ROOT_DECIMALS)
    wanted = np.searchsorted(squares, round(limit * scale), "right" if upper else "left")
    options = (round(math.sqrt(limit), decimals) for decimals in range(1, ROOT_DECIMALS + 1))
    same = (each for each in options if np.searchsorted(roots, each, "right" if upper else "left") == wanted)
    return next(same, math.sqrt(limit))
